"""The figures of a log and of each drive in it."""

import math
from collections.abc import Callable, Iterator
from typing import Literal

import msgspec
import numpy as np

from control.body import Floats
from robot.link.messages import Event, Outcome
from robot.recorder.layout import Idle
from tools.analysis.figures import Figures, Orders, Track, judge
from tools.logs import truth
from tools.logs.arrays import Arrays, TickBlock, read_blocks
from tools.logs.reader import Log
from tools.logs.runs import LoggedDrive, read_runs

Source = Literal["estimated", "measured"]

LEAST_COVER = 0.8  # a figure is given only if its signal is known for this share of the drive
STRIDE_S = 4.0  # distance is summed in steps this long, which leaves out the wriggle and the fixes' noise
LEAST_DISTANCE_M = 0.01
MOST_EVENTS = 2000

# Each figure's words, unit and decimals, in the order in which they are shown.
FIGURES = {
    "heading_error_deg": ("heading error", "°", 2),
    "settle_3pct_s": ("settles to 3 %", " s", 1),
    "speed_m_s": ("speed", " m/s", 4),
    "head_sway_deg": ("head sway (RMS)", "°", 2),
    "displacement_m": ("displacement (x, y)", " m", 3),
    "distance_m": ("distance", " m", 3),
    "tracking_error_deg": ("joint tracking error (RMS)", "°", 2),
    "worst_tracking_error_deg": ("joint tracking error (worst)", "°", 2),
    "energy_j": ("servo energy", " J", 1),
    "energy_j_per_m": ("energy per metre", " J/m", 1),
}


class DriveSummary(Figures, kw_only=True):
    number: int
    label: str
    gait: str
    law: str | None
    began_s: float  # on the robot's clock
    duration_s: float
    whole: bool  # the file holds both its beginning and its end
    outcome: Outcome | None
    reason: str
    heading_goal_deg: float | None  # the last ones
    speed_goal_m_s: float | None
    distance_m: float | None = None
    tracking_error_deg: float | None = None
    worst_tracking_error_deg: float | None = None
    energy_j: float | None = None
    energy_j_per_m: float | None = None
    sources: dict[str, Source] = {}  # for each figure that could be told

    @property
    def title(self) -> str:
        label = f' "{self.label}"' if self.label else ""
        goals = [
            self.gait,
            self.law and f"law {self.law}",
            self.heading_goal_deg is not None and f"heading {self.heading_goal_deg:.4g}°",
            self.speed_goal_m_s is not None and f"{self.speed_goal_m_s:g} m/s",
        ]
        return f"Drive {self.number}{label}: {', '.join(goal for goal in goals if goal)}"

    @property
    def story(self) -> str:
        end = f"{self.outcome}: {self.reason.rstrip('.')}" if self.outcome else "its end is not in this file"
        part = "" if self.whole or not self.outcome else "; its beginning is not in this file"
        return f"Began at {self.began_s:.2f} s; {self.duration_s:.1f} s recorded; {end}{part}."

    def rows(self) -> list[tuple[str, str, str]]:
        """Each figure for people: its name, value and source."""
        rows: list[tuple[str, str, str]] = []
        for key, (name, unit, decimals) in FIGURES.items():
            if key in self.sources:
                value = getattr(self, key)
                text = "never"
                if value is not None:
                    text = ", ".join(f"{part:z.{decimals}f}" for part in np.atleast_1d(value)) + unit
                rows.append((name, text, self.sources[key]))
        return rows


