"""Measures a gyro's bias whenever the robot lies at rest.

Samples are judged half a second at a time. A window is quiet if the joints stood still and neither sensor
shook. Quiet windows that agree with each other form a stretch. A stretch is rest if it also agrees with the
bias known so far; otherwise something is turning the robot smoothly. Only when it outlasts any hand is it
believed instead, since then the bias itself has changed.
"""

import math
from typing import Literal

import msgspec

from control.body import Vector

WINDOW_S = 0.5
MEMORY_S = 30.0  # older rest fades, since the bias follows the temperature
LARGEST_BIAS_RAD_S = math.radians(25)  # on each axis; an MPU-6050 may have 20°/s

_FEWEST_SAMPLES = 5
_GYRO_SHAKE = math.radians(0.6) ** 2  # variances, summed over the axes, well above any chip's noise
_ACCELERATION_SHAKE = 0.2**2
_TILTED_M_S2 = 0.1  # gravity has moved by 0.6°
_SAME_RATE_RAD_S = math.radians(0.04)  # allowed on top of what noise explains
_WANDER_RAD_S2 = math.radians(0.002)  # how fast a warming chip's bias may move
_MOST_WANDER_RAD_S = math.radians(0.5)
_TRUSTED_S = 2.0  # a bias from less rest than this yields to any longer stretch
_LONGER_THAN_A_HAND_S = 20.0

ZERO: Vector = (0.0, 0.0, 0.0)
Verdict = Literal["moving", "steady", "rest", "new bias"]


class Spread(msgspec.Struct, array_like=True):
    """Running sums that give a vector's mean and variance."""

    count: int = 0
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    squares: float = 0.0

    def add(self, x: float, y: float, z: float) -> None:
        self.count += 1
        self.x += x
        self.y += y
        self.z += z
        self.squares += x * x + y * y + z * z

    @property
    def mean(self) -> Vector:
        return self.x / self.count, self.y / self.count, self.z / self.count

    @property
    def variance(self) -> float:
        return max(0.0, self.squares / self.count - math.hypot(*self.mean) ** 2)


class RestWatch(msgspec.Struct):
    bias_rad_s: Vector = ZERO
    rest_s: float = 0.0
    unrested_s: float = 0.0
    stretch_s: float = 0.0
    stretch_rate_rad_s: Vector = ZERO
    stretch_gravity_m_s2: Vector = ZERO

    def judge(self, gyro: Spread, acceleration: Spread, seconds: float, joints_still: bool) -> Verdict:
        """Take in one window, and say what the robot did during it."""
        self.unrested_s += seconds
        if not (joints_still and _is_quiet(gyro, acceleration)):
            self.stretch_s = 0.0
            return "moving"
        rate, gravity = gyro.mean, acceleration.mean
        noise = math.sqrt(8 * gyro.variance / gyro.count + _SAME_RATE_RAD_S**2)
        if self.stretch_s and (
            math.dist(rate, self.stretch_rate_rad_s) > noise * math.sqrt(1 + seconds / self.stretch_s)
            or math.dist(gravity, self.stretch_gravity_m_s2) > _TILTED_M_S2
        ):
            self.stretch_s = 0.0
            return "moving"
        if not self.stretch_s:
            self.stretch_gravity_m_s2 = gravity
        self.stretch_s += seconds
        self.stretch_rate_rad_s = _towards(self.stretch_rate_rad_s, rate, seconds / self.stretch_s)

        wander = min(_WANDER_RAD_S2 * self.unrested_s, _MOST_WANDER_RAD_S)
        error = math.dist(rate, self.bias_rad_s)
        if self.rest_s and error < noise:
            self.rest_s += seconds
            self.unrested_s = 0.0
            self.bias_rad_s = _towards(self.bias_rad_s, rate, seconds / min(self.rest_s, MEMORY_S))
            return "rest"
        if self.rest_s < _TRUSTED_S:
            convincing_s = self.rest_s
        else:
            convincing_s = 2 * _TRUSTED_S if error < noise + wander else _LONGER_THAN_A_HAND_S
        if self.stretch_s <= convincing_s:
            return "steady"
        self.bias_rad_s, self.rest_s, self.unrested_s = self.stretch_rate_rad_s, self.stretch_s, 0.0
        return "new bias"


def could_be_bias(rate_rad_s: Vector) -> bool:
    return max(map(abs, rate_rad_s)) < LARGEST_BIAS_RAD_S


def _is_quiet(gyro: Spread, acceleration: Spread) -> bool:
    return (
        gyro.count >= _FEWEST_SAMPLES
        and gyro.variance < _GYRO_SHAKE
        and acceleration.variance < _ACCELERATION_SHAKE
        and could_be_bias(gyro.mean)
    )


def _towards(old: Vector, new: Vector, share: float) -> Vector:
    x, y, z = (a + share * (b - a) for a, b in zip(old, new, strict=True))
    return x, y, z
