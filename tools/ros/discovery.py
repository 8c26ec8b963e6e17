"""Who can find the node. ROS has no token, so whoever finds it can drive the robot and use its camera."""

from collections.abc import MutableMapping

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def keep_local(environment: MutableMapping[str, str]) -> None:
    """Before ROS starts. The environment cannot speak for the owner, since ROS's own setup script opens it."""
    if environment.get(RANGE) != "OFF":
        environment[RANGE] = "LOCALHOST"
        environment["ROS_LOCALHOST_ONLY"] = "1"  # Humble knows only this
    for peers in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        environment.pop(peers, None)
