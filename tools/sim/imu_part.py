"""Builds the mock robot's IMU as it really is, from the settings and the seed."""

from random import Random

from control.body import Vector
from drivers.mock.i2c import I2cWires
from drivers.mock.imu import Sensor
from drivers.mock.imu_chips import make_imu
from robot.settings.sections import Settings
from robot.settings.sim_section import SimSettings


def imu_mounting_deg(settings: Settings, sim: SimSettings) -> Vector:
    if sim.from_shop:
        return 180.0, 0.0, Random(f"mounting {sim.seed}").choice((-90.0, 0.0, 90.0, 180.0))
    return settings.imu.mounting_deg


def build_i2c(settings: Settings, sim: SimSettings, now_s: float) -> I2cWires:
    sensor = Sensor(
        sim.seed,
        imu_mounting_deg(settings, sim),
        bias_deg_s=sim.imu.bias_deg_s,
        noise_scale=sim.imu.noise,
        offset_mg=sim.imu.offset_mg,
        scale_percent=sim.imu.scale_percent,
        cross_axis_percent=sim.imu.cross_axis_percent,
        bias_deg_s_per_c=sim.imu.bias_deg_s_per_c,
        warm_up_c=sim.imu.warm_up_c,
    )
    # An error that the world does not state is what the settings say, or a real chip's calibration would spoil it.
    if not sim.imu.offset_mg:
        sensor.offset_g = [offset / 1000 for offset in settings.imu.accelerometer_offset_mg]
    if not sim.imu.bias_deg_s_per_c:
        sensor.bias_deg_s_per_c = list(settings.imu.gyro_bias_deg_s_per_c)
    if not (sim.imu.scale_percent or sim.imu.cross_axis_percent):
        sensor.yaw_gain = 1 / settings.imu.gyro_scale
    chip = make_imu(settings.imu.model, sensor, now_s, sim.imu.identity)
    return I2cWires(chip, settings.imu.address, sim.imu.i2c_hz, sim.seed)
