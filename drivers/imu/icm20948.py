"""InvenSense ICM-20948. Its compass is left off: the head sits among moving magnets and currents."""

import struct
from collections.abc import Iterator

from drivers.imu.chip import Chip, Identity

_BANK = 0x7F  # in every bank; takes the bank's number × 16
_IDENTITY, _POWER, _STANDBY = 0x00, 0x06, 0x07
_ICM20948, _RESET, _AWAKE = 0xEA, 0x80, 0x01
_WIDEST_RANGE_AT_24_HZ = 4 << 3 | 3 << 1 | 1
_BANK_2_SETTINGS = {0x01: _WIDEST_RANGE_AT_24_HZ, 0x14: _WIDEST_RANGE_AT_24_HZ}  # gyro, accelerometer


class Icm20948(Chip):
    """Every method that returns leaves the chip in bank 0. After an error, `is_set_up` puts it back there."""

    model = "icm20948"
    addresses = (0x68, 0x69)
    data_register, sample = 0x2D, struct.Struct(">6h2x")  # the temperature comes last
    bias_deg_s_per_c = 0.05

    def identify(self) -> Identity | None:
        # A clock chip may live at this address too, so write only if a bank seems to be selected.
        if self._read_steadily(_BANK) in (0x10, 0x20, 0x30):
            self._write({_BANK: 0})
        if not self._holds({_IDENTITY: _ICM20948}):
            return None
        # An MPU's factory trim may be that very number, but it stays when another bank is asked for.
        self._write({_BANK: 0x20})
        has_banks = self._read_steadily(_IDENTITY) != _ICM20948
        self._write({_BANK: 0})
        return Identity(self.model, self.address, "ICM-20948") if has_banks else None

    def set_up(self) -> Iterator[float]:
        self._write({_BANK: 0, _POWER: _RESET})
        yield 0.1
        self._write({_POWER: _AWAKE, _STANDBY: 0})
        yield 0.05
        self._write({_BANK: 0x20, **_BANK_2_SETTINGS})
        self._write({_BANK: 0})
        yield 0.05

    def is_set_up(self) -> bool:
        self._write({_BANK: 0x20})
        has_ranges = self._holds(_BANK_2_SETTINGS)
        self._write({_BANK: 0})
        return has_ranges and self._holds({_POWER: _AWAKE})

    def temperature_c(self) -> float:
        return int.from_bytes(self._burst[12:], signed=True) / 333.87 + 21
