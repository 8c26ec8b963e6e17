"""`snakebot camera`."""

from typing import Any, Literal

import click

from robot.link.connection import ask_service
from robot.link.messages import Camera
from robot.settings.configuration import Configuration
from tools.cli.options import configured, json_option, print_json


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
    saved = _ask(configuration, "still")
    if as_json:
        print_json(saved)
    else:
        click.echo(saved["file"])


@command.command()
@configured
@json_option
def record(configuration: Configuration, as_json: bool) -> None:
    """Start recording, which goes on until `snakebot camera stop`.

    \b
    Examples:
      snakebot camera record
    """
    saved = _ask(configuration, "record")
    if as_json:
        print_json(saved)
    else:
        click.echo(f"Recording to {saved['file']}. End it with `snakebot camera stop`.")


@command.command()
@configured
@json_option
def stop(configuration: Configuration, as_json: bool) -> None:
    """End the recording, and list its files.

    \b
    Examples:
      snakebot camera stop
    """
    saved = _ask(configuration, "stop")
    if as_json:
        print_json(saved)
    elif saved["files"]:
        click.echo(f"Recorded {saved['frames']} frames and dropped {saved['dropped_frames']}:")
        click.echo("\n".join(saved["files"]))
    else:
        click.echo("No recording was under way.")


def _ask(configuration: Configuration, action: Literal["still", "record", "stop"]) -> dict[str, Any]:
    return ask_service(configuration.paths.socket, Camera(action=action))