class Summary(msgspec.Struct, kw_only=True):
    file: str
    simulated: bool
    complete: bool = False
    damaged: bool = False
    start_s: float | None = None  # on the robot's clock
    duration_s: float = 0.0
    ticks: int = 0  # in the file
    idle_ticks: int = 0  # left out on purpose
    dropped_ticks: int = 0  # lost on the way to the disk, or to damage
    missed_ticks: int = 0  # deadlines that the loop skipped
    worst_lateness_s: float = 0.0
    faults: list[str] = []
    warnings: list[str] = []
    drives: list[DriveSummary] = []

    def rows(self) -> list[tuple[str, str]]:
        left_out = f"; {self.idle_ticks} idle ones left out" if self.idle_ticks else ""
        return [
            ("robot", "simulated" if self.simulated else "real"),
            ("duration", f"{self.duration_s:.2f} s, from {self.start_s or 0:.2f} s on the robot's clock"),
            ("ticks", f"{self.ticks}; {self.dropped_ticks} dropped{left_out}"),
            (
                "timing",
                f"{self.missed_ticks} deadlines missed; at worst {self.worst_lateness_s * 1e3:.2f} ms late",
            ),
        ]


class LogSurvey:
    """One pass over a log. `summary` and `events` are whole once `drives` has been run through."""

    def __init__(self, log: Log, each_block: Callable[[TickBlock], None] | None = None) -> None:
        self.summary = Summary(file=str(log.path), simulated=log.context.sim is not None)
        self.events: list[Event] = []  # the first of them, and every fault up to the same limit
        self.events_left_out = 0
        self._log = log
        self._each_block = each_block
        self._first_number = self._last_number = 0

    def drives(self, signals: tuple[str, ...] = ()) -> Iterator[tuple[LoggedDrive, DriveSummary]]:
        summary = self.summary
        for run in read_runs(self._log, self._blocks(), signals):
            summary.drives.append(_judge_drive(run))
            yield run, summary.drives[-1]
        summary.complete, summary.damaged = self._log.complete, self._log.damaged
        if summary.start_s is not None:
            spanned = self._last_number - self._first_number + 1
            summary.dropped_ticks = max(0, spanned - summary.ticks - summary.idle_ticks)

    def _blocks(self) -> Iterator[TickBlock]:
        summary = self.summary
        for block in read_blocks(self._log, self._see):
            signals = block.signals
            summary.ticks += len(signals["tick"])
            summary.missed_ticks += int(signals["missed_ticks"].sum())
            summary.worst_lateness_s = max(summary.worst_lateness_s, float(signals["lateness_s"].max()))
            for end in (0, -1):
                self._reach(int(signals["tick"][end]), float(signals["time_s"][end]))
            if self._each_block:
                self._each_block(block)
            yield block

    def _see(self, message: Event | Idle) -> None:
        if isinstance(message, Idle):
            self.summary.idle_ticks += message.ticks
            self._reach(message.first_number + message.ticks - 1, message.time_s)
            return
        told = {"fault": self.summary.faults, "warning": self.summary.warnings}.get(message.kind)
        new = told is not None and len(told) < MOST_EVENTS and message.text not in told
        if told is not None and new:
            told.append(message.text)
        if len(self.events) < MOST_EVENTS or (new and message.kind == "fault"):
            self.events.append(message)
        else:
            self.events_left_out += 1

    def _reach(self, number: int, time_s: float) -> None:
        """Widen the log's span to this tick. They come out of order, as ticks wait to fill a block."""
        summary = self.summary
        if summary.start_s is None:
            summary.start_s, self._first_number, self._last_number = time_s, number, number
        end_s = max(summary.start_s + summary.duration_s, time_s)
        summary.start_s = min(summary.start_s, time_s)
        summary.duration_s = end_s - summary.start_s
        self._first_number, self._last_number = (
            min(self._first_number, number),
            max(self._last_number, number),
        )


def summarise(log: Log) -> Summary:
    survey = LogSurvey(log)
    for _ in survey.drives():
        pass
    return survey.summary


