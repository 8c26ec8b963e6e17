"""The settings that ROS's messages rest on. They are the robot's own or the log's, and never this machine's."""

from collections.abc import Mapping
from typing import Any

from robot.settings.dotted_keys import flatten, with_changes
from robot.settings.sections import Settings

SECTIONS = ("body", "servo", "imu", "safety", "camera")


def robot_settings(told: Mapping[str, Any]) -> Settings:
    """From a tree or from dotted keys. Raises InputError."""
    return with_changes(
        Settings(), {key: value for key, value in flatten(told).items() if key.partition(".")[0] in SECTIONS}
    )
