"""InvenSense MPU-6050, and the relatives and clones that are sold under its name."""

import struct
from collections.abc import Iterator

from drivers.imu.chip import Chip, Identity

PARTS = {
    0x68: "MPU-6050",
    0x70: "MPU-6500",
    0x71: "MPU-9250",
    0x72: "MPU-6050 clone",
    0x73: "MPU-9255",
    0x74: "MPU-6515",
    0x98: "ICM-20689",
    0x12: "ICM-20602",
    0xAF: "ICM-20608",
}

_ACCELERATION_FILTER, _POWER, _STANDBY, _IDENTITY = 0x1D, 0x6B, 0x6C, 0x75
_RESET, _AWAKE, _FILTER_42_HZ = 0x80, 0x01, 3
_SETTINGS = {0x19: 0, 0x1A: _FILTER_42_HZ, 0x1B: 3 << 3, 0x1C: 3 << 3}  # 1 kHz, ±2000°/s, ±16 g


class Mpu6050(Chip):
    model = "mpu6050"
    addresses = (0x68, 0x69)
    data_register, sample = 0x3B, struct.Struct(">3h2x3h")  # the temperature lies between the two
    bias_deg_s_per_c = 0.15
    _is_later_part = False

    def identify(self) -> Identity | None:
        code = self._read_steadily(_IDENTITY)
        if code in (0x00, 0xFF):
            return None
        return Identity(self.model, self.address, PARTS.get(code, f"identity {code:#04x}"), code in PARTS)

    def set_up(self) -> Iterator[float]:
        self._write({_POWER: _RESET})
        yield 0.1
        self._write({_POWER: _AWAKE, _STANDBY: 0})
        yield 0.05
        self._write(_SETTINGS)
        self._is_later_part = self._read_steadily(_IDENTITY) != 0x68
        if self._is_later_part:  # these filter the accelerometer apart
            self._write({_ACCELERATION_FILTER: _FILTER_42_HZ})
        yield 0.03

    def is_set_up(self) -> bool:
        # An MPU-6500 comes out of a reset awake, so only the ranges show it.
        return self._holds({_POWER: _AWAKE, **_SETTINGS})

    def temperature_c(self) -> float:
        counts = int.from_bytes(self._burst[6:8], signed=True)
        return counts / 333.87 + 21 if self._is_later_part else counts / 340 + 36.53
