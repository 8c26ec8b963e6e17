"""The live node, from start to end. ROS's callbacks run on the main thread, and another publishes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from robot.errors import InputError
from robot.settings.sections import Settings
from tools.client.pictures import PictureFeed
from tools.ros.listeners import Listeners
from tools.ros.pilot import Pilot
from tools.ros.publishers import Publishers

WATCH_S = 0.05


def run_node(
    pilot: Pilot,
    settings: Settings,
    feed: PictureFeed,
    ros_arguments: list[str],
    *,
    stamped: bool,
    fix_link: int | None,
) -> None:
    """Until it is interrupted or the link is lost. Either way it stops its drive, and closes `pilot`."""
    with ExitStack() as stack:
        node = stack.enter_context(_ros_node(ros_arguments))
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        stack.callback(executor.shutdown)
        publishing = stack.enter_context(ThreadPoolExecutor(1, "snakebot publisher"))
        # This is undone first, so the robot does not wait for ROS to end. It also ends that thread.
        stack.callback(pilot.close)
        publishers = Publishers(node, pilot, settings, feed)
        listeners = Listeners(node, pilot, stamped=stamped, fix_link=fix_link)
        published = publishing.submit(_publish, pilot, publishers)
        node.get_logger().info(f"Ready. Call {node.get_fully_qualified_name()}/start, and then send cmd_vel.")
        while not published.done():
            executor.spin_once(WATCH_S)
            listeners.watch()
        published.result()


def _publish(pilot: Pilot, publishers: Publishers) -> None:
    for status in pilot.telemetry():
        publishers.publish(status)


@contextmanager
def _ros_node(arguments: list[str]) -> Iterator[Any]:
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node("snakebot")
    except (RuntimeError, ValueError) as error:
        raise InputError(f"ROS did not start: {error}") from None
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()
