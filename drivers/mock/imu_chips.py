"""The registers of each mock IMU. They share no table with the drivers, so that one checks the other."""

import errno
import math
import os
import struct

from drivers.imu.chip import GRAVITY_M_S2
from drivers.mock.imu import MockImu, Sensor, SensorSetup

_COUNTS_PER_DEG_S = (131.0, 65.5, 32.8, 16.4)
_COUNTS_PER_G = (16384, 8192, 4096, 2048)
_RESET, _ASLEEP = 0x80, 0x40


def no_acknowledge() -> OSError:
    return OSError(errno.EREMOTEIO, os.strerror(errno.EREMOTEIO))


class MockBno055(MockImu):
    """Its gyro and accelerometer. The compass and the fusion's outputs, which no driver uses, read zero."""

    usual_address = 0x28
    axes = struct.Struct("<3h")
    force_register, rate_register = 0x08, 0x14
    power_up_s = 0.4
    gyro_density, force_density = 0.014, 150e-6

    def _load_defaults(self) -> None:
        first, second = self.pages[:2]
        first[0:6] = bytes.fromhex("A0 FB 32 0F 11 03")
        first[0x34], first[0x36], first[0x3B], first[0x3D], first[0x41] = 30, 0x0F, 0x80, 0x10, 0x24
        second[0x07], second[0x08], second[0x0A] = 1, 0x0D, 0x38
        self._configurable_s = 0.0

    def _store(self, now_s: float, register: int, value: int) -> None:
        first = self.pages[0]
        if register == 0x07:
            self.page = value & 1
        elif (self.page, register) == (0, 0x3F) and value & 0x20:
            self._reset(now_s + 0.65)
            raise no_acknowledge()
        elif (self.page, register) == (0, 0x3D):
            mode = value & 0x0F
            if first[0x3D] & 0x0F and not mode:
                self._configurable_s = now_s + 0.019
                first[0x08:0x34] = bytes(0x2C)
            first[0x3D] = 0x10 | mode  # the high nibble is not the mode's
            first[0x39] = 0 if not mode else 5 if mode >= 8 else 6
        elif not first[0x3D] & 0x0F and now_s >= self._configurable_s and (self.page or register >= 0x3B):
            self.pages[self.page][register] = value

    def _show_temperature(self, celsius: float) -> None:
        in_fahrenheit = self.pages[0][0x3B] & 0x10  # at 2 °F a count
        struct.pack_into("b", self.pages[0], 0x34, round(0.9 * celsius + 16 if in_fahrenheit else celsius))

    def _tuned(self) -> SensorSetup | None:
        first, second = self.pages[:2]
        if first[0x3D] & 0x0F not in (0x5, 0x7, 0x8, 0xB, 0xC) or first[0x3E] & 3 == 2:
            return None
        units, fusing = first[0x3B], first[0x3D] & 0x08
        # Only the fusion rescales the gyro. Without it, the range fills the 16 bits.
        per_deg_s = 16 if fusing else 2**15 / (2000 / 2 ** (second[0x0A] & 7))
        return SensorSetup(
            counts_per_deg_s=per_deg_s * (math.radians(900) / 16 if units & 2 else 1),
            counts_per_g=1000 if units & 1 else 100 * GRAVITY_M_S2,
            bandwidth_hz=(523, 230, 116, 47, 23, 12, 64, 32)[second[0x0A] >> 3 & 7],
            rate_hz=100,
        )


class MockMpu6050(MockImu):
    """With any identity but 0x68 it is an MPU-6500: noisier, and awake after a reset."""

    usual_address = 0x68
    axes = struct.Struct(">3h")
    force_register, rate_register = 0x3B, 0x43
    power_up_s = 0.03

    def __init__(self, sensor: Sensor, now_s: float, identity: int = 0x68) -> None:
        self._identity = identity
        self.gyro_density, self.force_density = (0.005, 400e-6) if identity == 0x68 else (0.01, 300e-6)
        super().__init__(sensor, now_s)

    def _load_defaults(self) -> None:
        registers = self.pages[0]
        registers[0x00] = 0xEA  # a factory trim, here the one that looks like an ICM-20948's identity
        registers[0x6B] = _ASLEEP if self._identity == 0x68 else 0x01
        registers[0x75] = self._identity

    def _store(self, now_s: float, register: int, value: int) -> None:
        if register == 0x6B and value & _RESET:
            self._reset(now_s + 0.05)
        elif register < 0x3A or 0x60 < register < 0x75:
            self.pages[0][register] = value

    def _show_temperature(self, celsius: float) -> None:
        counts = (celsius - 36.53) * 340 if self._identity == 0x68 else (celsius - 21) * 333.87
        struct.pack_into(">h", self.pages[0], 0x41, round(counts))

    def _tuned(self) -> SensorSetup | None:
        registers = self.pages[0]
        if registers[0x6B] & _ASLEEP or registers[0x6C] & 0x3F:
            return None
        low_pass = registers[0x1A] & 7
        return SensorSetup(
            counts_per_deg_s=_COUNTS_PER_DEG_S[registers[0x1B] >> 3 & 3],
            counts_per_g=_COUNTS_PER_G[registers[0x1C] >> 3 & 3],
            bandwidth_hz=(256, 188, 98, 42, 20, 10, 5, 256)[low_pass],
            rate_hz=(1000 if low_pass else 8000) / (1 + registers[0x19]),
        )


class MockIcm20948(MockImu):
    usual_address = 0x68
    axes = struct.Struct(">3h")
    force_register, rate_register = 0x2D, 0x33
    power_up_s = 0.1
    gyro_density, force_density = 0.015, 230e-6

    def _load_defaults(self) -> None:
        self.pages[0][0x00], self.pages[0][0x06] = 0xEA, _ASLEEP | 1
        self.pages[2][0x01] = self.pages[2][0x14] = 0x01
        for number, bank in enumerate(self.pages):
            bank[0x7F] = number << 4

    def _store(self, now_s: float, register: int, value: int) -> None:
        if register == 0x7F:
            self.page = value >> 4 & 3
        elif (self.page, register) == (0, 0x06) and value & _RESET:
            self._reset(now_s + 0.01)
        elif self.page or 0 < register < 0x17:
            self.pages[self.page][register] = value

    def _show_temperature(self, celsius: float) -> None:
        struct.pack_into(">h", self.pages[0], 0x39, round((celsius - 21) * 333.87))

    def _tuned(self) -> SensorSetup | None:
        first, _, third, _ = self.pages
        if first[0x06] & _ASLEEP or first[0x07] & 0x3F:
            return None
        gyro = third[0x01]
        return SensorSetup(
            counts_per_deg_s=_COUNTS_PER_DEG_S[gyro >> 1 & 3],
            counts_per_g=_COUNTS_PER_G[third[0x14] >> 1 & 3],
            bandwidth_hz=(197, 152, 120, 51, 24, 12, 6, 361)[gyro >> 3 & 7] if gyro & 1 else 12106,
            rate_hz=1125 / (1 + third[0x00]),
        )


def make_imu(model: str, sensor: Sensor, now_s: float, identity: int = 0x68) -> MockImu | None:
    """The chip that `imu.model` names. `identity` is what an MPU answers to WHO_AM_I."""
    if model == "mpu6050":
        return MockMpu6050(sensor, now_s, identity)
    return None if model == "none" else {"bno055": MockBno055, "icm20948": MockIcm20948}[model](sensor, now_s)
