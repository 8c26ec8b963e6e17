"""What the 3-D gaits share: their pace, and steering to a heading. docs/reference/gaits.md describes them."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec
import numpy as np

from control.body import Floats, Model
from control.gait import Action, Gait, Goal
from control.gaits.posture import Poser, Posture, not_orthogonal
from control.model import vhc
from control.model.chain import Points
from control.scalars import approach, clamp, smoothed
from control.section import Section, within
from control.senses import Senses

TRAVEL_SHARE = 0.95  # of the joints' limits; a larger shape is shrunk whole, since a clipped one limps
FEWEST_WAVES = 1.3  # along the body, so that it is mostly carried at two places
# Steering goes by phase and not by time, so that it behaves alike at every pace. These are for each radian.
RIPPLE_FILTER, TRIM_GAIN, STEER_RATE = 0.4, 0.03, 0.3
TURN_OVER = 0.15  # of full lock

Speed = Annotated[float, within(-1, 1, "The nominal speed when a drive gives none")]
Stride = Annotated[float, within(0.01, 50, "Link lengths covered in a cycle; it turns a speed into a pace")]
FullLock = Annotated[float, within(1, 180, "The heading error at which it steers its hardest")]
Sway = Annotated[float, within(1, 60, "How far each joint bends to either side")]
Lift = Annotated[float, within(1, 60, "How far each joint bends up and down")]
Lag = Annotated[float, within(10, 80, "How far each joint trails its neighbour; a short body takes more")]


class SpatialSettings(Section, frozen=True):
    """Each gait gives these its own defaults."""

    speed_m_s: Speed = 0.1
    stride_links: Stride = 1.0
    full_lock_deg: FullLock = 25.0


SettingsT = TypeVar("SettingsT", bound=SpatialSettings)


class Stroke(msgspec.Struct):
    posture: Posture
    goal_rad: float
    turning_rad: float = 0.0  # how much of the turns that were asked for should still be left
    phase_rad: float = 0.0
    rate_rad_s: float = 0.0
    cycled_rad: float = 0.0  # all the phase that has gone by, forwards or backwards
    error_rad: float = 0.0  # the goal less the heading, with less of the gait's ripple
    trim: float = 0.0
    steer: float = 0.0  # from -1 to 1
    resting: bool = False  # lying straight, with nowhere to go


class SpatialGait(Gait[SettingsT, Stroke]):
    """A periodic shape, run at the pace that a nominal speed asks for."""

    state_type = Stroke
    accepts = frozenset({"heading", "speed"})
    needs_imu = True
    spatial = True
    fewest_joints: ClassVar[int] = 8
    fastest_hz: ClassVar[float] = 0.75  # the gaits are proven up to this pace
    upright: ClassVar[bool] = True  # it works on the belly, and rolls there first

    def __init__(self, settings: SettingsT, model: Model, laws: Mapping[str, type[Any]]) -> None:
        super().__init__(settings, model, laws)
        body = model.body
        self.places = (body.joint_count - 1) / 2 - np.arange(body.joint_count)  # joints ahead of the middle
        self.halves = np.sign(self.places)  # 1 in the front half, -1 in the rear
        self.prepare()
        self._poser = Poser(model, upright=self.upright)
        self._m_a_radian = settings.stride_links * float(body.link_lengths_m.mean()) / math.tau

        phases, spacing = np.linspace(0, math.tau, 13, retstep=True)
        cycles = np.array([[self.bends(phase, steer) for phase in phases] for steer in (-1.0, 1.0)])
        self._fit = min(1.0, TRAVEL_SHARE * float(body.limits_rad.min() / np.abs(cycles).max()))
        steepest = self._fit * float(np.abs(np.diff(cycles, axis=1)).max() / spacing)
        self._fastest = min(math.tau * self.fastest_hz, vhc.fastest_phase_rate(body.servo, steepest))

    @abstractmethod
    def prepare(self) -> None:
        """Precompute what `bends` needs."""

    @abstractmethod
    def bends(self, phase_rad: float, steer: float) -> Points:
        """See control/gaits/posture.py. A rising phase is a positive speed, and then a positive `steer` turns left."""

    def lags_rad(self, lag_deg: float) -> Floats:
        """Each joint's lead in phase on the middle of the body, for a wave that runs from head to tail."""
        return self.places * max(math.radians(lag_deg), FEWEST_WAVES * math.tau / len(self.places))

    @classmethod
    def obstacle(cls, model: Model) -> str | None:
        return not_orthogonal(model, cls.fewest_joints)

    def start(self, senses: Senses, goal: Goal) -> Stroke:
        return Stroke(self._poser.start(senses), senses.heading_rad)

    def step(self, state: Stroke, senses: Senses, goal: Goal) -> Action:
        posture, step_s = state.posture, senses.step_s
        speed = self.speed_m_s(goal)
        asked = 0.0 if posture.righting or state.resting else self.pace(speed / self._m_a_radian)
        state.rate_rad_s = approach(
            state.rate_rad_s, clamp(asked, self._fastest), vhc.PHASE_ACCELERATION_RAD_S2 * step_s
        )
        advance_rad = state.rate_rad_s * step_s
        state.phase_rad += advance_rad
        state.cycled_rad += abs(advance_rad)
        if senses.oriented and advance_rad:
            wanted = self.steering(state, goal.heading_rad - senses.heading_rad, goal, abs(advance_rad))
            state.steer = approach(state.steer, wanted, STEER_RATE * abs(advance_rad))

        bends = self.bends(state.phase_rad, state.steer) * (0.0 if state.resting else self._fit)
        angles = self._poser.step(posture, senses, bends, step_s if speed else 0.0)
        signals = {"nominal_speed_m_s": state.rate_rad_s * self._m_a_radian, "steer": state.steer}
        warning, top_m_s = None, self._fastest * self._m_a_radian
        if abs(goal.speed_m_s or 0.0) > top_m_s:
            warning = f"cannot reach {abs(speed):g} m/s; its fastest pace makes a nominal {top_m_s:.3f} m/s"
        travelled_m = state.phase_rad * self._m_a_radian * self.goes_straight
        return Action(
            angles,
            state.cycled_rad,
            signals,
            warning=warning,
            failure=posture.failure,
            travelled_m=travelled_m,
        )

    def speed_m_s(self, goal: Goal) -> float:
        return self.settings.speed_m_s if goal.speed_m_s is None else goal.speed_m_s

    def pace(self, rate_rad_s: float) -> float:
        """The phase rate to run at, given that which the speed asks for."""
        return rate_rad_s

    def steering(self, state: Stroke, error_rad: float, goal: Goal, advance_rad: float) -> float:
        """Proportional, with a trim for the gait's own drift. Run backwards, a shape turns the other way."""
        lock = self.lock(state, error_rad, advance_rad)
        # A turn takes about a cycle for each `full_lock_deg`. A trim that learnt from it would overshoot.
        full_rad = math.radians(self.settings.full_lock_deg)
        state.turning_rad += goal.heading_rad - state.goal_rad
        state.turning_rad -= clamp(state.turning_rad, full_rad) * advance_rad / math.tau
        state.goal_rad = goal.heading_rad
        if abs(state.turning_rad) < TURN_OVER * full_rad and abs(lock + state.trim) < 1:
            state.trim += TRIM_GAIN * lock * advance_rad
        return clamp(lock + state.trim, 1.0) * math.copysign(1.0, state.rate_rad_s)

    def lock(self, state: Stroke, error_rad: float, advance_rad: float) -> float:
        """Filter the heading error, and give it as a share of `full_lock_deg`."""
        state.error_rad = smoothed(state.error_rad, error_rad, RIPPLE_FILTER, advance_rad)
        return state.error_rad / math.radians(self.settings.full_lock_deg)


def crossed_waves(sways_rad: Floats, lift_rad: float, phases_rad: Floats) -> Points:
    """A level wave and an upright one a quarter of a cycle ahead: the body swings one way only while lifted."""
    bends: Points = sways_rad * np.sin(phases_rad) + 1j * lift_rad * np.cos(phases_rad)
    return bends
