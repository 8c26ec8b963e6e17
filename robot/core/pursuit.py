"""Whether a drive has missed its heading. docs/reference/figures.md states the rule.

The core feeds this its estimate, and `sim` and `log summary` the best that they know.
"""

import math
from itertools import groupby, pairwise

import msgspec

NEAR_RAD = math.radians(5)
NEAR_PATH_RAD = math.radians(30)  # the heading is only a path's means
HALF_TURN_RAD = math.radians(170)  # a longer turn may as well be made the other way round
MOST_RIPPLE_RAD = math.radians(15)
FAIR_CYCLES = 4
LAST_CYCLES = 3
KEPT_CYCLES = 48
PLAIN_CYCLE_S = 5.0  # stands for the cycle of a gait that tells no phase, or whose phase stands still
# Closing is by this much a cycle, or by this share of what is left if that is less.
CLOSING_RAD, CLOSING_SHARE = math.radians(0.5), 0.02
CLOSING_AT_ONCE_RAD = math.radians(2)  # less, in a single cycle, may be chance
FIRST_SWING, LATER_SWING = 0.5, 0.8  # of the turn, and of the last swing to the same side


class Pursuit(msgspec.Struct):
    """The heading's error in each whole gait cycle since the goal was set."""

    goal_rad: float
    backwards: bool
    half_turn_rad: float  # the first error if that was about half a turn, or else 0
    errors_rad: list[float] = []  # each cycle's mean
    ripples_rad: list[float] = []  # the RMS about that, in the last few
    # The cycle under way.
    phase_rad: float | None = None
    cycled_rad: float = 0.0
    seconds: float = 0.0
    integral: float = 0.0
    square_integral: float = 0.0

    def count(self, error_rad: float, phase_rad: float | None, step_s: float) -> None:
        before_rad, self.phase_rad = self.phase_rad, phase_rad
        advance_rad = 0.0 if phase_rad is None or before_rad is None else abs(phase_rad - before_rad)
        self.cycled_rad += advance_rad or math.tau * step_s / PLAIN_CYCLE_S
        self.seconds += step_s
        self.integral += error_rad * step_s
        self.square_integral += error_rad * error_rad * step_s
        if self.cycled_rad >= math.tau and self.seconds:
            mean_rad = self.integral / self.seconds
            ripple_rad = math.sqrt(max(self.square_integral / self.seconds - mean_rad**2, 0.0))
            self.errors_rad = [*self.errors_rad, mean_rad][-KEPT_CYCLES:]
            self.ripples_rad = [*self.ripples_rad, ripple_rad][-LAST_CYCLES:]
            self.cycled_rad %= math.tau
            self.seconds = self.integral = self.square_integral = 0.0

    def miss(self, *, on_path: bool = False, zigzags: bool = False) -> str | None:
        """What it missed and by how much. None if it is there, is on its way, or has not had time."""
        if len(self.errors_rad) < FAIR_CYCLES:
            return None
        errors, near_rad = self._errors_the_way_it_went(), NEAR_PATH_RAD if on_path else NEAR_RAD
        goal = "the heading along the path" if on_path else f"the heading of {_compass(self.goal_rad):z.4g}°"
        if peaks := _swings(errors, near_rad):
            if _dying_down(peaks):
                return None
            if len(peaks) > 2:
                return f"Missed {goal}: it keeps swinging up to {math.degrees(max(peaks[-2:])):.0f}° to either side"
        last = errors[-LAST_CYCLES:]
        # A whole turn away is as good as there, but not for a robot that is only spinning past.
        if min(map(abs, last)) <= near_rad or all(
            abs(math.remainder(one, math.tau)) <= near_rad for one in last
        ):
            if (ripple_rad := min(self.ripples_rad)) <= max(MOST_RIPPLE_RAD, near_rad) or zigzags:
                return None
            return f"Missed {goal}: it swings round it by {math.degrees(ripple_rad):.0f}° RMS in every cycle"
        if _closing([abs(error) for error in errors]):
            return None
        how = "after turning away from it" if abs(errors[-1]) > math.pi else "and was not closing on it"
        return f"Missed {goal} by {abs(_compass(errors[-1])):.0f}°, {how}"

    def _errors_the_way_it_went(self) -> list[float]:
        if abs(self.errors_rad[-1]) > abs(self.half_turn_rad) > 0 < self.errors_rad[-1] * self.half_turn_rad:
            return [error - math.copysign(math.tau, self.half_turn_rad) for error in self.errors_rad]
        return self.errors_rad


def pursue(
    pursuit: Pursuit | None,
    goal_rad: float,
    speed_m_s: float | None,
    heading_rad: float,
    phase_rad: float | None,
    step_s: float,
) -> Pursuit | None:
    """Take in one sample. A new goal, a reversal or a speed of 0 starts the count afresh."""
    if speed_m_s == 0:
        return None
    error_rad, backwards = goal_rad - heading_rad, speed_m_s is not None and speed_m_s < 0
    if pursuit is None or abs(goal_rad - pursuit.goal_rad) > NEAR_RAD or backwards != pursuit.backwards:
        pursuit = Pursuit(goal_rad, backwards, error_rad if abs(error_rad) > HALF_TURN_RAD else 0.0)
    pursuit.count(error_rad, phase_rad, step_s)
    return pursuit


def _swings(errors: list[float], near_rad: float) -> list[float]:
    """The furthest that it got on each side in turn, or nothing unless it is still crossing over."""
    outside = [(cycle, error) for cycle, error in enumerate(errors) if abs(error) > near_rad]
    sides = [list(side) for _, side in groupby(outside, key=lambda entry: entry[1] > 0)]
    if len(sides) < 2:
        return []
    earlier, latest = sides[-2][0][0], sides[-1][0][0]
    # A first overshoot is to peak within the time that the turn took. Later crossings keep a rhythm.
    if len(errors) - 1 - latest > (1.5 if len(sides) > 2 else 1.0) * (latest - earlier):
        return []
    return [max(abs(error) for _, error in side) for side in sides]


def _dying_down(peaks: list[float]) -> bool:
    """The last swing may not have peaked yet, so the one before it counts too."""
    if len(peaks) == 2:
        return peaks[1] < FIRST_SWING * peaks[0]
    return all(
        later < LATER_SWING * earlier for earlier, later in zip(peaks[-4:], peaks[-4:][2:], strict=False)
    )


def _closing(distances: list[float]) -> bool:
    """Over the last third, in each of the last two cycles, or plainly in the very last."""
    least_rad = min(CLOSING_RAD, CLOSING_SHARE * distances[-1])
    cycles = max(LAST_CYCLES, len(distances) // 3)
    gains = [before - after for before, after in pairwise(distances[-1 - cycles :])]
    return (
        sum(gains) >= cycles * least_rad or min(gains[-2:]) >= least_rad or gains[-1] >= CLOSING_AT_ONCE_RAD
    )


def _compass(direction_rad: float) -> float:
    return round(math.degrees(math.remainder(direction_rad, math.tau)), 6)
