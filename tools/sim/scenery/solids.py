"""The fixed, convex parts that every thing of a scene is made of."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from control.body import Floats
from robot.errors import InputError

MOST_SOLIDS = 5000
THICKNESS_M = 0.02  # of a wall; a thinner one could be pushed through
UP = np.array([0.0, 0.0, 1.0])
UPRIGHT = ("wall", "duct", "post", "posts")  # the kinds that stand on the floor with sheer sides
Shape = Literal["box", "cylinder", "capsule", "sphere", "ellipsoid", "mesh"]


@dataclass(frozen=True, eq=False)
class Solid:
    shape: Shape
    centre_m: Floats
    axes: Floats  # its own x, y and z, as columns
    # As MuJoCo has them: half of each length, or a radius and half the length along z.
    sizes_m: tuple[float, ...]
    kind: str = "mjcf"  # of the thing, or "roof"
    name: str = ""  # by which the user knows the thing
    friction: float = 0.0
    corners_m: Floats | None = None  # of a mesh, in its own frame


def check_count(solids: float) -> None:
    if solids > MOST_SOLIDS:
        raise InputError(f"it takes {solids:,.0f} solid parts, and a scene may have {MOST_SOLIDS:,}")


def unit(vector: Floats) -> Floats:
    return vector / float(np.linalg.norm(vector))


def slab(
    start_m: Floats, end_m: Floats, outward: Floats, width_m: float, thickness_m: float = THICKNESS_M
) -> Solid:
    """A box with one face centred on this line. It is thick towards `outward`, which becomes its z."""
    along = unit(end_m - start_m)
    outward = unit(outward - (outward @ along) * along)
    sizes_m = (float(np.linalg.norm(end_m - start_m)) / 2, width_m / 2, thickness_m / 2)
    axes = np.column_stack([along, np.cross(outward, along), outward])
    return Solid("box", (start_m + end_m + thickness_m * outward) / 2, axes, sizes_m)


def line_m(points_m: tuple[tuple[float, ...], ...]) -> Floats:
    """In three dimensions, with a point that repeats the one before left out."""
    line = np.array([(*point, 0.0)[:3] for point in points_m])
    line = line[np.append(True, np.linalg.norm(np.diff(line, axis=0), axis=1) > 1e-4)]
    if len(line) < 2:
        raise InputError("its points are all in one place")
    return np.asarray(line)
