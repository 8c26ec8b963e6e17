"""The one place where servo counts and joint angles are converted. docs/reference/conventions.md explains the signs."""

import math
from collections.abc import Sequence

import numpy as np

from control.body import Floats
from drivers.st3035.registers import STEPS_PER_TURN
from robot.settings.sections import BodySettings

RADIANS_PER_COUNT = math.tau / STEPS_PER_TURN


class JointMap:
    """angle = sign × (count − zero) × 2π / 4096, for every joint from head to tail."""

    def __init__(self, body: BodySettings) -> None:
        self.signs = np.array([joint.sign for joint in body.joints], dtype=float)
        self.zeros = np.array([joint.zero for joint in body.joints], dtype=float)
        self._radians_per_count = self.signs * RADIANS_PER_COUNT
        # A servo cannot be sent past the ends of its count, so a zero near one shortens that side's travel.
        # Whole counts keep a rounded goal within the limit.
        travel = np.floor([joint.limit_deg * STEPS_PER_TURN / 360 for joint in body.joints])
        ends = np.clip([self.zeros - travel, self.zeros + travel], 0, STEPS_PER_TURN - 1)
        self.lowest_rad, self.highest_rad = np.sort((ends - self.zeros) * self._radians_per_count, axis=0)

    def angles(self, counts: Sequence[int | None]) -> Floats:
        """NaN where there is no count."""
        angles: Floats = (np.array(counts, dtype=float) - self.zeros) * self._radians_per_count
        return angles

    def counts(self, angles_rad: Floats) -> list[int]:
        return list(map(round, (angles_rad / self._radians_per_count + self.zeros).tolist()))
