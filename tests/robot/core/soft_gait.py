"""A plugin whose wave is too wide for a channel. Its joints are soft unless `share` is 0."""

import math

import msgspec
import numpy as np

from snakebot.plugin import Action, Gait, Section, Softness


class PressSettings(Section, frozen=True):
    share: float = Softness().rated_share
    most_rad: float = 10.0
    period_s: float = 3.0
    has_phase: bool = True


class PressState(msgspec.Struct):
    phase_rad: float = 0.0


class Press(Gait[PressSettings, PressState]):
    """Presses on walls."""

    name = "press"
    settings_type = PressSettings
    state_type = PressState

    def start(self, senses, goal):
        return PressState()

    def step(self, state, senses, goal):
        settings = self.settings
        state.phase_rad += math.tau * senses.step_s / settings.period_s
        angles = math.radians(45) * np.sin(state.phase_rad - np.arange(len(senses.angles_rad)) * 1.1)
        soft = Softness(settings.share, settings.most_rad) if settings.share else None
        return Action(angles, state.phase_rad if settings.has_phase else None, soft=soft)
