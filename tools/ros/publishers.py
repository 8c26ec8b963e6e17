"""All that the live node publishes."""

import math
import time
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile

from robot.link.messages import Status
from robot.settings.sections import Settings
from tools.client.pictures import PictureFeed
from tools.ros import health, topics
from tools.ros.camera import picture_messages
from tools.ros.conversion import Converter
from tools.ros.moment import moment_of
from tools.ros.pilot import Pilot
from tools.ros.rclpy_types import filled, ros_type
from tools.ros.topics import Messages

HEALTH_EVERY_S = 1.0
OPTIONAL = (topics.TF, topics.TF_STATIC, topics.DIAGNOSTICS)  # a small installation lacks their packages
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Publishers:
    def __init__(self, node: Any, pilot: Pilot, settings: Settings, feed: PictureFeed) -> None:
        self._node, self._pilot, self._settings, self._feed = node, pilot, settings, feed
        self._converter = Converter(settings)
        self._health_s = -math.inf
        self._health: object = None
        self._publishers: dict[topics.Topic, Any] = {}
        for topic in topics.TOPICS:
            try:
                quality = LATCHED if topic.latched else 1 if topic is topics.PICTURES else 10
                self._publishers[topic] = node.create_publisher(ros_type(topic.kind), topic.name, quality)
            except ImportError as error:
                if topic not in OPTIONAL:
                    raise
                node.get_logger().warning(f"{topic.name} is not published: this ROS lacks {error.name}.")
        self._send(self._converter.opening(self._stamp_ns(0.0)))

    def publish(self, status: Status) -> None:
        stamp_ns, hindrance = self._stamp_ns(self._pilot.age_s(status)), self._pilot.hindrance
        self._send(self._converter.messages(moment_of(status), stamp_ns))
        now = status.state, hindrance
        if now != self._health or status.time_s - self._health_s >= HEALTH_EVERY_S:
            self._health, self._health_s = now, status.time_s
            self._send([(topics.BATTERY, health.battery(status, self._settings.safety, stamp_ns))])
            self._send([(topics.DIAGNOSTICS, health.diagnostics(status, hindrance, stamp_ns))])
        self._publish_picture()

    def _publish_picture(self) -> None:
        camera = self._settings.camera
        if not any(
            self._publishers[each].get_subscription_count() for each in (topics.PICTURES, topics.LENS)
        ):
            self._feed.pause()
        elif camera.enabled and (picture := self._feed.take()):
            jpeg, time_s = picture
            self._send(picture_messages(jpeg, camera, self._stamp_ns(time.monotonic() - time_s)))
        elif trouble := self._feed.trouble if camera.enabled else "camera.enabled is false":
            self._node.get_logger().warning(
                f"The camera gives no pictures: {trouble}.", throttle_duration_sec=30
            )

    def _stamp_ns(self, age_s: float) -> int:
        return max(int(self._node.get_clock().now().nanoseconds) - round(age_s * 1e9), 0)

    def _send(self, messages: Messages) -> None:
        for topic, fields in messages:
            if publisher := self._publishers.get(topic):
                publisher.publish(filled(publisher.msg_type(), fields))
