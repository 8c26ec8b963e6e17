"""What a paper's study offers to `snakebot reproduce`.

A study is a module of this package with

- `class Parameters(Section, frozen=True)`: the `--set` keys, each with a range, a description and the
  paper's value as its default. A `ValueError` from `__post_init__` is reported as bad input;
- `def run(parameters: Parameters) -> Findings`, which raises `RunError` if the model cannot be integrated.
  If a parameter can make it run for long, it calls `refuse_if_slow` first.
"""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from robot.errors import InputError
from tools.common.extras import missing_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_RUN_S = 300.0


class Comparison(NamedTuple):
    """One line of the table. Put the unit in each value."""

    figure: str
    ours: str
    paper: str = ""  # at the paper's own parameters; empty where it gives none


@dataclass(frozen=True)
class Findings:
    figures: dict[str, Any]  # what `--json` prints: finite numbers, None, text, and lists and dicts of them
    rows: Sequence[Comparison]
    plots: Sequence[Callable[["Axes"], None]]  # each draws one panel, with its title, labels and legend
    notes: Sequence[str] = ()  # sentences for below the table, true whatever the parameters


def integrators() -> Any:
    """`scipy.integrate`, which the robot does without."""
    try:
        return importlib.import_module("scipy.integrate")
    except ImportError as error:
        raise missing_extra("This study", "plot", error) from None


def refuse_if_slow(estimate_s: float, remedy: str) -> None:
    """`estimate_s` is a rough guess at the CPU time on a laptop, and `remedy` names the keys to change."""
    if estimate_s > LONGEST_RUN_S:
        raise InputError(
            f"This study would take about {estimate_s / 60:.0f} minutes, "
            f"and the limit is {LONGEST_RUN_S / 60:.0f}; {remedy}"
        )
