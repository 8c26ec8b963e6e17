"""How wide the camera sees, by which the page turns a tap on the picture into a direction."""

import math
from contextlib import suppress

from robot.errors import InputError
from robot.settings.lens import Lens, usual_lens


def field_deg(lens: Lens | None, width_px: int, height_px: int) -> float:
    """From side to side. With no lens that was measured at this shape, the usual camera's, cut to it."""
    focal_px = usual_lens(width_px, height_px).focal_px[0]
    if lens:
        with suppress(InputError):
            focal_px = lens.scaled_to(width_px, height_px).focal_px[0]
    return round(math.degrees(2 * math.atan(width_px / 2 / focal_px)), 1)
