"""How far the camera has gone between two pictures, from the spots that it can follow below the horizon.

Such a spot lies on the floor or nearer. Taking it to be on the floor can only make the travel seem longer, so a
camera that seems to go nowhere really does.
"""

import math

import numpy as np

from control.body import Floats
from robot.settings.lens import Lens
from robot.vision.corners import Grey
from robot.vision.opencv import cv2
from robot.vision.projection import to_pixels, to_rays

WIDTH_PX = 320
LEAST_DIP = math.tan(math.radians(4))  # any nearer the horizon, and a tilt of a degree would spoil the range
COLUMNS, ROWS, PATCH_PX, PYRAMID_LEVELS = 12, 14, 21, 3
FEWEST_SPOTS = 12
LEAST_LIKENESS, LEAST_SLOPE = 0.65, 0.3  # the slope is in grey levels for each pixel


class Flow:
    def __init__(self, lens: Lens, height_m: float) -> None:
        """`height_m` is the lens's, above the floor."""
        self._size_px = WIDTH_PX, round(WIDTH_PX * lens.height_px / lens.width_px)
        self._lens, self._height_m = lens.scaled_to(*self._size_px), height_m
        across, down = (
            np.linspace(PATCH_PX / 2, side - PATCH_PX / 2, count)
            for side, count in zip(self._size_px, (COLUMNS, ROWS), strict=True)
        )
        self._spots_px = np.dstack(np.meshgrid(across, down)).reshape(-1, 2)
        self._rays = self._rays_of(self._spots_px)
        self._patch_px = np.dstack(np.meshgrid(*[np.arange(PATCH_PX) - PATCH_PX // 2] * 2)).reshape(-1, 2)

    def prepared(self, grey: Grey) -> Grey:
        """Small, with less noise, and without the shading that a lamp or the exposure changes."""
        small = cv2.resize(grey, self._size_px, interpolation=cv2.INTER_AREA)
        detail = cv2.addWeighted(cv2.GaussianBlur(small, (0, 0), 1), 2, cv2.blur(small, (41, 41)), -2, 128)
        return np.asarray(detail, np.uint8)

    def travel_m(
        self, pictures: tuple[Grey, Grey], turns: tuple[Floats, Floats], guess_m: Floats
    ) -> float | None:
        """Along the floor's x, or None if too little can be followed.

        The `pictures` are prepared, and each of the `turns` takes its picture's rays to the floor's axes.
        """
        (before, now), (first, second) = pictures, turns
        rays = self._rays @ first.T
        low = _dips(rays) > LEAST_DIP
        if low.sum() < FEWEST_SPOTS:
            return None
        spots_m, spots_px = self._on_floor_m(rays[low]), self._spots_px[low].astype(np.float32)
        ahead = (spots_m - guess_m) @ second
        guessed_px = to_pixels(self._lens, (ahead[:, :2] / np.maximum(ahead[:, 2:], 1e-3)).clip(-1, 1))
        followed, found, _ = cv2.calcOpticalFlowPyrLK(
            before,
            now,
            spots_px,
            guessed_px.astype(np.float32),
            winSize=(PATCH_PX, PATCH_PX),
            maxLevel=PYRAMID_LEVELS,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        followed_px = np.asarray(followed, float).clip(0, self._size_px)
        rays = self._rays_of(followed_px) @ second.T
        kept = (np.ravel(found) > 0) & (_dips(rays) > LEAST_DIP / 2)
        kept &= _alike(self._patches(before, spots_px), self._patches(now, followed_px))
        if kept.sum() < FEWEST_SPOTS:
            return None
        return float(np.median(spots_m[kept, 0] - self._on_floor_m(rays[kept])[:, 0]))

    def _rays_of(self, pixels: Floats) -> Floats:
        return np.column_stack([to_rays(self._lens, pixels), np.ones(len(pixels))])

    def _on_floor_m(self, rays: Floats) -> Floats:
        return rays * (self._height_m / -rays[:, 2:])

    def _patches(self, grey: Grey, middles_px: np.ndarray) -> Floats:
        places = (middles_px[:, None] + self._patch_px).astype(np.float32)
        patches = cv2.remap(grey, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return np.asarray(patches, float).reshape(-1, PATCH_PX, PATCH_PX)


def facing_x(to_world: Floats) -> Floats:
    """The turn about z after which the camera faces along x."""
    yaw_rad = math.atan2(to_world[1, 2], to_world[0, 2])
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def _dips(rays: Floats) -> Floats:
    dips: Floats = -rays[:, 2] / np.hypot(rays[:, 0], rays[:, 1])
    return dips


def _alike(before: Floats, now: Floats) -> np.ndarray:
    """Whether each two patches share their detail in every direction. Noise has none, and an edge only one."""
    first, second = (
        np.stack([each[:, 3:, 3:] - each[:, :-3, 3:], each[:, 3:, 3:] - each[:, 3:, :-3]], 1).reshape(
            len(each), 2, -1
        )
        for each in (before, now)
    )
    shared, whole = (
        np.linalg.eigvalsh(one @ other.transpose(0, 2, 1) + other @ one.transpose(0, 2, 1))[:, 0]
        for one, other in ((first, second), (first, first))
    )
    least = 2 * first.shape[2] * (3 * LEAST_SLOPE) ** 2
    return np.asarray((shared > LEAST_LIKENESS * whole) & (shared > least))
