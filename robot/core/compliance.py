"""Joints that yield to what they meet, for any gait that asks. docs/reference/compliance.md explains it.

A servo's torque grows with the gap between its goal and its shaft, so a goal on a short leash cannot push hard.
The leash is then trimmed by the size of the load. The load's sign is never used: the gap tells that.
"""

import math
from typing import Self

import msgspec
import numpy as np

from control.body import Floats, Model
from control.gait import Softness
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


class Yielding(msgspec.Struct):
    """The arrays have an entry for each joint. The last three count from when it came to `stood_rad`."""

    trims: Floats
    rates_rad_s: Floats
    tiredness: Floats  # from 0 to 1
    given_rad: Floats  # the gait's angle less the goal that was sent
    stood_rad: Floats
    pressed_up_s: Floats
    pressed_down_s: Floats
    pressed_rad: Floats  # of the gait's phase
    phase_rad: float | None = None

    @classmethod
    def start(cls, joints: int) -> Self:
        rates, tiredness, given, stood, up, down, pressed = np.zeros((7, joints))
        return cls(np.ones(joints), rates, tiredness, given, stood, up, down, pressed)


class Compliance:
    def __init__(self, model: Model, stall_load: float) -> None:
        """`stall_load` is the duty at which the guards take a joint that stands still for stalled."""
        self._standing_load = CLEAR_OF_STALL * stall_load
        self._servo = model.body.servo
        self._late_s = model.body.servo.lag_s + model.step_s

    def soften(self, state: Yielding, wanted_rad: Floats, senses: Senses, softness: Softness) -> Floats:
        """`wanted_rad`, brought nearer to each joint that would otherwise push too hard."""
        servo = self._servo
        blend = min(RATE_FILTER_RAD_S * senses.step_s, 1.0)
        state.rates_rad_s = state.rates_rad_s + blend * (senses.rates_rad_s - state.rates_rad_s)
        torque_nm = self._allowed_nm(state, senses, softness)
        stretch_rad = torque_nm / servo.stiffness_nm_rad
        gaps_rad = wanted_rad - senses.angles_rad
        sides = np.sign(gaps_rad)
        closing_rad_s = sides * state.rates_rad_s
        leashes_rad = state.trims * stretch_rad + servo.play_rad / 2 + self._late_s * closing_rad_s
        given_rad = (np.abs(gaps_rad) - leashes_rad).clip(0.0, softness.most_rad)
        # Part of each duty only keeps up the joint's speed.
        loads = np.abs(senses.loads) - closing_rad_s / servo.unloaded_rad_s
        trimming = TRIM_RAD_S * senses.step_s / stretch_rad * (torque_nm / servo.stall_torque_nm - loads)
        on_leash = (given_rad > 0) & (given_rad < softness.most_rad)
        trimming *= np.where(trimming < 0, 1.0, LETTING_OUT * on_leash)
        state.trims = (state.trims + trimming).clip(LEAST_TRIM, MOST_TRIM)
        state.given_rad = sides * given_rad
        goals_rad: Floats = wanted_rad - state.given_rad
        return goals_rad

    def _allowed_nm(self, state: Yielding, senses: Senses, softness: Softness) -> Floats:
        """A joint may push harder than the stall guard allows only while that moves it."""
        most_nm = np.minimum(
            np.multiply(softness.rated_share, self._servo.rated_torque_nm), self._servo.usable_torque_nm
        )
        pressed = (state.given_rad != 0) | (np.abs(senses.loads) > self._standing_load)
        tiring = np.where(pressed & (np.abs(state.rates_rad_s) < SLOW_RAD_S), 1 / TIRING_S, -1 / RESTING_S)
        state.tiredness = (state.tiredness + senses.step_s * tiring).clip(0.0, 1.0)
        burst_nm = np.maximum(most_nm - self._standing_load * self._servo.stall_torque_nm, 0.0)
        return np.asarray(most_nm - state.tiredness * burst_nm)

    def jammed(
        self, state: Yielding, senses: Senses, softness: Softness, phase_rad: float | None
    ) -> int | None:
        """The first joint that does not move, whichever way it is pressed. One that leans on something moves back."""
        cycled_rad = 0.0 if phase_rad is None or state.phase_rad is None else abs(phase_rad - state.phase_rad)
        still = np.abs(senses.angles_rad - state.stood_rad) < STILL_RAD + self._servo.play_rad
        state.phase_rad, state.stood_rad = phase_rad, np.where(still, state.stood_rad, senses.angles_rad)
        state.pressed_up_s = np.where(still, state.pressed_up_s + senses.step_s * (state.given_rad > 0), 0.0)
        state.pressed_down_s = np.where(
            still, state.pressed_down_s + senses.step_s * (state.given_rad < 0), 0.0
        )
        state.pressed_rad = np.where(still, state.pressed_rad + cycled_rad * (state.given_rad != 0), 0.0)
        if phase_rad is None:
            jams = np.minimum(state.pressed_up_s, state.pressed_down_s) > PRESSED_S
        else:
            jams = state.pressed_rad > PRESSED_CYCLES * math.tau
        jams &= np.greater_equal(softness.rated_share, TELLING_SHARE)
        return int(jams.argmax()) if jams.any() else None
