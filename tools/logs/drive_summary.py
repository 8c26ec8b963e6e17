"""The figures of one drive in a log, each from the surest source that the log has."""

import math
from typing import Any, NamedTuple

import msgspec
import numpy as np

from control.body import Floats
from robot.core.pursuit import NEAR_RAD
from robot.link.messages import Outcome
from robot.recorder.layout import Context
from tools.analysis.figures import Figures, Orders, Track, judge
from tools.analysis.misses import LAST_SAMPLE_S, missed_arrival, missed_goal
from tools.analysis.path_figures import judge_path
from tools.analysis.travel import EXPLORING, orders_for
from tools.analysis.wording import WORDS, figure_texts
from tools.logs import truth
from tools.logs.agreement import STRIDE_S, disagreement
from tools.logs.arrays import Arrays
from tools.logs.runs import SOURCES, STEERING, LoggedDrive, Source

LEAST_COVER = 0.8  # a figure is given only if its signal is known for this share of the drive
LEAST_DISTANCE_M = 0.01

_OF_HEADING = ("heading_error_deg", "heading_ripple_deg", "overshoot_deg", "turn_rate_deg_s")
_OF_SETTLING = ("settle_3pct_s", "settle_3pct_cycles")
_OF_TRAVEL = ("speed_m_s", "forward_speed_m_s", "energy_j_m")
_COMPARED = ("heading_error_deg", "speed_m_s")  # with the robot's own belief, where the log knows better
_WORDS = WORDS | {
    "distance_m": ("Distance", "{:.3f} m"),
    "tracking_error_deg": ("Joint tracking error", "{:.2f}° RMS"),
    "worst_tracking_error_deg": ("Joint tracking error, worst", "{:.2f}°"),
    "energy_j": ("Servo energy", "{:.1f} J"),
    "energy_j_per_m": ("Energy per metre, whole drive", "{:.0f} J/m"),
}


class DriveSummary(Figures, kw_only=True, dict=True):
    number: int
    label: str
    gait: str
    law: str | None
    began_s: float  # on the robot's clock
    duration_s: float
    whole: bool  # the file holds both its beginning and its end
    outcome: Outcome | None  # as the robot saw it
    reason: str
    heading_goal_deg: float | None  # the last ones
    speed_goal_m_s: float | None
    missed: str | None = None  # what the surest source shows that it missed
    doubt: str | None = None  # of fixes that are wildly unlike the estimate
    distance_m: float | None = None
    tracking_error_deg: float | None = None
    worst_tracking_error_deg: float | None = None
    energy_j: float | None = None
    energy_j_per_m: float | None = None
    sources: dict[str, Source] = {}  # for each figure that could be told
    estimates: dict[str, float] = {}  # the robot's own belief about some that have a surer source

    def __post_init__(self) -> None:
        self.orders = Orders()  # no field, since it only decides what is shown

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

    def story(self, start_s: float = 0.0) -> str:
        """Its time counts from `start_s` on the robot's clock."""
        end = f"{self.outcome}: {self.reason.rstrip('.')}" if self.outcome else "its end is not in this file"
        part = "" if self.whole or not self.outcome else "; its beginning is not in this file"
        return f"Began at {self.began_s - start_s:.2f} s; {self.duration_s:.1f} s recorded; {end}{part}."

    @property
    def verdict(self) -> str | None:
        """A miss that the story does not tell."""
        return f"{self.missed}." if self.missed and self.outcome != "failed" else None

    @property
    def is_tracked(self) -> bool:
        """Whether fixes cover enough of it to have measured its path or its heading."""
        return "measured" in (self.sources.get("distance_m"), self.sources.get("head_sway_deg"))

    def rows(self) -> list[tuple[str, str, str]]:
        """Each figure that applies, for people: its name, value and source."""
        texts = figure_texts(self, self.orders)
        for key, (_, form) in _WORDS.items():
            per_distance = key in ("distance_m", "energy_j_per_m")
            if key in self.sources and key not in WORDS and ("speed_m_s" in texts or not per_distance):
                texts[key] = form.format(getattr(self, key))
        beliefs = {key: f"; estimated {WORDS[key][1].format(value)}" for key, value in self.estimates.items()}
        return [
            (_WORDS[key][0].lower(), text, self.sources[key] + beliefs.get(key, ""))
            for key, text in texts.items()
        ]

    def put(self, source: Source, **values: Any) -> None:
        for key, value in values.items():
            if value is not None:
                setattr(self, key, value)
                self.sources[key] = source


