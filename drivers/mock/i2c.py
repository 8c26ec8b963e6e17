"""A mock I2C bus with one IMU on it, and the ways in which such a bus goes wrong."""

import errno
import os
import random
from collections.abc import Callable

import msgspec

from drivers.clock import Clock
from drivers.imu.sampler import HANGING, PATIENCE_S, ImuSampler
from drivers.mock.clock import SimulatedClock
from drivers.mock.imu import MockImu
from drivers.mock.imu_chips import no_acknowledge
from drivers.reports import ImuReport, ImuSample

_LONGEST_BLOCK = 32
_NOISE_ERRORS = (errno.EREMOTEIO, errno.EREMOTEIO, errno.EIO, errno.ENXIO, errno.ETIMEDOUT)


class I2cWires:
    """Set `error_rate`, `glitch_rate` or `stall_s`, or call `plug`, to inject a fault."""

    def __init__(self, chip: MockImu | None, address: int | None = None, rate_hz: float = 1e5, seed: int = 0):
        self.chip = chip
        self.address = address or (chip.usual_address if chip else None)
        self.rate_hz = rate_hz
        self.error_rate = 0.0  # of transactions
        self.glitch_rate = 0.0  # of bytes read, whose top bit is set as by the Pi's clock-stretching bug
        self.stall_s = 0.0  # added to every transaction
        self._plugged = True
        self._random = random.Random(f"i2c {seed}")

    def plug(self, plugged: bool, now_s: float) -> None:
        if self.chip and plugged and not self._plugged:
            self.chip.power_up(now_s)
        self._plugged = plugged

    def duration_s(self, length: int) -> float:
        return 9 * (length + 3) / self.rate_hz + self.stall_s

    def read(self, now_s: float, address: int, register: int, length: int) -> list[int]:
        data = self._reach(now_s, address).read(now_s, register, length)
        if self.glitch_rate:
            return [byte | 0x80 if self._random.random() < self.glitch_rate else byte for byte in data]
        return data

    def write(self, now_s: float, address: int, register: int, value: int) -> None:
        self._reach(now_s, address).write(now_s, register & 0xFF, value & 0xFF)

    def _reach(self, now_s: float, address: int) -> MockImu:
        if not (self.chip and self._plugged and address == self.address and self.chip.is_awake(now_s)):
            raise no_acknowledge()
        if self.error_rate and self._random.random() < self.error_rate:
            code = self._random.choice(_NOISE_ERRORS)
            raise OSError(code, os.strerror(code))
        return self.chip


class MockSmbus:
    """Stands in for `smbus2.SMBus`. Each call takes its wire time on `clock`."""

    def __init__(self, wires: I2cWires, clock: Clock) -> None:
        self._wires = wires
        self._clock = clock

    def read_byte_data(self, address: int, register: int) -> int:
        return self.read_i2c_block_data(address, register, 1)[0]

    def write_byte_data(self, address: int, register: int, value: int) -> None:
        self._wires.write(self._occupy(1), address, register, value)

    def read_i2c_block_data(self, address: int, register: int, length: int) -> list[int]:
        return self._wires.read(self._occupy(length), address, register, length)

    def close(self) -> None:
        """There is nothing to let go of."""

    def _occupy(self, length: int) -> float:
        """Spend a transaction's time, and return when it began."""
        if length > _LONGEST_BLOCK:
            raise ValueError(f"SMBus moves at most {_LONGEST_BLOCK} bytes at a time")
        began_s = self._clock.monotonic()
        self._clock.sleep(self._wires.duration_s(length))
        return began_s


class SteppedSampler:
    """Plays the sampler's thread on the simulated clock.

    The sampler runs ahead on a clock of its own, which its I2C time is charged to. What it finds is held
    back until the loop's clock has got there too, so a sample is as old as a real one.
    """

    def __init__(
        self,
        sampler: ImuSampler,
        own_clock: SimulatedClock,
        loop_clock: Clock,
        catch_up: Callable[[float], None],
    ) -> None:
        self.sampler = sampler
        self._own_clock, self._loop_clock, self._catch_up = own_clock, loop_clock, catch_up
        self._due_s = self._polled_s = own_clock.now_s
        self._arrived: list[ImuSample] = []
        self._known = ImuReport()
        self._on_the_wire: ImuReport | None = None

    def run_until(self, time_s: float) -> None:
        while self._due_s <= time_s:
            self._deliver()
            self._own_clock.now_s = self._polled_s = self._due_s
            wait_s = self.sampler.poll()
            self._on_the_wire = self.sampler.collect()
            self._due_s = self._own_clock.now_s + wait_s

    def collect(self) -> ImuReport:
        now_s = self._loop_clock.monotonic()
        self._catch_up(now_s)
        if self._own_clock.now_s <= now_s:
            self._deliver()
        hangs = self._on_the_wire and now_s - self._polled_s > PATIENCE_S
        troubles = [HANGING] if hangs else self._known.troubles
        samples, self._arrived = self._arrived, []
        return msgspec.structs.replace(self._known, samples=samples, troubles=troubles)

    def _deliver(self) -> None:
        if self._on_the_wire:
            self._known, self._on_the_wire = self._on_the_wire, None
            self._arrived += self._known.samples
