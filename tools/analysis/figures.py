"""The figures by which a drive is judged. docs/reference/figures.md defines each of them."""

import cmath
import math
from typing import NamedTuple

import msgspec
import numpy as np

from control.body import Floats
from control.scalars import nearest_turn
from robot.core.pursuit import HALF_TURN_RAD

SETTLED_SHARE = 0.03
SETTLED_FLOOR_RAD = math.radians(1)
LEAST_SPEED_M_S = 0.001  # anything slower has no direction, and no cost per metre


class Track(NamedTuple):
    """One sample a row, without NaN, and None for what is not known. Directions run on past a full turn."""

    times_s: Floats
    phases_rad: Floats | None = None
    headings_rad: Floats | None = None
    head_yaws_rad: Floats | None = None
    positions_m: Floats | None = None
    steers_rad: Floats | None = None
    powers_w: Floats | None = None


class Orders(NamedTuple):
    """What a drive was to do."""

    heading_rad: float | None = None
    bearing_rad: float | None = 0.0  # from its heading to where a positive speed takes it; None: nowhere
    reversed: bool = False  # its speed is to be negative
    speed_m_s: float | None = None  # None if that was left to the gait
    heading_given: bool = False  # if not, `heading_rad` is merely straight on
    follows_path: bool = False
    steers: bool = True  # its gait takes a heading
    steered_s: float = 0.0  # when its goals last changed, from the first sample
    zigzags: bool = False  # as `Gait.zigzags`


class Figures(msgspec.Struct):
    """Most cover the judged cycles: the whole ones in the last third. None means that it cannot be told."""

    heading_error_deg: float | None = None
    speed_m_s: float | None = None
    head_sway_deg: float | None = None
    settle_3pct_s: float | None = None
    displacement_m: tuple[float, float] | None = None
    turn_rate_deg_s: float | None = None  # positive to the left
    heading_ripple_deg: float | None = None
    steering_effort_deg: float | None = None
    overshoot_deg: float | None = None
    course_error_deg: float | None = None
    forward_speed_m_s: float | None = None  # negative when it goes backwards
    energy_j_m: float | None = None
    settle_3pct_cycles: float | None = None


def judge(track: Track, orders: Orders) -> Figures:
    """Times count from the first sample."""
    figures, times_s = Figures(), track.times_s
    if len(times_s) < 2:
        return figures
    marks_s = cycle_marks(times_s, track.phases_rad)
    judged = times_s >= marks_s[0]
    if track.positions_m is not None:
        _judge_travel(figures, track, track.positions_m, orders, marks_s)
    if track.head_yaws_rad is not None:
        figures.head_sway_deg = math.degrees(track.head_yaws_rad[judged].std())
    if track.steers_rad is not None and orders.heading_rad is not None:
        figures.steering_effort_deg = math.degrees(track.steers_rad[judged].std())
    if (headings_rad := track.headings_rad) is not None:
        turned_rad = headings_rad[-1] - np.interp(marks_s[0], times_s, headings_rad)
        figures.turn_rate_deg_s = math.degrees(turned_rad / (marks_s[-1] - marks_s[0]))
        if orders.heading_rad is not None:
            mean_rad = _means_between(marks_s[[0, -1]], times_s, headings_rad)[0]
            figures.heading_error_deg = _apart_deg(mean_rad, orders.heading_rad)
            figures.heading_ripple_deg = math.degrees(headings_rad[judged].std())
            means_rad = cycle_means(times_s, track.phases_rad, headings_rad)
            _judge_settling(figures, track, means_rad, orders.heading_rad)
            since = min(int(np.searchsorted(times_s, times_s[0] + orders.steered_s)), len(times_s) - 1)
            figures.overshoot_deg = _overshoot_deg(means_rad[since:], orders.heading_rad)
    return figures


def cycle_means(times_s: Floats, phases_rad: Floats | None, values: Floats) -> Floats:
    """At each sample, the mean of `values` over the last gait cycle, or since the start if that is shorter."""
    if phases_rad is None:
        return values
    travelled = _travelled(phases_rad)
    began_s = np.where(travelled > math.tau, np.interp(travelled - math.tau, travelled, times_s), times_s[0])
    integral = _integral(times_s, values)
    spans_s = times_s - began_s
    means: Floats = (integral - np.interp(began_s, times_s, integral)) / np.where(spans_s > 0, spans_s, 1.0)
    return np.where(spans_s > 0, means, values)


