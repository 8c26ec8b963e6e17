"""The steps of `calibrate imu`, in their order."""

import math

import msgspec
import numpy as np

from control.body import Vector
from drivers.imu.mounting import chip_to_head
from robot.settings.calibration import ImuCalibration
from robot.settings.sections import ImuSettings
from tools.bringup.imu_access import Imu
from tools.bringup.imu_survey import from_lying, guide, lay_down, measure_lying
from tools.bringup.imu_turns import measure_scale
from tools.bringup.imu_warm_up import HeatSurvey
from tools.bringup.owner import Owner

_SAME_AXIS = math.cos(math.radians(10))


def guided(imu: Imu, owner: Owner, settings: ImuSettings, turns: int, warm_up_s: float) -> ImuCalibration:
    """The three poses, then any turns, then any wait."""
    imu.measure(0.0)  # a missing chip is told before the owner is asked for anything
    heat, lying = HeatSurvey(settings.model), lay_down(imu, owner)
    heat.add(lying)
    found = guide(imu, owner, lying)
    scale = measure_scale(imu, owner, found, turns, heat) if turns else None
    if warm_up_s:
        if not turns:
            heat.add(lay_down(imu, owner))
        owner.tell(f"Leave it alone for {warm_up_s / 60:g} min, while the chip warms.")
        heat.watch(imu, warm_up_s)
    return msgspec.structs.replace(found, gyro_scale=scale, gyro_bias_deg_s_per_c=heat.slope_deg_s_per_c())


def unguided(imu: Imu, settings: ImuSettings, forward: Vector | None, warm_up_s: float) -> ImuCalibration:
    heat, lying = HeatSurvey(settings.model), measure_lying(imu)
    found = from_lying(lying, forward, settings.mounting_deg)
    heat.add(lying)
    heat.watch(imu, warm_up_s)
    return msgspec.structs.replace(found, gyro_bias_deg_s_per_c=heat.slope_deg_s_per_c())


def with_earlier(found: ImuCalibration, earlier: ImuCalibration | None) -> ImuCalibration:
    """What was not measured this time is kept. But the scale is of one axis, which must still be the upright one."""
    if earlier is None:
        return found
    is_upright = (
        np.dot(chip_to_head(found.mounting_deg)[2], chip_to_head(earlier.mounting_deg)[2]) > _SAME_AXIS
    )
    return msgspec.structs.replace(
        found,
        gyro_scale=found.gyro_scale or (earlier.gyro_scale if is_upright else None),
        gyro_bias_deg_s_per_c=found.gyro_bias_deg_s_per_c or earlier.gyro_bias_deg_s_per_c,
        accelerometer_offset_mg=found.accelerometer_offset_mg or earlier.accelerometer_offset_mg,
    )
