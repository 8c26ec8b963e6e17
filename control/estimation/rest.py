"""Measures a gyro's bias whenever the robot lies at rest.

Samples are judged half a second at a time. A window is quiet if the joints stood still and neither sensor
shook. Quiet windows that agree with each other form a stretch. A stretch is rest if it also agrees with the
bias known so far; otherwise something is turning the robot smoothly. Only when it outlasts any hand is it
believed instead, since then the bias itself has changed.

Rest is not all worth the same. While the body may be creeping, a window weighs only as much as a measurement with
that error deserves: next to nothing against a bias from true rest, yet more than none, or one that heat has outdated.
"""

import math
import operator
from typing import Literal

import msgspec

from control.body import Vector
from control.estimation.creep import COUNT_RAD, CreepWatch
from control.estimation.warm_up import ZERO, WarmUp, towards

WINDOW_S = 0.5
MEMORY_S = 30.0  # older rest fades, since the bias wanders
LARGEST_BIAS_RAD_S = math.radians(25)  # on each axis; an MPU-6050 may have 20°/s

_FEWEST_SAMPLES = 5
_GYRO_SHAKE = math.radians(0.6) ** 2  # variances, summed over the axes, well above any chip's noise
_ACCELERATION_SHAKE = 0.2**2
_TILTED_M_S2 = 0.1  # gravity has moved by 0.6°
_SAME_RATE_RAD_S = math.radians(0.04)  # allowed on top of what noise explains
_WANDER_RAD_S2 = math.radians(0.002)  # how fast the bias may move for no known reason
_MOST_WANDER_RAD_S = math.radians(0.5)
_TRUSTED_S = 2.0  # a bias from less rest than this yields to any longer stretch
_LONGER_THAN_A_HAND_S = 20.0
_LEAST_NOISE = math.radians(0.003) ** 2
_SURE = 4.0  # standard errors of one axis, which all three together seldom pass
_ODD = 11.0  # variances of one axis, which the three together pass in one window of a hundred
_SETTLING_S = 1.2  # a body that has just stopped may still be coasting
_LIMP_CALM_S = 3.0
_CALM_S = 5.0  # joints that stay on their counts for this long no longer turn the heading
_CREEP_LASTS_S = 30.0  # so that its error does not average out over fewer seconds

Verdict = Literal["moving", "steady", "creep", "rest", "new bias"]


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

    def noise(self, seconds: float) -> float:
        """The variance of one axis's mean over a second, for a gyro's samples that took this long."""
        return max(self.variance / 3 / self.count * seconds, _LEAST_NOISE)


