"""A camera's lens, in OpenCV's model. Pixels count right and down from the middle of the top left one."""

import math
from typing import Annotated

import msgspec

from control.section import Section, about, within
from robot.errors import InputError

Focal = Annotated[float, msgspec.Meta(ge=10, le=100_000)]
Pixel = Annotated[float, msgspec.Meta(ge=0, le=16_384)]
Coefficient = Annotated[float, msgspec.Meta(ge=-100, le=100)]
SHAPE_TOLERANCE = 0.005  # 854 × 480 is meant to be 16:9
USUAL_FIELD_RAD, USUAL_SHAPE = math.radians(66), 16 / 9  # a Camera Module 3's whole sensor


class Lens(Section, frozen=True):
    width_px: Annotated[int, within(16, 16_384, "Width of the pictures that it was measured on")]
    height_px: Annotated[int, within(16, 16_384, "Their height")]
    focal_px: Annotated[tuple[Focal, Focal], about("Focal lengths, across and down")]
    centre_px: Annotated[tuple[Pixel, Pixel], about("Where the lens's axis meets the picture")]
    distortion: Annotated[
        tuple[Coefficient, Coefficient, Coefficient, Coefficient, Coefficient], about("k1, k2, p1, p2 and k3")
    ] = (0.0, 0.0, 0.0, 0.0, 0.0)

    def scaled_to(self, width_px: int, height_px: int) -> "Lens":
        """For the same view at another size. Raises InputError for another shape, which is cropped otherwise."""
        across, down = width_px / self.width_px, height_px / self.height_px
        if abs(across / down - 1) > SHAPE_TOLERANCE:
            raise InputError(
                f"The lens was measured on pictures of {self.width_px} × {self.height_px}, and these are "
                f"{width_px} × {height_px}, which is another shape. Go back to that shape, or measure the "
                "lens again with `snakebot calibrate camera`."
            )
        (focal_x, focal_y), (centre_x, centre_y) = self.focal_px, self.centre_px
        centre_px = ((centre_x + 0.5) * across - 0.5, (centre_y + 0.5) * down - 0.5)
        return Lens(width_px, height_px, (focal_x * across, focal_y * down), centre_px, self.distortion)


def usual_lens(width_px: int, height_px: int) -> Lens:
    """A Camera Module 3's, by its datasheet, with its field cut to the picture's shape."""
    focal_px = max(width_px, height_px * USUAL_SHAPE) / 2 / math.tan(USUAL_FIELD_RAD / 2)
    return Lens(width_px, height_px, (focal_px, focal_px), ((width_px - 1) / 2, (height_px - 1) / 2))
