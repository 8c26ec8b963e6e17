"""Joints that yield to what they meet, for any gait that asks. docs/reference/compliance.md explains it.

A servo's torque grows with the gap between its goal and its shaft, so a goal on a short leash cannot push hard.
The leash is then trimmed by the size of the load. The load's sign is never used: the gap tells that.
"""

import math
from typing import Self

import msgspec
import numpy as np

from control.body import Model
from control.gait import Softness
from control.scalars import confined
from control.senses import Senses

RATE_FILTER_RAD_S = 30.0
TRIM_RAD_S = 0.5  # for a load that is wrong by the whole of the duty
LETTING_OUT = 0.25  # of that: a leash that grew while its joint swung freely would make for a hard knock
LEAST_TRIM, MOST_TRIM = 0.4, 1.6  # of the leash that the believed stiffness gives
CLEAR_OF_STALL = 0.88
SLOW_RAD_S, TIRING_S, RESTING_S = 0.2, 0.4, 1.0
STILL_RAD = math.radians(2)  # beyond the play
TELLING_SHARE = 0.3  # of the rated torque: a softer joint may well fail to move
PRESSED_CYCLES = 1.5  # between walls, a sound joint can be wedged for half of one
PRESSED_S = 1.0  # to each side, under a gait that has no cycle


class SoftJoint(msgspec.Struct, array_like=True):
    """The last three count from when it came to `stood_rad`."""

    trim: float = 1.0
    rate_rad_s: float = 0.0
    tiredness: float = 0.0  # from 0 to 1
    given_rad: float = 0.0  # the gait's angle less the goal that was sent
    stood_rad: float = 0.0
    pressed_up_s: float = 0.0
    pressed_down_s: float = 0.0
    pressed_rad: float = 0.0  # of the gait's phase


class Yielding(msgspec.Struct):
    joints: list[SoftJoint]
    phase_rad: float | None = None  # when jams were last looked for

    @classmethod
    def start(cls, joints: int) -> Self:
        return cls([SoftJoint() for _ in range(joints)])


class Compliance:
    def __init__(self, model: Model, stall_load: float) -> None:
        """`stall_load` is the duty at which the guards take a joint that stands still for stalled."""
        self._standing_load = CLEAR_OF_STALL * stall_load
        self._servo, self._step_s = model.body.servo, model.step_s
        self._late_s = model.body.servo.lag_s + model.step_s
        self._blend = min(RATE_FILTER_RAD_S * model.step_s, 1.0)

    def soften(
        self, state: Yielding, wanted_rad: list[float], senses: Senses, softness: Softness
    ) -> list[float]:
        """`wanted_rad`, brought nearer to each joint that would otherwise push too hard."""
        servo, blend, late_s, standing_load = self._servo, self._blend, self._late_s, self._standing_load
        goals_rad, half_play_rad = wanted_rad.copy(), servo.play_rad / 2
        angles, rates, loads = senses.angles_rad.tolist(), senses.rates_rad_s.tolist(), senses.loads.tolist()
        shares = _shares(softness, len(angles))
        for place, joint in enumerate(state.joints):
            joint.rate_rad_s = rate = joint.rate_rad_s + blend * (rates[place] - joint.rate_rad_s)
            load, torque_nm = abs(loads[place]), shares[place] * servo.rated_torque_nm
            torque_nm = torque_nm if torque_nm < servo.usable_torque_nm else servo.usable_torque_nm
            pressed = joint.given_rad != 0 or load > standing_load
            if pressed or joint.tiredness:
                torque_nm -= self._tire(joint, torque_nm, pressed=pressed)
            stretch_rad, gap_rad = torque_nm / servo.stiffness_nm_rad, wanted_rad[place] - angles[place]
            closing_rad_s = rate if gap_rad > 0 else -rate
            over_rad = abs(gap_rad) - joint.trim * stretch_rad - half_play_rad - late_s * closing_rad_s
            # Part of each duty only keeps up the joint's speed.
            spare = torque_nm / servo.stall_torque_nm - load + closing_rad_s / servo.unloaded_rad_s
            if spare < 0 or 0 < over_rad < softness.most_rad:
                trimming = (
                    TRIM_RAD_S * self._step_s / stretch_rad * spare * (1.0 if spare < 0 else LETTING_OUT)
                )
                joint.trim = confined(joint.trim + trimming, LEAST_TRIM, MOST_TRIM)
            if over_rad > 0:
                joint.given_rad = math.copysign(min(over_rad, softness.most_rad), gap_rad)
                goals_rad[place] -= joint.given_rad
            else:
                joint.given_rad = 0.0
        return goals_rad

    def _tire(self, joint: SoftJoint, most_nm: float, *, pressed: bool) -> float:
        """Returns the torque that it must do without: it may pass the stall guard's only while that moves it."""
        tiring = 1 / TIRING_S if pressed and abs(joint.rate_rad_s) < SLOW_RAD_S else -1 / RESTING_S
        joint.tiredness = confined(joint.tiredness + self._step_s * tiring, 0.0, 1.0)
        return joint.tiredness * max(most_nm - self._standing_load * self._servo.stall_torque_nm, 0.0)

    def jammed(
        self, state: Yielding, senses: Senses, softness: Softness, phase_rad: float | None
    ) -> int | None:
        """A chore: the first joint that does not move, whichever way it is pressed. One that leans moves back."""
        cycled_rad = 0.0 if phase_rad is None or state.phase_rad is None else abs(phase_rad - state.phase_rad)
        state.phase_rad, still_rad, jams = phase_rad, STILL_RAD + self._servo.play_rad, []
        angles = senses.angles_rad.tolist()
        for place, joint in enumerate(state.joints):
            if abs(angles[place] - joint.stood_rad) >= still_rad:
                joint.stood_rad = angles[place]
                joint.pressed_up_s = joint.pressed_down_s = joint.pressed_rad = 0.0
            elif joint.given_rad:
                joint.pressed_up_s += senses.chore_step_s * (joint.given_rad > 0)
                joint.pressed_down_s += senses.chore_step_s * (joint.given_rad < 0)
                joint.pressed_rad += cycled_rad
                if (
                    min(joint.pressed_up_s, joint.pressed_down_s) > PRESSED_S
                    if phase_rad is None
                    else joint.pressed_rad > PRESSED_CYCLES * math.tau
                ) and _shares(softness, len(angles))[place] >= TELLING_SHARE:
                    jams.append(place)
        return jams[0] if jams else None


def _shares(softness: Softness, joints: int) -> list[float]:
    share = softness.rated_share
    shares: list[float] = [share] * joints if type(share) is float else np.full(joints, share, float).tolist()
    return shares
