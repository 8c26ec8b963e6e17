"""What the three IMU drivers share: the way to the I2C bus, and what each of them must offer."""

import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Protocol

import smbus2

GRAVITY_M_S2 = 9.80665
Counts = tuple[int, ...]  # acceleration x, y, z, then gyro x, y, z, along the chip's axes

_READ_TRIES = 5


class I2c(Protocol):
    """The part of `smbus2.SMBus` that the drivers use. Every call may raise OSError."""

    def read_byte_data(self, address: int, register: int, /) -> int: ...

    def write_byte_data(self, address: int, register: int, value: int, /) -> None: ...

    def read_i2c_block_data(self, address: int, register: int, length: int, /) -> list[int]: ...

    def close(self) -> None: ...


def open_smbus(number: int) -> I2c:
    """Open /dev/i2c-N. The class is looked up now, so that a test rig may have replaced it."""
    return smbus2.SMBus(number)


@dataclass(frozen=True)
class Identity:
    model: str  # as `imu.model` takes it
    address: int
    part: str  # such as "MPU-6500"
    known: bool = True


class Chip(ABC):
    """One IMU. Every gyro is set to ±2000°/s, so that a flipped top bit lands beyond any real rate."""

    model: ClassVar[str]
    addresses: ClassVar[tuple[int, int]]  # the usual one first
    data_register: ClassVar[int]
    sample: ClassVar[struct.Struct]  # from there on
    rad_s_per_count = math.radians(1 / 16.4)  # final only after `set_up`
    m_s2_per_count: ClassVar[float] = GRAVITY_M_S2 / 2048
    bias_deg_s_per_c: ClassVar[float]  # typical of the gyro, on each axis
    samples_temperature: ClassVar[bool] = True  # it comes with each sample, and costs no transfer
    temperature_flicker_c: ClassVar[float] = 0.05

    def __init__(self, i2c: I2c, address: int) -> None:
        self.i2c = i2c
        self.address = address
        self._burst = bytes(self.sample.size)

    @abstractmethod
    def identify(self) -> Identity | None:
        """What answers here, or None if it is not this kind of chip."""

    @abstractmethod
    def set_up(self) -> Iterator[float]:
        """Reset the chip and start it. Yields the seconds to wait between steps, and never sleeps."""

    @abstractmethod
    def is_set_up(self) -> bool:
        """Whether the chip still has its settings. A dip in its supply takes them away."""

    @abstractmethod
    def temperature_c(self) -> float:
        """The chip's own. It may be degrees off, so only its changes mean anything."""

    def read(self) -> Counts:
        """One sample, read in a single burst so that it cannot tear."""
        self._burst = bytes(self.i2c.read_i2c_block_data(self.address, self.data_register, self.sample.size))
        return self.sample.unpack(self._burst)

    def _write(self, registers: Mapping[int, int]) -> None:
        for register, value in registers.items():
            self.i2c.write_byte_data(self.address, register, value)

    def _read_steadily(self, register: int) -> int:
        """The Pi's clock-stretching bug only ever sets a bit, so the least of several reads is right."""
        return min(self.i2c.read_byte_data(self.address, register) for _ in range(_READ_TRIES))

    def _holds(self, registers: Mapping[int, int], mask: int = 0xFF) -> bool:
        """A register must read wrong several times over before it is believed to be wrong."""
        return all(
            any(self.i2c.read_byte_data(self.address, register) & mask == value for _ in range(_READ_TRIES))
            for register, value in registers.items()
        )
