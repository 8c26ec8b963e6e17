"""A mock IMU in a head that is swayed as in a drive, read by the real driver. No world, so minutes are cheap."""

import math

import numpy as np

from control.estimation.estimator import Estimator
from drivers.imu.sampler import ImuSampler
from drivers.mock.clock import SimulatedClock
from drivers.mock.i2c import MockSmbus, SteppedSampler
from robot.core.imu import imu_traits
from robot.core.model import build_model
from robot.settings.configuration import load
from tools.sim.imu_part import build_i2c

# Scale and cross-axis error in per cent, bias for each °C, and the accelerometer's offset: what datasheets allow.
DATASHEETS = {"bno055": (3, 3, 0.015, 80), "mpu6050": (3, 2, 0.16, 80), "icm20948": (1.5, 2, 0.05, 50)}
_KEYS = "scale_percent", "cross_axis_percent", "bias_deg_s_per_c", "offset_mg"
_STEP_S, _STEPS_A_TICK = 0.01, 10


def faulty_imu(model, seed):
    """The `--set` texts of a chip with every error, which warms by 10 °C."""
    errors = [f"sim.imu.{key}={value}" for key, value in zip(_KEYS, DATASHEETS[model], strict=True)]
    return [f"imu.model={model}", f"sim.seed={seed}", "sim.imu.warm_up_c=10", *errors]


class Follower:
    """The firmware's estimator, with these settings."""

    def __init__(self, configuration, reads_temperature=True):
        settings = configuration.settings
        self.estimator = Estimator(build_model(settings), imu_traits(settings.imu))
        self.state, self.reads_temperature = self.estimator.start(), reads_temperature


class SwayedHead:
    """Switched on cold. Every follower gets the same samples."""

    def __init__(self, sets, *followers):
        configuration, own_clock = load(None, sets), SimulatedClock()
        self.followers, self.clock, self.yaw_rad = followers, SimulatedClock(), 0.0
        self.wires = build_i2c(configuration.settings, configuration.sim, 0.0)
        bus = MockSmbus(self.wires, own_clock)
        sampler = ImuSampler(lambda: bus, own_clock, configuration.settings.imu.model, None, (0, 0, 0))
        self.imu = SteppedSampler(sampler, own_clock, self.clock, lambda _: None)
        while not followers[0].state.attitude.time_s:
            self.rest(0.1)

    def rest(self, seconds):
        return self._run(seconds, lambda _: 0.0)

    def drive(self, seconds, turn_deg=0.0):
        """The head sways by 20° in cycles of 5 s. Gives how far each follower's yaw has drifted, in degrees."""
        sway, turn = math.radians(10), math.radians(turn_deg)
        return self._run(
            seconds,
            lambda t: (
                sway * (1 - math.cos(math.tau * t / 5)) + turn * (1 - math.cos(math.pi * t / seconds)) / 2
            ),
        )

    def _errors_deg(self):
        return np.degrees([one.state.attitude.yaw_rad - self.yaw_rad for one in self.followers])

    def _run(self, seconds, yaw_at):
        before = self._errors_deg()
        for step in range(1, round(seconds / _STEP_S) + 1):
            turned = yaw_at(step * _STEP_S) - yaw_at((step - 1) * _STEP_S)
            self.yaw_rad += turned
            self.wires.chip.sensor.feel(_STEP_S, (0, 0, turned / _STEP_S), (0, 0, 9.81))
            self.clock.sleep(_STEP_S)
            self.imu.run_until(self.clock.now_s)
            if step % _STEPS_A_TICK == 0:
                report, angles = self.imu.collect(), np.full(9, 0.3 * math.sin(3 * self.yaw_rad))
                samples = [(one.time_s, one.gyro_rad_s, one.acceleration_m_s2) for one in report.samples]
                for one in self.followers:
                    heat_c = report.temperature_c if one.reads_temperature else None
                    one.estimator.step(
                        one.state, self.clock.now_s, angles, np.zeros(9), samples, False, heat_c
                    )
        return self._errors_deg() - before
