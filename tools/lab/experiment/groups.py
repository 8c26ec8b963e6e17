"""An experiment's result: each figure's mean and confidence interval, for each point of the grid."""

import math
import statistics
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import msgspec

from tools.analysis.confidence import half_width
from tools.lab.experiment.columns import FIGURES, SETTLING, Row
from tools.lab.experiment.results import Results, save_table, settled

GROUPS_FILE = "groups.csv"
GROUPS_FORMAT = 1


class GroupFigure(msgspec.Struct):
    count: int  # of the trials that have it
    mean: float | None = None
    low: float | None = None  # these two are the mean's 95 % confidence interval
    high: float | None = None
    median: float | None = None


class TrialGroup(msgspec.Struct):
    label: str
    values: dict[str, Any]  # by the grid's keys
    trials: int
    robots: int | None  # of the fleet
    failed: int
    settled: int | None  # None if no trial had a heading to settle on
    sources: dict[str, int]  # how many trials' figures come from each
    figures: dict[str, GroupFigure]

    @property
    def source(self) -> str:
        if len(self.sources) == 1:
            return next(iter(self.sources))
        return ", ".join(f"{count} {source}" for source, count in self.sources.items())


def group_trials(results: Results) -> list[TrialGroup]:
    """In the order of their values, whatever order the trials ended in."""
    by_condition: dict[str, list[Row]] = defaultdict(list)
    for name, row in sorted(results.rows.items()):
        by_condition[name.partition("-")[0]].append(row)
    groups = [_group(rows, results.keys) for rows in by_condition.values()]
    return sorted(groups, key=lambda group: [_rank(value) for value in group.values.values()])


def save_groups(results: Results, groups: list[TrialGroup]) -> Path:
    """A row for each group and figure, which is the shape that plotting libraries want."""
    counts = ("trials", "robots", "failed", "settled", "source")
    rows = (
        {"label": group.label, **group.values, **{name: getattr(group, name) for name in counts}}
        | {"figure": name, **msgspec.structs.asdict(figure), "format": GROUPS_FORMAT}
        for group in groups
        for name, figure in group.figures.items()
    )
    path = results.path.with_name(GROUPS_FILE)
    save_table(
        path, ["label", *results.keys, *counts, "figure", *GroupFigure.__struct_fields__, "format"], rows
    )
    return path


def _group(rows: list[Row], keys: list[str]) -> TrialGroup:
    verdicts = [settled(row) for row in rows]
    return TrialGroup(
        label=rows[0]["label"] or "",
        values={key: rows[0][key] for key in keys},
        trials=len(rows),
        robots=len({row["robot"] for row in rows} - {None}) or None,
        failed=sum(row["failed"] for row in rows),
        settled=None if set(verdicts) == {None} else verdicts.count(True),
        sources=dict(sorted(Counter(row["source"] for row in rows).items())),
        figures={name: (_settling if name in SETTLING else _figure)(rows, name) for name in FIGURES},
    )


def _figure(rows: list[Row], name: str) -> GroupFigure:
    """Failed trials count, or a setting that fails when it does badly would look good."""
    rows = [row for row in rows if row[name] is not None]
    if not rows:
        return GroupFigure(0)
    # Repeats on one robot of the fleet are alike, so it is the robots that are the sample.
    samples: dict[Any, list[float]] = defaultdict(list)
    for row in rows:
        samples[row["trial"] if row["robot"] is None else row["robot"]].append(row[name])
    values = [statistics.fmean(each) for each in samples.values()]
    figure = GroupFigure(
        len(rows), statistics.fmean(values), median=statistics.median(row[name] for row in rows)
    )
    if figure.mean is not None and (half := half_width(values)):
        figure.low, figure.high = figure.mean - half, figure.mean + half
    return figure


def _settling(rows: list[Row], name: str) -> GroupFigure:
    """Never is longer than any time, so it leaves no mean, and a median only if most trials settled."""
    if all(map(settled, rows)):
        return _figure(rows, name)
    known = [row[name] for row in rows if settled(row) and row[name] is not None]
    median = statistics.median(known + [math.inf] * (len(rows) - len(known)))
    return GroupFigure(len(known), median=median if math.isfinite(median) else None)


def _rank(value: Any) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (math.inf, str(value))
