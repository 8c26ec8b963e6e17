"""Turns a chip's readings of its own temperature into a figure that the gyro's bias can be tied to."""

import contextlib
import math
import statistics

from drivers.imu.chip import Chip

_PERIOD_S = 0.5
_COLDEST_C, _HOTTEST_C = -40.0, 85.0  # what the chips are rated for; a flipped top bit lands outside
_LARGEST_STEP_C = 3.0


class Thermometer:
    def __init__(self) -> None:
        self.temperature_c: float | None = None
        self._readings_c: list[float] = []
        self._due_s = -math.inf
        self._last_c = math.inf
        self._direction = 0.0

    def follow(self, time_s: float, chip: Chip) -> None:
        """Call it between a good sample and the next read."""
        is_due = time_s >= self._due_s
        if is_due or chip.samples_temperature:
            with contextlib.suppress(OSError):  # if the bus is failing, the next sample will say so
                if _COLDEST_C <= (reading_c := chip.temperature_c()) <= _HOTTEST_C:
                    self._readings_c.append(reading_c)
        if is_due:
            if self._readings_c:
                self._take(round(statistics.median(self._readings_c), 3), chip.temperature_flicker_c)
            self._readings_c, self._due_s = [], time_s + _PERIOD_S

    def _take(self, found_c: float, flicker_c: float) -> None:
        is_confirmed, self._last_c = abs(found_c - self._last_c) <= _LARGEST_STEP_C, found_c
        if not is_confirmed:
            return
        change_c = 0.0 if self.temperature_c is None else found_c - self.temperature_c
        # A reading that flickers to and fro would teach that heat leaves the bias alone.
        if change_c * self._direction >= 0 or abs(change_c) > flicker_c:
            self.temperature_c, self._direction = found_c, change_c or self._direction
