"""All that the live node is told: velocities, poses and services."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from control.estimation.fixes.tracker import OLDEST_S
from robot.core.commands import EARLIEST_FIX_S
from robot.errors import InputError, RunError
from tools.ros.pilot import Pilot
from tools.ros.rclpy_types import ros_type

# It suits every publisher, and no old command waits behind another or is sent again.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
FIX_EVERY_S = 0.01  # a faster tracker would use up a web client's share of messages
REPEAT_S = 5.0  # between like warnings


class Listeners:
    def __init__(self, node: Any, pilot: Pilot, *, stamped: bool, fix_link: int | None) -> None:
        self._node, self._log, self._pilot, self._fix_link = node, node.get_logger(), pilot, fix_link
        self._fixed_s, self._told = -math.inf, pilot.hindrance
        twist = ros_type(f"geometry_msgs/msg/Twist{'Stamped' * stamped}")
        node.create_subscription(
            twist, "cmd_vel", lambda sent: self._obey(sent.twist if stamped else sent), NEWEST
        )
        node.create_subscription(ros_type("geometry_msgs/msg/PoseStamped"), "fix_pose", self._fix, NEWEST)
        for name, action, done in (
            ("start", pilot.start, "cmd_vel is obeyed."),
            ("stop", pilot.stop, "Stopped."),
            ("estop", pilot.estop, "Torque is off, and nothing moves until `reset`."),
            ("reset", pilot.reset, "Nothing is latched. `start` lets it move again."),
        ):
            node.create_service(
                ros_type("std_srvs/srv/Trigger"), f"~/{name}", partial(self._serve, action, done)
            )

    def watch(self) -> None:
        """Call it often. Raises RunError once the link is lost."""
        self._pilot.watch()
        if self._pilot.hindrance and not self._told:
            self._log.warning(f"{self._pilot.hindrance}. It moves again only after `start`.")
        self._told = self._pilot.hindrance

    def _serve(self, action: Callable[[], None], done: str, _request: Any, response: Any) -> Any:
        try:
            action()
            response.success, response.message = True, done
        except (InputError, RunError) as error:
            response.success, response.message = False, str(error)
        return response

    def _obey(self, twist: Any) -> None:
        if hindrance := self._pilot.hindrance:
            self._log.warning(
                f"cmd_vel is ignored until `start`. {hindrance}.", throttle_duration_sec=REPEAT_S
            )
        elif unused := self._pilot.obey(
            [getattr(part, axis) for part in (twist.linear, twist.angular) for axis in "xyz"]
        ):
            self._log.warning(
                f"cmd_vel's {', '.join(unused)} is left out: a gait has one way to go, and turns only as it goes.",
                throttle_duration_sec=REPEAT_S,
            )

    def _fix(self, sent: Any) -> None:
        if time.monotonic() - self._fixed_s < FIX_EVERY_S:
            return
        self._fixed_s, place = time.monotonic(), sent.pose.position
        try:
            heading_deg, age_s = _heading_deg(sent.pose), self._age_s(sent.header.stamp)
            self._pilot.fix((place.x, place.y), heading_deg, age_s=age_s, link=self._fix_link)
        except (InputError, RunError) as error:
            self._log.warning(f"A pose on fix_pose was not used: {error}", throttle_duration_sec=REPEAT_S)

    def _age_s(self, stamp: Any) -> float:
        seen_s = stamp.sec + stamp.nanosec / 1e9
        age_s: float = self._node.get_clock().now().nanoseconds / 1e9 - seen_s if seen_s else 0.0
        if not -EARLIEST_FIX_S <= age_s <= OLDEST_S:
            raise InputError(
                f"its stamp is {abs(age_s):.1f} s off this node's clock; do the two machines agree?"
            )
        return max(age_s, 0.0)


def _heading_deg(pose: Any) -> float | None:
    """The bearing of its x axis. A quaternion of zeros has none, and gives only a position."""
    w, x, y, z = (getattr(pose.orientation, part) for part in "wxyz")
    if not all(map(math.isfinite, (w, x, y, z, pose.position.x, pose.position.y))):
        raise InputError("it holds NaN or infinity.")
    ahead, left = w * w + x * x - y * y - z * z, 2 * (x * y + w * z)
    return math.degrees(math.atan2(left, ahead)) if ahead or left else None
