"""From the IMU's settings, which lie along the chip's axes, to what the estimator reads."""

import math

from control.estimation.imu_traits import ImuTraits
from drivers.imu.chip import GRAVITY_M_S2
from drivers.imu.mounting import apply, chip_to_head
from drivers.imu.probe import CHIPS
from robot.settings.sections import ImuSettings

# What calibration leaves unknown of how the bias follows heat: its own error, and the line's bend as a share.
_MEASURED_WITHIN_DEG_S_PER_C, _BEND = 0.002, 0.05


def imu_traits(imu: ImuSettings) -> ImuTraits:
    if imu.model == "none":
        return ImuTraits()
    chip, to_head, slopes = CHIPS[imu.model], chip_to_head(imu.mounting_deg), imu.gyro_bias_deg_s_per_c
    doubt = chip.bias_deg_s_per_c
    if any(slopes):
        doubt = math.hypot(_MEASURED_WITHIN_DEG_S_PER_C, _BEND * doubt)
    return ImuTraits(
        gyro_scale=imu.gyro_scale,
        offset_m_s2=apply(to_head, *(offset * GRAVITY_M_S2 / 1000 for offset in imu.accelerometer_offset_mg)),
        bias_rad_s_per_c=apply(to_head, *map(math.radians, slopes)),
        doubt_rad_s_per_c=math.radians(doubt),
        thermometer_coarseness_c=chip.temperature_flicker_c,
    )
