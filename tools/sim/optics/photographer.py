"""The head's camera as it really is: a little crooked, with a lens that is not quite the datasheet's."""

import math

import numpy as np
from numpy.typing import NDArray

from control.body import Floats, Vector
from drivers.imu.mounting import chip_to_head
from drivers.mock.scene import Attitude
from robot.core.model import build_model
from robot.settings.configuration import Configuration
from robot.settings.lens import Lens, usual_lens
from robot.settings.sim_camera import SimCamera
from robot.vision.layout import WallTag
from robot.vision.opencv import cv2
from robot.vision.poses import CAMERA_TO_HEAD
from robot.vision.projection import to_pixels, to_rays
from robot.vision.tags import tag_picture
from tools.sim.optics.texture import Plane
from tools.sim.optics.view import GAMMA, Pinhole
from tools.sim.scenery.loading import scene_solids
from tools.sim.scenery.tiles import scene_tiles

RECESS_M = 0.015  # from the tip of the nose back to the lens
GRID_PX, CELL_PX = 8, 16
PAPER, INK = 0.8, 0.04  # shares of the light that they give back
EXPOSURE_S, MOST_GAIN = 0.01, 16.0  # in full light; in less, the gain goes up, and the noise with it
HANGING_M = 0.01  # how far a tag is off its stated place


def true_lens(sim: SimCamera, seed: int, width_px: int, height_px: int) -> Lens:
    focal, across, down = np.random.default_rng([seed, 1]).uniform(-1, 1, 3) * sim.lens_error_percent / 100
    usual = usual_lens(width_px, height_px)
    focal_px = usual.focal_px[0] * (1 + focal.item())
    centre_px = (
        usual.centre_px[0] + across.item() * width_px / 2,
        usual.centre_px[1] + down.item() * height_px / 2,
    )
    return Lens(width_px, height_px, (focal_px, focal_px), centre_px, (sim.distortion, 0.0, 0.0, 0.0, 0.0))


