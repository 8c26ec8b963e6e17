"""Limits, filters and directions in plain numbers, which numpy would make many times slower."""

import cmath
import math


def clamp(value: float, limit: float) -> float:
    """The nearest number within ±limit."""
    return limit if value > limit else -limit if value < -limit else value


def confined(value: float, lowest: float, highest: float) -> float:
    return lowest if value < lowest else highest if value > highest else value


def approach(value: float, target: float, most: float) -> float:
    """Move towards the target, by no more than `most`."""
    gap = target - value
    return value + most if gap > most else value - most if gap < -most else target


def smoothed(value: float, target: float, bandwidth_rad_s: float, step_s: float) -> float:
    """One step of a first-order low-pass filter, exact for any step."""
    return target + (value - target) * math.exp(-bandwidth_rad_s * step_s)


def ramp(value: float, start: float, end: float) -> float:
    """0 up to `start`, 1 from `end`, and a straight line between."""
    return confined((value - start) / (end - start), 0.0, 1.0)


def nearest_turn(direction_rad: float, present_rad: float) -> float:
    """The same direction, reached from the present one by the shorter way round."""
    return direction_rad - math.tau * round((direction_rad - present_rad) / math.tau)


def along_m(vector_m: complex, direction_rad: float) -> float:
    """The part of a level vector that points that way."""
    return (vector_m * cmath.rect(1.0, -direction_rad)).real
