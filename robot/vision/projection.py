"""Between pixels and rays. The camera's x is right, y down and z ahead, and a ray is given as (x/z, y/z)."""

import numpy as np

from control.body import Floats
from robot.settings.lens import Lens

MOST_STEPS = 40
CLOSE_ENOUGH = 1e-6  # a thousandth of a pixel, on a usual lens


def to_pixels(lens: Lens, rays: Floats) -> Floats:
    """Where rays, of shape (..., 2), fall in the picture."""
    pixels: Floats = _distorted(lens, rays) * lens.focal_px + lens.centre_px
    return pixels


def to_rays(lens: Lens, pixels: Floats) -> Floats:
    """The rays that fall on pixels, of shape (..., 2)."""
    wanted = (pixels - np.array(lens.centre_px)) / lens.focal_px
    rays: Floats = wanted.copy()
    k1, k2, _, _, k3 = lens.distortion
    for _ in range(MOST_STEPS):
        miss = wanted - _distorted(lens, rays)
        if np.abs(miss).max(initial=0) < CLOSE_ENOUGH:
            break
        # Between the stretch along the radius and that round it, so that the steps settle either way.
        square = rays[..., :1] ** 2 + rays[..., 1:] ** 2
        stretch = 1 + square * (2 * k1 + square * (3 * k2 + square * 4 * k3))
        rays = np.clip(rays + miss / np.maximum(stretch, 0.3), -10, 10)
    return rays


def _distorted(lens: Lens, rays: Floats) -> Floats:
    k1, k2, p1, p2, k3 = lens.distortion
    x, y = rays[..., 0], rays[..., 1]
    square = x * x + y * y
    radial = 1 + square * (k1 + square * (k2 + square * k3))
    return np.stack(
        [
            x * radial + 2 * p1 * x * y + p2 * (square + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (square + 2 * y * y),
        ],
        axis=-1,
    )