class Photographer:
    def __init__(
        self, configuration: Configuration, walls: dict[int, WallTag], size_px: tuple[int, int]
    ) -> None:
        sim, seed = configuration.sim.camera, configuration.sim.seed
        cv2.setNumThreads(0)  # its own would compete with the loop, and with other trials
        self._sim, self._random = sim, np.random.default_rng([seed, 2])
        self.lens = true_lens(sim, seed, *size_px)
        self._crooked_deg = self._random.uniform(-1, 1, 3) * sim.crooked_deg
        columns, rows = (
            (np.arange(side // GRID_PX) + 0.5) * side / (side // GRID_PX) - 0.5 for side in size_px
        )
        rays = to_rays(self.lens, np.dstack(np.meshgrid(columns, rows))).astype(np.float32)
        self._rays = np.asarray(cv2.resize(rays, size_px))
        half_width, half_height = np.abs(self._rays).max(axis=(0, 1)).tolist()
        tiles = scene_tiles(scene_solids(configuration.sim, build_model(configuration.settings).body))
        self._pinhole = Pinhole(half_width, half_height, tiles, sim.texture, seed)
        self._to_pinhole = (self._rays * self._pinhole.focal_px + self._pinhole.centre_px).astype(np.float32)
        self._sheets = [(self._hung(tag), _printed(number)) for number, tag in walls.items()]
        self._gain = min(1 / max(sim.light, 1e-9), MOST_GAIN)
        grain = self._random.standard_normal((2 * size_px[1], 2 * size_px[0]), np.float32)
        self._grain = sim.noise * math.sqrt(self._gain) * grain
        self._last: tuple[float, Floats] | None = None

    def photograph(
        self, nose_m: Vector, attitude: Attitude, time_s: float, *, grey: bool
    ) -> NDArray[np.uint8]:
        """Red, green and blue, unless `grey`."""
        head = _matrix(attitude)
        axes = (head @ _matrix(tuple(self._crooked_deg)) @ CAMERA_TO_HEAD).T
        lens_m = np.array(nose_m) - RECESS_M * head[:, 0]
        light, depth_m = self._pinhole.look(lens_m, axes, attitude)
        if grey:
            light = np.asarray(cv2.cvtColor(light, cv2.COLOR_RGB2GRAY))
        light = np.asarray(
            cv2.remap(light, self._to_pinhole, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        )
        light = light.reshape(*light.shape[:2], -1)
        for corners_m, sheet in self._sheets:
            self._paint(light, depth_m, (corners_m - lens_m) @ axes.T, sheet)
        across_px, down_px = np.hypot(self._smear_px(axes, time_s), self._sim.blur_px).tolist()
        blurred = cv2.GaussianBlur(light * (self._sim.light * self._gain), (0, 0), across_px, None, down_px)
        height, width = light.shape[:2]
        top, left = self._random.integers((height, width))
        levels = 255 * np.asarray(cv2.pow(blurred, 1 / GAMMA), np.float32).reshape(light.shape)
        levels += self._grain[top : top + height, left : left + width, None]
        return levels.clip(0, 255).astype(np.uint8)

    def _smear_px(self, axes: Floats, time_s: float) -> Floats:
        """The blur of the head's turning, as standard deviations across and down."""
        last, self._last = self._last, (time_s, axes[2])
        if last is None or time_s <= last[0]:
            return np.zeros(2)
        return np.abs(axes[:2] @ last[1]) / (time_s - last[0]) * EXPOSURE_S * self.lens.focal_px[0] / 12**0.5

    def _hung(self, tag: WallTag) -> Floats:
        """The corners of its white margin."""
        x, y, z, turn = self._random.uniform(-1, 1, 4).tolist()
        place_m = tag.x_m + HANGING_M * x, tag.y_m + HANGING_M * y, tag.z_m + HANGING_M * z
        return WallTag(
            *place_m, tag.bearing_deg + turn * self._sim.crooked_deg, tag.size_m * 10 / 8
        ).corners_m()

    def _paint(self, light: Plane, depth_m: Plane, corners_m: Floats, sheet: Plane) -> None:
        """`corners_m` are in the camera's frame."""
        origin_m, across_m, down_m = corners_m[0], corners_m[1] - corners_m[0], corners_m[3] - corners_m[0]
        if corners_m[:, 2].min() < 0.02 or np.cross(across_m, down_m) @ origin_m < 0:
            return
        pixels = to_pixels(self.lens, (corners_m[:, :2] / corners_m[:, 2:]).clip(-1, 1))
        size_px = light.shape[1::-1]
        left, top = (pixels.min(axis=0) - 8).clip(0, size_px).astype(int)
        right, bottom = (pixels.max(axis=0) + 8).clip(0, size_px).astype(int)
        if left == right or top == bottom:
            return
        box, side = np.s_[top:bottom, left:right], len(sheet) - 2 * CELL_PX
        to_sheet = np.linalg.inv(np.column_stack([across_m / side, down_m / side, origin_m]))
        places = cv2.perspectiveTransform(self._rays[box], to_sheet) + (CELL_PX - 0.5)
        # A pixel gathers so many texels.
        pixel_texels = side / max(np.linalg.norm(pixels[3] - pixels[0]).item(), 1.0)
        soft = cv2.GaussianBlur(sheet, (0, 0), min(max(0.4 * pixel_texels, 0.3), CELL_PX))
        painted = cv2.remap(soft, places.astype(np.float32), None, cv2.INTER_LINEAR)
        behind_m = cv2.remap(depth_m, self._to_pinhole[box], None, cv2.INTER_NEAREST)
        painted *= (behind_m > corners_m[:, 2].min() - 3 * HANGING_M)[..., None]
        light[box] = light[box] * (1 - painted[..., 1:]) + painted[..., :1]


def _printed(number: int) -> Plane:
    """Its light and its cover, with a clear rim."""
    light = INK + (PAPER - INK) * tag_picture(number, CELL_PX) / 255
    layers = np.dstack([light, np.ones_like(light)]).astype(np.float32)
    return np.pad(layers, ((CELL_PX, CELL_PX), (CELL_PX, CELL_PX), (0, 0)))


def _matrix(attitude: Attitude) -> Floats:
    return np.reshape(chip_to_head(attitude), (3, 3))
