"""How the chip sits in the head."""

import math

Triple = tuple[float, float, float]
Matrix = tuple[Triple, Triple, Triple]


def chip_to_head(mounting_deg: Triple) -> Matrix:
    """The rotation Rz(yaw) Ry(pitch) Rx(roll), whose columns are the chip's axes in the head's frame.

    Start with the chip's axes on the head's; roll it about the head's x, then pitch it about y, then yaw it
    about z, each by the right-hand rule. (180, 0, 0) is upside down; (0, 0, 90) has its x to the left.
    """
    cos_r, cos_p, cos_y = (math.cos(math.radians(angle)) for angle in mounting_deg)
    sin_r, sin_p, sin_y = (math.sin(math.radians(angle)) for angle in mounting_deg)
    return (
        (cos_y * cos_p, cos_y * sin_p * sin_r - sin_y * cos_r, cos_y * sin_p * cos_r + sin_y * sin_r),
        (sin_y * cos_p, sin_y * sin_p * sin_r + cos_y * cos_r, sin_y * sin_p * cos_r - cos_y * sin_r),
        (-sin_p, cos_p * sin_r, cos_p * cos_r),
    )


def transposed(matrix: Matrix) -> Matrix:
    (a, b, c), (d, e, f), (g, h, i) = matrix
    return (a, d, g), (b, e, h), (c, f, i)


def apply(matrix: Matrix, x: float, y: float, z: float) -> Triple:
    (a, b, c), (d, e, f), (g, h, i) = matrix
    return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z
