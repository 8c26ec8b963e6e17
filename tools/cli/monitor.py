"""`snakebot monitor`."""

import click
from rich.console import Console

from robot.settings.configuration import Configuration
from tools.cli.options import configured
from tools.client import Robot
from tools.monitor.history import RATE_HZ
from tools.monitor.watch import Monitor


@click.command()
@click.argument("link", required=False, envvar="SNAKEBOT_LINK")
@click.option(
    "--once", is_flag=True, help="Print the figures once, as it does when the output is not a terminal."
)
@configured
def command(configuration: Configuration, link: str | None, once: bool) -> None:
    """Watch the robot live in the terminal. Space stops it, e is the emergency stop, and q quits.

    To watch over Wi-Fi, give the LINK that `snakebot status` prints on the robot, or put it in
    SNAKEBOT_LINK, which keeps the token out of the process list.

    \b
    Examples:
      snakebot monitor
      snakebot monitor 'http://snake.local:8080/?token=TOKEN'
    """
    socket = None if link else configuration.paths.socket
    monitor = Monitor(lambda: Robot(link or None, socket=socket, rate_hz=RATE_HZ))
    console = Console(highlight=False)
    if once or not console.is_terminal:
        monitor.print_once(console)
    else:
        monitor.run(console)
