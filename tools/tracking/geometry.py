"""Where tags fall in a picture, for many trial values at once, and the least squares that turn that round.

A camera's pose is six numbers: a rotation vector that takes its axes to the floor's, after half a turn about x,
and its place. So zeros look straight down. A tag's pose is x, y, z, heading, and its rise to the top and right.
"""

from collections.abc import Callable

import numpy as np

from control.body import Floats
from robot.vision.layout import CORNERS
from robot.vision.opencv import cv2

LOOKING_DOWN = np.diag([1.0, -1.0, -1.0])
NUDGE = 1e-6
MOST_STEPS = 8
SETTLED = 0.005  # in metres or radians; the step after one so small would be about its square
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)[None]).transpose(0, 2, 1).reshape(3, 9)


def attitude(poses: Floats) -> Floats:
    """(..., 3, 3): the columns are the camera's right, down and ahead."""
    turn = poses[..., :3]
    angle = np.sqrt((turn * turn).sum(axis=-1))[..., None, None] + 1e-12
    cross = (turn @ _CROSS).reshape(*turn.shape, 3) / angle
    rotation: Floats = (
        np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * (cross @ cross)
    ) @ LOOKING_DOWN
    return rotation


def camera_pose(rotation: Floats, place_m: Floats) -> Floats:
    return np.concatenate([cv2.Rodrigues(rotation @ LOOKING_DOWN)[0].ravel(), place_m])


def rays_to(poses: Floats, points_m: Floats) -> Floats:
    """The rays (..., n, 2) from cameras (..., 6) to points (..., n, 3)."""
    seen = (points_m - poses[..., None, 3:]) @ attitude(poses)
    rays: Floats = seen[..., :2] / np.maximum(seen[..., 2:], 1e-3)
    return rays


def tag_corners(poses: Floats, size_m: float | Floats) -> Floats:
    """The corners (..., 4, 3) of tags (..., 6)."""
    heading, to_top, to_right = poses[..., 3], poses[..., 4], poses[..., 5]
    ahead = np.stack([np.cos(heading), np.sin(heading), 0 * heading], axis=-1)
    right, up = ahead[..., [1, 0, 2]] * [1, -1, 0], np.array([0, 0, 1])
    top = ahead * np.cos(to_top)[..., None] + up * np.sin(to_top)[..., None]
    normal = up * np.cos(to_top)[..., None] - ahead * np.sin(to_top)[..., None]
    side = right * np.cos(to_right)[..., None] + normal * np.sin(to_right)[..., None]
    corners: Floats = poses[..., None, :3] + size_m * (CORNERS @ np.stack([side, top], axis=-2))
    return corners


def level_tag(pose: Floats, rays: Floats, height_m: float) -> Floats:
    """The pose of a level tag at this height, whose corners a camera sees along these rays."""
    directions = np.column_stack([rays, np.ones(4)]) @ attitude(pose).T
    corners = pose[3:] + directions * ((height_m - pose[5]) / np.minimum(directions[:, 2:], -1e-3))
    (right_x, right_y, _), (top_x, top_y, _) = CORNERS.T @ corners
    return np.array([*corners.mean(axis=0), np.arctan2(top_y + right_x, top_x - right_y), 0, 0])


def settle(misses: Callable[[Floats], Floats], start: Floats) -> tuple[Floats, Floats]:
    """The values that make `misses` least, and their covariance. It takes rows of values, and gives rows."""
    values, nudges = start, np.vstack([np.zeros(len(start)), NUDGE * np.eye(len(start))])
    for _ in range(MOST_STEPS):
        rows = misses(values + nudges)
        slopes = (rows[1:] - rows[0]) / NUDGE
        covariance = np.linalg.inv(slopes @ slopes.T + 1e-6 * np.eye(len(start))).astype(float)
        step = covariance @ (slopes @ rows[0])
        values = values - step
        if np.abs(step).max() < SETTLED:
            break
    return values, covariance
