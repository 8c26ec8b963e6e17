"""The options that `drive` and `sim` share, and the fields of the `Drive` that they make."""

import functools
from pathlib import Path
from typing import Any

import click

from tools.cli.options import Decorated, Number


class Numbers(click.ParamType):  # type: ignore[type-arg, unused-ignore]  # generic since click 8.4
    """Numbers with commas between them."""

    name = "numbers"

    def __init__(self, count: int | None = None) -> None:
        self._count = count

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list[float]:
        parts = value.split(",")
        if self._count and len(parts) != self._count:
            self.fail(f"{value!r} is not {self._count} numbers with commas between them.", param, ctx)
        return [Number(-1e4, 1e4).convert(part.strip(), param, ctx) for part in parts]


def _waypoints(_context: click.Context, _parameter: click.Parameter, path: Path | None) -> Any:
    if path is None:
        return None
    from tools.tables.waypoints import read_waypoints

    return read_waypoints(path)


def _short(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    if text is not None and len(text) > 200:
        raise click.BadParameter("it may have at most 200 characters.")
    return text and text.encode(errors="replace").decode()


# Each is named for its field of `Drive`.
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "gait": ("--gait", {"default": "serpentine", "callback": _short, "help": "One of `snakebot gaits`."}),
    "law": ("--law", {"callback": _short, "help": "default, published, 2016, or a plugin's."}),
    "heading_deg": (
        "--heading",
        {"type": Number(-3600, 3600), "metavar": "DEG", "help": "Counter-clockwise; left out, straight on."},
    ),
    "speed_m_s": (
        "--speed",
        {"type": Number(-10, 10), "metavar": "M_S", "help": "Left out, the gait's own."},
    ),
    "duration_s": (
        "--for",
        {"type": Number(0, 1e7, min_open=True), "metavar": "S", "help": "How long to move."},
    ),
    "reach_m": ("--reach", {"type": Numbers(3), "metavar": "X,Y,Z", "help": "Put the nose here, in metres."}),
    "look_m": ("--look", {"type": Numbers(3), "metavar": "X,Y,Z", "help": "Aim the head here, in metres."}),
    "path_m": (
        "--path",
        {
            "type": Path,
            "metavar": "FILE",
            "callback": _waypoints,
            "help": "Follow the waypoints in a CSV or YAML file.",
        },
    ),
    "fresh": (
        "--fresh",
        {"is_flag": True, "help": "First straighten, measure the gyro, and zero heading and odometry."},
    ),
    "label": ("--label", {"callback": _short, "help": "A name for this drive in the log."}),
}


def drive_options(function: Decorated) -> Decorated:
    """Add the options, and pass those that were given as `fields`."""

    @functools.wraps(function)
    def with_fields(**options: Any) -> Any:
        fields = {name: options.pop(name) for name in _OPTIONS}
        given = {name: value for name, value in fields.items() if value is not None}
        return function(
            fields=given | {name: tuple(given[name]) for name in ("reach_m", "look_m") if name in given},
            **options,
        )

    decorated: Decorated = with_fields
    for name, (flag, details) in reversed(_OPTIONS.items()):
        decorated = click.option(flag, name, **details)(decorated)
    return decorated
