"""Where the robot is in its cycle of steps, and how fast it goes through them."""

import math

import msgspec

from control.body import Servo
from control.channel.cells import CellLayout
from control.channel.settings import ConcertinaSettings
from control.channel.zigzag import Fit

SHORTEST_FOLD_S = 0.3
PEAK_OVER_MEAN = 1.6  # an apex's fastest rate in a step, with a little to spare


class Cycle(msgspec.Struct):
    stance: int = 0  # counts down when reversing
    direction: int = 0  # of the step under way; 0 between steps
    progress: float = 0.0  # through that step, from 0 to 1
    cycles: float = 0.0  # done so far, in either direction
    paused_s: float = 0.0  # since the last step ended
    landing: int | None = None  # the cell that it folded, until that has met the walls

    def advance(self, layout: CellLayout, share: float) -> None:
        """Move on by this share of the step under way."""
        share = min(share, 1 - self.progress)
        self.progress += share
        self.cycles += share / layout.stances
        if self.progress >= 1:
            before, after = layout.folded(self.stance), layout.folded(self.stance + self.direction)
            self.landing = next((cell for cell, now in enumerate(after) if now and not before[cell]), None)
            self.stance = (self.stance + self.direction) % layout.stances
            self.direction, self.progress, self.paused_s = 0, 0.0, 0.0

    def folds(self, layout: CellLayout) -> list[float]:
        """From 0 for a flat cell to 1 for a folded one.

        Near flat an angle goes as the root of the fold, so the fold starts as a cube, or joints would jerk.
        """
        share = self.progress**3 * (10 - 15 * self.progress + 6 * self.progress**2)
        before, after = layout.folded(self.stance), layout.folded(self.stance + self.direction)
        return [start + share * (end - start) for start, end in zip(before, after, strict=True)]


class StepTiming(msgspec.Struct):
    fold_s: float
    dwell_s: float
    period_s: float

    @classmethod
    def of(
        cls, layout: CellLayout, fit: Fit, settings: ConcertinaSettings, servo: Servo, speed_m_s: float
    ) -> "StepTiming":
        """As near to this speed as the servos allow, or the natural pace if it is 0."""
        swing = max(fit.walls_rad)
        fold = max(swing / math.radians(settings.fold_deg_s), SHORTEST_FOLD_S)
        quickest = max(PEAK_OVER_MEAN * swing / servo.speed_rad_s, SHORTEST_FOLD_S)
        period = layout.stances * (fold + settings.dwell_s)
        stretch = layout.flat * fit.stroke_m / abs(speed_m_s) / period if speed_m_s else 1.0
        stretch = min(max(stretch, quickest / fold), 1e6)
        return cls(stretch * fold, stretch * settings.dwell_s, stretch * period)
