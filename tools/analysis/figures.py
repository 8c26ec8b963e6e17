"""The figures by which a drive is judged, from the world's truth in `sim` or from a log's estimates."""

import math

import msgspec
import numpy as np

from control.body import Floats

SETTLED_SHARE = 0.03
SETTLED_FLOOR_RAD = math.radians(1)


class Figures(msgspec.Struct):
    """The first three cover whole gait cycles in the last third. None means that it cannot be told."""

    heading_error_deg: float | None = None
    speed_m_s: float | None = None
    head_sway_deg: float | None = None
    settle_3pct_s: float | None = None
    displacement_m: tuple[float, float] | None = None
    turn_rate_deg_s: float | None = None  # over the same cycles; positive to the left


def judge(
    times_s: Floats,
    phases_rad: Floats | None,
    goal_rad: float | None,
    headings_rad: Floats | None,
    head_yaws_rad: Floats | None,
    positions_m: Floats | None,
) -> Figures:
    """One sample a row, without NaN. Directions run on past a full turn. Times count from the first sample."""
    figures = Figures()
    if len(times_s) < 2:
        return figures
    marks_s = _cycle_marks(times_s, phases_rad)
    window = times_s >= marks_s[0]
    if positions_m is not None:
        x, y = (np.interp(marks_s, times_s, along) for along in positions_m.T)
        # Cycle by cycle, so that a curved path is measured along itself but the wriggle is not.
        figures.speed_m_s = float(np.hypot(np.diff(x), np.diff(y)).sum() / (marks_s[-1] - marks_s[0]))
        moved = positions_m[-1] - positions_m[0]
        figures.displacement_m = (float(moved[0]), float(moved[1]))
    if head_yaws_rad is not None:
        figures.head_sway_deg = math.degrees(head_yaws_rad[window].std())
    if headings_rad is not None:
        turned_rad = headings_rad[-1] - np.interp(marks_s[0], times_s, headings_rad)
        figures.turn_rate_deg_s = math.degrees(turned_rad / (marks_s[-1] - marks_s[0]))
    if headings_rad is not None and goal_rad is not None:
        errors = (cycle_means(times_s, phases_rad, headings_rad) - goal_rad + math.pi) % math.tau - math.pi
        figures.heading_error_deg = math.degrees(
            abs(math.remainder(headings_rad[window].mean() - goal_rad, math.tau))
        )
        band = max(
            SETTLED_SHARE * abs(math.remainder(goal_rad - headings_rad[0], math.tau)), SETTLED_FLOOR_RAD
        )
        figures.settle_3pct_s = settling_time(times_s, errors, band)
    return figures


def cycle_means(times_s: Floats, phases_rad: Floats | None, values: Floats) -> Floats:
    """At each sample, the mean of `values` over the last gait cycle, or since the start if that is shorter."""
    if phases_rad is None:
        return values
    travelled = _travelled(phases_rad)
    began_s = np.where(travelled > math.tau, np.interp(travelled - math.tau, travelled, times_s), times_s[0])
    integral = np.concatenate([[0.0], np.cumsum(np.diff(times_s) * (values[1:] + values[:-1]) / 2)])
    spans_s = times_s - began_s
    means: Floats = (integral - np.interp(began_s, times_s, integral)) / np.where(spans_s > 0, spans_s, 1.0)
    return np.where(spans_s > 0, means, values)


def settling_time(times_s: Floats, errors: Floats, band: float) -> float | None:
    """When the error last came within the band, or None if it ends outside."""
    outside = np.flatnonzero(np.abs(errors) > band)
    if not len(outside):
        return 0.0
    return None if outside[-1] == len(errors) - 1 else float(times_s[outside[-1] + 1] - times_s[0])


def _cycle_marks(times_s: Floats, phases_rad: Floats | None) -> Floats:
    """The ends of the whole cycles in the last third: at least one if the run has one, else the third itself."""
    third = np.array([times_s[-1] - (times_s[-1] - times_s[0]) / 3, times_s[-1]])
    if phases_rad is None or (travelled := _travelled(phases_rad))[-1] < math.tau:
        return third
    cycles = max(1, int((travelled[-1] - np.interp(third[0], times_s, travelled)) / math.tau))
    marks_s: Floats = np.interp(travelled[-1] - math.tau * np.arange(cycles, -1, -1), travelled, times_s)
    return marks_s


def _travelled(phases_rad: Floats) -> Floats:
    """The phase, counted forwards whichever way the gait runs."""
    return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(phases_rad)))])
