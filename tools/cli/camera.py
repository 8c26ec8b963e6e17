"""`snakebot camera`."""

from typing import Literal

import click

from robot.link.connection import ask_service
from robot.link.messages import Camera
from robot.settings.configuration import Configuration
from tools.cli.options import configured, json_option
from tools.cli.printing import print_json


@click.group()
def command() -> None:
    """Take stills and record video on the running robot.

    The files go beside the logs, and `snakebot log pull` fetches them.

    \b
    Examples:
      snakebot camera still
      snakebot camera record && snakebot drive --for 30; snakebot camera stop
    """


@command.command()
@configured
@json_option
def still(configuration: Configuration, as_json: bool) -> None:
    """Save the next frame as a JPEG, and print its path.

    \b
    Examples:
      snakebot camera still
      snakebot camera still --json    # with the frame's time on the log's clock
    """
    _ask(configuration, "still", as_json)


@command.command()
@configured
@json_option
def record(configuration: Configuration, as_json: bool) -> None:
    """Start recording, which goes on until `snakebot camera stop`.

    \b
    Examples:
      snakebot camera record
    """
    _ask(configuration, "record", as_json)


@command.command()
@configured
@json_option
def stop(configuration: Configuration, as_json: bool) -> None:
    """End the recording, and list its files.

    \b
    Examples:
      snakebot camera stop
    """
    _ask(configuration, "stop", as_json)


def _ask(configuration: Configuration, action: Literal["still", "record", "stop"], as_json: bool) -> None:
    saved = ask_service(configuration.paths.socket, Camera(action=action))
    if as_json:
        print_json(saved)
    elif action == "still":
        click.echo(saved["file"])
    elif action == "record":
        click.echo(f"Recording to {saved['file']}. End it with `snakebot camera stop`.")
    elif saved["files"]:
        click.echo(f"Recorded {saved['frames']} frames and dropped {saved['dropped_frames']}:")
        click.echo("\n".join(saved["files"]))
    else:
        click.echo("No recording was under way.")
