"""An owner's hands, for rehearsing bring-up: they bend the joints and hold the head in a pose."""

import math
from collections.abc import Mapping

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


class HeadHold:
    """Turns the head away from how it lies. Only the IMU and the camera notice; the world does not."""

    def __init__(self) -> None:
        self.turn = self._wanted = LEVEL

    @property
    def is_moving(self) -> bool:
        return self.turn != self._wanted

    def take_to(self, attitude_rad: Vector) -> None:
        self._wanted = from_angles(attitude_rad)

    def keep_attitude(self, lay: Quaternion, lies: Quaternion) -> None:
        """The world has turned the head in an instant. It is felt to turn at the hands' own pace."""
        self.turn = multiply(multiply(_inverse(lies), lay), self.turn)

    def felt(self, step_s: float, rate_rad_s: Vector, force_m_s2: Vector) -> tuple[Vector, Vector]:
        """Move on by a step, and give the lying head's motion as the held head feels it."""
        if self.turn == LEVEL == self._wanted:
            return rate_rad_s, force_m_s2
        w, x, y, z = multiply(_inverse(self.turn), self._wanted)
        sine = math.copysign(math.hypot(x, y, z) or 1e-300, w)  # its sign takes the shorter way round
        left = 2 * math.atan2(abs(sine), abs(w))
        angle = min(left, TURN_RAD_S * step_s)
        along = math.sin(angle / 2) / sine
        step = math.cos(angle / 2), x * along, y * along, z * along
        self.turn = self._wanted if angle == left else multiply(self.turn, step)
        speed = angle / step_s / sine
        p, q, r = rotate(_inverse(self.turn), rate_rad_s)
        return (p + x * speed, q + y * speed, r + z * speed), rotate(_inverse(self.turn), force_m_s2)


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