def settling_time(times_s: Floats, errors: Floats, band: float) -> float | None:
    """When the error last came within the band, or None if it ends outside."""
    outside = np.flatnonzero(np.abs(errors) > band)
    if not len(outside):
        return 0.0
    return None if outside[-1] == len(errors) - 1 else float(times_s[outside[-1] + 1] - times_s[0])


def cycle_marks(times_s: Floats, phases_rad: Floats | None) -> Floats:
    """The ends of the whole cycles in the last third: at least one if the run has one, else the third itself."""
    third = np.array([times_s[-1] - (times_s[-1] - times_s[0]) / 3, times_s[-1]])
    if phases_rad is None or (travelled := _travelled(phases_rad))[-1] < math.tau:
        return third
    cycles = max(1, int((travelled[-1] - np.interp(third[0], times_s, travelled)) / math.tau))
    marks_s: Floats = np.interp(travelled[-1] - math.tau * np.arange(cycles, -1, -1), travelled, times_s)
    return marks_s


def cycles_run(phases_rad: Floats | None) -> float:
    return 0.0 if phases_rad is None else float(_travelled(phases_rad)[-1] / math.tau)


def _judge_travel(
    figures: Figures, track: Track, positions_m: Floats, orders: Orders, marks_s: Floats
) -> None:
    times_s, span_s = track.times_s, float(marks_s[-1] - marks_s[0])
    moved_m = positions_m[-1] - positions_m[0]
    figures.displacement_m = (float(moved_m[0]), float(moved_m[1]))
    # Cycle by cycle, so that a curved path is measured along itself but the wriggle is not.
    strides_m = np.diff(np.interp(marks_s, times_s, positions_m @ (1, 1j)))
    figures.speed_m_s = float(np.abs(strides_m).sum() / span_s)
    if orders.bearing_rad is None:
        return
    if track.headings_rad is not None:
        facing_rad = _means_between(marks_s, times_s, track.headings_rad) + orders.bearing_rad
        figures.forward_speed_m_s = float((strides_m * np.exp(-1j * facing_rad)).real.sum() / span_s)
    if figures.speed_m_s < LEAST_SPEED_M_S:
        return
    if orders.heading_rad is not None:
        wanted_rad = orders.heading_rad + orders.bearing_rad + math.pi * orders.reversed
        figures.course_error_deg = _apart_deg(cmath.phase(strides_m.sum()), wanted_rad)
    if track.powers_w is not None:
        power_w = float(_means_between(marks_s[[0, -1]], times_s, track.powers_w)[0])
        figures.energy_j_m = power_w / figures.speed_m_s


def _judge_settling(figures: Figures, track: Track, means_rad: Floats, goal_rad: float) -> None:
    errors_rad = (means_rad - goal_rad + math.pi) % math.tau - math.pi
    band_rad = max(SETTLED_SHARE * abs(errors_rad[0]), SETTLED_FLOOR_RAD)
    figures.settle_3pct_s = settling_time(track.times_s, errors_rad, band_rad)
    if figures.settle_3pct_s is not None and track.phases_rad is not None:
        unsettled = track.times_s - track.times_s[0] <= figures.settle_3pct_s
        figures.settle_3pct_cycles = cycles_run(track.phases_rad[unsettled])


def _overshoot_deg(means_rad: Floats, goal_rad: float) -> float | None:
    """None if it began at its goal, and so had no turn to overshoot."""
    turned_rad, turn_rad = means_rad - means_rad[0], math.remainder(goal_rad - means_rad[0], math.tau)
    if abs(turn_rad) <= SETTLED_FLOOR_RAD:
        return None
    if abs(turn_rad) > HALF_TURN_RAD:
        turn_rad = nearest_turn(turn_rad, math.copysign(math.pi, turned_rad[-1]))
    return math.degrees(max(0.0, (math.copysign(1, turn_rad) * (turned_rad - turn_rad)).max()))


def _apart_deg(one_rad: float, other_rad: float) -> float:
    return math.degrees(abs(math.remainder(one_rad - other_rad, math.tau)))


def _means_between(marks_s: Floats, times_s: Floats, values: Floats) -> Floats:
    means: Floats = np.diff(np.interp(marks_s, times_s, _integral(times_s, values))) / np.diff(marks_s)
    return means


def _integral(times_s: Floats, values: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(np.diff(times_s) * (values[1:] + values[:-1]) / 2)])


def _travelled(phases_rad: Floats) -> Floats:
    """The phase, counted forwards whichever way the gait runs."""
    return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(phases_rad)))])
