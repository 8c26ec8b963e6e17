"""How tightly a gait turns a body, and which of a path's waypoints that puts out of reach."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from control.model.chain import Points

LEAST_LOOKAHEAD_M = 0.4
LEEWAY = 0.95  # a path drawn at just the turning radius is not refused for its rounding


class Turning(NamedTuple):
    radius_m: float  # of the circle that the body lies along, with the steering at its limit
    lag_m: float = 0.0  # how far it goes before a change of heading has taken hold
    lookahead_m: float = LEAST_LOOKAHEAD_M  # how far along a path it should aim


def too_tight(points: Points, facing_rad: float, radius_m: float) -> list[int]:
    """The indices of the points that it must pass wide of. It starts at the first, and no two in a row are equal.

    A point is too tight if the path doubles back round it within less than the turning circle's width.
    """
    if len(points) < 2:
        return []
    radius_m, facing = LEEWAY * radius_m, cmath.rect(1.0, facing_rad)
    quarter_m, last = math.pi / 2 * radius_m, complex(points[-1] - points[-2])
    # Straight on at both ends, where there is no more path to double back.
    longer = np.concatenate(
        [[points[0] - quarter_m * facing], points, [points[-1] + quarter_m * last / abs(last)]]
    )
    along_m = np.append(0.0, np.abs(np.diff(longer)).cumsum())
    before, after = (np.interp(along_m[1:-1] + side * quarter_m, along_m, longer) for side in (-1, 1))
    tight = np.abs(after - before) < 2 * radius_m
    # Nor can it reach into either of the circles that it starts between.
    seen = (points - points[0]) / facing
    inside = np.abs(seen.real + 1j * (np.abs(seen.imag) - radius_m)) < radius_m - LEAST_LOOKAHEAD_M / 4
    tight |= inside & (along_m[1:-1] < 3 * quarter_m)
    return [index for index in np.flatnonzero(tight).tolist() if index]
