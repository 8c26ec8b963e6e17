"""Notices that a gait is running flat out, and measures the speed that this gives."""

import math

import msgspec

STEADY = 0.02  # two cycles whose speeds agree this well show that the robot has stopped gaining
SHORT = 0.98  # a speed below this share of the goal falls short of it


class TopSpeed(msgspec.Struct):
    phase_rad: float = 0.0  # of the cycle under way
    seconds: float = 0.0
    distance_m: float = 0.0
    previous_m_s: float = 0.0
    speed_m_s: float | None = None  # over the last whole, steady cycle at full effort

    def follow(self, phase_rate_rad_s: float, speed_m_s: float, step_s: float) -> None:
        """Count one tick at full effort."""
        self.phase_rad += abs(phase_rate_rad_s) * step_s
        self.seconds += step_s
        self.distance_m += speed_m_s * step_s
        if self.phase_rad >= math.tau:
            mean = abs(self.distance_m) / self.seconds
            if abs(mean - self.previous_m_s) <= STEADY * mean + 1e-4:
                self.speed_m_s = mean
            self.previous_m_s = mean
            self.phase_rad = self.seconds = self.distance_m = 0.0

    def warning(self, goal_m_s: float) -> str | None:
        if self.speed_m_s is None or self.speed_m_s >= SHORT * abs(goal_m_s):
            return None
        return f"cannot reach {abs(goal_m_s):g} m/s; the fastest on this ground is {self.speed_m_s:.3f} m/s"
