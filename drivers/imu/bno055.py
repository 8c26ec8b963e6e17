"""Bosch BNO055, read as a plain gyro and accelerometer: its own fusion is reported to miss slow turns."""

import contextlib
import math
import struct
from collections.abc import Iterator

from drivers.imu.chip import Chip, Identity

_IDENTITY, _PAGE, _TEMPERATURE, _UNITS, _MODE, _POWER, _TRIGGER = 0x00, 0x07, 0x34, 0x3B, 0x3D, 0x3E, 0x3F
_BNO055, _RESET = 0xA0, 0x20
_CONFIG_MODE, _RAW_MODE, _FUSION_MODE, _MODE_BITS = 0x00, 0x07, 0x08, 0x0F
_COUNTS_PER_DEG_S = {_RAW_MODE: 2**15 / 2000, _FUSION_MODE: 16}  # the datasheet's 16 holds for fusion alone
_BOOT_S, _BOOT_POLL_S, _BOOT_POLLS = 0.65, 0.05, 20


class Bno055(Chip):
    """A reset leaves it at ±2000°/s behind 32 Hz and ±4 g behind 62 Hz, which suits the robot."""

    model = "bno055"
    addresses = (0x28, 0x29)
    data_register, sample = 0x08, struct.Struct("<3h6x3h")  # the magnetometer lies between the two
    m_s2_per_count = 0.01
    bias_deg_s_per_c = 0.015
    samples_temperature, temperature_flicker_c = False, 1.0  # it lies too far on for one burst
    _mode = _RAW_MODE

    def identify(self) -> Identity | None:
        if self._holds({_PAGE: 1}):  # where another program left it
            self._write({_PAGE: 0})
        return Identity(self.model, self.address, "BNO055") if self._holds({_IDENTITY: _BNO055}) else None

    def set_up(self) -> Iterator[float]:
        self._write({_MODE: _CONFIG_MODE})
        yield 0.025
        with contextlib.suppress(OSError):  # it may reset before it has acknowledged
            self._write({_TRIGGER: _RESET})
        yield _BOOT_S
        for _ in range(_BOOT_POLLS):
            with contextlib.suppress(OSError):
                if self.identify():
                    break
            yield _BOOT_POLL_S
        self._write({_POWER: 0, _PAGE: 0, _UNITS: 0})  # normal power; m/s², °/s and °C
        yield 0.01
        self._enter(_RAW_MODE)
        yield 0.1
        if not any(self.read()):
            # Most libraries only ever use fusion, and it fills the same registers.
            self._write({_MODE: _CONFIG_MODE})
            yield 0.025
            self._enter(_FUSION_MODE)
            yield 0.1

    def is_set_up(self) -> bool:
        return self._holds({_MODE: self._mode}, _MODE_BITS)

    def temperature_c(self) -> float:
        return int.from_bytes([self.i2c.read_byte_data(self.address, _TEMPERATURE)], signed=True)

    def _enter(self, mode: int) -> None:
        self._mode, self.rad_s_per_count = mode, math.radians(1 / _COUNTS_PER_DEG_S[mode])
        self._write({_MODE: mode})
