"""Each drive of a log in turn, in bounded memory, with ground truth where there is any."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from control.body import Floats
from tools.logs import truth
from tools.logs.arrays import GAIT_PREFIX, TRUE_PREFIX, Arrays, Thinned, TickBlock, select
from tools.logs.drives import DriveSpan
from tools.logs.reader import Log

MOST_ROWS = 120_000  # 20 minutes at 100 Hz; ten hours still get three rows a second
STEERING = GAIT_PREFIX + "steer_rad"
ALWAYS = ("time_s", "heading_goal_rad", "speed_goal_m_s", "phase_rad", "angle_rad", "power_w", STEERING)

Source = Literal["measured", "truth", "estimated"]
# Where a signal may come from, and its prefix in a track. Fixes lead, since their owner supplied them to be used.
SOURCES: dict[Source, str] = {"measured": truth.PREFIX, "truth": TRUE_PREFIX, "estimated": ""}


@dataclass
class LoggedDrive:
    """The totals count every tick. The track has fewer rows than that if the drive is very long."""

    span: DriveSpan
    track: Arrays
    opening: Arrays  # its first block, never thinned
    duration_s: float
    tracking_rms_rad: Floats  # for each joint; NaN where nothing was measured
    tracking_worst_rad: float
    energy_j: float


def read_runs(log: Log, blocks: Iterable[TickBlock], signals: Iterable[str] = ()) -> Iterator[LoggedDrive]:
    """`blocks` are the log's own, and are read to the end. Tracks have `signals` beside the usual ones."""
    fixes = truth.read_fixes(log)
    chain = truth.recorded_chain(log) if fixes else None
    names = [*ALWAYS, *(prefix + name for prefix in SOURCES.values() for name in truth.MEASURED), *signals]
    for span, group in itertools.groupby(blocks, key=lambda block: block.drive):
        if span:
            run = _gather(span, group, names)
            if chain:
                run.track |= truth.measure(run.track, run.opening, fixes, chain)
            yield run


def _gather(span: DriveSpan, blocks: Iterable[TickBlock], names: list[str]) -> LoggedDrive:
    rows = Thinned(MOST_ROWS)
    opening: Arrays = {}
    squares = errors_seen = np.zeros(1)
    worst_rad = last_s = np.nan
    power_w = powers_seen = 0.0
    for block in blocks:
        signals = block.signals
        rows.add(chosen := select(signals, names))
        opening = opening or chosen
        errors = signals["tracking_error_rad"]
        squares = squares + np.nansum(errors**2, axis=0)
        errors_seen = errors_seen + np.isfinite(errors).sum(axis=0)
        worst_rad = np.fmax(worst_rad, np.fmax.reduce(np.abs(errors), axis=None))
        power_w += np.nansum(signals["power_w"])
        powers_seen += np.isfinite(signals["power_w"]).sum()
        last_s = signals["time_s"][-1]
    track = rows.arrays()
    duration_s = float(last_s - track["time_s"][0])
    return LoggedDrive(
        span=span,
        track=track,
        opening=opening,
        duration_s=duration_s,
        tracking_rms_rad=np.sqrt(squares / np.where(errors_seen, errors_seen, np.nan)),
        tracking_worst_rad=float(worst_rad),
        energy_j=float(power_w / powers_seen * duration_s) if powers_seen else np.nan,
    )
