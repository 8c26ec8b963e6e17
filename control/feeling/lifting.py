"""What the pitch joints do: ripple over a low obstacle, rear an end onto it, drape over it, and right the body."""

import math

import msgspec
import numpy as np

from control.body import Floats, Model
from control.estimation.chassis import Chassis
from control.feeling.pressing import excess_nm
from control.model.vhc import Wave
from control.scalars import approach, clamp, smoothed
from control.senses import Senses

FEWEST_JOINTS = 3  # pitch joints
REAR_RAD = math.radians(50)  # the steepest that the body slopes
REAR_AT_M, REAR_OVER_M = 0.12, 0.18  # from its end, and to either side of that
RISE_RAD = 2.0  # of phase
DRAPE_RAD = 0.5  # for each N·m and radian of phase
UNDRAPING, FLATTENING = 0.1, 1.0  # for each radian of phase, with the ripple and without
LEANING_RAD, RIGHTING_RAD, ROLL_FILTER_RAD_S = 0.5, math.radians(25), 8.0


class Lift(msgspec.Struct):
    draped_rad: Floats
    ripple: float = 0.0  # 1 for the usual height
    reared: float = 0.0  # likewise; less than 0 for the tail


class Lifting:
    def __init__(self, model: Model, ripple_rad: float) -> None:
        body = self._body = model.body
        self._ripple_rad, self._chassis = ripple_rad, Chassis(model)
        self.able = len(body.pitch_joints) >= FEWEST_JOINTS
        self._places = np.searchsorted(body.yaw_joints, body.pitch_joints) - 0.5  # among the yaw joints
        ends_m = np.cumsum(body.link_lengths_m)
        edges_m = np.array([0.0, *ends_m[body.pitch_joints], ends_m[-1]])
        middles_m = (edges_m[:-1] + edges_m[1:]) / 2
        head, tail = (
            REAR_RAD * (1 - np.abs(from_end_m - REAR_AT_M) / REAR_OVER_M).clip(0.0)
            for from_end_m in (middles_m, ends_m[-1] - middles_m)
        )
        self._head_reared_rad, self._tail_reared_rad = -np.diff(head), np.diff(tail)

    def roll_rad(self, before_rad: float, senses: Senses) -> float:
        """The whole body's, smoothed."""
        roll_rad = self._chassis.posed(senses.angles_rad).roll_rad(senses.up)
        change_rad = math.remainder(roll_rad - before_rad, math.tau)
        return math.remainder(
            before_rad + smoothed(0.0, change_rad, ROLL_FILTER_RAD_S, senses.step_s), math.tau
        )

    def step(
        self,
        lift: Lift,
        torques_nm: Floats,
        roll_rad: float,
        advance_rad: float,
        *,
        ripples: float,
        rears: float,
    ) -> None:
        """`ripples` and `rears` are what `Lift.ripple` and `Lift.reared` are to become."""
        upright = abs(roll_rad) < LEANING_RAD  # a body that leans lies flat, or it would topple
        lift.ripple = approach(lift.ripple, ripples * upright, advance_rad / RISE_RAD)
        lift.reared = approach(lift.reared, rears * upright, advance_rad / RISE_RAD)
        lift.draped_rad = lift.draped_rad * (
            1 - (UNDRAPING if lift.ripple >= 1 else FLATTENING) * advance_rad
        )
        if lift.ripple >= 1 and not lift.reared:
            lift.draped_rad -= DRAPE_RAD * advance_rad * excess_nm(torques_nm[self._body.pitch_joints])

    def angles_rad(self, lift: Lift, wave: Wave, bends_rad: Floats, roll_rad: float) -> Floats:
        """For every joint, given the wave and the bends of the yaw joints."""
        yaw, phases_rad = self._body.yaw_joints, wave.phase_rad - wave.lag_rad * self._places
        # The ripple lifts the crests of the wave, which drag, and so loads its flanks, which push.
        ripple_rad = lift.ripple * self._ripple_rad * np.cos(2 * phases_rad)
        reared_rad = abs(lift.reared) * (self._head_reared_rad if lift.reared > 0 else self._tail_reared_rad)
        # The ground keeps a wave level. So a body that bends as if it had rolled less, rolls back.
        assumed_rad = roll_rad - clamp(roll_rad, RIGHTING_RAD)
        sideways_rad = wave.amplitude_rad * np.sin(phases_rad) + np.interp(
            self._places, range(len(yaw)), bends_rad
        )
        angles_rad = np.zeros(self._body.joint_count)
        angles_rad[yaw] = math.cos(assumed_rad) * (bends_rad + wave.angles(len(yaw)))
        angles_rad[self._body.pitch_joints] = (
            ripple_rad + reared_rad + lift.draped_rad - math.sin(assumed_rad) * sideways_rad
        )
        return angles_rad
