"""Moving in strides, with a short pause after each in which its length is measured."""

import math

import msgspec

from control.body import Body
from control.feeling.reckoning import Moved, Reckoning
from control.scalars import approach
from control.senses import Senses

STRIDE_RAD = 0.75 * math.tau  # so that the head faces another way in each pause
LONGEST_S = 4.0  # the accelerometer's sums drift too far in a longer one
RAMP_S, SETTLE_S, STILL_S, PATIENCE_S, LONGEST_PAUSE_S = 0.25, 0.1, 0.12, 0.9, 1.4
FIRST_SETTLE_S = 0.7  # another gait may have left it rolling
USUAL_PAUSE_S = RAMP_S + SETTLE_S + STILL_S


class Strides(msgspec.Struct):
    reckoning: Reckoning = msgspec.field(default_factory=Reckoning)
    share: float = 0.0  # of the pace: 0 in a pause
    pausing: bool = True
    elapsed_s: float = 0.0  # of the stride, or since the joints stopped
    still_s: float = 0.0
    phase_rad: float = 0.0  # of this stride

    def step(
        self, body: Body, senses: Senses, pace_rad_s: float, *, cut_short: bool
    ) -> tuple[Moved, float] | None:
        """At the end of a pause, gives how far the stride went, and its phase."""
        step_s = senses.step_s
        self.share = approach(self.share, float(not self.pausing), step_s / RAMP_S)
        self.phase_rad += pace_rad_s * self.share * step_s
        self.elapsed_s = 0.0 if self.pausing and self.share else self.elapsed_s + step_s
        if self.pausing and not self.still_s and self.elapsed_s - step_s < PATIENCE_S <= self.elapsed_s:
            self.reckoning.doubt_anew()
        settled_s = FIRST_SETTLE_S if self.reckoning.last_pause is None else SETTLE_S
        still = self.reckoning.follow(senses, paused=self.pausing and self.elapsed_s > settled_s)
        self.still_s = self.still_s + step_s if still else 0.0
        if not self.pausing:
            over = self.phase_rad >= STRIDE_RAD or self.elapsed_s >= LONGEST_S
            self.pausing = over or cut_short or not pace_rad_s
            return None
        if not pace_rad_s or (self.still_s < STILL_S and self.elapsed_s < LONGEST_PAUSE_S):
            return None
        stride = self.reckoning.moved(body, senses), self.phase_rad
        self.pausing, self.elapsed_s, self.phase_rad = False, 0.0, 0.0
        return stride
