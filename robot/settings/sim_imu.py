"""The `sim.imu` section: the errors of the mock robot's IMU."""

from typing import Annotated

from control.section import Section, within


class SimImu(Section, frozen=True):
    bias_deg_s: Annotated[float, within(0, 20, "Each gyro axis is off by a fifth of this to all of it")] = 5.0
    offset_mg: Annotated[float, within(0, 500, "Each accelerometer axis likewise; datasheets allow 80")] = 0.0
    noise: Annotated[float, within(0, 10, "Noise, as a multiple of the datasheet's")] = 1.0
    identity: Annotated[
        int, within(0, 255, "What an `mpu6050` says it is; clones say 0x70, 0x72 or 0x98")
    ] = 0x68
    i2c_hz: Annotated[float, within(1e3, 1e6, "The I2C clock")] = 1e5
