"""Learns how a gyro's bias follows the chip's temperature: a straight line through the rests seen so far.

The slope is the weighted least-squares one, shrunk towards 0 by how little the rests pin it down:

    slope = fitted × expected² / (expected² + error²),   error² = noise / Σ weight (T − mean T)² + (misfit / span)²

`expected` is how steep such a slope may be. The misfit is what no length of rest averages away: the bias's own
wander, and the coarseness of the thermometer.
"""

import math

import msgspec

from control.body import Vector

ZERO: Vector = (0.0, 0.0, 0.0)

_WANDER_RAD_S = math.radians(0.003)
_CURVATURE = 0.05  # no chip is straighter than this share of the expected slope


class WarmUp(msgspec.Struct):
    """Rests weigh by their seconds. `noise` is the variance of the mean rate over one second, on one axis."""

    expected_rad_s_per_c: float = 0.0
    coarseness_c: float = 0.0
    slope_rad_s_per_c: Vector = ZERO
    unknown_share: float = 1.0  # of the expected slope's variance
    weight_s: float = 0.0  # these five are of the rests since the bias last jumped
    mean_c: float = 0.0
    mean_rad_s: Vector = ZERO
    coldest_c: float = 0.0
    warmest_c: float = 0.0
    span_c: float = 0.0
    noise: float = 0.0
    squares: float = 0.0  # Σ weight (T − mean T)²
    products: Vector = ZERO  # Σ weight (T − mean T) (rate − mean rate)

    @property
    def doubt_rad_s_per_c(self) -> float:
        """The slope's standard error, on each axis."""
        return self.expected_rad_s_per_c * math.sqrt(self.unknown_share + _CURVATURE**2)

    def shift_rad_s(self, change_c: float) -> Vector:
        x, y, z = self.slope_rad_s_per_c
        return x * change_c, y * change_c, z * change_c

    def add(self, temperature_c: float, rate_rad_s: Vector, weight_s: float, noise: float) -> None:
        if not self.weight_s:
            self.coldest_c = self.warmest_c = temperature_c
        self.coldest_c = min(self.coldest_c, temperature_c)
        self.warmest_c = max(self.warmest_c, temperature_c)
        self.span_c = max(self.span_c, self.warmest_c - self.coldest_c)

        share, off_c = weight_s / (self.weight_s + weight_s), temperature_c - self.mean_c
        lever = self.weight_s * share * off_c
        triples = zip(self.products, rate_rad_s, self.mean_rad_s, strict=True)
        x, y, z = (product + lever * (rate - mean) for product, rate, mean in triples)
        self.products, self.squares = (x, y, z), self.squares + lever * off_c
        self.weight_s += weight_s
        self.mean_c += share * off_c
        self.noise += share * (noise - self.noise)
        self.mean_rad_s = towards(self.mean_rad_s, rate_rad_s, share)

        if self.span_c and self.squares:
            misfit = math.hypot(_WANDER_RAD_S, self.expected_rad_s_per_c * self.coarseness_c)
            error = self.noise / self.squares + (misfit / self.span_c) ** 2
            self.unknown_share = error / (error + self.expected_rad_s_per_c**2)
            gain = (1 - self.unknown_share) / self.squares
            self.slope_rad_s_per_c = gain * x, gain * y, gain * z

    def break_line(self) -> None:
        """The bias has jumped. What the earlier rests showed of the slope still counts."""
        self.weight_s = 0.0


def towards(old: Vector, new: Vector, share: float) -> Vector:
    x, y, z = (a + share * (b - a) for a, b in zip(old, new, strict=True))
    return x, y, z
