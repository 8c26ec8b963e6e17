"""An owner's hands, for rehearsing bring-up: they bend the joints, hold the head, and carry the robot round."""

import math
from collections.abc import Mapping
from random import Random

import numpy as np

from control.body import Floats, Vector
from control.estimation.attitude import Quaternion, multiply, rotate
from drivers.mock.mechanics import Motors
from drivers.mock.st3035.figures import ServoRatings

BEND_RAD_S = math.radians(120)
TURN_RAD_S = math.radians(120)
LEVEL: Quaternion = (1.0, 0.0, 0.0, 0.0)

_SETTLE_S = 0.4
_STIFFNESS_NM_RAD, _DAMPING_NM_S, _STRENGTH_NM = 800.0, 40.0, 200.0  # firm enough to beat any floor
_TURN_S = 5.0, 8.0
_MISS_DEG = 1.3  # the standard deviation of where a carried robot is put down
_WOBBLE_DEG, _WOBBLE_HZ = (2.0, 6.0), (0.4, 1.5)
_HEAD_RADIUS_M = 0.3  # from the axis about which the robot is carried round


class BodyHold:
    """Takes every joint to a shape, and holds it there in place of the limp motors."""

    def __init__(self, angles_rad: Floats, wanted_rad: Mapping[int, float]) -> None:
        self._wanted_rad = angles_rad.copy()
        self._wanted_rad[list(wanted_rad)] = list(wanted_rad.values())
        self._left_s = float(np.abs(self._wanted_rad - angles_rad).max()) / BEND_RAD_S + _SETTLE_S
        each = np.ones_like(angles_rad)
        self._motors = Motors(
            target_rad=angles_rad.copy(),
            stiffness_nm_rad=_STIFFNESS_NM_RAD * each,
            limit_nm=_STRENGTH_NM * each,
            damping_nm_s=_DAMPING_NM_S * each,
            friction_nm=0 * each,
            play_rad=0.0,
            inertia_kg_m2=ServoRatings().inertia_kg_m2,
        )

    @property
    def is_moving(self) -> bool:
        return self._left_s > 0

    def motors(self, step_s: float) -> Motors:
        self._left_s -= step_s
        reach = BEND_RAD_S * step_s
        self._motors.target_rad += np.clip(self._wanted_rad - self._motors.target_rad, -reach, reach)
        return self._motors


class Carry:
    """Turns by hand: in surges with a new grip between them, wobbling, and ending a degree or two off."""

    def __init__(self, start: Quaternion, turns: float, draws: Random) -> None:
        self._start, self._time_s = start, 0.0
        self._total_rad = math.tau * turns + math.radians(draws.gauss(0, _MISS_DEG))
        self._lasts_s = 1 + abs(turns) * draws.uniform(*_TURN_S)
        self._surges = math.ceil(abs(self._total_rad) / draws.uniform(2, 4))
        self._wobbles = [
            (math.radians(draws.uniform(*_WOBBLE_DEG)), math.tau * draws.uniform(*_WOBBLE_HZ))
            for _ in range(3)
        ]

    @property
    def is_done(self) -> bool:
        return self._time_s >= self._lasts_s

    def advance(self, step_s: float) -> Quaternion:
        self._time_s = time_s = min(self._time_s + step_s, self._lasts_s)
        surge = math.tau * self._surges
        done = time_s / self._lasts_s - math.sin(surge * time_s / self._lasts_s) / surge
        lifted = math.sin(math.pi / 2 * min(time_s, self._lasts_s - time_s, 1.0)) ** 2
        roll, pitch, yaw = (lifted * size * math.sin(pace * time_s) for size, pace in self._wobbles)
        return multiply(from_angles((roll, pitch, yaw + done * self._total_rad)), self._start)


class HeadHold:
    """Turns the head away from how it lies. Only the IMU and the camera notice; the world does not."""

    def __init__(self, seed: int) -> None:
        self.turn = self._wanted = LEVEL
        self._carry: Carry | None = None
        self._draws = Random(f"hands {seed}")

    @property
    def is_moving(self) -> bool:
        return self._carry is not None or self.turn != self._wanted

    def take_to(self, attitude_rad: Vector) -> None:
        self._wanted, self._carry = from_angles(attitude_rad), None

    def carry_round(self, turns: float) -> None:
        self._carry = Carry(self.turn, turns, self._draws)

    def keep_attitude(self, lay: Quaternion, lies: Quaternion) -> None:
        """The world has turned the head in an instant. It is felt to turn at the hands' own pace."""
        self.turn = multiply(multiply(_inverse(lies), lay), self.turn)

    def felt(self, step_s: float, rate_rad_s: Vector, force_m_s2: Vector) -> tuple[Vector, Vector]:
        """Move on by a step, and give the lying head's motion as the held head feels it."""
        carry = self._carry
        if carry:
            self._wanted, self._carry = carry.advance(step_s), None if carry.is_done else carry
        elif self.turn == LEVEL == self._wanted:
            return rate_rad_s, force_m_s2
        w, x, y, z = multiply(_inverse(self.turn), self._wanted)
        sine = math.copysign(math.hypot(x, y, z) or 1e-300, w)  # its sign takes the shorter way round
        left = 2 * math.atan2(abs(sine), abs(w))
        angle = left if carry else min(left, TURN_RAD_S * step_s)
        along = math.sin(angle / 2) / sine
        step = math.cos(angle / 2), x * along, y * along, z * along
        self.turn = self._wanted if angle == left else multiply(self.turn, step)
        speed = angle / step_s / sine
        p, q, r = rotate(_inverse(self.turn), rate_rad_s)
        ahead, leftward, up = rotate(_inverse(self.turn), force_m_s2)
        inward = _HEAD_RADIUS_M * (z * speed) ** 2 if carry else 0.0
        return (p + x * speed, q + y * speed, r + z * speed), (ahead - inward, leftward, up)


def from_angles(attitude_rad: Vector) -> Quaternion:
    """Roll about x, then pitch about y, then yaw about z, all axes fixed."""
    roll, pitch, yaw = (angle / 2 for angle in attitude_rad)
    tilt = multiply((math.cos(pitch), 0.0, math.sin(pitch), 0.0), (math.cos(roll), math.sin(roll), 0.0, 0.0))
    return multiply((math.cos(yaw), 0.0, 0.0, math.sin(yaw)), tilt)


def to_angles(attitude: Quaternion) -> Vector:
    w, x, y, z = attitude
    ahead_x, ahead_y, ahead_z = rotate(attitude, (1.0, 0.0, 0.0))
    roll = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    return roll, math.atan2(-ahead_z, math.hypot(ahead_x, ahead_y)), math.atan2(ahead_y, ahead_x)


def _inverse(turn: Quaternion) -> Quaternion:
    w, x, y, z = turn
    return w, -x, -y, -z
