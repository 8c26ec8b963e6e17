"""Finding how the gyro's bias follows the chip's temperature, from rests while it warms. In chip axes."""

import math

from control.body import Vector
from control.estimation.warm_up import WarmUp
from drivers.imu.probe import CHIPS
from robot.errors import RunError
from tools.bringup.imu_access import Imu, ImuStatistics
from tools.bringup.imu_survey import AT_REST_DEG_S

LEAST_SPAN_C = 1.5

_LOOK_S = 3.0
_MOST_UNKNOWN = 0.25  # of the variance that a datasheet leaves
_STEEPEST_DEG_S_PER_C = 1.0  # three times what any datasheet allows
_MOST_DISTURBED = 0.5


class HeatSurvey:
    def __init__(self, model: str) -> None:
        chip = CHIPS[model]
        self.fit = WarmUp(math.radians(chip.bias_deg_s_per_c), chip.temperature_flicker_c)

    def add(self, rest: ImuStatistics) -> None:
        if rest.temperature_c is not None:
            gyro = rest.gyro_rad_s
            self.fit.add(rest.temperature_c, gyro.mean, rest.seconds, gyro.noise(rest.seconds))

    def watch(self, imu: Imu, seconds: float) -> None:
        """Take in the robot's rest for this long, but for the moments in which it was disturbed."""
        looks, disturbed = math.ceil(seconds / _LOOK_S), 0
        for _ in range(looks):
            if (measured := imu.measure(_LOOK_S)).shake_deg_s <= AT_REST_DEG_S:
                self.add(measured)
            else:
                disturbed += 1
        if disturbed > _MOST_DISTURBED * looks:
            raise RunError("The robot was moved for most of the warm-up. Leave it alone. Nothing was saved.")

    def slope_deg_s_per_c(self) -> Vector | None:
        """None if the chip's temperature has changed too little to tell."""
        if self.fit.span_c < LEAST_SPAN_C or self.fit.unknown_share > _MOST_UNKNOWN:
            return None
        x, y, z = (round(math.degrees(slope), 4) + 0.0 for slope in self.fit.slope_rad_s_per_c)
        if (steepest := max(map(abs, (x, y, z)))) > _STEEPEST_DEG_S_PER_C:
            raise RunError(
                f"The gyro's bias moved by {steepest:.1f}°/s for each °C, which no sound chip's does. If the "
                "robot lay still, replace the IMU. Nothing was saved."
            )
        return x, y, z
