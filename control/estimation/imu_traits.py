"""What is known of the IMU before the robot starts: by calibration, or else from its datasheet."""

from typing import NamedTuple

from control.body import Vector
from control.estimation.warm_up import ZERO


class ImuTraits(NamedTuple):
    """Vectors are in the head's frame."""

    gyro_scale: float = 1.0  # multiplies the rate about the head's z
    offset_m_s2: Vector = ZERO
    bias_rad_s_per_c: Vector = ZERO
    doubt_rad_s_per_c: float = 0.0  # how far off that may be, on each axis
    thermometer_coarseness_c: float = 0.0

    def corrected(self, gyro_rad_s: Vector, force_m_s2: Vector, warmed_c: float) -> tuple[Vector, Vector]:
        """A sample without its known errors. The bias that the gyro had before it warmed stays in."""
        (p, q, r), (slope_p, slope_q, slope_r) = gyro_rad_s, self.bias_rad_s_per_c
        (x, y, z), (offset_x, offset_y, offset_z) = force_m_s2, self.offset_m_s2
        return (
            (p - slope_p * warmed_c, q - slope_q * warmed_c, (r - slope_r * warmed_c) * self.gyro_scale),
            (x - offset_x, y - offset_y, z - offset_z),
        )
