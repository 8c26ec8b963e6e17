"""Turns counts into a sample in the head's frame, unless they cannot be true. I2C has no checksum."""

import math

from drivers.imu.chip import GRAVITY_M_S2, Chip, Counts
from drivers.imu.mounting import Triple, apply, chip_to_head
from drivers.reports import ImuSample

_FASTEST_RAD_S = math.radians(1000)  # half the range, like the next: a flipped top bit lands beyond
_HARDEST_M_S2 = 8 * GRAVITY_M_S2
_FAINTEST_M_S2 = 0.02  # a chip that is not running reads all zeros, and a floating bus all ones
_SHARPEST_RAD_S2 = math.radians(30000)
_NOISY_CHANGES = 5
_FROZEN_REPEATS = 20  # a live chip's noise never lets all six numbers stand for this long


class SampleFilter:
    def __init__(self, mounting_deg: Triple) -> None:
        self._to_head = chip_to_head(mounting_deg)
        self._good: ImuSample | None = None
        self._counts: Counts | None = None
        self._repeats = 0
        self._changes = [0] * 6  # of each number, counted until all of them have shown noise
        self._is_noisy = False

    @property
    def is_frozen(self) -> bool:
        """Whether the noise has stopped. A source that never had any may well stand still."""
        return self._is_noisy and self._repeats >= _FROZEN_REPEATS

    def admit(self, time_s: float, counts: Counts, chip: Chip) -> ImuSample | None:
        if counts == self._counts:
            self._repeats += 1
        else:
            if self._counts and not self._is_noisy:
                pairs = zip(self._changes, counts, self._counts, strict=True)
                self._changes = [changes + (new != old) for changes, new, old in pairs]
                self._is_noisy = min(self._changes) >= _NOISY_CHANGES
            self._counts, self._repeats = counts, 0
        a, b, c, x, y, z = counts
        gyro_scale, force_scale = chip.rad_s_per_count, chip.m_s2_per_count
        gyro = apply(self._to_head, x * gyro_scale, y * gyro_scale, z * gyro_scale)
        force = apply(self._to_head, a * force_scale, b * force_scale, c * force_scale)
        last = self._good
        if (
            self.is_frozen
            or math.hypot(*gyro) > _FASTEST_RAD_S
            or not _FAINTEST_M_S2 < math.hypot(*force) < _HARDEST_M_S2
            or (
                last and math.dist(gyro, last.gyro_rad_s) > _SHARPEST_RAD_S2 * max(time_s - last.time_s, 0.01)
            )
        ):
            return None
        self._good = ImuSample(time_s, gyro, force)
        return self._good
