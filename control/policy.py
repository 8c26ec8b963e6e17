"""A gait whose angles come from a learnt policy. The learning environment runs this same code."""

import math
from abc import abstractmethod

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from control.body import Floats
from control.gait import Action, Gait, Goal, SettingsT
from control.senses import Senses

Observation = dict[str, NDArray[np.float32]]

LARGEST_RATE_RAD_S = 20.0  # four times a servo's top speed; it gives the observation bounds


class PolicyState(msgspec.Struct):
    action: Floats  # the last, as a share of each joint's limit
    before: Floats  # the one before, from which the goals glide to it
    angles_rad: Floats  # these two are from the last decision
    decided_s: float
    ticks_left: int = 0
    phase_rad: float = 0.0


class Policy(Gait[SettingsT, PolicyState]):
    """Subclass it with a `name`, a `settings_type` and `decide`. docs/reference/learning.md says how."""

    state_type = PolicyState
    accepts = frozenset({"heading"})
    needs_imu = True
    spatial = True  # nothing is known of how it will move, so the planar model is not relied on
    zigzags = True
    # Give both the values that it was trained with.
    decision_hz = 10.0
    clock_hz = 0.4

    @abstractmethod
    def decide(self, observation: Observation) -> ArrayLike:
        """Where each joint is to be by the next decision, from -1 to 1 of its limit."""

    @property
    def decision_ticks(self) -> int:
        return max(round(1 / (self.decision_hz * self.model.step_s)), 1)

    def start(self, senses: Senses, goal: Goal) -> PolicyState:
        shape = np.clip(senses.angles_rad / self.model.body.limits_rad, -1, 1)
        return PolicyState(shape, shape, senses.angles_rad, senses.time_s)

    def step(self, state: PolicyState, senses: Senses, goal: Goal) -> Action:
        if not state.ticks_left:
            self.take(state, senses, self.decide(self.observe(state, senses, goal)))
        return Action(self.glide(state), state.phase_rad)

    def observe(self, state: PolicyState, senses: Senses, goal: Goal) -> Observation:
        """The rates are means since the last decision, since one tick's are coarse."""
        elapsed_s = max(senses.time_s - state.decided_s, senses.step_s)
        rates_rad_s = (senses.angles_rad - state.angles_rad) / elapsed_s
        error_rad = goal.heading_rad - senses.heading_rad
        parts: dict[str, ArrayLike] = {
            "angles_rad": senses.angles_rad,
            "clock": (math.cos(state.phase_rad), math.sin(state.phase_rad)),
            "head_yaw_rate_rad_s": _bounded([senses.head_yaw_rate_rad_s]),
            "heading_error": (math.cos(error_rad), math.sin(error_rad)),
            "last_action": state.action,
            "loads": senses.loads,
            "rates_rad_s": _bounded(rates_rad_s),
            "up": senses.up,
        }
        return {name: np.array(part, dtype=np.float32) for name, part in parts.items()}

    def take(self, state: PolicyState, senses: Senses, action: ArrayLike) -> None:
        shares = np.asarray(action, dtype=float)
        if shares.shape != state.action.shape:
            raise ValueError(f"an action has the shape {state.action.shape}, not {shares.shape}")
        if not np.isfinite(shares).all():
            raise ValueError("an action must not hold NaN or infinity")
        state.before, state.action = state.action, np.clip(shares, -1, 1)
        state.angles_rad, state.decided_s = senses.angles_rad, senses.time_s
        state.ticks_left = self.decision_ticks

    def glide(self, state: PolicyState) -> Floats:
        """One tick's angles. A jump at each decision would jerk the gears."""
        state.ticks_left -= 1
        state.phase_rad += math.tau * self.clock_hz * self.model.step_s
        left = state.ticks_left / self.decision_ticks
        angles_rad: Floats = (
            state.action + left * (state.before - state.action)
        ) * self.model.body.limits_rad
        return angles_rad


def _bounded(rates_rad_s: ArrayLike) -> Floats:
    bounded: Floats = np.clip(rates_rad_s, -LARGEST_RATE_RAD_S, LARGEST_RATE_RAD_S)
    return bounded
