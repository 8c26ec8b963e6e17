"""A gait that is anchored at once, as the concertina is once it has found its walls."""

import msgspec
import numpy as np

from snakebot.plugin import Action, Gait, Section


class Nothing(msgspec.Struct):
    pass


class Clinging(Gait):
    name, settings_type, state_type = "clinging", Section, Nothing

    def start(self, senses, goal):
        return Nothing()

    def step(self, state, senses, goal):
        return Action(np.full(self.model.body.joint_count, 0.3), anchored=True)
