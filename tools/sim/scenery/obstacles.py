"""The things of a scene that are not passages, each as its solids."""

import itertools
import math
from collections.abc import Callable, Iterator
from random import Random

import numpy as np

from control.body import Floats
from robot.settings.sim_scene import Thing
from tools.sim.scenery.passages import USUAL_HEIGHT_M
from tools.sim.scenery.solids import THICKNESS_M, UP, Solid, check_count, line_m, slab, unit

POST_M, CABLE_M = 0.06, 0.02  # the usual diameters
BUMPS_APART_M, BUMP_WIDTH_SHARE = 0.15, 0.9


def _wall(thing: Thing, _draws: Random) -> Iterator[Solid]:
    height_m = thing.height_m or USUAL_HEIGHT_M
    for start_m, end_m in itertools.pairwise(line_m(thing.points_m or ())):
        left = np.cross(UP, unit(end_m - start_m))
        shift_m = (height_m * UP - THICKNESS_M * left) / 2
        yield slab(start_m + shift_m, end_m + shift_m, left, height_m)


def _posts(thing: Thing, draws: Random) -> Iterator[Solid]:
    spacing_m, half_height_m = thing.spacing_m or 0.0, (thing.height_m or USUAL_HEIGHT_M) / 2
    jitter_m = spacing_m / 8 if thing.jitter_m is None else thing.jitter_m
    for x, y in thing.points_m or _scattered(thing, spacing_m, jitter_m, draws):
        sizes_m = (thing.diameter_m or POST_M) / 2, half_height_m
        yield Solid("cylinder", np.array([x, y, half_height_m]), np.eye(3), sizes_m)


def _cable(thing: Thing, _draws: Random) -> Iterator[Solid]:
    radius_m = (thing.diameter_m or CABLE_M) / 2
    for start_m, end_m in itertools.pairwise(line_m(thing.points_m or ()) + radius_m * UP):
        along = unit(end_m - start_m)
        axes = np.column_stack([UP, np.cross(along, UP), along])
        yield Solid("capsule", (start_m + end_m) / 2, axes, (radius_m, math.dist(start_m, end_m) / 2))


def _step(thing: Thing, _draws: Random) -> Iterator[Solid]:
    lowest_m, highest_m = _area_m(thing)
    halves_m = *((highest_m - lowest_m) / 2).tolist(), (thing.height_m or 0.0) / 2
    yield Solid("box", np.append((lowest_m + highest_m) / 2, halves_m[2]), np.eye(3), halves_m)


def _ramp(thing: Thing, _draws: Random) -> Iterator[Solid]:
    foot_m, end_m = line_m(thing.points_m or ())
    height_m = thing.height_m or 0.0
    yield slab(foot_m, end_m + height_m * UP, -UP, thing.width_m or 0.0, height_m)


def _rough(thing: Thing, draws: Random) -> Iterator[Solid]:
    """Each bump is the cap of a sunken ball."""
    spacing_m = thing.spacing_m or BUMPS_APART_M
    for x, y in _scattered(thing, spacing_m, spacing_m / 3, draws):
        height_m, half_width_m = (
            (thing.height_m or 0.0) * draws.uniform(0.2, 1),
            BUMP_WIDTH_SHARE * spacing_m / 2,
        )
        radius_m = (half_width_m**2 + height_m**2) / (2 * height_m) if height_m < half_width_m else height_m
        yield Solid("sphere", np.array([x, y, height_m - radius_m]), np.eye(3), (radius_m,))


def _area_m(thing: Thing) -> tuple[Floats, Floats]:
    corners_m = np.array(thing.corners_m)
    return corners_m.min(axis=0), corners_m.max(axis=0)


def _scattered(
    thing: Thing, spacing_m: float, jitter_m: float, draws: Random
) -> Iterator[tuple[float, float]]:
    """Rows across x, with every other one shifted by half a place, so that no lane runs straight along x."""
    lowest_m, highest_m = _area_m(thing)
    rows, places = (((highest_m - lowest_m) / spacing_m + 1e-9).astype(int) + 1).tolist()
    check_count(rows * places)
    for row, place in itertools.product(range(rows), range(places)):
        x, y = (lowest_m + spacing_m * np.array([row, place + row % 2 / 2])).tolist()
        if y <= highest_m[1] + 1e-9:
            yield x + draws.uniform(-jitter_m, jitter_m), y + draws.uniform(-jitter_m, jitter_m)


OBSTACLES: dict[str, Callable[[Thing, Random], Iterator[Solid]]] = {
    "wall": _wall,
    "post": _posts,
    "posts": _posts,
    "cable": _cable,
    "step": _step,
    "ramp": _ramp,
    "rough": _rough,
}