class _Signal(NamedTuple):
    source: Source
    times_s: Floats  # at which it is known
    values: Floats  # a column for each name


def judge_drive(run: LoggedDrive, context: Context) -> DriveSummary:
    span, track, orders = run.span, run.track, _orders(run, context)
    drive = DriveSummary(
        number=span.number,
        label=span.command.label,
        gait="retrace" if span.command.retrace else span.command.gait,
        law=span.command.law,
        began_s=span.began_s,
        duration_s=run.duration_s,
        whole=bool(span.outcome and track["time_s"][0] <= span.began_s),
        outcome=span.outcome,
        reason=span.ending,
        heading_goal_deg=None
        if orders.heading_rad is None
        else round(math.degrees(math.remainder(orders.heading_rad, math.tau)), 9),
        speed_goal_m_s=_last(track["speed_goal_m_s"]),
        doubt=disagreement(track),
    )
    drive.orders = orders
    _judge_motion(drive, run, SOURCES)
    if any(drive.sources.get(key, "estimated") != "estimated" for key in _COMPARED):
        belief = msgspec.structs.replace(drive, sources={})
        belief.orders = orders
        _judge_motion(belief, run, {"estimated": ""})
        rivalled = (key for key in _COMPARED if drive.sources.get(key) != "estimated")
        drive.estimates = {key: getattr(belief, key) for key in rivalled if key in belief.sources}
    if math.isfinite(run.tracking_worst_rad):
        drive.put(
            "measured",
            tracking_error_deg=math.degrees(math.sqrt(np.nanmean(run.tracking_rms_rad**2))),
            worst_tracking_error_deg=math.degrees(run.tracking_worst_rad),
        )
    if math.isfinite(run.energy_j):
        drive.put("measured", energy_j=run.energy_j)
    return drive


def _orders(run: LoggedDrive, context: Context) -> Orders:
    """The last ones, since `steer` may have changed them."""
    command, times_s = run.span.command, run.track["time_s"]
    goals_rad, speeds_m_s = run.track["heading_goal_rad"], run.track["speed_goal_m_s"]
    goal_rad, speed_m_s = _last(goals_rad), _last(speeds_m_s)
    gaits = context.settings.get("gaits")
    orders = orders_for(
        msgspec.structs.asdict(command) | {"speed_m_s": speed_m_s},
        gaits.get(command.gait, {}) if isinstance(gaits, dict) else {},
        None if command.path_m else goal_rad,
    )
    if command.retrace:  # its gaits and headings are the robot's own choice
        return orders._replace(heading_rad=None, speed_m_s=None, steers=False)
    turned = np.abs(goals_rad - (goal_rad or 0.0)) > NEAR_RAD
    changed_s = times_s[turned | (np.abs(np.sign(speeds_m_s) - np.sign(speed_m_s or 0.0)) > 0)]
    return orders._replace(
        heading_given=orders.heading_given or (bool(turned.any()) and command.gait not in EXPLORING),
        steers=goal_rad is not None or command.gait == "turn-in-place",
        steered_s=float(changed_s[-1] - times_s[0]) if len(changed_s) else 0.0,
    )


