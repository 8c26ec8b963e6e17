"""Figures for a paper: any signals over any number of drives, with the mean and spread of each label."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from control.body import Floats
from robot.errors import InputError
from tools.analysis.plotting import new_figure
from tools.logs import truth
from tools.logs.arrays import GAIT_PREFIX, TRUE_PREFIX, Arrays, headings, read_blocks
from tools.logs.reader import Log
from tools.logs.runs import SOURCES, Source, read_runs

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PATH = "path"
USUAL = (PATH, "heading", "speed")
MOST_POINTS = 5000
MOST_PANELS = 30
BRIDGED_S = 0.5
GOALS = {"heading_rad": "heading_goal_rad", "speed_m_s": "speed_goal_m_s", "angle_rad": "goal_rad"}
UNITS = {"rad_s": "rad/s", "m_s2": "m/s²", "m_s": "m/s", "rad": "rad", "m": "m", "s": "s"}
UNITS |= {"v": "V", "a": "A", "c": "°C", "w": "W", "n": "N", "nm": "N·m"}
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.")


@dataclass(frozen=True)
class Signal:
    """A column, or all the columns, of one of the log's arrays."""

    array: str
    column: int | None
    name: str
    unit: str
    scale: float

    def of(self, track: Arrays, array: str) -> Floats | None:
        """These columns of `array`, one row a time, if the track has them."""
        values = track[array].reshape(len(track["time_s"]), -1) if array in track else np.empty((0, 0))
        values = values if self.column is None else values[:, self.column : self.column + 1]
        return values * self.scale if np.isfinite(values).any() else None


Groups = dict[str, list[Arrays]]  # the tracks of each label, with times from the start of the gait


def plot(logs: Sequence[Log], wanted: Sequence[str], labels: Sequence[str], width_in: float) -> Figure:
    figure = new_figure(width_in)  # first, as it fails if matplotlib is missing
    samples = _samples(logs, wanted)
    signals = [None if name == PATH else _find(name, samples) for name in wanted]
    groups = _read_groups(logs, [signal.array for signal in signals if signal], labels)
    panels: list[tuple[Signal | None, Groups]] = []
    for signal in signals:
        if signal and signal.column is None and samples[signal.array].ndim > 1:
            panels += [(signal, {label: tracks}) for label, tracks in groups.items()]
        else:
            panels.append((signal, groups))
    if len(panels) > MOST_PANELS:
        raise InputError(
            f"That makes {len(panels)} panels, past the limit of {MOST_PANELS}; name single joints."
        )
    heights = [1.0 if signal else 1.7 for signal, _ in panels]
    figure.set_figheight(0.5 + sum(heights) * min(1.7, 0.4 * width_in))
    grid = figure.add_gridspec(len(panels), height_ratios=heights)
    timed: list[Axes] = []
    for row, (signal, shown) in enumerate(panels):
        axes = figure.add_subplot(grid[row], sharex=timed[0] if signal and timed else None)
        if signal:
            timed.append(axes)
            _draw_signal(axes, signal, shown, samples[signal.array])
            if row + 1 < len(panels) and panels[row + 1][0]:
                axes.tick_params(labelbottom=False)
            else:
                axes.set_xlabel("time since the gait began (s)")
        else:
            _draw_paths(axes, shown)
    _add_legend(figure, width_in, groups)
    figure.align_ylabels()
    return figure


def _samples(logs: Sequence[Log], wanted: Sequence[str]) -> Arrays:
    """An empty array for each signal. Only a gait's own and the truth take a whole pass to find."""
    samples: Arrays = {}
    for log in logs:
        for block in read_blocks(log):
            samples |= {
                name: values[:0].copy() for name, values in block.signals.items() if values.dtype.kind != "U"
            }
            if not any(name.startswith((GAIT_PREFIX.rstrip("."), TRUE_PREFIX)) for name in wanted):
                break
    return samples


