"""The one place where servo counts and joint angles are converted. docs/reference/conventions.md explains the signs."""

import math
from collections.abc import Iterable
from operator import add, mul, sub, truediv

from drivers.st3035.registers import STEPS_PER_TURN
from robot.settings.sections import BodySettings

RADIANS_PER_COUNT = math.tau / STEPS_PER_TURN


class JointMap:
    """angle = sign × (count − zero) × 2π / 4096, for every joint from head to tail."""

    def __init__(self, body: BodySettings) -> None:
        self.signs = [float(joint.sign) for joint in body.joints]
        self._zeros = [joint.zero for joint in body.joints]
        self._radians_per_count = [sign * RADIANS_PER_COUNT for sign in self.signs]
        # A servo cannot be sent past the ends of its count, so a zero near one shortens that side's travel.
        # Whole counts keep a rounded goal within the limit.
        travels = [math.floor(joint.limit_deg * STEPS_PER_TURN / 360) for joint in body.joints]
        ends_rad = (
            self.angles(max(count, 0) for count in map(sub, self._zeros, travels)),
            self.angles(min(count, STEPS_PER_TURN - 1) for count in map(add, self._zeros, travels)),
        )
        self.lowest_rad: list[float] = list(map(min, *ends_rad))
        self.highest_rad: list[float] = list(map(max, *ends_rad))

    def angles(self, counts: Iterable[float]) -> list[float]:
        return list(map(mul, map(sub, counts, self._zeros), self._radians_per_count))

    def counts(self, angles_rad: Iterable[float]) -> list[int]:
        return list(map(round, map(add, map(truediv, angles_rad, self._radians_per_count), self._zeros)))