def _judge_motion(drive: DriveSummary, run: LoggedDrive, sources: dict[Source, str]) -> None:
    columns, orders = run.track, drive.orders

    def track_at(times_s: Floats, **given: Floats | None) -> Track:
        phases_rad, steers_rad, powers_w = (
            truth.fill(times_s, columns["time_s"], columns[name])
            if _last(columns.get(name)) is not None
            else None
            for name in ("phase_rad", STEERING, "power_w")
        )
        return Track(times_s, phases_rad, steers_rad=steers_rad, powers_w=powers_w, **given)

    def take(source: Source, figures: Figures, *keys: str) -> None:
        drive.put(source, **{key: getattr(figures, key) for key in keys})

    track = track_at(columns["time_s"])
    take("measured", judge(track, orders), "steering_effort_deg")
    if head := _best(columns, sources, "head_yaw_rad"):
        take(
            head.source,
            judge(track_at(head.times_s, head_yaws_rad=head.values[:, 0]), orders),
            "head_sway_deg",
        )
    if heading := _best(columns, sources, "heading_rad"):
        track = track_at(heading.times_s, headings_rad=heading.values[:, 0])
        take(heading.source, judge(track, orders), *_OF_HEADING, *_OF_SETTLING)
        if orders.heading_rad is not None:
            drive.sources["settle_3pct_s"] = heading.source  # also when that is never
            drive.settle_3pct_s = (
                drive.settle_3pct_s and drive.settle_3pct_s + float(heading.times_s[0]) - drive.began_s
            )
    if place := _best(columns, sources, "x_m", "y_m"):
        facing_rad = np.interp(place.times_s, heading.times_s, heading.values[:, 0]) if heading else None
        figures = judge(track_at(place.times_s, headings_rad=facing_rad, positions_m=place.values), orders)
        take(place.source, figures, *_OF_TRAVEL, "displacement_m", "course_error_deg")
    elif speed := _best(columns, sources, "speed_m_s"):  # a gait that knows its speed, but keeps no position
        along_m = np.cumsum(np.diff(speed.times_s, prepend=speed.times_s[0]) * speed.values[:, 0])
        place = speed._replace(values=np.column_stack([along_m, 0 * along_m]))
        straight = track_at(place.times_s, headings_rad=0 * along_m, positions_m=place.values)
        take(place.source, judge(straight, Orders()), *_OF_TRAVEL)
    if place:
        drive.put(place.source, distance_m=(distance_m := _distance_m(place.times_s, place.values)))
        if math.isfinite(run.energy_j) and distance_m >= LEAST_DISTANCE_M:
            share = float(np.ptp(place.times_s)) / run.duration_s  # of the drive, over which it is known
            drive.put(place.source, energy_j_per_m=run.energy_j * share / distance_m)
    command, timed = (
        run.span.command,
        run.duration_s + LAST_SAMPLE_S >= (run.span.command.duration_s or math.inf),
    )
    if drive.outcome != "done" or timed:
        drive.missed = missed_goal(track, orders, drive)
    elif drive.whole:
        seen = place and place.source != "estimated" and command.path_m
        path = judge_path(seen, place.values - place.values[0]) if place and seen else None
        drive.missed = missed_arrival(track, orders, command.path_m or (), path)


def _best(track: Arrays, sources: dict[Source, str], *names: str) -> _Signal | None:
    for source, prefix in sources.items():
        if prefix + names[0] in track:
            values = np.column_stack([track[prefix + name] for name in names])
            known = np.isfinite(values).all(axis=1)
            if known.sum() >= max(2, LEAST_COVER * len(known)):
                return _Signal(source, track["time_s"][known], values[known])
    return None


def _distance_m(times_s: Floats, positions_m: Floats) -> float:
    marks_s = np.linspace(times_s[0], times_s[-1], max(2, round((times_s[-1] - times_s[0]) / STRIDE_S) + 1))
    return float(np.hypot(*(np.diff(np.interp(marks_s, times_s, along)) for along in positions_m.T)).sum())


def _last(values: Floats | None) -> float | None:
    known = np.empty(0) if values is None else values[np.isfinite(values)]
    return float(known[-1]) if len(known) else None
