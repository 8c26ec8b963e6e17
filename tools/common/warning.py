"""Warning whoever runs a command."""

import click

from robot.text import printable


def warn(text: str) -> None:
    """On standard error, which leaves `--json` its one object. The text may quote a file's name or a label."""
    click.echo(f"Warning: {printable(text)}", err=True)
