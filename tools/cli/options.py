"""Options that the subcommands share."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from robot.settings.configuration import load
from tools.common.warning import warn

Decorated = Callable[..., Any]


class Number(click.FloatRange):
    """A finite number. click's own range lets NaN through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number

    def _describe_range(self) -> str:
        return "" if self.min is None and self.max is None else super()._describe_range()


FILE = click.Path(dir_okay=False, path_type=Path)
NUMBER = Number()
POSITIVE = Number(min=0, min_open=True)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 256), help="Simulations at once; one for each core."
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Simulate on this Dask scheduler's workers, such as tcp://HOST:8786."
)


def configuration_options(function: Decorated) -> Decorated:
    """Add `--config` and `--set`, passed on unread as `config` and `sets`."""
    function = click.option(
        "--set", "sets", multiple=True, metavar="KEY=VALUE", help="Change one setting; repeatable."
    )(function)
    return click.option(
        "--config", envvar="SNAKEBOT_CONFIG", metavar="FILE", help="A settings file or a shipped profile."
    )(function)


def configured(function: Decorated) -> Decorated:
    """Add `--config` and `--set`, and pass the loaded `configuration`."""

    @functools.wraps(function)
    def with_configuration(*arguments: Any, config: str | None, sets: tuple[str, ...], **options: Any) -> Any:
        configuration = load(config, sets)
        if configuration.empty_file:
            warn(str(configuration.empty_file))
        return function(*arguments, configuration=configuration, **options)

    return configuration_options(with_configuration)


def world_options(function: Decorated) -> Decorated:
    """Add `--world` and `--inject`, for `with_world`."""
    function = click.option(
        "--inject",
        multiple=True,
        metavar="FAULT",
        help="A fault on a schedule, such as 5:mute:servo=3,for=2.",
    )(function)
    return click.option("--world", type=click.Choice(["planar", "mujoco"]), help="The simulated physics.")(
        function
    )
