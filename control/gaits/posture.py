"""From the bends that a 3-D gait wants to joint angles, whichever way up the robot lies.

A bend is a complex number for each joint's place along the body. Its real part bends the body to the left and
its imaginary part upwards, as the ground sees it. A joint takes the part along its own axis, which depends on
how far the body has rolled. So a level arc, with the roll running on, rolls the body: that is how it rights itself.
"""

import cmath
import math

import msgspec
import numpy as np

from control.body import GRAVITY_M_S2, Body, Floats, Model
from control.estimation.chassis import Chassis
from control.model.chain import Points
from control.scalars import approach
from control.senses import Senses

EASE_S, EASE_S_A_RADIAN = 1.0, 1.0  # leaving a shape takes longer the more bent it is
# A joint that bends less loses the arc to its play and sag, and one that bends more can stall.
RIGHTING_ARC_RAD_A_JOINT, LEAST_RIGHTING_ARC_RAD = math.radians(6), math.radians(85)
RIGHTING_RAD_S = 1.5
HEAVY_TO_ROLL = 47  # weight times length, in rated torques; from the fleet in MuJoCo
FALLEN_RAD, FALLEN_S = math.radians(45), 1.5
LOOK_EVERY_S = 0.25
MOST_ATTEMPTS = 3


class Posture(msgspec.Struct):
    from_rad: Floats  # the shape that it is easing out of
    angles_rad: Floats
    ease_s: float = EASE_S
    eased_s: float = 0.0
    roll_rad: float = 0.0  # about its own length, as the bends assume it
    righting: bool = False
    attempts: int = 0  # at righting, since it was last seen on its belly
    looked_s: float = 0.0
    fallen_s: float = 0.0

    def ease_anew(self) -> None:
        self.from_rad, self.eased_s = self.angles_rad, 0.0
        self.ease_s = EASE_S + EASE_S_A_RADIAN * float(np.abs(self.angles_rad).max())

    @property
    def eased(self) -> bool:
        return self.eased_s >= self.ease_s

    @property
    def failure(self) -> str | None:
        if self.attempts <= MOST_ATTEMPTS:
            return None
        return (
            f"It is not on its belly after {MOST_ATTEMPTS} attempts to roll there: give it room to each side"
        )


class Poser:
    """Holds constants only. With `upright`, it rolls the robot onto its belly whenever it is not there."""

    def __init__(self, model: Model, *, upright: bool) -> None:
        self._chassis = Chassis(model)
        self._upright = upright
        self._axes = np.where(np.array(model.body.axes) == "yaw", 1.0, -1j)
        self._arc = level_arc(
            model, max(LEAST_RIGHTING_ARC_RAD, RIGHTING_ARC_RAD_A_JOINT * model.body.joint_count)
        )

    def start(self, senses: Senses) -> Posture:
        posture = Posture(senses.angles_rad, senses.angles_rad)
        posture.ease_anew()
        roll_rad = self._chassis.posed(senses.angles_rad).roll_rad(senses.up)
        if not self._upright:
            posture.roll_rad = roll_rad
        elif abs(roll_rad) > FALLEN_RAD:
            _begin_righting(posture, roll_rad)
        return posture

    def step(self, posture: Posture, senses: Senses, bends: Points, step_s: float) -> Floats:
        """The joint angles. A `step_s` of 0 holds up any easing or righting."""
        posture.eased_s += step_s
        if posture.righting and posture.eased:
            posture.roll_rad = approach(posture.roll_rad, 0.0, RIGHTING_RAD_S * step_s)
            if not posture.roll_rad:
                posture.righting = False
                posture.ease_anew()
        elif self._upright and posture.eased and senses.oriented:
            self._look(posture, senses, step_s)
        turned = self._axes * cmath.exp(-1j * posture.roll_rad)
        angles = ((self._arc if posture.righting else bends) * turned).real.copy()
        if not posture.eased:
            share = posture.eased_s / posture.ease_s
            angles = posture.from_rad + share * share * (3 - 2 * share) * (angles - posture.from_rad)
        posture.angles_rad = angles
        return angles

    def _look(self, posture: Posture, senses: Senses, step_s: float) -> None:
        posture.looked_s += step_s
        if posture.looked_s < LOOK_EVERY_S:
            return
        roll_rad = self._chassis.posed(senses.angles_rad).roll_rad(senses.up)
        if abs(roll_rad) <= FALLEN_RAD:
            posture.fallen_s, posture.attempts = 0.0, 0
        else:
            posture.fallen_s += posture.looked_s
            if posture.fallen_s >= FALLEN_S:
                _begin_righting(posture, roll_rad)
        posture.looked_s = 0.0


def level_arc(model: Model, arc_rad: float) -> Points:
    """The bends that curve the whole body to the left by `arc_rad`. Every other joint shares in it."""
    count = model.body.joint_count
    return np.full(count, 2 * arc_rad / count, dtype=complex)


def weight_by_length_nm(body: Body) -> float:
    return float(GRAVITY_M_S2 * body.link_masses_kg.sum() * body.link_lengths_m.sum())


def too_heavy_to_roll(model: Model) -> str | None:
    if weight_by_length_nm(model.body) <= HEAVY_TO_ROLL * model.body.servo.rated_torque_nm:
        return None
    return "it is so long and heavy for its servos that it may stall or veer as it rolls over"


def not_orthogonal(model: Model, fewest: int) -> str | None:
    """Why this body cannot take such bends, if it cannot."""
    axes = model.body.axes
    if len(set(axes)) == 1:
        return f"it needs yaw and pitch joints in turn, and this body has only {axes[0]} joints"
    for joint in range(1, len(axes)):
        if axes[joint] == axes[joint - 1]:
            return f"it needs yaw and pitch joints in turn, and joints {joint} and {joint + 1} are both {axes[joint]}"
    return f"it needs at least {fewest} joints, and this body has {len(axes)}" if len(axes) < fewest else None


def _begin_righting(posture: Posture, roll_rad: float) -> None:
    posture.righting, posture.roll_rad, posture.fallen_s = True, roll_rad, 0.0
    posture.attempts += 1
    posture.ease_anew()
