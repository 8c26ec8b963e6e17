"""What the pitch joints do: ripple over a low obstacle, rear an end onto it, drape over it, and right the body."""

import math

import msgspec
import numpy as np

from control.body import Model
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
    draped_rad: list[float]
    ripple: float = 0.0  # 1 for the usual height
    reared: float = 0.0  # likewise; less than 0 for the tail


class Lifting:
    def __init__(self, model: Model, ripple_rad: float) -> None:
        body = model.body
        self._ripple_rad, self._chassis = ripple_rad, Chassis(model)
        self.able = len(body.pitch_joints) >= FEWEST_JOINTS
        self._yaw_joints: list[int] = body.yaw_joints.tolist()
        self._pitch_joints: list[int] = body.pitch_joints.tolist()
        self._yaws_ahead: list[int] = np.searchsorted(body.yaw_joints, body.pitch_joints).tolist()
        ends_m = np.cumsum(body.link_lengths_m)
        edges_m = np.array([0.0, *ends_m[body.pitch_joints], ends_m[-1]])
        middles_m = (edges_m[:-1] + edges_m[1:]) / 2
        head, tail = (
            REAR_RAD * (1 - np.abs(from_end_m - REAR_AT_M) / REAR_OVER_M).clip(0.0)
            for from_end_m in (middles_m, ends_m[-1] - middles_m)
        )
        self._head_reared_rad, self._tail_reared_rad = (-np.diff(head)).tolist(), np.diff(tail).tolist()

    def roll_rad(self, before_rad: float, senses: Senses) -> float:
        """A chore: the whole body's, smoothed."""
        roll_rad = self._chassis.posed(senses.angles_rad).roll_rad(senses.up)
        change_rad = math.remainder(roll_rad - before_rad, math.tau)
        return math.remainder(
            before_rad + smoothed(0.0, change_rad, ROLL_FILTER_RAD_S, senses.chore_step_s), math.tau
        )

    def step(
        self,
        lift: Lift,
        torques_nm: list[float],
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
        kept = 1 - (UNDRAPING if lift.ripple >= 1 else FLATTENING) * advance_rad
        draping = DRAPE_RAD * advance_rad if lift.ripple >= 1 and not lift.reared else 0.0
        lift.draped_rad = [
            kept * draped - draping * excess_nm(torques_nm[joint])
            for draped, joint in zip(lift.draped_rad, self._pitch_joints, strict=True)
        ]

    def angles_rad(self, lift: Lift, wave: Wave, bends_rad: list[float], roll_rad: float) -> list[float]:
        """For every joint, given the wave and the bends of the yaw joints."""
        # The ground keeps a wave level. So a body that bends as if it had rolled less, rolls back.
        assumed_rad = roll_rad - clamp(roll_rad, RIGHTING_RAD)
        level, rolled, last = math.cos(assumed_rad), math.sin(assumed_rad), len(bends_rad) - 1
        angles_rad = [0.0] * (len(bends_rad) + len(lift.draped_rad))
        for joint, bend, swing in zip(self._yaw_joints, bends_rad, wave.angles(len(bends_rad)), strict=True):
            angles_rad[joint] = level * (bend + swing)
        rears_rad = self._head_reared_rad if lift.reared > 0 else self._tail_reared_rad
        for joint, ahead, rear_rad, draped_rad in zip(
            self._pitch_joints, self._yaws_ahead, rears_rad, lift.draped_rad, strict=True
        ):
            phase_rad = wave.phase_rad - wave.lag_rad * (ahead - 0.5)
            # The ripple lifts the crests of the wave, which drag, and so loads its flanks, which push.
            ripple_rad = lift.ripple * self._ripple_rad * math.cos(2 * phase_rad)
            angles_rad[joint] = ripple_rad + abs(lift.reared) * rear_rad + draped_rad
            if rolled:
                bend = (bends_rad[max(ahead - 1, 0)] + bends_rad[min(ahead, last)]) / 2
                angles_rad[joint] -= rolled * (wave.amplitude_rad * math.sin(phase_rad) + bend)
        return angles_rad
