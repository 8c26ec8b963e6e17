"""A signal's mean over each whole gait cycle, which has none of the gait's ripple."""

import math

import msgspec


class CycleMean(msgspec.Struct):
    latest: float | None = None
    phase_rad: float = 0.0  # of the cycle under way
    seconds: float = 0.0
    integral: float = 0.0

    def steady(self, value: float, phase_rate_rad_s: float, step_s: float, tolerance: float) -> float | None:
        """Count one tick. If it ends a cycle whose mean is within `tolerance` of the last one's, return it."""
        self.phase_rad += abs(phase_rate_rad_s) * step_s
        self.seconds += step_s
        self.integral += value * step_s
        if self.phase_rad < math.tau:
            return None
        previous, mean = self.latest, self.integral / self.seconds
        self.latest = mean
        self.phase_rad = self.seconds = self.integral = 0.0
        return mean if previous is not None and abs(mean - previous) <= tolerance else None
