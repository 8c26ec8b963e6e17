"""`snakebot ros`."""

import os
from contextlib import suppress

import click

from robot.errors import InputError
from robot.settings.configuration import Configuration
from tools.cli.options import Number, configured
from tools.common.warning import warn

ROS_ARGUMENTS = "--ros-args"


class RosCommand(click.Command):
    """Sets aside what is meant for ROS."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args.index(ROS_ARGUMENTS) if ROS_ARGUMENTS in args else len(args)
        ctx.meta[ROS_ARGUMENTS] = args[first:]
        return super().parse_args(ctx, args[:first])


@click.command(cls=RosCommand)
@click.argument("link", required=False, envvar="SNAKEBOT_LINK")
@click.option("--gait", default="serpentine", help="The gait that cmd_vel drives.")
@click.option("--stamped", is_flag=True, help="Take cmd_vel as TwistStamped, in place of Twist.")
@click.option(
    "--fix-link", type=click.IntRange(0), metavar="N", help="Poses are of this link's centre; 0 is the head."
)
@click.option(
    "--rate", "rate_hz", type=Number(1, 100), default=50, metavar="HZ", help="How often to publish."
)
@click.option(
    "--open", "is_open", is_flag=True, help="Let other machines find it. Any of them can then drive."
)
@configured
def command(
    configuration: Configuration,
    link: str | None,
    gait: str,
    stamped: bool,
    fix_link: int | None,
    rate_hz: float,
    is_open: bool,
) -> None:
    """Run a ROS 2 node for the robot, until Ctrl-C. It obeys cmd_vel once its `start` service is called.

    On a laptop, give the LINK that `snakebot status` prints on the robot, or put it in SNAKEBOT_LINK.
    All from --ros-args on goes to ROS.

    \b
    Examples:
      snakebot ros
      snakebot ros 'http://snake.local:8080/?token=TOKEN' --gait compliant
      snakebot ros --open --ros-args -r __ns:=/snake
    """
    from tools.client.pictures import PictureFeed
    from tools.ros.discovery import keep_local
    from tools.ros.pilot import Pilot
    from tools.ros.settings import robot_settings

    if is_open:
        warn("whoever can reach this ROS network can drive the robot and watch.")
    else:
        keep_local(os.environ)
    link, socket = link or None, configuration.paths.socket
    try:
        from tools.ros.node import run_node

        with (
            suppress(KeyboardInterrupt),
            Pilot(link, socket=None if link else socket, rate_hz=rate_hz) as pilot,
        ):
            settings = robot_settings(pilot.tune())
            if (fix_link or 0) > (last := len(settings.body.joints)):
                raise InputError(
                    f"--fix-link: there is no link {fix_link}; they count from 0, the head, to {last}."
                )
            pilot.choose_gait(gait)
            arguments = click.get_current_context().meta[ROS_ARGUMENTS]
            run_node(
                pilot, settings, PictureFeed(link, socket), arguments, stamped=stamped, fix_link=fix_link
            )
    except ImportError as error:
        raise InputError(
            f"`snakebot ros` needs rclpy and the common messages from your own ROS 2 ({error}). "
            "Source its setup.bash, and run snakebot with the same version of Python."
        ) from None
