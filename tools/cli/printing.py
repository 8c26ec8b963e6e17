"""How a command prints its answer: as one JSON object, or as a table."""

from collections.abc import Iterable, Sequence
from typing import Any

import click
import msgspec

from robot.text import printable

_printed_json: list[bool] = []


def print_json(value: Any) -> None:
    _printed_json.append(True)
    click.echo(msgspec.json.encode(value, enc_hook=_plain).decode())


def print_json_error(message: str) -> None:
    """Keep the promise of one JSON object, when a command fails before printing its own."""
    if not _printed_json:
        print_json({"error": message})


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] | None = None) -> None:
    """Aligned columns of plain text."""
    lines = [[printable(str(cell)) for cell in row] for row in ([header] if header else []) + list(rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        text = "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()
        click.secho(text, bold=True if header and number == 0 else None)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
