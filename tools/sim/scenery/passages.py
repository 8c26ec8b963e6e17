"""Ducts and round pipes. Their ends are open, and so is any wall of one where it runs through another."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from control.body import Floats
from control.scalars import clamp
from robot.errors import InputError
from robot.settings.sim_scene import Thing
from tools.sim.scenery.solids import THICKNESS_M, UP, Solid, line_m, slab, unit

USUAL_HEIGHT_M = 0.2
STAVES, ELBOW_STEP_RAD, USUAL_BEND_DIAMETERS = 16, math.radians(15), 1.5
SHARPEST_TURN_DEG = {"duct": 90.5, "pipe": 170.0}  # at a sharper corner, a duct's walls would jut into it
CLEAR_OF_FLOOR_M, CUT_EVERY_M = 0.001, 0.002


class Passage(NamedTuple):
    thing: Thing
    line_m: Floats  # along its middle, with any elbows rounded
    radius_m: float

    @classmethod
    def of(cls, thing: Thing) -> "Passage":
        line, radius_m = line_m(thing.points_m or ()), (thing.width_m or thing.diameter_m or 0.0) / 2
        for corner_m, turn_rad in zip(line[1:-1], _turns_rad(line), strict=True):
            if math.degrees(turn_rad) > SHARPEST_TURN_DEG[thing.kind]:
                raise InputError(
                    f"it turns by {math.degrees(turn_rad):.0f}° at {_shown(corner_m)}; make that two gentler turns"
                )
        if thing.kind == "duct":
            _check_room(line, radius_m, "its width")
            return cls(thing, line, radius_m)
        bend_m = thing.bend_radius_m or USUAL_BEND_DIAMETERS * 2 * radius_m
        if bend_m <= radius_m:
            raise InputError("`bend_radius_m` must be over half of `diameter_m`")
        _check_room(line, bend_m, f"elbows of radius {bend_m:g} m")
        return cls(thing, _rounded(line, bend_m) + (radius_m + CLEAR_OF_FLOOR_M) * UP, radius_m)

    @property
    def part_count(self) -> int:
        return (len(self.line_m) - 1) * (3 if self.thing.kind == "duct" else STAVES)

    def solids(self, others: Sequence["Passage"]) -> Iterator[Solid]:
        crossing = [other for other in others if other is not self]
        is_duct = self.thing.kind == "duct"
        for start_m, end_m, outward, width_m in self._sides() if is_duct else self._staves():
            for first_m, last_m in _outside(start_m, end_m, crossing):
                yield slab(first_m, last_m, outward, width_m)
        if self.thing.covered:
            top_m = self.line_m + self._height_m * UP
            for start_m, end_m in _lengthened(top_m, self.radius_m + THICKNESS_M):
                roof = slab(start_m, end_m, UP, 2 * (self.radius_m + THICKNESS_M))
                yield dataclasses.replace(roof, kind="roof")

    def holds(self, points_m: Floats) -> np.ndarray:
        inside, is_duct = np.zeros(len(points_m), dtype=bool), self.thing.kind == "duct"
        lowest_m, highest_m = points_m.min(axis=0) - self.radius_m, points_m.max(axis=0) + self.radius_m
        for start_m, end_m in _lengthened(self.line_m, self.radius_m):
            if (np.maximum(start_m, end_m) < lowest_m)[:2].any() or (np.minimum(start_m, end_m) > highest_m)[
                :2
            ].any():
                continue
            along, from_start_m = unit(end_m - start_m), (points_m - start_m) * (1, 1, not is_duct)
            ahead_m = from_start_m @ along
            aside_m = np.linalg.norm(from_start_m - np.outer(ahead_m, along), axis=1)
            inside |= (ahead_m > 0) & (ahead_m < math.dist(start_m, end_m)) & (aside_m < self.radius_m - 1e-4)
        return inside

    @property
    def _height_m(self) -> float:
        return self.thing.height_m or USUAL_HEIGHT_M

    def _sides(self) -> Iterator[tuple[Floats, Floats, Floats, float]]:
        middle_m = self.line_m + self._height_m / 2 * UP
        for (start_m, end_m), reaches in zip(itertools.pairwise(middle_m), _reaches(middle_m), strict=True):
            along = unit(end_m - start_m)
            for side in (1, -1):
                outward = side * np.cross(UP, along)
                first_m = start_m + self.radius_m * (outward + side * reaches[0] * along)
                last_m = end_m + self.radius_m * (outward - side * reaches[1] * along)
                yield first_m, last_m, outward, self._height_m

    def _staves(self) -> Iterator[tuple[Floats, Floats, Floats, float]]:
        alongs = [unit(step) for step in np.diff(self.line_m, axis=0)]
        tangents = [alongs[0], *(unit(one + other) for one, other in itertools.pairwise(alongs)), alongs[-1]]
        down, rings = -UP if abs(tangents[0][2]) < 0.9 else np.array([1.0, 0.0, 0.0]), []
        turns = np.arange(STAVES)[:, None] * math.tau / STAVES
        for tangent in tangents:
            down = unit(down - (down @ tangent) * tangent)
            rings.append(np.cos(turns) * down + np.sin(turns) * np.cross(tangent, down))
        width_m = 2 * (self.radius_m + 0.001) * math.tan(math.pi / STAVES)
        for (start_m, firsts), (end_m, lasts) in itertools.pairwise(zip(self.line_m, rings, strict=True)):
            for first, last in zip(firsts, lasts, strict=True):
                first_m, last_m = start_m + self.radius_m * first, end_m + self.radius_m * last
                # The overlap shuts an elbow's seams.
                lap_m = width_m / 2 * math.tan(ELBOW_STEP_RAD / 2) * unit(last_m - first_m)
                yield first_m - lap_m, last_m + lap_m, first + last, width_m


def _turns_rad(line: Floats) -> list[float]:
    alongs = [unit(step) for step in np.diff(line, axis=0)]
    return [math.acos(clamp(float(one @ other), 1.0)) for one, other in itertools.pairwise(alongs)]


def _reaches(line: Floats) -> list[tuple[float, float]]:
    """For each end of each stretch: how much of it a turn of radius 1 takes up. Less than 0 is to the right."""
    steps = np.diff(line, axis=0)
    lefts = np.cross(steps[:-1], steps[1:])[:, 2].tolist()
    reaches = [
        math.copysign(math.tan(turn / 2), left) for turn, left in zip(_turns_rad(line), lefts, strict=True)
    ]
    return list(itertools.pairwise([0.0, *reaches, 0.0]))


def _lengthened(line: Floats, radius_m: float) -> Iterator[tuple[Floats, Floats]]:
    """Each stretch, running on to the outside of its corners."""
    for (start_m, end_m), (back, on) in zip(itertools.pairwise(line), _reaches(line), strict=True):
        along_m = radius_m * unit(end_m - start_m)
        yield start_m - abs(back) * along_m, end_m + abs(on) * along_m


def _check_room(line: Floats, radius_m: float, what: str) -> None:
    for (start_m, end_m), (back, on) in zip(itertools.pairwise(line), _reaches(line), strict=True):
        if math.dist(start_m, end_m) < radius_m * (abs(back) + abs(on)) + CUT_EVERY_M:
            raise InputError(f"the stretch from {_shown(start_m)} to {_shown(end_m)} is too short for {what}")


def _rounded(line: Floats, bend_m: float) -> Floats:
    points_m = [line[0]]
    for before_m, corner_m, after_m, turn_rad in zip(
        line, line[1:], line[2:], _turns_rad(line), strict=False
    ):
        if turn_rad < 1e-3:
            continue
        coming, going = unit(corner_m - before_m), unit(after_m - corner_m)
        inward, entry_m = (
            unit(going - (going @ coming) * coming),
            corner_m - bend_m * math.tan(turn_rad / 2) * coming,
        )
        for angle in np.linspace(0, turn_rad, math.ceil(turn_rad / ELBOW_STEP_RAD - 1e-6) + 1).tolist():
            points_m.append(entry_m + bend_m * (math.sin(angle) * coming + (1 - math.cos(angle)) * inward))
    return np.array([*points_m, line[-1]])


def _outside(start_m: Floats, end_m: Floats, passages: Sequence[Passage]) -> Iterator[tuple[Floats, Floats]]:
    """The parts of a line that are in none of the passages."""
    points_m = np.linspace(start_m, end_m, math.ceil(math.dist(start_m, end_m) / CUT_EVERY_M) + 1)
    free = np.ones(len(points_m), dtype=bool)
    for passage in passages:
        free &= ~passage.holds(points_m)
    edges = np.flatnonzero(np.diff(free, prepend=False, append=False))
    for first, beyond in edges.reshape(-1, 2):
        if beyond - first > 1:
            yield points_m[first], points_m[beyond - 1]


def _shown(point_m: Floats) -> str:
    return f"[{point_m[0]:g}, {point_m[1]:g}]"
