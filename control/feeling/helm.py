"""Steering by the end that leads. The rest of the body follows it, unless walls are in the way."""

import math

import msgspec

from control.scalars import clamp, confined, ramp, smoothed

GAIN = 0.5  # of the direction's error
GENTLE_RAD, HARD_RAD = math.radians(20), math.radians(45)
HOOK_RAD = math.radians(25)  # the end's extra bend
HOOK_FROM_RAD, HOOK_BY_RAD = math.radians(45), math.radians(70)  # the errors that ask for it
FILTER, END_FILTER = 1.5, 3.0  # for each radian of phase
LEANING_NM, RECOVERY_NM, GIVING_WAY = 0.06, 0.02, 6.0  # the last is for each N·m and radian of phase


class Helm(msgspec.Struct):
    steer_rad: float = 0.0
    followed: float = 1.0  # the share of that which the body takes up; the rest bends only the last joint
    head_rad: float = 0.0  # that rest, at each end
    tail_rad: float = 0.0

    def step(self, error_rad: float, way: int, lean_nm: float, advance_rad: float, *, hard: bool) -> float:
        """Returns the bend to hand down the body. `way` is 1 while the head leads, and else -1.

        A body that curled between walls would wedge itself. An end that is bent alone finds a side opening.
        """
        limit_rad = HARD_RAD if hard else GENTLE_RAD
        self.steer_rad = smoothed(
            self.steer_rad, way * clamp(GAIN * error_rad, limit_rad), FILTER, advance_rad
        )
        resisted_nm = max(math.copysign(1.0, self.steer_rad) * lean_nm - LEANING_NM, -RECOVERY_NM)
        self.followed = confined(self.followed - GIVING_WAY * resisted_nm * advance_rad, 0.0, 1.0)
        rest_rad = self.steer_rad * (1 - self.followed)
        hook_rad = way * math.copysign(HOOK_RAD, error_rad) * ramp(abs(error_rad), HOOK_FROM_RAD, HOOK_BY_RAD)
        end_rad = rest_rad + hook_rad * (not hard)
        self.head_rad = smoothed(self.head_rad, end_rad * (way > 0), END_FILTER, advance_rad)
        self.tail_rad = smoothed(self.tail_rad, end_rad * (way < 0), END_FILTER, advance_rad)
        return self.steer_rad - rest_rad
