"""A servo's lag, play, top speed and acceleration, from moves at three speeds.

The servo follows a trapezoid of its own making. At a speed v the shaft passes each angle later than an
instant ramp would, by

    slack / v  +  lag  +  v / (2 × acceleration)

so a crawl shows the slack, a walk the lag, and a dash the acceleration. Keeping the last term apart matters:
a lag that included it would be counted twice by whatever models the trapezoid as well.
"""

from collections.abc import Sequence
from statistics import mean

import numpy as np

from control.body import Floats
from drivers.st3035.registers import RATED_V
from robot.errors import RunError
from tools.bringup.servo_moves import Move

_LEVELS = 40
_WHOLE = 0.02, 0.98
_RESOLUTION_S = 0.003  # delays that differ by less cannot be told apart
_STEADY = 0.4, 0.85  # the part of a slow move in which the speed has settled
_SIDES = np.linspace(0.1, 0.42, 30), np.linspace(0.58, 0.9, 30)  # parts of a move that mirror each other


def fit_weight(moves: Sequence[Move]) -> tuple[float, float]:
    """The shares of a 12 V supply that hold up a weight: on the side where the first move starts, and on the other.

    `moves` go to and fro. Friction takes the same drive either way past an angle, and weight does not. Each
    share is positive if the weight pulls the joint towards the middle.
    """

    def drive(some: Sequence[Move], part: Floats) -> float:
        drives_v = [
            np.interp(_passing_s(each, _along(each, part)), each.times_s, each.drives_v) for each in some
        ]
        return abs(float(np.mean(drives_v))) / RATED_V

    there, back, (early, late) = moves[::2], moves[1::2], _SIDES
    return (drive(back, late) - drive(there, early)) / 2, (drive(there, late) - drive(back, early)) / 2


def fit_drive(slow_moves: Sequence[Move]) -> tuple[float, float] | None:
    """The no-load speed at 12 V, and the share of that supply which friction takes.

    Drive rises in proportion to speed, so the top speed shows without being reached. None if the servo's load
    register does not behave so. Its sign may be either way round.
    """
    speeds_deg_s, drives_v = [], []
    for move in slow_moves:
        start_s, end_s = _passing_s(move, _along(move, np.array(_STEADY)))
        steady = (start_s <= move.times_s) & (move.times_s <= end_s)
        if steady.sum() > 2:
            speeds_deg_s.append(np.polyfit(move.times_s[steady], move.angles_deg[steady], 1)[0])
            drives_v.append(move.drives_v[steady].mean())
    if len(speeds_deg_s) < len(slow_moves) - 1:
        raise RunError("Too few replies came to follow the moves. Run `snakebot doctor`.")
    slope, friction = np.polyfit(speeds_deg_s, np.abs(drives_v) / RATED_V, 1)
    return (float(1 / slope), max(float(friction), 0.0)) if 1 / 2000 < slope < 1 / 40 else None


def fit_delays(
    crawls: Sequence[Move], walks: Sequence[Move], dashes: Sequence[Move], ceiling_deg_s2: float
) -> tuple[float, float, float]:
    """The slack in degrees, the lag and the acceleration, which is at most what the registers allow."""

    def fit_slack(acceleration_deg_s2: float) -> tuple[float, float]:
        slack_deg = 0.0
        for _ in range(6):
            crawl_s, walk_s = (
                _delay_s(each, _STEADY, slack_deg, acceleration_deg_s2) for each in (crawls, walks)
            )
            slack_deg += crawls[0].speed_deg_s * (crawl_s - walk_s)
        return slack_deg, walk_s

    def unexplained_s(acceleration_deg_s2: float) -> float:
        """A dash never settles. But over a whole move, a linear loop's mean delay is the same at any speed."""
        slack_deg = fit_slack(acceleration_deg_s2)[0]
        dash_s, walk_s = (_delay_s(each, _WHOLE, slack_deg, acceleration_deg_s2) for each in (dashes, walks))
        return dash_s - walk_s

    low, high = ceiling_deg_s2 / 30, ceiling_deg_s2
    if unexplained_s(high) > _RESOLUTION_S:
        for _ in range(10):
            middle = (low * high) ** 0.5
            low, high = (low, middle) if unexplained_s(middle) > 0 else (middle, high)
    return *fit_slack(high), high


def fastest_deg_s(moves: Sequence[Move]) -> float:
    """Over the middle third of a move."""
    thirds = (np.array([1 / 3, 2 / 3]) * move.distance_deg for move in moves)
    spans_s = [np.diff(_passing_s(move, third))[0] for move, third in zip(moves, thirds, strict=True)]
    return float(np.median([move.distance_deg / 3 / span for move, span in zip(moves, spans_s, strict=True)]))


def _delay_s(
    moves: Sequence[Move], part: tuple[float, float], slack_deg: float, acceleration_deg_s2: float
) -> float:
    """The shaft's mean delay behind the trapezoid over this part of its travel, without the two oddest moves."""
    delays_s = []
    for move in moves:
        angles_deg = _along(move, np.linspace(*part, _LEVELS))
        profile_s = _trapezoid_s(move, acceleration_deg_s2, angles_deg + slack_deg)
        delays_s.append(float(np.mean(_passing_s(move, angles_deg) - profile_s)))
    return mean(sorted(delays_s)[1:-1] or delays_s)


def _along(move: Move, shares: Floats) -> Floats:
    angles_deg: Floats = move.angles_deg[0] + shares * (move.angles_deg[-1] - move.angles_deg[0])
    return angles_deg


def _passing_s(move: Move, angles_deg: Floats) -> Floats:
    """When the shaft passed each angle: all the time that it spent short of it."""
    before, after = move.angles_deg[:-1], move.angles_deg[1:]
    low, rise = np.minimum(before, after), np.maximum(np.abs(after - before), 1e-9)
    short = np.clip((angles_deg[:, None] - low) / rise, 0, 1)
    times_s: Floats = move.times_s[0] + short @ np.diff(move.times_s)
    return times_s


def _trapezoid_s(move: Move, acceleration_deg_s2: float, angles_deg: Floats) -> Floats:
    """When the servo's own profile passes each angle."""
    distance = move.distance_deg
    speed = min(move.speed_deg_s, (acceleration_deg_s2 * distance) ** 0.5)
    along = np.clip(angles_deg, 0, distance)
    from_end = np.minimum(along, distance - along)
    speeding = np.minimum(from_end, speed**2 / (2 * acceleration_deg_s2))
    times_s = np.sqrt(2 * speeding / acceleration_deg_s2) + (from_end - speeding) / speed
    whole_s = distance / speed + speed / acceleration_deg_s2
    passing_s: Floats = np.where(along < distance / 2, times_s, whole_s - times_s)
    return passing_s
