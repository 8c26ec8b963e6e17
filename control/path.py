"""Following waypoints: head for a point that slides along the path, a fixed distance from the robot.

That point, the aim, only ever moves on. So crossings, closed paths and repeated points need no special
care, and a tick costs the same however long the path is. Points in the plane are complex numbers, x + iy.
"""

import cmath
import itertools
import math
import struct
from collections.abc import Sequence

import msgspec
import numpy as np

from control.model.chain import Points
from control.scalars import approach

GRAIN_M = 0.1  # of the waypoints within such a stretch, only the first and the last count
MOST_LEGS_A_TICK = 16
KEEP_TURNING_RAD = 1.25 * math.pi  # an aim right behind the robot must not flip from side to side
# Steering itself shoves the body sideways on a dry floor, and a heading that answered at once would hunt.
EASE_SHARE = 0.2  # of the lookahead: the travel over which the heading is smoothed
MOST_COMING_RAD = math.radians(45)
_LEG = struct.Struct("<4f")


class PathState(msgspec.Struct):
    # As packed floats from the origin, since every snapshot holds them and lists would be slow to save.
    corners: bytes
    origin_m: tuple[float, float]
    length_m: float
    left_m: float  # from the robot, by way of the aim
    heading_rad: float  # as last asked for
    here_m: tuple[float, float] | None = None  # from the origin, on the last tick
    leg: int = 0  # the aim is on this leg
    along_m: float = 0.0  # and this far along it
    passed_m: float = 0.0  # the length of the legs before it
    passed: int = 0  # how many waypoints the robot itself has left behind
    approach_rad: float | None = None  # the direction to the end, from when the aim got there
    miss_m: float | None = None  # how far from the end the robot was on drawing level with it

    def signals(self) -> dict[str, float]:
        return {"path_done_m": max(self.length_m - self.left_m, 0.0), "path_left_m": self.left_m}


def thinned(waypoints_m: Sequence[tuple[float, float]]) -> tuple[Points, list[int]]:
    """The origin and the waypoints that count, and the number of each: the first waypoint's is 1."""
    points = np.fromiter(itertools.chain((0.0, 0.0), *waypoints_m), np.float32).view(np.complex64)
    grains = np.cumsum(np.abs(np.diff(points)), dtype=float) // GRAIN_M
    crosses = np.diff(grains, prepend=0.0) > 0  # for each leg
    kept = np.flatnonzero(np.concatenate([[True], crosses[:-1] | crosses[1:], [True]]))
    kept = kept[np.concatenate([[True], np.diff(points[kept]) != 0])]
    return points[kept].astype(np.complex128), kept.tolist()


def start_path(
    waypoints_m: Sequence[tuple[float, float]], position_m: tuple[float, float], heading_rad: float
) -> PathState:
    """The path leads from `position_m`, which is the waypoints' origin. Their x is heading 0."""
    points, _ = thinned(waypoints_m)
    length_m = float(np.abs(np.diff(points)).sum())
    return PathState(points.astype("<c8").tobytes(), position_m, length_m, length_m, heading_rad)


def follow_path(
    path: PathState,
    position_m: tuple[float, float],
    heading_rad: float,
    lookahead_m: float,
    backwards: bool,
    lag_m: float = 0.0,
) -> None:
    """Bring `path.heading_rad` up to date, or at the end set `path.miss_m`.

    A body that answers late is steered from where it will be after `lag_m`, part of the way round to its goal.
    """
    here = complex(*position_m) - complex(*path.origin_m)
    coming_rad = approach(heading_rad, (heading_rad + path.heading_rad) / 2, MOST_COMING_RAD)
    soon = here + cmath.rect(-lag_m if backwards else lag_m, coming_rad)
    aim = _slide(path, soon, lookahead_m)
    _count_passed(path, here, aim)
    if path.approach_rad is None and path.leg == len(path.corners) // 8 - 1:
        path.approach_rad = cmath.phase(aim - here)
    path.left_m = max(path.length_m - path.passed_m - path.along_m, 0.0) + abs(aim - here)
    if path.approach_rad is not None:
        # The aim runs on past the end, or its bearing would swing about in the last centimetres.
        direction = cmath.rect(1.0, path.approach_rad)
        short_m = ((aim - here) / direction).real
        if short_m <= 0:
            path.miss_m = abs(aim - here)
        aim += direction * max(lag_m + lookahead_m / 2 - short_m, 0.0)
    bearing = cmath.phase(soon - aim if backwards else aim - soon)
    share = (
        -math.expm1(-abs(here - complex(*path.here_m)) / (EASE_SHARE * lookahead_m)) if path.here_m else 1.0
    )
    path.here_m = here.real, here.imag
    path.heading_rad += share * math.remainder(bearing - path.heading_rad, math.tau)
    if abs(path.heading_rad - heading_rad) > KEEP_TURNING_RAD:
        path.heading_rad = heading_rad + math.remainder(bearing - heading_rad, math.tau)


def waypoints_ahead(path: PathState, most: int) -> list[tuple[float, float]]:
    """The next ones, from where the robot is, to the millimetre."""
    corners = np.frombuffer(path.corners, "<f4").reshape(-1, 2)[path.passed + 1 :][:most]
    return list(map(tuple, (corners.astype(float) - (path.here_m or 0.0)).round(3).tolist()))


def _corner(path: PathState, number: int) -> complex:
    return complex(*struct.unpack_from("<2f", path.corners, 8 * number))


def _count_passed(path: PathState, here: complex, aim: complex) -> None:
    """The aim runs well ahead, so a waypoint is passed only once it lies behind the way there. The last never is."""
    for _ in range(min(path.leg - path.passed, len(path.corners) // 8 - 2 - path.passed, MOST_LEGS_A_TICK)):
        if ((_corner(path, path.passed + 1) - here) * (aim - here).conjugate()).real > 0:
            return
        path.passed += 1


def _slide(path: PathState, here: complex, lookahead_m: float) -> complex:
    """Move the aim on until it is both far enough from the robot and not behind it, and return it."""
    legs = len(path.corners) // 8 - 1
    for _ in range(MOST_LEGS_A_TICK):
        if path.leg == legs:
            return _corner(path, legs)
        x0, y0, x1, y1 = _LEG.unpack_from(path.corners, 8 * path.leg)
        start, span = complex(x0, y0), complex(x1 - x0, y1 - y0)
        direction = span / abs(span)
        robot = (here - start) / direction  # along the leg, and to its left
        reach_m = math.sqrt(max(lookahead_m**2 - robot.imag**2, 0.0))
        path.along_m = max(path.along_m, robot.real + reach_m)
        if path.along_m < abs(span):
            return start + direction * path.along_m
        path.leg, path.along_m, path.passed_m = path.leg + 1, 0.0, path.passed_m + abs(span)
    return start + span