def _judge_drive(run: LoggedDrive) -> DriveSummary:
    span, track = run.span, run.track
    goal_rad = None if span.command.path_m else _last(track["heading_goal_rad"])
    drive = DriveSummary(
        number=span.number,
        label=span.command.label,
        gait=span.command.gait,
        law=span.command.law,
        began_s=span.began_s,
        duration_s=run.duration_s,
        whole=bool(span.outcome and track["time_s"][0] <= span.began_s),
        outcome=span.outcome,
        reason=span.ending,
        heading_goal_deg=None
        if goal_rad is None
        else round(math.degrees(math.remainder(goal_rad, math.tau)), 9),
        speed_goal_m_s=_last(track["speed_goal_m_s"]),
    )

    def put(source: Source, **values: object) -> None:
        for key, value in values.items():
            setattr(drive, key, value)
            drive.sources[key] = source

    if goal_rad is not None and (best := _best(track, "heading_rad")):
        source, times_s, phases_rad, values = best
        figures = judge(Track(times_s, phases_rad, values[:, 0]), Orders(goal_rad))
        settle_s = figures.settle_3pct_s and figures.settle_3pct_s + float(times_s[0]) - span.began_s
        put(source, heading_error_deg=figures.heading_error_deg, settle_3pct_s=settle_s)
    if best := _best(track, "head_yaw_rad"):
        source, times_s, phases_rad, values = best
        put(
            source,
            head_sway_deg=judge(
                Track(times_s, phases_rad, head_yaws_rad=values[:, 0]), Orders()
            ).head_sway_deg,
        )
    if best := _best(track, "x_m", "y_m"):
        source, times_s, phases_rad, values = best
        figures = judge(Track(times_s, phases_rad, positions_m=values), Orders())
        put(source, speed_m_s=figures.speed_m_s, displacement_m=figures.displacement_m)
        put(source, distance_m=_distance_m(times_s, values))
    elif best := _best(track, "speed_m_s"):  # a gait that knows its speed, but keeps no position
        source, times_s, phases_rad, values = best
        along_m = np.cumsum(np.diff(times_s, prepend=times_s[0]) * values[:, 0])
        positions_m = np.column_stack([along_m, np.zeros(len(along_m))])
        put(source, speed_m_s=judge(Track(times_s, phases_rad, positions_m=positions_m), Orders()).speed_m_s)
        put(source, distance_m=_distance_m(times_s, positions_m))
    if math.isfinite(run.tracking_worst_rad):
        rms_deg = math.degrees(math.sqrt(np.nanmean(run.tracking_rms_rad**2)))
        put(
            "measured",
            tracking_error_deg=rms_deg,
            worst_tracking_error_deg=math.degrees(run.tracking_worst_rad),
        )
    if math.isfinite(run.energy_j):
        put("measured", energy_j=run.energy_j)
        if best and drive.distance_m and drive.distance_m >= LEAST_DISTANCE_M:
            source, times_s, *_ = best
            share = float(times_s[-1] - times_s[0]) / run.duration_s  # of the drive, over which it is known
            put(source, energy_j_per_m=run.energy_j * share / drive.distance_m)
    return drive


def _best(track: Arrays, *names: str) -> tuple[Source, Floats, Floats | None, Floats] | None:
    """Measured if it can be, else estimated: the source, then times, phases and values where they are known."""
    choices: tuple[tuple[Source, str], ...] = (("measured", truth.PREFIX), ("estimated", ""))
    for source, prefix in choices:
        if prefix + names[0] in track:
            values = np.column_stack([track[prefix + name] for name in names])
            known = np.isfinite(values).all(axis=1)
            if known.sum() >= max(2, LEAST_COVER * len(known)):
                times_s = track["time_s"][known]
                phases_rad = truth.fill(times_s, track["time_s"], track["phase_rad"])
                return source, times_s, phases_rad if np.isfinite(phases_rad).all() else None, values[known]
    return None


def _distance_m(times_s: Floats, positions_m: Floats) -> float:
    marks_s = np.linspace(times_s[0], times_s[-1], max(2, round((times_s[-1] - times_s[0]) / STRIDE_S) + 1))
    return float(np.hypot(*(np.diff(np.interp(marks_s, times_s, along)) for along in positions_m.T)).sum())


def _last(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    return float(known[-1]) if len(known) else None
