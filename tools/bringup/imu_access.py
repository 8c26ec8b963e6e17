"""How a bring-up tool gets at the IMU, and measures it at rest."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from control.body import Vector
from control.estimation.rest import Spread
from drivers.clock import Clock
from drivers.imu.probe import missing
from drivers.imu.sampler import ImuSampler, sampling
from drivers.reports import ImuReport, ImuSample
from drivers.trouble import DeviceError, Fault
from robot.settings.configuration import Configuration
from tools.sim.devices import devices_for

FREE_THE_DEVICES = "Stop the service first: `sudo systemctl stop snakebot`, or Ctrl-C in `snakebot run`"

_POLL_S = 0.05
_SILENCE_S = 5.0  # a chip that restarts is back well within this
_FEWEST_SAMPLES = 10


@dataclass
class ImuStatistics:
    """A stretch of samples."""

    gyro_rad_s: Spread
    acceleration_m_s2: Spread
    report: ImuReport  # the last one
    samples: list[ImuSample]
    temperatures_c: list[float]

    @property
    def seconds(self) -> float:
        return self.samples[-1].time_s - self.samples[0].time_s

    @property
    def temperature_c(self) -> float | None:
        return statistics.fmean(self.temperatures_c) if self.temperatures_c else None

    @property
    def shake_deg_s(self) -> float:
        return math.degrees(math.sqrt(self.gyro_rad_s.variance))

    @property
    def rate_deg_s(self) -> Vector:
        x, y, z = map(math.degrees, self.gyro_rad_s.mean)
        return x, y, z


@dataclass
class Imu:
    collect: Callable[[], ImuReport]
    clock: Clock

    def measure(self, seconds: float) -> ImuStatistics:
        """The next samples, over this long from the first. Raises DeviceError if none come."""
        measured = ImuStatistics(Spread(), Spread(), self.collect(), [], [])
        heard_s, end_s = self.clock.monotonic(), math.inf
        while self.clock.monotonic() < end_s or measured.gyro_rad_s.count < _FEWEST_SAMPLES:
            self.clock.sleep(_POLL_S)
            report = measured.report = self.collect()
            measured.samples += report.samples
            if report.temperature_c is not None:
                measured.temperatures_c.append(report.temperature_c)
            for sample in report.samples:
                measured.gyro_rad_s.add(*sample.gyro_rad_s)
                measured.acceleration_m_s2.add(*sample.acceleration_m_s2)
                heard_s, end_s = self.clock.monotonic(), min(end_s, sample.time_s + seconds)
            if causes := [trouble for trouble in report.troubles if trouble.name == Fault.IMU_MISSING]:
                raise DeviceError(causes[0])
            if self.clock.monotonic() - heard_s > _SILENCE_S:
                raise DeviceError(missing("it gives no samples", "Check its power, SDA and SCL"))
        return measured


@contextmanager
def open_imu(configuration: Configuration, mock: bool, mounting_deg: Vector) -> Iterator[Imu]:
    """This resets the chip, so no service may be sampling it."""
    imu, devices = configuration.settings.imu, devices_for(mock)
    sampler = ImuSampler(lambda: devices.open_i2c(configuration), time, imu.model, imu.address, mounting_deg)
    with sampling(sampler):
        yield Imu(sampler.collect, time)
