"""Noticing that the steering swings from side to side round a goal that stands still, and backing off."""

import math

import msgspec

SWING_RAD = math.radians(4)  # of the offset, to each side
LONGEST_SWING_RAD = 3 * math.tau  # of the wave's phase; slower than this is no oscillation
BACK_OFF, LEAST_SHARE = 0.6, 0.1
RECOVERY = 0.005  # for each radian of phase


class Hunting(msgspec.Struct):
    share: float = 1.0  # of the steering's gain that is in use
    swings: int = 0  # in a row; a turn makes one, and its overshoot another
    side: float = 0.0
    goal_rad: float = 0.0  # at the last swing
    since_rad: float = 0.0

    @property
    def goes_on(self) -> bool:
        return self.swings > 2

    def watch(self, offset_rad: float, goal_rad: float, cycled_rad: float) -> None:
        """Take in the offset that the heading's error calls for, and the phase that this tick has added."""
        self.since_rad += cycled_rad
        if self.since_rad > LONGEST_SWING_RAD:
            self.swings, self.share = 0, min(self.share + RECOVERY * cycled_rad, 1.0)
        if abs(offset_rad) > SWING_RAD and offset_rad * self.side <= 0:
            self.swings = self.swings + 1 if abs(goal_rad - self.goal_rad) < SWING_RAD else 1
            self.side, self.goal_rad, self.since_rad = offset_rad, goal_rad, 0.0
            if self.goes_on:
                self.share = max(self.share * BACK_OFF, LEAST_SHARE)
