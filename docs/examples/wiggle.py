"""A plugin with one gait and one law. docs/guide/write-a-gait.md walks through it."""

import math
from typing import Annotated

import msgspec
import numpy as np

from snakebot.plugin import Action, Crawl, Default, Gait, Goal, Section, Senses, Situation, within


class WiggleSettings(Section, frozen=True):
    amplitude_deg: Annotated[float, within(0, 60, "How far the tail swings to either side")] = 20.0
    period_s: Annotated[float, within(0.5, 10, "Time for one swing there and back")] = 2.0


class WiggleState(msgspec.Struct):
    phase_rad: float = 0.0


class Wiggle(Gait[WiggleSettings, WiggleState]):
    """Wags the tail."""

    name = "wiggle"
    settings_type = WiggleSettings
    state_type = WiggleState

    def start(self, senses: Senses, goal: Goal) -> WiggleState:
        return WiggleState()

    def step(self, state: WiggleState, senses: Senses, goal: Goal) -> Action:
        state.phase_rad += math.tau * senses.step_s / self.settings.period_s
        angles = np.zeros(self.model.body.joint_count)
        angles[-1] = math.radians(self.settings.amplitude_deg) * math.sin(state.phase_rad)
        return Action(angles, state.phase_rad, signals={"tail_load": senses.loads[-1]})


class Gentle(Default):
    """The default laws, but for steering: proportional, and never over 6° on a joint."""

    name = "gentle"

    def body(self, crawl: Crawl, now: Situation) -> float:
        return float(np.clip(now.heading_rad - now.direction_rad, -0.1, 0.1))
