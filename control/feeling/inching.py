"""Travel for a flat body whose belly grips no more sideways than lengthways.

A wave gets such a body nowhere. But a hump that runs from tail to head slides only a few links at a time, while
the others stay put by their weight, and each one carries the body on by the length that it took up.
"""

import math

import msgspec
import numpy as np

from control.body import Floats
from control.scalars import clamp

FEWEST_JOINTS = 7  # or too few links stay put
JOINTS_A_SECOND = 2.3  # as fast as the servos can pass a hump on
HALF_WIDTH = 2.0  # in joints
STEEPEST_RAD, STEEPEST_SHARE = math.radians(72), 0.72  # the share is of the joints' travel
# A hump turns the body away from its side. Among posts, more than two in three to one side get it caught.
SIDE_GAIN, MOST_BIAS = 1.0, 0.35
CURL_GAIN, MOST_CURL_RAD = 0.5, 0.2


class Inch(msgspec.Struct):
    share: float = 0.0  # of the body's shape; the rest is the wave's
    sides: list[float] = msgspec.field(default_factory=lambda: [0.0, 0.0, 0.0])  # of the humps, from the tail
    passed: float = 0.0  # the share of the way from one hump to the next
    owed: float = 0.0  # humps to the left
    curl_rad: float = 0.0

    def step(self, cycles: float, error_rad: float, *, hard: bool) -> None:
        """Less than 0 `cycles` goes tail first. `hard` lets every hump go to one side."""
        self.passed += cycles
        self.curl_rad += abs(cycles) * (
            math.copysign(1.0, cycles) * clamp(CURL_GAIN * error_rad, MOST_CURL_RAD) - self.curl_rad
        )
        if not 0 <= self.passed < 1:
            self.owed -= math.copysign(1.0, cycles) * clamp(SIDE_GAIN * error_rad, 1.0 if hard else MOST_BIAS)
            side = math.copysign(1.0, self.owed)
            self.sides = [side, *self.sides[:-1]] if cycles > 0 else [*self.sides[1:], side]
            self.owed, self.passed = self.owed - side, self.passed % 1

    def angles_rad(self, joints: int, travel_rad: float) -> Floats:
        """The humps are as many joints apart as there are."""
        places = (joints + 1) / 2 + joints * (1.5 - self.passed - np.arange(len(self.sides)))
        from_humps = ((np.arange(joints + 2)[:, None] - places) / HALF_WIDTH).clip(-1, 1)
        heights = np.cos(math.pi / 2 * from_humps) ** 2 @ self.sides
        steepest = math.sin(min(STEEPEST_RAD, STEEPEST_SHARE * travel_rad))
        slopes_rad = np.arcsin((-HALF_WIDTH * steepest * np.diff(heights)).clip(-steepest, steepest))
        angles_rad: Floats = self.curl_rad - np.diff(slopes_rad)
        return angles_rad
