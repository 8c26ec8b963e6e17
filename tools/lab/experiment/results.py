"""The experiment's CSV: a row for each finished trial, which is also how it knows where to resume."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import msgspec

from robot.errors import InputError
from robot.storage import save_atomically
from tools.analysis.figures import Figures
from tools.lab.experiment.columns import COLUMNS_AFTER, COLUMNS_BEFORE, FIGURES, RESULTS_FORMAT, Row
from tools.lab.experiment.plan import Experiment, PlannedTrial
from tools.lab.experiment.reading import read_results
from tools.logs.export import as_text

RESULTS_FILE = "results.csv"


class Result(msgspec.Struct):
    failure: str | None
    figures: Figures
    source: str  # "truth" in simulation, "estimated" on the robot
    log: str = ""
    began_s: float | None = None


class Results:
    """`keys` are the grid's. Columns that its owner has added stay, after ours."""

    def __init__(self, path: Path, keys: list[str], rows: Iterable[Row] = ()) -> None:
        self.path, self.keys = path, keys
        self.rows: dict[str, Row] = {row["trial"]: row for row in rows}
        ours = [*COLUMNS_BEFORE, *keys, *COLUMNS_AFTER]
        self._columns = list(dict.fromkeys([*ours, *next(iter(self.rows.values()), {})]))

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path, *read_results(path))

    @classmethod
    def resume(cls, folder: Path, plan: Experiment) -> Self:
        path = folder / RESULTS_FILE
        if not path.exists():
            return cls(path, plan.keys)
        results, planned = cls.read(path), {trial.name: trial for trial in plan.trials}
        if results.keys != plan.keys or results.rows.keys() - planned.keys():
            raise InputError(
                f"{path} is from another experiment or other settings, or has more repeats or robots than this. "
                "It is left as it is; give another --out."
            )
        for name, row in results.rows.items():
            row |= planned[name].condition.values  # which a spreadsheet may have taken for dates
        return results

    @property
    def failed(self) -> list[str]:
        return [name for name, row in self.rows.items() if row["failed"]]

    def add(self, trial: PlannedTrial, result: Result) -> None:
        self.rows[trial.name] = self.rows.get(trial.name, {}) | {
            "trial": trial.name,
            "label": trial.condition.label,
            "repeat": trial.repeat,
            **trial.condition.values,
            "failed": result.failure is not None,
            "reason": result.failure,
            # As they will be read back, so that resuming changes no mean.
            **{
                name: value and float(f"{value:.10g}") for name, value in figure_cells(result.figures).items()
            },
            "source": result.source,
            "log": result.log,
            "format": RESULTS_FORMAT,
            "robot": trial.robot,
            "began_s": result.began_s,
        }
        self.save()

    def save(self, *, backup: bool = False) -> None:
        rows = (row | {"settled": settled(row)} for row in self.rows.values())
        save_table(self.path, self._columns, rows, backup=backup)


def figure_cells(figures: Figures) -> dict[str, float | None]:
    places = dict(zip(("x_m", "y_m"), figures.displacement_m or (None, None), strict=True))
    return {name: places[name] if name in places else getattr(figures, name) for name in FIGURES}


def settled(row: Row) -> bool | None:
    """None if no heading was judged. A failed trial has not settled, though it may have stopped on its heading."""
    if row["heading_error_deg"] is None:
        return None
    return row["settle_3pct_s"] is not None and not row["failed"]


def save_table(path: Path, columns: Sequence[str], rows: Iterable[Row], *, backup: bool = False) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_text, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    save_atomically(path, text.getvalue(), backup=backup)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:.10g}"
    return "" if value is None else as_text(str(value))
