"""Following waypoints: aim at the point of the path a fixed distance ahead."""

import math

import msgspec
import numpy as np

from control.body import Floats
from control.senses import Senses


class PathState(msgspec.Struct):
    xs_m: Floats
    ys_m: Floats
    distances_m: Floats  # along the path
    travelled_m: float = 0.0


def start_path(waypoints_m: list[tuple[float, float]], senses: Senses) -> PathState:
    """The waypoints' origin is where the robot is now, and their x is heading 0."""
    xs, ys = (np.array([(0.0, 0.0), *waypoints_m]) + senses.position_m).T.copy()
    return PathState(xs, ys, np.concatenate([[0.0], np.cumsum(np.hypot(np.diff(xs), np.diff(ys)))]))


def follow_path(path: PathState, senses: Senses, lookahead_m: float) -> float | None:
    """The heading to take, on the turn nearest to the present one, or None at the end."""
    x, y = senses.position_m
    ahead = path.travelled_m + np.linspace(0, lookahead_m, 41)
    gaps = np.hypot(
        np.interp(ahead, path.distances_m, path.xs_m) - x, np.interp(ahead, path.distances_m, path.ys_m) - y
    )
    path.travelled_m = float(ahead[gaps.argmin()])
    if path.travelled_m >= path.distances_m[-1]:
        return None
    aim = path.travelled_m + lookahead_m
    bearing = math.atan2(
        np.interp(aim, path.distances_m, path.ys_m) - y, np.interp(aim, path.distances_m, path.xs_m) - x
    )
    return senses.heading_rad + math.remainder(bearing - senses.heading_rad, math.tau)
