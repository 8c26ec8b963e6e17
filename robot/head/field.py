"""How wide the camera sees, by which the page turns a tap on the picture into a direction."""

import math
from contextlib import suppress

from robot.errors import InputError
from robot.settings.lens import Lens

USUAL_FIELD_RAD, USUAL_SHAPE = math.radians(66), 16 / 9  # a Camera Module 3's whole sensor


def field_deg(lens: Lens | None, width_px: int, height_px: int) -> float:
    """From side to side. With no lens that was measured at this shape, the usual camera's, cut to it."""
    tangent = math.tan(USUAL_FIELD_RAD / 2) * min(1.0, width_px / height_px / USUAL_SHAPE)
    if lens:
        with suppress(InputError):
            tangent = width_px / 2 / lens.scaled_to(width_px, height_px).focal_px[0]
    return round(math.degrees(2 * math.atan(tangent)), 1)
