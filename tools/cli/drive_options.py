"""A drive's options on the command line."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec.inspect

from drivers.st3035.protocol import HIGHEST_ID
from robot.link.messages import Name
from tools.cli.options import Decorated, Number
from tools.client.options import DRIVE_OPTIONS, drive_fields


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


def _short(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    if text is not None and len(text) > 200:
        raise click.BadParameter("it may have at most 200 characters.")
    return text and text.encode(errors="replace").decode()


def _servo_ids(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> list[int] | None:
    words = " ".join(texts).replace(",", " ").split()
    if texts and not words:
        raise click.BadParameter("give a servo's id, or several with commas between them.")
    servo_id: Any = click.IntRange(0, HIGHEST_ID)
    return sorted({servo_id.convert(word, parameter, context) for word in words}) or None


def _click_option(name: str) -> Callable[[Decorated], Decorated]:
    word, kind, meaning, metavar, default = DRIVE_OPTIONS[name]
    details: dict[str, Any] = {"default": default, "callback": _short if kind is Name else None}
    match msgspec.inspect.type_info(kind):
        case msgspec.inspect.FloatType(ge=least, gt=above, le=most):
            details = {"type": Number(above if least is None else least, most, min_open=least is None)}
        case msgspec.inspect.TupleType(item_types=items):
            details = {"type": Numbers(len(items))}
        case msgspec.inspect.ListType():
            details = {"callback": _servo_ids, "multiple": True}
        case msgspec.inspect.BoolType():
            details = {"is_flag": True}
    return click.option(f"--{word}", name, metavar=metavar, help=meaning, **details)


def drive_options(*names: str) -> Callable[[Decorated], Decorated]:
    """Add these options, or all, and pass those that were given as `fields`."""
    chosen = names or tuple(DRIVE_OPTIONS)

    def decorate(function: Decorated) -> Decorated:
        @functools.wraps(function)
        def with_fields(**options: Any) -> Any:
            fields = drive_fields({name: options.pop(name) for name in chosen}, Path())
            return function(fields=fields, **options)

        for name in reversed(chosen):
            _click_option(name)(with_fields)
        return with_fields

    return decorate
