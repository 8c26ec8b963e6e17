"""Solids as small flat tiles, which a painter can sort by their distance."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from control.body import Floats
from drivers.mock.scene import Tiles
from tools.sim.scenery.solids import UPRIGHT, Solid

TILE_M, MOST_TILES_A_SIDE = 0.2, 60
SIDES, BANDS = 10, 3
LIGHT = np.array([0.3, -0.45, 0.84])
STONE, WOOD = (160, 170, 182), (196, 176, 140)
PAINTS = {
    "cable": (70, 70, 75),
    "pipe": (176, 160, 150),
    "step": WOOD,
    "ramp": WOOD,
    "rough": (205, 198, 180),
}


def scene_tiles(solids: Sequence[Solid], cut_m: float | None = None) -> Tiles:
    """With `cut_m`, all is opened to be seen from above: walls end at that height, and pipes show their inside."""
    corners_m, colours = [np.empty((0, 4, 3))], [np.empty((0, 3))]
    for solid in solids:
        if cut_m and solid.kind == "roof":
            continue
        if solid.shape in ("box", "mesh"):
            own_m = _box(solid.sizes_m, inside_only=bool(cut_m) and solid.kind == "pipe")
        else:
            own_m = _turned(solid)
        tiles_m = solid.centre_m + own_m @ solid.axes.T
        tiles_m = tiles_m[tiles_m[..., 2].max(axis=1) > 1e-6]
        tiles_m[..., 2] = tiles_m[..., 2].clip(0.0, cut_m if solid.kind in UPRIGHT else None)
        # Every other tile is darker, so that a bare wall can be seen to pass.
        shades = 1 - 0.06 * (np.arange(len(tiles_m)) % 2) * (cut_m is None)
        corners_m.append(tiles_m)
        colours.append(np.outer(shades, PAINTS.get(solid.kind, STONE)))
    tiles_m = np.concatenate(corners_m)
    normals = np.cross(tiles_m[:, 2] - tiles_m[:, 0], tiles_m[:, 3] - tiles_m[:, 1])
    areas = np.linalg.norm(normals, axis=1)
    kept = areas > 1e-9
    normals = normals[kept] / areas[kept, None]
    return Tiles(
        tiles_m[kept], normals, np.concatenate(colours)[kept] * (0.75 + 0.25 * normals @ LIGHT)[:, None]
    )


def _box(halves_m: tuple[float, ...], *, inside_only: bool) -> Floats:
    """A mesh is drawn as the box round it."""
    tiles_m = []
    for axis, side in [(2, -1)] if inside_only else itertools.product(range(3), (-1, 1)):
        first, second = (axis + 1) % 3, (axis + 2) % 3
        for (left, right), (low, high) in itertools.product(_cuts(halves_m[first]), _cuts(halves_m[second])):
            tile_m = np.full((4, 3), side * halves_m[axis])
            tile_m[:, first], tile_m[:, second] = (left, right, right, left), (low, low, high, high)
            tiles_m.append(tile_m[::side])
    return np.array(tiles_m)


def _cuts(half_m: float) -> Iterator[tuple[float, float]]:
    count = min(math.ceil(2 * half_m / TILE_M), MOST_TILES_A_SIDE)
    return itertools.pairwise(np.linspace(-half_m, half_m, count + 1).tolist())


def _turned(solid: Solid) -> Floats:
    """A round solid, from the outline that sweeps it about its z."""
    radius_m, *others_m = solid.sizes_m
    if solid.shape in ("cylinder", "capsule"):
        heights_m = [-others_m[0], *(high for _, high in _cuts(others_m[0]))]
        tip_m = others_m[0] + radius_m * (solid.shape == "capsule")
        outline, scales = [(0.0, -tip_m), *((radius_m, z) for z in heights_m), (0.0, tip_m)], np.ones(3)
    else:
        lowest = (
            max(-solid.centre_m[2] / radius_m, -1.0)
            if solid.shape == "sphere" and solid.kind == "rough"
            else -1.0
        )
        rises = np.linspace(
            math.asin(lowest), math.pi / 2, BANDS + 1 if lowest > -1 else 2 * BANDS + 1
        ).tolist()
        outline, scales = [(math.cos(rise), math.sin(rise)) for rise in rises], np.array(solid.sizes_m)
    turns = np.linspace(0, math.tau, SIDES + 1)
    rings = np.array(
        [np.column_stack([r * np.cos(turns), r * np.sin(turns), 0 * turns + z]) for r, z in outline]
    )
    tiles_m = np.stack([rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]], axis=2)
    return np.asarray(tiles_m.reshape(-1, 4, 3) * scales)
