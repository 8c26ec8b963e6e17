"""Whether a track shows that its drive missed what it was asked for. docs/reference/figures.md has the rules."""

import math
from collections.abc import Sequence

import numpy as np

from control.scalars import nearest_turn
from robot.core.pursuit import FAIR_CYCLES, NEAR_RAD, PLAIN_CYCLE_S, pursue
from tools.analysis.figures import LEAST_SPEED_M_S, Figures, Orders, Track, cycles_run
from tools.analysis.path_figures import PathFigures, path_length_m
from tools.analysis.wording import way_words

SLOWEST_JUDGED_M_S = 0.005
LAST_SAMPLE_S = 0.25  # a track may be this much shorter than its drive
NEAR_END_M, NEAR_END_SHARE = 0.3, 0.1  # of the path's length


def missed_goal(track: Track, orders: Orders, figures: Figures) -> str | None:
    """For a drive that something else ended, such as its time."""
    since = track.times_s >= track.times_s[:1] + orders.steered_s
    track = Track._make(None if column is None else column[since] for column in track)
    if len(track.times_s) < 2:
        return None
    return _missed_heading(track, orders) or _missed_way(track, orders, figures)


def missed_arrival(
    track: Track, orders: Orders, waypoints_m: Sequence[tuple[float, float]], path: PathFigures | None
) -> str | None:
    """For a drive that ended because the robot believed that it was there."""
    if path:
        if path.path_end_m > max(NEAR_END_M, NEAR_END_SHARE * path_length_m(waypoints_m)):
            return f"Missed the end of the path by {path.path_end_m:.2f} m"
    elif orders.heading_given and orders.heading_rad is not None and track.headings_rad is not None:
        off_rad = abs(math.remainder(track.headings_rad[-1] - orders.heading_rad, math.tau))
        if off_rad > NEAR_RAD:
            goal_deg = math.degrees(orders.heading_rad)
            return f"Missed the heading of {goal_deg:.4g}° by {math.degrees(off_rad):.0f}°"
    return None


def _missed_heading(track: Track, orders: Orders) -> str | None:
    if not orders.heading_given or orders.heading_rad is None or track.headings_rad is None:
        return None
    goal_rad, pursuit = nearest_turn(orders.heading_rad, float(track.headings_rad[0])), None
    phases = [None] * len(track.times_s) if track.phases_rad is None else track.phases_rad.tolist()
    steps_s = np.diff(track.times_s, prepend=track.times_s[0]).tolist()
    for heading_rad, phase_rad, step_s in zip(track.headings_rad.tolist(), phases, steps_s, strict=True):
        pursuit = pursue(pursuit, goal_rad, orders.speed_m_s, heading_rad, phase_rad, step_s)
    return pursuit.miss(zigzags=orders.zigzags) if pursuit else None


def _missed_way(track: Track, orders: Orders, figures: Figures) -> str | None:
    """A speed that is merely off is a figure. One that leads the wrong way, or nowhere, is a miss."""
    asked = orders.heading_given if orders.speed_m_s is None else abs(orders.speed_m_s) >= SLOWEST_JUDGED_M_S
    cycles = cycles_run(track.phases_rad) or float(np.ptp(track.times_s)) / PLAIN_CYCLE_S
    if not asked or cycles < FAIR_CYCLES or (forward_m_s := figures.forward_speed_m_s) is None:
        return None
    headway_m_s = -forward_m_s if orders.reversed else forward_m_s
    if headway_m_s >= LEAST_SPEED_M_S:
        return None
    wanted, other = (way_words(orders, backwards) for backwards in (orders.reversed, not orders.reversed))
    went = f"went {other} at {-headway_m_s:.3f} m/s" if -headway_m_s >= LEAST_SPEED_M_S else "made no headway"
    return f"It was to go {wanted}, but {went}"
