"""The front half sidewinds one way and the rear half the other."""

import math

import numpy as np

from control.gait import Action, Goal
from control.gaits.spatial import (
    FullLock,
    Lag,
    Lift,
    SpatialGait,
    SpatialSettings,
    Speed,
    Stride,
    Stroke,
    Sway,
    crossed_waves,
)
from control.model.chain import Points
from control.scalars import clamp
from control.senses import Senses

ARRIVED_RAD = math.radians(1)
NEAR_ENOUGH_RAD = math.radians(2.5)  # once it lies straight; further off, it turns again
LEAST_STEER = 0.2  # a smaller sway is lost in the joints' play
# With much play a greater one is too, so the least grows for each radian of phase that it creeps near its goal.
CREEPING, URGE = 0.7, 0.015


class TurnInPlaceSettings(SpatialSettings, frozen=True):
    speed_m_s: Speed = 0.12
    stride_links: Stride = 3.6
    full_lock_deg: FullLock = 25.0
    sway_deg: Sway = 25.0
    lift_deg: Lift = 6.0
    phase_lag_deg: Lag = 45.0


class TurnInPlace(SpatialGait[TurnInPlaceSettings]):
    """Turns on the spot to a heading and rests there; given none, it keeps turning."""

    name = "turn-in-place"
    settings_type = TurnInPlaceSettings
    goes_straight = False

    def prepare(self) -> None:
        # Both waves run towards the middle, so that their thrusts along the body cancel.
        self._lags = np.abs(self.lags_rad(self.settings.phase_lag_deg))
        self._sways = math.radians(self.settings.sway_deg) * self.halves
        self._lift = math.radians(self.settings.lift_deg)

    def bends(self, phase_rad: float, steer: float) -> Points:
        return crossed_waves(steer * self._sways, self._lift, phase_rad + self._lags)

    def start(self, senses: Senses, goal: Goal) -> Stroke:
        state = super().start(senses, goal)
        state.error_rad = goal.heading_rad - senses.heading_rad
        return state

    def pace(self, rate_rad_s: float) -> float:
        return abs(rate_rad_s)  # run backwards, it turns more slowly and wanders

    def steering(self, state: Stroke, error_rad: float, goal: Goal, advance_rad: float) -> float:
        if not goal.heading_given:
            return math.copysign(1.0, self.speed_m_s(goal))
        lock = self.lock(state, error_rad, advance_rad)
        if lock * state.steer <= 0 or abs(lock) > CREEPING:
            state.trim = 0.0
        else:
            state.trim = min(state.trim + URGE * advance_rad, 1.0)
        return clamp(math.copysign(max(abs(lock), LEAST_STEER, state.trim), lock), 1.0)

    def step(self, state: Stroke, senses: Senses, goal: Goal) -> Action:
        posture, error_rad = state.posture, goal.heading_rad - senses.heading_rad
        if not goal.heading_given:
            resting = False
        elif state.resting:
            resting = not posture.eased or abs(error_rad) <= NEAR_ENOUGH_RAD
        else:
            resting = max(abs(state.error_rad), abs(error_rad)) <= ARRIVED_RAD
        if resting != state.resting and not posture.righting:
            state.resting, state.error_rad, state.trim = resting, error_rad, 0.0
            posture.ease_anew()
        arrived = state.resting and posture.eased and not posture.righting
        action = super().step(state, senses, goal)
        if arrived:
            action.done = "It points along the heading"
        return action
