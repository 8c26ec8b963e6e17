"""What the mock IMUs share: the sensing element, and a chip's life on the I2C bus."""

import math
import random
import struct
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from drivers.imu.chip import GRAVITY_M_S2
from drivers.imu.mounting import Matrix, Triple, apply, chip_to_head, transposed

_COLD_C = 18.0, 30.0  # the room, and the thermometer's own offset
_WARM_UP_S = 120.0, 300.0
_THERMOMETER_NOISE_C = 0.05


class SensorSetup(NamedTuple):
    """What a running chip's registers ask of its sensing element."""

    counts_per_deg_s: float
    counts_per_g: float
    bandwidth_hz: float
    rate_hz: float


def _errors(draws: random.Random, most: float) -> list[float]:
    return [most * draws.choice((-1, 1)) * draws.uniform(0.2, 1) for _ in range(3)]


def _gains(seed: int, scale: float, cross_axis: float) -> Matrix:
    """What each axis of the gyro reads of a turn about each axis of the chip."""
    draws = random.Random(f"imu gains {seed}")
    x, y, z = _errors(draws, scale)
    (xy, xz, yz), (yx, zx, zy) = _errors(draws, cross_axis), _errors(draws, cross_axis)
    return (1 + x, xy, xz), (yx, 1 + y, yz), (zx, zy, 1 + z)


class Sensor:
    """Feels the head's motion through a low-pass filter, along the chip's axes, with a real chip's errors."""

    def __init__(
        self,
        seed: int,
        mounting_deg: Triple = (0, 0, 0),
        bias_deg_s: float = 5.0,
        noise_scale: float = 1.0,
        offset_mg: float = 0.0,
        *,
        scale_percent: float = 0.0,
        cross_axis_percent: float = 0.0,
        bias_deg_s_per_c: float = 0.0,
        warm_up_c: float = 0.0,
    ) -> None:
        self._random = random.Random(f"imu {seed}")
        self._to_chip = transposed(chip_to_head(mounting_deg))
        self._noise_scale = noise_scale
        self.bias_deg_s = _errors(self._random, bias_deg_s)  # while cold
        self.offset_g = _errors(random.Random(f"imu offset {seed}"), offset_mg / 1000)
        self.gains = _gains(seed, scale_percent / 100, cross_axis_percent / 100)
        self.yaw_gain = 1.0  # about the head's z, on top of those
        self._heat = random.Random(f"imu heat {seed}")
        self.bias_deg_s_per_c = _errors(self._heat, bias_deg_s_per_c)
        self.cold_c, self.warm_up_s = self._heat.uniform(*_COLD_C), self._heat.uniform(*_WARM_UP_S)
        self.warm_up_c, self.warmed_c = warm_up_c, 0.0
        self.bandwidth_hz = 250.0
        self._rate: Triple = (0.0, 0.0, 0.0)
        self._force: Triple = (0.0, 0.0, GRAVITY_M_S2)

    def feel(self, step_s: float, rate_rad_s: Triple, force_m_s2: Triple) -> None:
        """Follow this motion, given in the head's frame, for `step_s`."""
        self.warmed_c -= (self.warm_up_c - self.warmed_c) * math.expm1(-step_s / self.warm_up_s)
        share = 1 - math.exp(-math.tau * self.bandwidth_hz * step_s)
        (x, y, z), (p, q, r) = self._rate, rate_rad_s
        self._rate = x + share * (p - x), y + share * (q - y), z + share * (r - z)
        (x, y, z), (p, q, r) = self._force, force_m_s2
        self._force = x + share * (p - x), y + share * (q - y), z + share * (r - z)

    def present_bias_deg_s(self) -> list[float]:
        pairs = zip(self.bias_deg_s, self.bias_deg_s_per_c, strict=True)
        return [cold + slope * self.warmed_c for cold, slope in pairs]

    def measure_temperature_c(self) -> float:
        return self._heat.gauss(self.cold_c + self.warmed_c, _THERMOMETER_NOISE_C * self._noise_scale)

    def measure(self, setup: SensorSetup, gyro_density: float, force_density: float) -> list[int]:
        """Counts of acceleration, then of rate. The noise densities are in °/s and g for each √Hz."""
        # Successive samples are independent here, so a band under 50 Hz would understate the random walk.
        band = self._noise_scale * math.sqrt(max(math.pi / 2 * setup.bandwidth_hz, 50))
        gauss = self._random.gauss
        p, q, r = self._rate
        rates = apply(self.gains, *apply(self._to_chip, p, q, r * self.yaw_gain))
        counts = [
            round(gauss(force / GRAVITY_M_S2 + offset, force_density * band) * setup.counts_per_g)
            for force, offset in zip(apply(self._to_chip, *self._force), self.offset_g, strict=True)
        ] + [
            round(gauss(math.degrees(rate) + bias, gyro_density * band) * setup.counts_per_deg_s)
            for rate, bias in zip(rates, self.present_bias_deg_s(), strict=True)
        ]
        if max(counts) > 32767 or min(counts) < -32768:
            return [min(max(count, -32768), 32767) for count in counts]
        return counts


class MockImu(ABC):
    """A chip's register pages. What it measures is put into page 0 when somebody reads it."""

    usual_address: ClassVar[int]
    axes: ClassVar[struct.Struct]  # three counts, in the chip's byte order
    force_register: ClassVar[int]
    rate_register: ClassVar[int]
    power_up_s: ClassVar[float]  # deaf for this long
    gyro_density: float
    force_density: float

    def __init__(self, sensor: Sensor, now_s: float) -> None:
        self.sensor = sensor
        self.frozen = False
        self._next_sample_s = now_s
        self.power_up(now_s)

    def power_up(self, now_s: float) -> None:
        """Also what a dip in the supply does."""
        self._reset(now_s + self.power_up_s)

    def is_awake(self, now_s: float) -> bool:
        return now_s >= self._deaf_until_s

    def read(self, now_s: float, register: int, length: int) -> list[int]:
        if self._setup and now_s >= self._next_sample_s and not self.frozen:
            counts = self.sensor.measure(self._setup, self.gyro_density, self.force_density)
            self.axes.pack_into(self.pages[0], self.force_register, *counts[:3])
            self.axes.pack_into(self.pages[0], self.rate_register, *counts[3:])
            self._show_temperature(self.sensor.measure_temperature_c())
            self._next_sample_s = (math.floor(now_s * self._setup.rate_hz) + 1) / self._setup.rate_hz
        return list(self.pages[self.page][register : register + length].ljust(length, b"\0"))

    def write(self, now_s: float, register: int, value: int) -> None:
        was_running = self._setup is not None
        self._store(now_s, register, value)
        self._retune()
        if not was_running:
            self._next_sample_s = now_s + 0.03  # the gyro takes this long to start

    def _reset(self, deaf_until_s: float) -> None:
        self.pages = [bytearray(256) for _ in range(4)]
        self.page = 0
        self._deaf_until_s = self._next_sample_s = deaf_until_s
        self._load_defaults()
        self._retune()

    def _retune(self) -> None:
        self._setup = self._tuned()
        if self._setup:
            self.sensor.bandwidth_hz = self._setup.bandwidth_hz

    @abstractmethod
    def _load_defaults(self) -> None: ...

    @abstractmethod
    def _store(self, now_s: float, register: int, value: int) -> None: ...

    @abstractmethod
    def _show_temperature(self, celsius: float) -> None: ...

    @abstractmethod
    def _tuned(self) -> SensorSetup | None:
        """None while the chip is not measuring."""