def _find(wanted: str, samples: Arrays) -> Signal:
    """A signal goes by its full name, or without its unit, which turns radians into degrees."""
    known = {}
    for array, sample in samples.items():
        short, unit = next(
            ((array[: -len(end) - 1], unit) for end, unit in UNITS.items() if array.endswith(f"_{end}")),
            (array, ""),
        )
        plain = (unit.replace("rad", "°"), float(np.degrees(1))) if "rad" in unit else (unit, 1.0)
        spellings = {short: plain, re.sub(r"_rad(_s)?$", r"_deg\1", array): plain, array: (unit, 1.0)}
        for spelling, (shown_unit, scale) in spellings.items():
            known[spelling] = Signal(array, None, short, shown_unit, scale)
            for column, heading in enumerate(headings(spelling, sample) if sample.ndim > 1 else ()):
                known[heading] = Signal(
                    array, column, f"{short} {heading.rpartition('.')[2]}", shown_unit, scale
                )
    if wanted not in known:
        close = difflib.get_close_matches(wanted, [PATH, *known], n=1)
        hint = f"did you mean {close[0]}?" if close else f"use {PATH} or one of {', '.join(samples)}."
        raise InputError(f"There is no signal {wanted!r}; {hint}")
    return known[wanted]


def _read_groups(logs: Sequence[Log], arrays: list[str], labels: Sequence[str]) -> Groups:
    groups: Groups = {}
    arrays = [*arrays, *(GOALS[array] for array in arrays if array in GOALS)]
    for log in logs:
        for run in read_runs(log, read_blocks(log), arrays):
            label = run.span.command.label
            if not labels or label in labels:
                stride = -(-len(run.track["time_s"]) // MOST_POINTS)
                track = {name: values[::stride].copy() for name, values in run.track.items()}
                track["time_s"] -= run.span.began_s
                groups.setdefault(label or f"{log.path.stem} drive {run.span.number}", []).append(track)
    if missing := [label for label in labels if label not in groups]:
        raise InputError(f"No drive in these logs has the label {missing[0]!r}; `log summary` shows them.")
    if not groups:
        raise InputError("These logs hold no drive to plot; `log report` shows a log as a whole.")
    return groups


def mean_and_spread(series: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats, Floats]:
    """Times, and at each the mean and standard deviation of the drives that have a value there."""
    if len(series) == 1:
        return *series[0], np.full(series[0][1].shape, np.nan)
    first_s, last_s = min(times[0] for times, _ in series), max(times[-1] for times, _ in series)
    grid_s = np.linspace(first_s, last_s, max(len(times) for times, _ in series))
    width = min(values.shape[1] for _, values in series)
    stack = np.ma.masked_invalid(
        [
            [truth.fill(grid_s, times, column, _bridged_s(times)) for column in values.T[:width]]
            for times, values in series
        ]
    )
    return grid_s, stack.mean(axis=0).filled(np.nan).T, stack.std(axis=0, ddof=1).filled(np.nan).T


def _bridged_s(times_s: Floats) -> float:
    """A lost frame must not take its drive out of the mean, which would jump."""
    return max(BRIDGED_S, 3 * float(times_s[-1] - times_s[0]) / len(times_s))


def _series(signal: Signal, tracks: list[Arrays], array: str) -> list[tuple[Floats, Floats]]:
    return [(track["time_s"], values) for track in tracks if (values := signal.of(track, array)) is not None]


def _surer_source(tracks: list[Arrays], array: str) -> Source | None:
    """What these drives have that is better than the robot's estimate, if anything."""
    held = (
        source
        for source, prefix in SOURCES.items()
        if prefix and any(prefix + array in one for one in tracks)
    )
    return next(held, None)


def _surer_sources(groups: Groups, array: str) -> set[Source]:
    return {source for tracks in groups.values() if (source := _surer_source(tracks, array))}


def _kinds(groups: Groups, tracks: list[Arrays], array: str) -> list[tuple[str, str]]:
    """The prefixes to draw for one label, each with its note. An estimate is marked if it has a rival."""
    source = _surer_source(tracks, array)
    estimate = ("", "estimated" if _surer_sources(groups, array) else "")
    return [(SOURCES[source], source), estimate] if source else [estimate]


def _draw_line(axes: Axes, x: Floats, y: Floats, index: int, label: str, note: str, drives: int) -> None:
    # The space in front keeps matplotlib from hiding a label that starts with an underscore.
    label = f" {label} (mean ± SD of {drives})" if drives > 1 else f" {label}"
    axes.plot(
        x,
        y,
        color=COLOURS[index % len(COLOURS)],
        linestyle=":" if note == "estimated" else DASHES[index // len(COLOURS) % len(DASHES)],
        linewidth=1.2,
        label=label,
    )


def _draw_signal(axes: Axes, signal: Signal, groups: Groups, sample: Floats) -> None:
    name = signal.name.replace("_", " ")
    name = (
        f"estimated {name}"
        if signal.array in truth.MEASURED and not _surer_sources(groups, signal.array)
        else name
    )
    axes.set_ylabel(f"{name} ({signal.unit})" if signal.unit else name, parse_math=False)
    axes.margins(x=0)
    for index, (label, tracks) in enumerate(groups.items()):
        for prefix, note in _kinds(groups, tracks, signal.array):
            if not (series := _series(signal, tracks, prefix + signal.array)):
                continue
            times_s, mean, spread = mean_and_spread(series)
            if mean.shape[1] > 1:
                _draw_columns(axes, times_s, mean, headings(signal.array, sample))
                axes.set_title(label, loc="left", fontsize="medium", parse_math=False)
                return
            _draw_line(axes, times_s, mean[:, 0], index, label, note, len(series))
            low, high = (mean - spread)[:, 0], (mean + spread)[:, 0]
            axes.fill_between(times_s, low, high, color=COLOURS[index % len(COLOURS)], alpha=0.2, linewidth=0)
        if goals := _series(signal, tracks, GOALS.get(signal.array, "")):
            times_s, mean, _ = mean_and_spread(goals)
            axes.plot(times_s, mean, color="0.35", linestyle="--", linewidth=0.8, label=" goal", zorder=1.8)


def _draw_columns(axes: Axes, times_s: Floats, values: Floats, names: list[str]) -> None:
    from matplotlib import colormaps

    for at, (column, name) in enumerate(zip(values.T, names, strict=False)):
        part = name.rpartition(".")[2]
        named = len(names) <= 3 or at in (0, len(names) // 2, len(names) - 1)
        label = (f" joint {part}" if part.isdigit() else f" {part}") if named else None
        colour = colormaps["viridis"](0.9 * at / (len(names) - 1))
        axes.plot(times_s, column, color=colour, linewidth=0.8, label=label)


def _draw_paths(axes: Axes, groups: Groups) -> None:
    for index, (label, tracks) in enumerate(groups.items()):
        for prefix, note in _kinds(groups, tracks, "x_m"):
            series = []
            for track in (track for track in tracks if prefix + "x_m" in track):
                points = np.column_stack([track[prefix + "x_m"], track[prefix + "y_m"]])
                if len(known := points[np.isfinite(points).all(axis=1)]):
                    series.append((track["time_s"], points - known[0]))
            for _, points in series if len(series) > 1 and note != "estimated" else ():
                axes.plot(*points.T, color=COLOURS[index % len(COLOURS)], linewidth=0.6, alpha=0.4)
            if series:
                times_s, mean, _ = mean_and_spread(series)
                # Past the end of the shortest drive a mean would jump.
                shared = mean[times_s <= min(times[-1] for times, _ in series)]
                _draw_line(axes, shared[:, 0], shared[:, 1], index, label, note, len(series))
    source = "" if _surer_sources(groups, "x_m") else "estimated "
    axes.set(xlabel=f"{source}x (m)", ylabel=f"{source}y (m)")
    axes.set_aspect("equal", adjustable="datalim")


def _add_legend(figure: Figure, width_in: float, groups: Groups) -> None:
    """One entry for each label, and if there are fixes or a truth, one for each kind of line."""
    from matplotlib.lines import Line2D

    lines = [line for axes in figure.axes for line in axes.lines if str(line.get_label()).startswith(" ")]
    entries: dict[str, Line2D] = {}
    for line in sorted(lines, key=lambda line: line.get_label() == " goal"):
        style = "-" if line.get_linestyle() == ":" else line.get_linestyle()
        entries.setdefault(str(line.get_label()), Line2D([], [], color=line.get_color(), linestyle=style))
    if any(line.get_linestyle() == ":" for line in lines):
        solid = {source for name in truth.MEASURED for source in _surer_sources(groups, name)}
        entries[f" {' or '.join(sorted(solid))}"] = Line2D([], [], color="black")
        entries[" estimated"] = Line2D([], [], color="black", linestyle=":")
    if not entries:
        raise InputError("None of these signals has a value during these drives.")
    columns = max(1, int(width_in / (0.5 + 0.05 * max(map(len, entries)))))
    legend = figure.legend(
        entries.values(),
        entries,
        loc="outside upper center",
        ncols=columns,
        handletextpad=0.3,
        columnspacing=1,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.set_figheight(figure.get_figheight() + 0.19 * -(-len(entries) // columns))
