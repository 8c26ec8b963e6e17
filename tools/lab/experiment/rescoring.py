"""Scoring trials on the robot again, from logs to which ground truth has been added."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from robot.errors import InputError
from tools.lab.experiment.columns import MEASURED, SETTLING, Row
from tools.lab.experiment.results import Results, figure_cells
from tools.logs.drive_summary import DriveSummary
from tools.logs.reader import Log
from tools.logs.summary import summarise

SAME_MOMENT_S = 0.02  # a spreadsheet may round to hundredths
OF_HEADING = (*SETTLING, "heading_error_deg", "heading_ripple_deg", "overshoot_deg", "head_sway_deg")
OF_TRAVEL = ("speed_m_s", "forward_speed_m_s", "course_error_deg", "energy_j_m", "x_m", "y_m")


class Rescoring(NamedTuple):
    rescored: list[str]  # the trials' names
    warnings: list[str]


class _Found(NamedTuple):
    log: Path
    drive: DriveSummary


def rescore(results: Results, logs: Iterable[Log]) -> Rescoring:
    """Changes the rows, and saves nothing. A trial that no fixes cover stays as it is."""
    if any(row["source"] == "truth" for row in results.rows.values()):
        raise InputError(f"{results.path} is from simulation, so its figures are the truth already.")
    drives = [_Found(log.path, drive) for log in logs for drive in summarise(log).drives]
    done = Rescoring([], [])
    for name, row in results.rows.items():
        found = [each for each in drives if _is_trial(each, row, results, drives)]
        # A tracker that is started for each trial gives a copy of the log for each.
        best = max(found, key=lambda each: (each.drive.whole, sum(_measured(each.drive))), default=None)
        if best and best.drive.whole and any(_measured(best.drive)):
            _take(row, best)
            done.rescored.append(name)
            if best.drive.doubt:
                done.warnings.append(f"{name} ({row['label']}): {best.drive.doubt}")
        elif row["source"] == "estimated":
            done.warnings.append(f"{name} ({row['label']}) keeps its estimates: {_why_not(row, best)}.")
    return done


def _is_trial(found: _Found, row: Row, results: Results, drives: list[_Found]) -> bool:
    if found.drive.label.strip() != row["label"] or not row["log"]:
        return False
    if row["began_s"] is not None:
        return bool(abs(found.drive.began_s - row["began_s"]) <= SAME_MOMENT_S)
    # Without `began_s`, repeats in one log cannot be told apart: the table may have been sorted, or one retried.
    alike = [
        each for each in results.rows.values() if (each["label"], each["log"]) == (row["label"], row["log"])
    ]
    namesakes = [each for each in drives if each.log == found.log and each.drive.label == found.drive.label]
    return found.log.name.startswith(Path(row["log"]).stem) and len(alike) == len(namesakes) == 1


def _measured(drive: DriveSummary) -> tuple[bool, bool]:
    return drive.sources.get("head_sway_deg") == "measured", drive.sources.get("displacement_m") == "measured"


def _take(row: Row, found: _Found) -> None:
    drive, figures = found.drive, figure_cells(found.drive)
    heading, travel = _measured(drive)
    row |= {name: figures[name] for name in OF_HEADING * heading + OF_TRAVEL * travel}
    failure = drive.reason if drive.outcome != "done" else drive.missed and f"{drive.missed}, by the fixes"
    row |= {"failed": bool(failure), "reason": failure, "source": MEASURED[heading, travel]}
    row["began_s"] = drive.began_s


def _why_not(row: Row, best: _Found | None) -> str:
    if not row["log"]:
        return "it was refused, or no log was being written"
    if best is None and row["began_s"] is None:
        return f"it has no `began_s`, and no copy of {row['log']} has exactly one drive that could be it"
    if best is None:
        return f"these logs do not hold it; it is in {row['log']}"
    if not best.drive.whole:
        return f"{best.log.name} holds only a part of it"
    return f"no fixes in {best.log.name} cover enough of it; add them with `snakebot log add-fixes`"
