"""Watches the joints for creep: on a dry floor a strained body goes on turning, too slowly for a gyro to tell.

The encoders do tell. A body that creeps moves some joint by a count now and then, so the time since one last did
bounds how fast it may be turning.
"""

import math
from operator import add

import msgspec

COUNT_RAD = math.tau / 4096

_LOOK_S = 0.5  # angles are averaged over this, since an encoder may flicker between two counts
_MOVED_RAD = 0.7 * COUNT_RAD
_STRAIN = 0.0015  # of full duty: anything above the least that a servo reports


class CreepWatch(msgspec.Struct):
    is_strained: bool = False  # a servo was pushing during the last look
    moved_s: float | None = None  # when a joint last moved
    look_began_s: float = 0.0
    looks: int = 0
    sums_rad: list[float] = []
    resting_rad: list[float] = []

    def calm_s(self, time_s: float) -> float:
        """How long no joint has moved by a count."""
        return math.inf if self.moved_s is None else time_s - self.moved_s

    def follow(self, time_s: float, angles_rad: list[float], loads: list[float], joints_still: bool) -> None:
        if not joints_still:
            self.moved_s, self.looks, self.resting_rad = time_s, 0, []
            return
        if not self.looks:
            self.look_began_s, self.sums_rad = time_s, [0.0] * len(angles_rad)
        self.looks += 1
        self.sums_rad = list(map(add, angles_rad, self.sums_rad))
        if time_s - self.look_began_s < _LOOK_S:
            return
        means_rad, self.looks = [total / self.looks for total in self.sums_rad], 0
        self.is_strained = max(map(abs, loads)) > _STRAIN
        if not self.resting_rad:
            self.resting_rad = means_rad
        elif any(abs(now - was) > _MOVED_RAD for now, was in zip(means_rad, self.resting_rad, strict=True)):
            self.moved_s, self.resting_rad = time_s, means_rad
