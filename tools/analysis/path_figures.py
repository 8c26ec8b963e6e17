"""How closely a track kept to a path of waypoints. Points in the plane are complex numbers, x + iy."""

import itertools
import math
from collections.abc import Sequence

import msgspec
import numpy as np

from control.body import Floats
from control.model.chain import Points

MOST_SAMPLES = 2000


class PathFigures(msgspec.Struct):
    path_rms_m: float  # from the nearest point of the path, corners included
    path_end_m: float  # from the last waypoint


def judge_path(waypoints_m: Sequence[tuple[float, float]], positions_m: Floats) -> PathFigures:
    """`positions_m` are evenly spaced in time, and count from the path's origin."""
    gaps_m = distances_from_path(waypoints_m, positions_m[:: len(positions_m) // MOST_SAMPLES + 1])
    return PathFigures(math.sqrt(np.mean(gaps_m**2)), math.dist(positions_m[-1], waypoints_m[-1]))


def path_length_m(waypoints_m: Sequence[tuple[float, float]]) -> float:
    return sum(math.dist(*leg) for leg in itertools.pairwise([(0.0, 0.0), *waypoints_m]))


def distances_from_path(waypoints_m: Sequence[tuple[float, float]], positions_m: Floats) -> Floats:
    corners: Points = np.array([(0.0, 0.0), *waypoints_m]) @ (1, 1j)
    starts, spans = corners[:-1], np.diff(corners)
    inverses = spans.conj() / np.maximum(np.abs(spans) ** 2, 1e-18)  # and 0 for a repeated point
    offsets = (complex(x, y) - starts for x, y in positions_m)
    return np.array([np.abs(one - (one * inverses).real.clip(0, 1) * spans).min() for one in offsets])
