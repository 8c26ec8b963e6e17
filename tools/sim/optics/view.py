"""The light that reaches a pinhole from the floor, the scene and the mock camera's backdrop."""

import math

import numpy as np
from numpy.typing import NDArray

from control.body import Floats
from drivers.mock.scene import FIELD_OF_VIEW_RAD, FLOOR, LENS_HEIGHT_M, Attitude, Scene, Tiles, in_front
from robot.vision.opencv import cv2
from tools.sim.optics.texture import Mottling, Plane

WIDTH_PX = 400
GAMMA = 2.2
NEAREST_M, SIGHT_M, FAR_M = 0.002, 8.0, 100.0
APERTURE_M, NEAREST_FOCUS_M = 0.0026, 0.1  # of a Camera Module 3, which focuses on the middle of its view
FRACTION_BITS = 4


class Pinhole:
    def __init__(
        self, half_width: float, half_height: float, tiles: Tiles, contrast: float, seed: int
    ) -> None:
        """The halves are the tangents of its field."""
        self.focal_px = WIDTH_PX / 2 / half_width
        size_px = WIDTH_PX, math.ceil(WIDTH_PX * half_height / half_width)
        self.centre_px = (np.array(size_px) - 1) / 2
        self._backdrop = Scene(size_px, half_width / math.tan(FIELD_OF_VIEW_RAD / 2))
        self._tiles, self._contrast, self._mottling = tiles, contrast, Mottling(seed)
        self._right, self._down = np.meshgrid(
            *(((np.arange(n) - (n - 1) / 2) / self.focal_px).astype(np.float32) for n in size_px)
        )
        # Surface 0 is the floor.
        self._normals = np.vstack([(0, 0, 1), tiles.normals])
        self._heights_m = np.append(0.0, (tiles.normals * tiles.corners_m[:, 0]).sum(axis=1))
        self._paints = ((np.vstack([FLOOR, tiles.colours]) / 255) ** GAMMA).astype(np.float32)
        self._lights = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)

    def look(self, lens_m: Floats, axes: Floats, attitude: Attitude) -> tuple[Plane, Plane]:
        """The light in red, green and blue, and each pixel's depth. `axes` are right, down and ahead, as rows."""
        right, down, ahead = axes.astype(np.float32)
        rays = [self._right * right[k] + self._down * down[k] + ahead[k] for k in range(3)]
        surfaces = self._surfaces(lens_m, axes)
        normals = [each.astype(np.float32).take(surfaces) for each in self._normals.T]
        facing = np.maximum(-(normals[0] * rays[0] + normals[1] * rays[1] + normals[2] * rays[2]), 1e-6)
        off_m = (self._normals @ lens_m - self._heights_m).astype(np.float32).take(surfaces)
        depth_m = np.clip(off_m / facing, NEAREST_M, FAR_M)

        x, y, z = (np.float32(lens_m[k]) + depth_m * rays[k] for k in range(3))
        level = np.abs(normals[2]) > 0.7
        first_m = np.where(level | (np.abs(normals[1]) > np.abs(normals[0])), x, y)
        focus_m = max(depth_m.item(len(depth_m) // 2, WIDTH_PX // 2), NEAREST_FOCUS_M)
        blur_m = 0.5 * depth_m / self.focal_px / facing + APERTURE_M / 4 * np.abs(1 - depth_m / focus_m)
        shade = np.exp(self._contrast * self._mottling.at(first_m, np.where(level, y, z), blur_m))
        light = self._paints.take(surfaces, axis=0) * shade[..., None]
        if (far := depth_m >= FAR_M).any():
            backdrop = cv2.LUT(np.asarray(self._backdrop.draw(attitude)), self._lights)
            light = cv2.copyTo(backdrop, far.view(np.uint8), light)
        return light, depth_m

    def _surfaces(self, lens_m: Floats, axes: Floats) -> NDArray[np.int32]:
        surfaces, tiles = np.zeros(self._right.shape, np.int32), self._tiles
        shown = tiles.facing(lens_m, lens_m, SIGHT_M)
        seen_m = (tiles.corners_m[shown] - lens_m) @ axes.T
        across, ahead_m = seen_m[..., :2] * self.focal_px / (self.centre_px + 1), seen_m[..., 2:]
        outside = ((across > ahead_m).all(axis=1) | (across < -ahead_m).all(axis=1)).any(axis=1)
        for tile, corners_m in zip(shown[~outside].tolist(), seen_m[~outside], strict=True):
            if kept := in_front((corners_m[:, (2, 0, 1)] / LENS_HEIGHT_M).tolist()):
                corners = np.array(kept)
                pixels = corners[:, 1:] / corners[:, :1] * self.focal_px + self.centre_px
                outline = (pixels * 2**FRACTION_BITS).astype(np.int32)
                cv2.fillConvexPoly(surfaces, outline, (tile + 1,), cv2.LINE_8, FRACTION_BITS)
        return surfaces
