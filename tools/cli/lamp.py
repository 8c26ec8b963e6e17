"""`snakebot lamp`."""

import click

from robot.link.connection import ask_service
from robot.link.messages import Lamp
from robot.settings.configuration import Configuration
from tools.cli.options import configured, json_option
from tools.cli.printing import print_json

WORDS = {"off": 0.0, "on": 1.0}


def _read_level(_context: click.Context, _parameter: click.Parameter, text: str) -> float:
    word = text.strip().lower()
    if word in WORDS:
        return WORDS[word]
    try:
        level = float(word.removesuffix("%")) / (100 if word.endswith("%") else 1)
    except ValueError:
        level = -1.0
    if not 0 <= level <= 1:
        raise click.BadParameter(f"{text!r} is not on, off, a number from 0 to 1 such as 0.4, or 0% to 100%.")
    return level


@click.command(context_settings={"ignore_unknown_options": True})  # so that -1 is a bad level, not an option
@click.argument("level", callback=_read_level)
@configured
@json_option
def command(configuration: Configuration, level: float, as_json: bool) -> None:
    """Set the head lamp to LEVEL: on, off, 0 to 1, or a percentage.

    \b
    Examples:
      snakebot lamp on
      snakebot lamp 0.4
      snakebot lamp 40%
    """
    data = ask_service(configuration.paths.socket, Lamp(level=level))
    if as_json:
        print_json(data)
    else:
        click.echo(f"The lamp is at {data['level']:.0%}." if level else "The lamp is off.")
