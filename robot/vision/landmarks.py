"""Where an upright tag is from the camera, and which way it faces.

Its range and bearing are sure. Its slant is not: from afar, a tag turned to the left looks much like one turned
to the right. So every slant is weighed, and the spread of the likely ones is told with their mean.
"""

import math

import numpy as np

from control.body import Floats
from robot.link.messages import SeenTag
from robot.settings.lens import Lens
from robot.vision.layout import CORNERS, WallTag
from robot.vision.projection import to_rays

CORNER_DOUBT_PX, CORNER_DOUBT_SHARE, MOST_MISFIT = 0.12, 0.002, 6.0  # the share is of the tag's side
SLANTS_RAD = np.radians(np.arange(-80, 80.1, 0.25))


def seen_tag(number: int, tag: WallTag, corners_px: Floats, lens: Lens, to_level: Floats) -> SeenTag | None:
    """`to_level` turns the camera's rays to ahead, left and up. None if it does not look like an upright square."""
    rays = np.column_stack([to_rays(lens, corners_px), np.ones(4)]) @ to_level.T
    bearing_rad = math.atan2(*rays.mean(axis=0)[1::-1].tolist())
    level = (rays[:, 0] + 1j * rays[:, 1]) * np.exp(-1j * bearing_rad)
    left, up = level.imag / level.real, rays[:, 2] / level.real

    # Seen along its bearing, the tag's middle is at (1, y, z) times its range. The unknowns are y, z, the camera's
    # roll, and its side over its range times 1, the slant's cosine and the slant's sine.
    right, high = CORNERS.T
    nothing, ones = np.zeros(4), np.ones(4)
    free = np.array([[*ones, *nothing], [*nothing, *ones], [*(up.mean() - up), *(left - left.mean())]]).T
    by_one, by_cosine, by_sine = np.array(
        [[*nothing, *high], [*-right, *nothing], [*-(right * left), *-(right * up)]]
    )
    shapes = by_one + np.outer(np.cos(SLANTS_RAD), by_cosine) + np.outer(np.sin(SLANTS_RAD), by_sine)
    unexplained = np.eye(8) - free @ np.linalg.pinv(free)
    shapes, seen = shapes @ unexplained, np.concatenate([left, up]) @ unexplained
    sizes = shapes @ seen / (shapes**2).sum(axis=1)
    doubt = math.hypot(CORNER_DOUBT_PX / lens.focal_px[0], CORNER_DOUBT_SHARE * float(np.ptp(up)))
    misfits = ((seen - sizes[:, None] * shapes) ** 2).sum(axis=1) / doubt**2
    if misfits.min() > MOST_MISFIT**2 or sizes[misfits.argmin()] <= 0:
        return None
    weights = np.exp((misfits.min() - misfits) / 2 / max(misfits.min() / 3, 1.0))
    weights /= weights.sum()
    slant_rad, range_m = float(weights @ SLANTS_RAD), tag.size_m / float(weights @ sizes)
    return SeenTag(
        tag=number,
        place_m=(tag.x_m, tag.y_m),
        offset_m=(range_m * math.cos(bearing_rad), range_m * math.sin(bearing_rad)),
        head_yaw_deg=math.remainder(tag.bearing_deg - 180 - math.degrees(bearing_rad + slant_rad), 360),
        doubt_deg=math.degrees(math.sqrt(float(weights @ (SLANTS_RAD - slant_rad) ** 2))),
    )
