"""The `sim.imu` section: the errors of the mock robot's IMU."""

from typing import Annotated

from control.section import Section, within


class SimImu(Section, frozen=True):
    bias_deg_s: Annotated[float, within(0, 20, "Each gyro axis is off by a fifth of this to all of it")] = 5.0
    offset_mg: Annotated[float, within(0, 500, "Each accelerometer axis likewise; datasheets allow 80")] = 0.0
    scale_percent: Annotated[
        float, within(0, 20, "Each gyro axis likewise reads too much or too little; datasheets allow 3")
    ] = 0.0
    cross_axis_percent: Annotated[
        float, within(0, 20, "Each gyro axis likewise feels turns about the other two; datasheets allow 3")
    ] = 0.0
    bias_deg_s_per_c: Annotated[
        float, within(0, 1, "Each gyro axis's bias likewise follows the heat; datasheets allow 0.015 to 0.3")
    ] = 0.0
    warm_up_c: Annotated[
        float, within(0, 50, "How far the chip warms after power-on, with a time constant of 2 to 5 minutes")
    ] = 0.0
    noise: Annotated[float, within(0, 10, "Noise, as a multiple of the datasheet's")] = 1.0
    identity: Annotated[
        int, within(0, 255, "What an `mpu6050` says it is; clones say 0x70, 0x72 or 0x98")
    ] = 0x68
    i2c_hz: Annotated[float, within(1e3, 1e6, "The I2C clock")] = 1e5
