"""The virtual holonomic constraint: a wave that ties every yaw joint to one phase, λ."""

import math

import msgspec

from control.body import Body, Servo
from control.scalars import approach

RESHAPE_RAD_S = 0.6  # how fast a change of amplitude or of phase lag may move a joint
PHASE_ACCELERATION_RAD_S2 = 4.0  # of the gaits that have no speed law
SERVO_SHARE = 0.85  # of the servos' speed and acceleration; the rest is kept for steering


class Wave(msgspec.Struct):
    """Yaw joint j, counted from the head, follows Φ = α sin(λ − jδ) [35]. A rising λ drives head first."""

    lag_rad: float  # δ
    amplitude_rad: float = 0.0  # α
    phase_rad: float = 0.0  # λ
    rate_rad_s: float = 0.0
    cycled_rad: float = 0.0  # all the phase that has gone by, forwards or backwards

    def angles(self, count: int) -> list[float]:
        amplitude, phase, lag = self.amplitude_rad, self.phase_rad, self.lag_rad
        return [amplitude * math.sin(phase - lag * j) for j in range(count)]

    def slopes(self, count: int) -> list[float]:
        """Φ′, the derivative by λ. Φ″ is −Φ."""
        amplitude, phase, lag = self.amplitude_rad, self.phase_rad, self.lag_rad
        return [amplitude * math.cos(phase - lag * j) for j in range(count)]

    def advance(self, rate_rad_s: float, step_s: float) -> None:
        self.rate_rad_s = rate_rad_s
        self.phase_rad += rate_rad_s * step_s
        self.cycled_rad += abs(rate_rad_s) * step_s

    def reshape(self, amplitude_rad: float, lag_rad: float, count: int, step_s: float) -> None:
        """Ease towards another shape. The tail feels a change of lag `count` times over."""
        if amplitude_rad == self.amplitude_rad and lag_rad == self.lag_rad:
            return
        most = RESHAPE_RAD_S * step_s
        self.amplitude_rad = approach(self.amplitude_rad, amplitude_rad, most)
        self.lag_rad = approach(self.lag_rad, lag_rad, most / count)


def phase_from_paper(phase_rad: float, joint_count: int, lag_rad: float) -> float:
    """Our λ for the paper's, which numbers the joints from the tail and gives them the opposite sign."""
    return phase_rad + (joint_count - 1) * lag_rad + math.pi


def fastest_phase_rate(servo: Servo, amplitude_rad: float) -> float:
    """The greatest λ̇ at which the servos can follow a wave of this amplitude."""
    room = SERVO_SHARE / max(amplitude_rad, 1e-3)
    return min(room * servo.speed_rad_s, math.sqrt(room * servo.acceleration_rad_s2))


def too_few_joints(body: Body, fewest: int) -> str | None:
    """Why this body cannot carry a wave, if it cannot."""
    count = len(body.yaw_joints)
    return f"it needs at least {fewest} yaw joints, and this body has {count}" if count < fewest else None
