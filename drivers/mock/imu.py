"""What the mock IMUs share: the sensing element, and a chip's life on the I2C bus."""

import math
import random
import struct
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from drivers.imu.chip import GRAVITY_M_S2
from drivers.imu.mounting import Triple, apply, chip_to_head, transposed


class SensorSetup(NamedTuple):
    """What a running chip's registers ask of its sensing element."""

    counts_per_deg_s: float
    counts_per_g: float
    bandwidth_hz: float
    rate_hz: float


def _errors(draws: random.Random, most: float) -> list[float]:
    return [most * draws.choice((-1, 1)) * draws.uniform(0.2, 1) for _ in range(3)]


class Sensor:
    """Feels the head's motion through a low-pass filter, along the chip's axes, with bias and noise."""

    def __init__(
        self,
        seed: int,
        mounting_deg: Triple = (0, 0, 0),
        bias_deg_s: float = 5.0,
        noise_scale: float = 1.0,
        offset_mg: float = 0.0,
    ) -> None:
        self._random = random.Random(f"imu {seed}")
        self._to_chip = transposed(chip_to_head(mounting_deg))
        self._noise_scale = noise_scale
        self.bias_deg_s = _errors(self._random, bias_deg_s)
        self.offset_g = _errors(random.Random(f"imu offset {seed}"), offset_mg / 1000)
        self.bandwidth_hz = 250.0
        self._rate: Triple = (0.0, 0.0, 0.0)
        self._force: Triple = (0.0, 0.0, GRAVITY_M_S2)

    def feel(self, step_s: float, rate_rad_s: Triple, force_m_s2: Triple) -> None:
        """Follow this motion, given in the head's frame, for `step_s`."""
        share = 1 - math.exp(-math.tau * self.bandwidth_hz * step_s)
        (x, y, z), (p, q, r) = self._rate, rate_rad_s
        self._rate = x + share * (p - x), y + share * (q - y), z + share * (r - z)
        (x, y, z), (p, q, r) = self._force, force_m_s2
        self._force = x + share * (p - x), y + share * (q - y), z + share * (r - z)

    def measure(self, setup: SensorSetup, gyro_density: float, force_density: float) -> list[int]:
        """Counts of acceleration, then of rate. The noise densities are in °/s and g for each √Hz."""
        # Successive samples are independent here, so a band under 50 Hz would understate the random walk.
        band = self._noise_scale * math.sqrt(max(math.pi / 2 * setup.bandwidth_hz, 50))
        gauss = self._random.gauss
        counts = [
            round(gauss(force / GRAVITY_M_S2 + offset, force_density * band) * setup.counts_per_g)
            for force, offset in zip(apply(self._to_chip, *self._force), self.offset_g, strict=True)
        ] + [
            round(gauss(math.degrees(rate) + bias, gyro_density * band) * setup.counts_per_deg_s)
            for rate, bias in zip(apply(self._to_chip, *self._rate), self.bias_deg_s, strict=True)
        ]
        if max(counts) > 32767 or min(counts) < -32768:
            return [min(max(count, -32768), 32767) for count in counts]
        return counts


class MockImu(ABC):
    """A chip's register pages. Acceleration and rate are put into page 0 when somebody reads it."""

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
    def _tuned(self) -> SensorSetup | None:
        """None while the chip is not measuring."""