class RestWatch(msgspec.Struct):
    """Keep `temperature_c` and `creep` up to date. The bias now is `bias_rad_s` plus `warming_rad_s`."""

    bias_rad_s: Vector = ZERO  # the mean of the rests, at their mean temperature
    bias_c: float | None = None
    warming_rad_s: Vector = ZERO
    weight_s: float = MEMORY_S  # at most this much rest without creep is what the bias is worth
    rest_s: float = 0.0
    unrested_s: float = 0.0
    stretch_s: float = 0.0
    stretch_rate_rad_s: Vector = ZERO
    stretch_gravity_m_s2: Vector = ZERO
    stretch_c: float | None = None
    is_odd: bool = False  # the last window of rest was
    temperature_c: float | None = None
    warm_up: WarmUp = msgspec.field(default_factory=WarmUp)
    creep: CreepWatch = msgspec.field(default_factory=CreepWatch)

    def forget(self) -> None:
        """Measure the bias anew. The old one serves until then, and what is known of warm-up stays."""
        self.rest_s = self.stretch_s = 0.0

    def judge(
        self, gyro: Spread, acceleration: Spread, time_s: float, seconds: float, joints_still: bool
    ) -> Verdict:
        """Take in the window that ends at `time_s`, and say what the robot did during it."""
        self.unrested_s += seconds
        if self.bias_c is None:
            self.bias_c = self.stretch_c = self.temperature_c
        verdict: Verdict = "moving"
        if joints_still and _is_quiet(gyro, acceleration) and self._extend(gyro, acceleration.mean, seconds):
            verdict = self._weigh(gyro, seconds, self.creep.calm_s(time_s))
        else:
            self.stretch_s, self.is_odd = 0.0, False
        self.warming_rad_s = self.warm_up.shift_rad_s(self._warmed_c(self.bias_c))
        return verdict

    def _extend(self, gyro: Spread, gravity: Vector, seconds: float) -> bool:
        """Add a quiet window to the stretch, if it agrees with it."""
        if self.stretch_s:
            error, doubt = self._compare(gyro.mean, self.stretch_rate_rad_s, self.stretch_c)
            allowed = _scatter(gyro) * math.sqrt(1 + seconds / self.stretch_s) + _SURE * doubt
            if error > allowed or math.dist(gravity, self.stretch_gravity_m_s2) > _TILTED_M_S2:
                return False
        else:
            self.stretch_gravity_m_s2 = gravity
        self.stretch_s += seconds
        self.stretch_rate_rad_s = towards(self.stretch_rate_rad_s, gyro.mean, seconds / self.stretch_s)
        self.stretch_c = self._towards_now_c(self.stretch_c, seconds / self.stretch_s)
        return True

    def _weigh(self, gyro: Spread, seconds: float, calm_s: float) -> Verdict:
        noise = gyro.noise(seconds)
        # A limp body may creep too, if it has just been let go, or if it slides and drags its joints along.
        may_creep = self.creep.is_strained or calm_s < max(self.stretch_s - _SETTLING_S, _LIMP_CALM_S)
        creep_rad_s = COUNT_RAD / max(calm_s, seconds) if may_creep else 0.0
        worth = noise / (noise + _CREEP_LASTS_S * creep_rad_s**2)
        creeps = may_creep and calm_s < _CALM_S

        error, doubt = self._compare(gyro.mean, self.bias_rad_s, self.bias_c)
        allowed = _scatter(gyro) + (_SURE * doubt if self.stretch_s > _SETTLING_S else 0.0)
        old_s = min(self.weight_s, self.rest_s, MEMORY_S - seconds)
        if old_s and error < max(allowed + creep_rad_s, _SURE * math.sqrt(noise / old_s)):
            # The last window of a rest may hold the gentle start of a move, so one that is odd must be repeated.
            was_odd, self.is_odd = self.is_odd, error**2 > _ODD * (noise / seconds + noise / old_s + doubt**2)
            if was_odd or not self.is_odd:
                self._learn(gyro.mean, worth * seconds, old_s, noise, doubt)
            self.rest_s, self.unrested_s = self.rest_s + seconds, 0.0
            return "creep" if creeps else "rest"

        is_drift = error < allowed + min(_WANDER_RAD_S2 * self.unrested_s, _MOST_WANDER_RAD_S)
        if self.rest_s < _TRUSTED_S:
            convincing_s = self.rest_s
        elif creeps:
            return "steady"
        else:
            convincing_s = 2 * _TRUSTED_S if is_drift else _LONGER_THAN_A_HAND_S
        if self.stretch_s <= convincing_s:
            return "steady"
        if error > _scatter(gyro) + _SURE * doubt:
            self.warm_up.break_line()
        self.bias_rad_s, self.bias_c = self.stretch_rate_rad_s, self.stretch_c
        self.rest_s, self.weight_s, self.unrested_s = self.stretch_s, worth * self.stretch_s, 0.0
        return "new bias"

    def _learn(self, rate_rad_s: Vector, weight_s: float, old_s: float, noise: float, doubt: float) -> None:
        """Each side weighs by the inverse of its variance, to which warming since the old rests has added."""
        share = weight_s / (weight_s + 1 / (1 / old_s + doubt**2 / noise))
        self.bias_rad_s = towards(self.bias_rad_s, rate_rad_s, share)
        self.bias_c = self._towards_now_c(self.bias_c, share)
        self.weight_s = 1 / ((1 - share) ** 2 / old_s + share**2 / weight_s)
        if self.temperature_c is not None:
            self.warm_up.add(self.temperature_c, rate_rad_s, weight_s, noise)

    def _compare(self, rate_rad_s: Vector, was_rad_s: Vector, was_c: float | None) -> tuple[float, float]:
        """How far a rate is from what an earlier one has become by warming, and the doubt in the latter."""
        warmed_c = self._warmed_c(was_c)
        expected = map(operator.add, was_rad_s, self.warm_up.shift_rad_s(warmed_c))
        return math.dist(rate_rad_s, tuple(expected)), self.warm_up.doubt_rad_s_per_c * abs(warmed_c)

    def _warmed_c(self, since_c: float | None) -> float:
        return 0.0 if self.temperature_c is None or since_c is None else self.temperature_c - since_c

    def _towards_now_c(self, old_c: float | None, share: float) -> float | None:
        return None if old_c is None else old_c + share * self._warmed_c(old_c)


def could_be_bias(rate_rad_s: Vector) -> bool:
    return max(map(abs, rate_rad_s)) < LARGEST_BIAS_RAD_S


def _is_quiet(gyro: Spread, acceleration: Spread) -> bool:
    return (
        gyro.count >= _FEWEST_SAMPLES
        and gyro.variance < _GYRO_SHAKE
        and acceleration.variance < _ACCELERATION_SHAKE
        and could_be_bias(gyro.mean)
    )


def _scatter(gyro: Spread) -> float:
    """How far a window's mean may lie from the bias."""
    return math.sqrt(8 * gyro.variance / gyro.count + _SAME_RATE_RAD_S**2)
