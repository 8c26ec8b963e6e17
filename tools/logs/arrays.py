"""A log as numpy arrays. docs/reference/logs.md lists the signals."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from robot.core.records import Aims, Snapshot, Tick
from robot.errors import InputError
from robot.link.messages import Event, Fix
from robot.recorder import layout
from tools.analysis.travel import travel_bearing_rad
from tools.logs.drives import DriveSpan, DriveTracker
from tools.logs.reader import Log

if TYPE_CHECKING:
    from pandas import DataFrame

Arrays = dict[str, NDArray[Any]]

BLOCK_TICKS = 1000
GAIT_PREFIX = "gait."  # before a signal that a gait logs of its own
TRUE_PREFIX = "true_"  # before the truth of a simulated robot, beside its estimate
VECTORS = ("gyro_rad_s", "acceleration_m_s2")
NO_AIMS = Aims(heading_rad=None, speed_m_s=None, phase_rad=None, signals={})
NOWHERE = (math.nan, math.nan)
NO_VECTOR = (math.nan, math.nan, math.nan)


@dataclass
class TickBlock:
    """Consecutive ticks of one drive, or of none."""

    drive: DriveSpan | None
    signals: Arrays


@dataclass
class Recording:
    """What `load` returns. Each of the three tables maps a name to an array with one entry a row."""

    ticks: Arrays
    events: Arrays
    fixes: Arrays
    context: layout.Context  # settings, calibration and software
    complete: bool

    def to_pandas(self, table: str = "ticks") -> "DataFrame":
        """The `ticks`, `events` or `fixes`, with the columns that `log export` gives them."""
        from tools.logs.dataframes import pandas

        tables = {"ticks": self.ticks, "events": self.events, "fixes": self.fixes}
        if table not in tables:
            raise InputError(f"A log has no table {table!r}; choose from {', '.join(tables)}.")
        return pandas.DataFrame(flatten(tables[table]))


def load(path: str | Path, signals: Iterable[str] | None = None) -> Recording:
    """Read a log into memory, or only the named `signals` of a long one, and `time_s`.

    Values are SI, and NaN where nothing was measured. Raises `InputError` if the file is no log.
    """
    log = Log(path)
    wanted = None if signals is None else ["time_s", *signals]
    ticks = join([select(block.signals, wanted) for block in read_blocks(log)])
    if ticks and (missing := set(wanted or ()) - set(ticks)):
        raise InputError(f"{log.path} has no signal {', '.join(sorted(missing))}.")
    return Recording(
        ticks, join(list(event_blocks(log))), join(list(fix_blocks(log))), log.context, log.complete
    )


def read_blocks(
    log: Log, on_other: Callable[[Event | layout.Idle], None] | None = None
) -> Iterator[TickBlock]:
    """The ticks, a block at a time. Events and idle spells go to `on_other` as they pass."""
    tracker = DriveTracker()
    ticks: list[Tick] = []
    truths: list[layout.TrueState | None] = []
    drive, truth, truth_s = None, None, math.nan
    for time_s, message in log.read(layout.TICK, layout.TRUTH, layout.SNAPSHOT, layout.EVENT, layout.IDLE):
        if isinstance(message, Tick):
            now = tracker.see(message)
            if ticks and (now is not drive or len(ticks) == BLOCK_TICKS):
                yield _block(log, ticks, truths, drive)
                ticks, truths = [], []
            ticks.append(message)
            truths.append(truth if truth_s == time_s else None)
            drive = now
        elif isinstance(message, layout.TrueState):
            truth, truth_s = message, time_s
        elif isinstance(message, Snapshot):
            tracker.resume(message)
        elif on_other:
            on_other(message)
    if ticks:
        yield _block(log, ticks, truths, drive)


def event_blocks(log: Log) -> Iterator[Arrays]:
    for events in _batches(event for _, event in log.read(layout.EVENT)):
        yield {
            "time_s": _floats([event.time_s for event in events]),
            "kind": np.array([event.kind for event in events]),
            "text": np.array([event.text for event in events]),
        }


def fix_blocks(log: Log) -> Iterator[Arrays]:
    """Outside fixes as they were given, both those sent to the robot and those added afterwards."""
    for rows in _batches(_fix_rows(log)):
        names = ("time_s", "x_m", "y_m", "heading_rad", "link", "use", "added", "aligned")
        yield dict(zip(names, _floats(rows).T, strict=True))


def select(signals: Arrays, names: Iterable[str] | None) -> Arrays:
    return signals if names is None else {name: signals[name] for name in names if name in signals}


def join(blocks: list[Arrays]) -> Arrays:
    """End to end. A signal is NaN in the blocks that lack it."""
    names = dict.fromkeys(name for block in blocks for name in block)
    return {name: np.concatenate([column(block, name) for block in blocks]) for name in names}


def column(block: Arrays, name: str) -> NDArray[Any]:
    return block[name] if name in block else np.full(len(block["time_s"]), np.nan)


def headings(name: str, values: NDArray[Any]) -> list[str]:
    """A name for each column of a signal: joints count from 1 at the head."""
    if values.ndim == 1:
        return [name]
    parts = "xyz" if name in VECTORS else range(1, values.shape[1] + 1)
    return [f"{name}.{part}" for part in parts]


def flatten(table: Arrays) -> Arrays:
    """With a column for each joint or axis. An empty table still has its times."""
    return {
        heading: one
        for name, values in table.items()
        for heading, one in zip(headings(name, values), np.atleast_2d(values.T), strict=True)
    } or {"time_s": np.empty(0)}


class Thinned:
    """Evenly spaced rows of all that was added, then its last row, and never more than `most_rows` in all."""

    def __init__(self, most_rows: int) -> None:
        self._most_rows = most_rows
        self._blocks: list[Arrays] = []
        self._last: Arrays = {}  # a drive's figures are reckoned back from its end
        self._stride = 1
        self._seen = 0

    def add(self, block: Arrays) -> None:
        first = -self._seen % self._stride
        self._blocks.append({name: values[first :: self._stride].copy() for name, values in block.items()})
        self._seen += len(block["time_s"])
        self._last = {name: values[-1:].copy() for name, values in block.items()}
        while self._seen - 1 > (self._most_rows - 1) * self._stride:
            self._blocks = [{name: values[::2].copy() for name, values in join(self._blocks).items()}]
            self._stride *= 2

    def arrays(self) -> Arrays:
        return join([*self._blocks, self._last] if (self._seen - 1) % self._stride else self._blocks)


def _fix_rows(log: Log) -> Iterator[tuple[float | None, ...]]:
    for arrived_s, message in log.read(layout.COMMAND, layout.ADDED_FIX):
        added = isinstance(message, layout.AddedFix)
        fix = message.fix if added else message
        if isinstance(fix, Fix):
            seen_s = arrived_s - fix.age_s if fix.time_s is None else fix.time_s
            heading_rad = None if fix.heading_deg is None else math.radians(fix.heading_deg)
            aligned = added and message.aligned
            yield (seen_s, *(fix.position_m or NOWHERE), heading_rad, fix.link, fix.use, added, aligned)


def _batches(items: Iterator[Any]) -> Iterator[list[Any]]:
    while batch := list(islice(items, BLOCK_TICKS)):
        yield batch


def _floats(rows: list[Any]) -> NDArray[np.float64]:
    return np.array(rows, dtype=float)  # None becomes NaN


def _block(
    log: Log, ticks: list[Tick], truths: list[layout.TrueState | None], drive: DriveSpan | None
) -> TickBlock:
    try:
        return TickBlock(drive, _signals(ticks, drive) | _true_signals(truths, drive))
    except (ValueError, OverflowError) as error:
        raise InputError(f"{log.path}: the ticks from {ticks[0].number} on do not fit one robot.") from error


def _signals(ticks: list[Tick], drive: DriveSpan | None) -> Arrays:
    inputs = [tick.inputs for tick in ticks]
    outputs = [tick.outputs for tick in ticks]
    buses = [one.bus for one in inputs]
    estimates = [one.estimates for one in outputs]
    aims = [one.aims or NO_AIMS for one in outputs]
    samples = [one.imu.samples[-1] if one.imu.samples else None for one in inputs]
    limp = [None] * len(buses[0].counts)
    counts = _floats([bus.counts for bus in buses])
    positions_m = _floats([one.position_m or NOWHERE for one in estimates])
    signals = {
        "time_s": _floats([one.time_s for one in inputs]),
        "tick": np.array([tick.number for tick in ticks], dtype=np.int64),
        "state": np.array([one.state for one in outputs]),
        "drive": np.full(len(ticks), drive.number if drive else 0),
        "label": np.full(len(ticks), drive.command.label if drive else ""),
        "heading_rad": _floats([one.heading_rad for one in estimates]),
        "heading_goal_rad": _floats([one.heading_rad for one in aims]),
        "head_yaw_rad": _floats([one.head_yaw_rad for one in estimates]),
        "speed_m_s": _floats([one.speed_m_s for one in estimates]),
        "speed_goal_m_s": _floats([one.speed_m_s for one in aims]),
        "x_m": positions_m[:, 0],
        "y_m": positions_m[:, 1],
        "phase_rad": _floats([one.phase_rad for one in aims]),
        # The core carries an angle over a lost frame, but that is no measurement.
        "angle_rad": np.where(np.isnan(counts), np.nan, _floats([one.angles_rad for one in estimates])),
        "goal_rad": _floats([one.goals_rad or limp for one in outputs]),
        "count": counts,
        "goal_count": _floats([one.goal_counts or limp for one in outputs]),
        "load": _floats([bus.loads for bus in buses]),
        "voltage_v": _floats([bus.voltages_v for bus in buses]),
        "current_a": _floats([bus.currents_a for bus in buses]),
        "temperature_c": _floats([bus.temperatures_c for bus in buses]),
        "flags": _floats([bus.flags for bus in buses]),
        "gyro_rad_s": _floats([one.gyro_rad_s if one else NO_VECTOR for one in samples]),
        "acceleration_m_s2": _floats([one.acceleration_m_s2 if one else NO_VECTOR for one in samples]),
        "lateness_s": _floats([tick.lateness_s for tick in ticks]),
        "busy_s": _floats([tick.busy_s for tick in ticks]),
        "compute_s": _floats([one.compute_s for one in inputs]),
        "missed_ticks": _floats([one.missed_ticks for one in inputs]),
        "lost_frames": _floats([bus.lost_frames for bus in buses]),
        "corrupt_frames": _floats([bus.corrupt_frames for bus in buses]),
        "late_frames": _floats([bus.late_frames for bus in buses]),
        "rejected_samples": _floats([one.imu.rejected_samples for one in inputs]),
    }
    signals["tracking_error_rad"] = signals["goal_rad"] - signals["angle_rad"]
    signals["power_w"] = _power_w(signals["voltage_v"] * signals["current_a"])
    for name in dict.fromkeys(name for one in aims for name in one.signals):
        signals[GAIT_PREFIX + name] = _floats([one.signals.get(name) for one in aims])
    return signals


def _true_signals(truths: list[layout.TrueState | None], drive: DriveSpan | None) -> Arrays:
    if not any(truths):
        return {}
    rows = [
        (*one.position_m, *one.velocity_m_s, one.heading_rad, one.head_yaw_rad) if one else [None] * 6
        for one in truths
    ]
    x_m, y_m, x_m_s, y_m_s, heading_rad, head_yaw_rad = _floats(rows).T.copy()
    way_rad = heading_rad + ((drive and travel_bearing_rad(drive.command.gait)) or 0.0)
    return {
        "true_x_m": x_m,
        "true_y_m": y_m,
        "true_heading_rad": heading_rad,
        "true_speed_m_s": x_m_s * np.cos(way_rad) + y_m_s * np.sin(way_rad),
        "true_head_yaw_rad": head_yaw_rad,
    }


def _power_w(each_w: NDArray[np.float64]) -> NDArray[np.float64]:
    """All the servos together. One that missed a tick is taken to draw what the others do."""
    heard = np.isfinite(each_w).sum(axis=1)
    total: NDArray[np.float64] = (
        np.nansum(np.abs(each_w), axis=1) * each_w.shape[1] / np.where(heard, heard, np.nan)
    )
    return total
