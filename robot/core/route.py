"""A drive along a path: what is said of it beforehand, the goal on each tick, and how it ends."""

import math
from collections.abc import Sequence
from itertools import groupby

from control.gait import AnyGait, Goal
from control.path import PathState, follow_path, thinned
from control.senses import Senses
from control.turning import LEAST_LOOKAHEAD_M, Turning, too_tight
from drivers.trouble import Fault, Trouble
from robot.link.messages import Outcome

MOST_NAMED = 6  # runs of waypoints
CORNER_RAD = math.radians(20)  # from the heading to its goal
NEAR_END_M, NEAR_END_RADII = 0.2, 1 / 3
STRAYING = 0.04  # of the path's length: the gyro's drift, and slip in the corners
FIXED_WITHIN_M = 0.05


def is_backwards(gait: AnyGait, speed_m_s: float | None) -> bool:
    return (speed_m_s or getattr(gait.settings, "speed_m_s", None) or 0.0) < 0


def forewarning(
    gait: AnyGait, waypoints_m: Sequence[tuple[float, float]], heading_rad: float, speed_m_s: float | None
) -> Trouble | None:
    if not gait.turning or not waypoints_m:
        return None
    points, numbers = thinned(waypoints_m)
    tight = too_tight(points, heading_rad + math.pi * is_backwards(gait, speed_m_s), gait.turning.radius_m)
    if not tight:
        return None
    runs = [
        [numbers[index] for _, index in run] for _, run in groupby(enumerate(tight), lambda at: at[1] - at[0])
    ]
    named = [f"{run[0]} to {run[-1]}" if run[1:] else f"{run[0]}" for run in runs[:MOST_NAMED]]
    seen = (
        f"this body's turning radius is {gait.turning.radius_m:.2f} m, so it cannot make "
        f"waypoint{'s' * (len(tight) > 1)} {', '.join(named)}{' and more' * (len(runs) > MOST_NAMED)}"
    )
    return Trouble(
        Fault.PATH_TOO_TIGHT, "path", seen, "It will pass wide there; leave room, or widen the turns"
    )


def steer_along(
    path: PathState, gait: AnyGait, goal: Goal, senses: Senses, lookahead_m: float | None
) -> None:
    turning = gait.turning or Turning(LEAST_LOOKAHEAD_M)
    backwards = is_backwards(gait, goal.speed_m_s)
    follow_path(
        path,
        senses.position_m,
        senses.heading_rad,
        lookahead_m or turning.lookahead_m,
        backwards,
        turning.lag_m,
    )
    goal.heading_rad, goal.heading_given = path.heading_rad, True
    goal.cornering = abs(path.heading_rad - senses.heading_rad) > CORNER_RAD


def ending(
    path: PathState, miss_m: float, gait: AnyGait, speed_uncertainty: float | None, *, fixed: bool
) -> tuple[Outcome, str]:
    """For a robot that has drawn level with the last waypoint, `miss_m` to one side as it believes."""
    if miss_m > max(NEAR_END_M, NEAR_END_RADII * gait.turning.radius_m if gait.turning else 0.0):
        return "failed", f"Passed {miss_m:.2f} m from the end of the path, whose last turn is too tight"
    # A wrong speed scales the whole track, so it costs nothing at the end of a closed one.
    scaled_m = 2 * (speed_uncertainty or 0.0) * math.hypot(*path.here_m or (0.0, 0.0))
    doubt_m = miss_m + (FIXED_WITHIN_M if fixed else math.hypot(scaled_m, STRAYING * path.length_m))
    unless = "" if fixed or speed_uncertainty is not None else " if the ground is as stated"
    return "done", f"Reached the end of the path, give or take {doubt_m:.2f} m{unless}"
