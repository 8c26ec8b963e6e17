"""A picture of the MuJoCo world, painted back to front with Pillow, so that it needs no OpenGL or display."""

import itertools
import math

import numpy as np
from PIL import Image, ImageDraw

from control.body import Floats
from drivers.mock.scene import Tiles
from tools.sim.mujoco_scene import SKID_RADIUS, WALLS
from tools.sim.mujoco_world import MujocoWorld
from tools.sim.scenery.tiles import LIGHT

Colour = tuple[int, int, int]
FLOOR, GRID, SHADOW, INK = (240, 238, 232), (205, 202, 194), (212, 209, 201), (60, 60, 60)
WALL_SIDE, WALL_TOP = (150, 160, 172), (184, 193, 203)
HEAD, LINKS, BELLY = (235, 110, 40), ((40, 125, 190), (90, 170, 225)), (245, 215, 110)
GRID_M = 0.25
ELEVATION_RAD = math.radians(55)
OVERSAMPLING = 2  # Pillow does not smooth edges

# A link is a prism with eight sides. Its outline in y and z, in half widths, starts with the belly.
_FLAT = 1 - 2 * SKID_RADIUS
_OUTLINE = [(-_FLAT, -1), (_FLAT, -1), (1, -_FLAT), (1, _FLAT)]
_OUTLINE += [(-y, -z) for y, z in _OUTLINE]
_CORNERS = np.array([(x, y, z) for x in (1, -1) for y, z in _OUTLINE], dtype=float)
_FACES = [[k, (k + 1) % 8, (k + 1) % 8 + 8, k + 8] for k in range(8)] + [[*range(8)], [*range(8, 16)]]
_NORMALS = np.array([_CORNERS[face].mean(axis=0) for face in _FACES])
_NORMALS /= np.linalg.norm(_NORMALS, axis=1, keepdims=True)


class _Canvas:
    """Draws points of the ground's frame as a camera sees them that stays upright while the ground tilts."""

    def __init__(self, size: tuple[int, int], aim_m: Floats, span_m: float, slope_rad: float) -> None:
        self.image = Image.new("RGB", size, FLOOR)
        self._draw = ImageDraw.Draw(self.image)
        right, back = np.array([1, 0, 0]), np.array([0, -math.cos(ELEVATION_RAD), math.sin(ELEVATION_RAD)])
        cos, sin = math.cos(slope_rad), math.sin(slope_rad)
        tilt = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        self._axes = np.array([right, np.cross(right, back), -back]) @ tilt  # right, down and away
        self.eye_m = aim_m - 3 * span_m * self._axes[2]
        self._focal_px = 3 * size[0]
        self._middle_px = np.array(size) / 2

    def polygon(self, corners_m: Floats, colour: Colour) -> None:
        self._draw.polygon(self._pixels(corners_m), colour)

    def line(self, ends_m: Floats, colour: Colour) -> None:
        self._draw.line(self._pixels(ends_m), colour, OVERSAMPLING)

    def _pixels(self, points_m: Floats) -> list[float]:
        seen = (points_m - self.eye_m) @ self._axes.T
        return list((self._middle_px + self._focal_px * seen[:, :2] / seen[:, 2:]).ravel().tolist())


def picture(
    world: MujocoWorld, size: tuple[int, int], aim_m: Floats, caption: str, tiles: Tiles | None = None
) -> Image.Image:
    """The robot from above and from its right, with `aim_m` in the middle."""
    body = world.body
    span_m = 1.25 * float(body.link_lengths_m.sum())
    canvas = _Canvas((OVERSAMPLING * size[0], OVERSAMPLING * size[1]), aim_m, span_m, world.slope_rad)
    _grid(canvas, aim_m, span_m)
    centres, attitudes = world.link_poses()
    half_width = body.link_width_m / 2
    prisms = [
        centre + (_CORNERS * (length / 2, half_width, half_width)) @ attitude.T
        for centre, attitude, length in zip(centres, attitudes, body.link_lengths_m, strict=True)
    ]
    for corners, face in itertools.product(prisms, _FACES):
        canvas.polygon(corners[face] - np.outer(corners[face, 2], LIGHT / LIGHT[2]), SHADOW)
    if tiles:
        for corners_m, colour in tiles.far_to_near(canvas.eye_m, aim_m, span_m):
            canvas.polygon(corners_m, colour)
    _wall(canvas, world, WALLS["left"], aim_m[0], span_m, 2 * half_width)
    for link in np.argsort(-np.linalg.norm(centres - canvas.eye_m, axis=1)):
        for index, (face, normal) in enumerate(zip(_FACES, _NORMALS @ attitudes[link].T, strict=True)):
            if normal @ (canvas.eye_m - centres[link]) > 0:
                paint = BELLY if index == 0 else LINKS[link % 2] if link else HEAD
                red, green, blue = (round(part * (0.7 + 0.3 * float(normal @ LIGHT))) for part in paint)
                canvas.polygon(prisms[link][face], (red, green, blue))
    _wall(canvas, world, WALLS["right"], aim_m[0], span_m, half_width / 2)  # cut low, to see over
    image = canvas.image.reduce(OVERSAMPLING)
    ImageDraw.Draw(image).text((8, 6), caption, INK)
    return image


def _grid(canvas: _Canvas, aim_m: Floats, span_m: float) -> None:
    for axis in (0, 1):
        for line in range(
            math.ceil((aim_m[axis] - span_m) / GRID_M), math.ceil((aim_m[axis] + span_m) / GRID_M)
        ):
            ends = np.zeros((2, 3))
            ends[:, axis] = line * GRID_M
            ends[:, 1 - axis] = aim_m[1 - axis] - span_m, aim_m[1 - axis] + span_m
            canvas.line(ends, GRID)


def _wall(
    canvas: _Canvas, world: MujocoWorld, side: float, x_m: float, span_m: float, height_m: float
) -> None:
    if world.sim.channel_width_m is None:
        return
    xs = np.array([x_m - span_m, x_m + span_m])
    ys = side * (world.sim.channel_width_m + world.sim.channel_taper * xs) / 2
    foot = np.column_stack([xs, ys, np.zeros(2)])
    up, out = np.array([0, 0, height_m]), np.array([0, side * 0.02, 0])
    near = foot if side > 0 else foot + out
    canvas.polygon(np.vstack([near, near[::-1] + up]), WALL_SIDE)
    canvas.polygon(np.vstack([foot, foot[::-1] + out]) + up, WALL_TOP)
