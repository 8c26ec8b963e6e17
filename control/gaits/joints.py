"""The two gaits that take joint angles from the operator."""

import math

import msgspec
import numpy as np

from control.gait import Action, Gait, Goal
from control.section import Section
from control.senses import Senses

STILL_RAD_S = 0.2
STILL_FOR_S = 0.2
ARRIVED_RAD = math.radians(6)


class NoSettings(Section, frozen=True):
    pass


class JointsState(msgspec.Struct):
    still_s: float = 0.0


class Joints(Gait[NoSettings, JointsState]):
    """Follows joint targets that a script streams."""

    name = "joints"
    settings_type = NoSettings
    state_type = JointsState
    accepts = frozenset({"angles"})

    def refusal(self, senses: Senses, goal: Goal) -> str | None:
        return (
            "it needs joint angles: use `snakebot pose` or the Python client"
            if goal.angles_rad is None
            else None
        )

    def start(self, senses: Senses, goal: Goal) -> JointsState:
        return JointsState()

    def step(self, state: JointsState, senses: Senses, goal: Goal) -> Action:
        assert goal.angles_rad is not None
        return Action(goal.angles_rad)


class Pose(Joints):
    """Eases to a shape and ends there."""

    name = "pose"

    def refusal(self, senses: Senses, goal: Goal) -> str | None:
        if goal.angles_rad is not None:
            limits = self.model.body.limits_rad
            joint = int((np.abs(goal.angles_rad) - limits).argmax())
            # Limits are whole counts, a little short of the degrees in the settings.
            if abs(goal.angles_rad[joint]) > limits[joint] + math.radians(0.1):
                asked, limit = math.degrees(goal.angles_rad[joint]), math.degrees(limits[joint])
                return f"{asked:g}° is beyond joint {joint + 1}'s limit of {limit:.0f}°"
        return super().refusal(senses, goal)

    def step(self, state: JointsState, senses: Senses, goal: Goal) -> Action:
        action = super().step(state, senses, goal)
        state.still_s = (
            state.still_s + senses.step_s if np.abs(senses.rates_rad_s).max() < STILL_RAD_S else 0.0
        )
        if state.still_s >= STILL_FOR_S:
            errors = np.abs(action.angles_rad - senses.angles_rad)
            if errors.max() <= ARRIVED_RAD:
                action.done = "The robot holds the pose"
            else:
                action.failure = (
                    f"Joint {errors.argmax() + 1} stopped {math.degrees(errors.max()):.0f}° short"
                )
        return action
