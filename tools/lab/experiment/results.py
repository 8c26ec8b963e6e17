"""The experiment's CSV: a row for each finished trial, which is also how it knows where to resume."""

import csv
import io
from pathlib import Path
from typing import Any

import msgspec

from robot.errors import InputError
from robot.storage import save_atomically
from tools.analysis.figures import Figures
from tools.lab.experiment.plan import Experiment, PlannedTrial
from tools.logs.export import as_text

RESULTS_FORMAT = 1
FIGURES = ["settle_3pct_s", "heading_error_deg", "speed_m_s", "head_sway_deg", "x_m", "y_m"]
# These come last, so that the other columns keep their places. A table that lacks them gains them, empty.
FURTHER_FIGURES = [
    "heading_ripple_deg",
    "steering_effort_deg",
    "overshoot_deg",
    "course_error_deg",
    "forward_speed_m_s",
    "energy_j_m",
    "settle_3pct_cycles",
]


class Result(msgspec.Struct):
    failure: str | None
    figures: Figures
    source: str  # "truth" in simulation, "estimated" on the robot
    log: str


class Results:
    def __init__(self, folder: Path, plan: Experiment) -> None:
        self.path = folder / "results.csv"
        self._columns = ["trial", "label", "repeat", *plan.keys, "failed", "reason"]
        figures, further = (
            [f"result_{name}" if name in plan.keys else name for name in names]
            for names in (FIGURES, FURTHER_FIGURES)
        )
        self._columns += [*figures, "source", "log", "format", *further]
        self.rows: dict[str, list[str]] = {}
        if self.path.exists():
            self._resume({trial.name for trial in plan.trials})

    @property
    def failed(self) -> list[str]:
        column = self._columns.index("failed")
        return [name for name, row in self.rows.items() if row[column].lower() == "true"]

    def add(self, trial: PlannedTrial, result: Result) -> None:
        figures = result.figures
        numbers = [getattr(figures, name) for name in FIGURES[:4]] + list(
            figures.displacement_m or (None, None)
        )
        row = [trial.name, trial.condition.label, trial.repeat, *trial.condition.values.values()]
        row += [
            result.failure is not None,
            result.failure,
            *numbers,
            result.source,
            result.log,
            RESULTS_FORMAT,
            *(getattr(figures, name) for name in FURTHER_FIGURES),
        ]
        self.rows[trial.name] = list(map(_cell, row))
        text = io.StringIO()
        csv.writer(text).writerows([list(map(as_text, self._columns)), *self.rows.values()])
        save_atomically(self.path, text.getvalue(), backup=False)

    def _resume(self, names: set[str]) -> None:
        try:
            with self.path.open(newline="", encoding="utf-8-sig") as file:
                header, *rows = [row for row in csv.reader(file) if any(row)] or [[]]
        except (OSError, ValueError, csv.Error) as error:
            raise InputError(f"Cannot read {self.path} to resume: {error}.") from None
        known = header in (self._columns, self._columns[: -len(FURTHER_FIGURES)])
        if not known or any(row[0] not in names or len(row) != len(header) for row in rows):
            raise InputError(
                f"{self.path} is from another experiment or other settings, or has been edited. It is left as it "
                "is; give another --out."
            )
        self.rows = {row[0]: row + [""] * (len(self._columns) - len(row)) for row in rows}


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:.10g}"
    return "" if value is None else as_text(str(value))
