"""The way back from rolling to the gaits that need the belly down."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from control.body import Model
from control.gait import Action, Gait, Goal
from control.gaits.joints import NoSettings
from control.gaits.posture import LOOK_EVERY_S, Poser, Posture, not_orthogonal, too_heavy_to_roll
from control.senses import Senses


class Upright(Gait[NoSettings, Posture]):
    """Rolls onto its belly from its side or back, straightens, and ends there."""

    name = "upright"
    settings_type = NoSettings
    state_type = Posture
    needs_imu = True
    spatial = True

    def __init__(self, settings: NoSettings, model: Model, laws: Mapping[str, type[Any]]) -> None:
        super().__init__(settings, model, laws)
        self._poser = Poser(model, upright=True)
        self._straight = np.zeros(model.body.joint_count, dtype=complex)

    @classmethod
    def obstacle(cls, model: Model) -> str | None:
        return not_orthogonal(model, 6)

    def caveat(self) -> str | None:
        return too_heavy_to_roll(self.model)

    def start(self, senses: Senses, goal: Goal) -> Posture:
        return self._poser.start(senses)

    def step(self, state: Posture, senses: Senses, goal: Goal) -> Action:
        action = Action(
            self._poser.step(state, senses, self._straight, senses.step_s),
            failure=state.failure,
            travelled_m=0.0,
        )
        looked = state.eased_s > state.ease_s + 2 * LOOK_EVERY_S
        if looked and not (state.attempts or state.fallen_s):
            action.done = "It lies straight on its belly"
        return action
