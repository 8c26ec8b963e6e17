"""A crawl that feels its way among whatever it meets. docs/reference/compliant.md explains it."""

import cmath
import math
from collections.abc import Iterable, Mapping
from itertools import accumulate
from operator import add
from typing import Annotated, Any

import msgspec
import numpy as np

from control.body import Model
from control.estimation.chassis import TIPPED_FOR_S, TIPPED_RAD
from control.feeling import inching
from control.feeling.bends import Bends
from control.feeling.helm import Helm
from control.feeling.lifting import Lift, Lifting
from control.feeling.pressing import Pressing, excess_nm
from control.feeling.reckoning import Moved
from control.feeling.strides import STRIDE_RAD, USUAL_PAUSE_S, Strides
from control.feeling.tactics import StrideReport, Tactics, WaySearch
from control.gait import Action, Gait, Goal, Softness
from control.model import vhc
from control.scalars import approach, clamp, confined, nearest_turn
from control.section import Section, within
from control.senses import Senses, shaft_torques_nm

FEWEST_WAVES, MOST_LAG_RAD = 1.17, math.radians(80)  # along the body, and between two joints
TRAVEL_SHARE = 0.6  # of the joints' limits, for the wave
GRIP = 0.6  # the body's speed over the wave's, on a usual belly
FASTEST_RAD_S, SPARE = 2.4, 0.85  # beyond that pace it coasts through its pauses
LEARNING, LEAST_STRIDE = 0.3, 0.5  # of each stride's error, and of a free stride
SHORTEST_JUDGED = 0.3  # of a stride's phase
GROWING, CHANGING = 0.4, 0.3  # shares for each radian of phase: of the wave, and from it to inching
# Crests that rub both walls carry the body backwards, so the wave narrows as soon as it is squeezed.
SQUEEZED_NM, WIDENING_NM, NARROWING_RAD, NARROWEST = 0.1, 0.03, 0.3, 0.74
HIGHER = 0.3  # it lifts this much further on a second try, or with a limp joint
GIVE_RAD = 0.4  # for each N·m and radian of phase
RIGHTING_S = 20.0  # the core would stop it too soon if it set `needs_belly`, so it watches its own roll
DOING = {
    "going": None,
    "lifting": "something holds it up, so it tries to climb over",
    "turning": "something holds it up, so it tries to go round",
    "backing": "something holds it up, so it backs off",
    "withdrawing": "it has slid into a branch that leads away from the heading, so it backs out to try the other",
}
INCHING = "the wave gets it nowhere on this floor, so it inches"


class CompliantSettings(Section, frozen=True):
    speed_m_s: Annotated[float, within(-1, 1, "The speed when a drive gives none")] = 0.12
    wavelength_m: Annotated[float, within(0.2, 3, "Along the body; a shorter wave fits a narrower duct")] = (
        0.78
    )
    swing_deg: Annotated[float, within(10, 70, "How far each link points to either side of the way")] = 35.0
    ripple_deg: Annotated[float, within(0, 40, "How far each pitch joint bends, to get over things")] = 18.0
    tries: Annotated[int, within(1, 100, "At one place, before it gives up")] = 8


class Groping(msgspec.Struct):
    wave: vhc.Wave
    bends: Bends
    lift: Lift
    search: WaySearch
    stride_m_rad: float  # what it expects, from the strides so far
    strides: Strides = msgspec.field(default_factory=Strides)
    pressing: Pressing = msgspec.field(default_factory=Pressing)
    helm: Helm = msgspec.field(default_factory=Helm)
    inch: inching.Inch = msgspec.field(default_factory=inching.Inch)
    way: int = 0  # that the drive is to go: 1 for head first. It changes only in a pause
    grown: float = 0.0  # these two are shares of the wave's amplitude
    width: float = 1.0
    roll_rad: float = 0.0
    tipped_s: float = 0.0
    speed_m_s: float = 0.0  # over the last stride and its pause
    strode_s: float = 0.0  # since then
    measured_m: float = 0.0  # in all the strides before this one, head first
    last_m_rad: float = 0.0  # the last one's length, for its phase, which is the best guess for this one


class Compliant(Gait[CompliantSettings, Groping]):
    """Feels its way among posts, along ducts and over low obstacles."""

    name = "compliant"
    settings_type = CompliantSettings
    state_type = Groping
    accepts = frozenset({"heading", "speed"})
    needs_imu = True
    explores = True

    def __init__(self, settings: CompliantSettings, model: Model, laws: Mapping[str, type[Any]]) -> None:
        super().__init__(settings, model, laws)
        body = self._body = model.body
        self._yaw_joints: list[int] = body.yaw_joints.tolist()
        count = self._count = len(body.yaw_joints)
        apart_m = float(np.diff(np.cumsum(body.link_lengths_m)[body.yaw_joints]).mean())
        lag_rad = math.tau * max(apart_m / settings.wavelength_m, FEWEST_WAVES / (count + 1))
        self._lag_rad = min(lag_rad, MOST_LAG_RAD)
        self._travel_rad = float(body.limits_rad[body.yaw_joints].min())
        amplitude_rad = 2 * math.sin(self._lag_rad / 2) * math.radians(settings.swing_deg)
        self._amplitude_rad = min(amplitude_rad, TRAVEL_SHARE * self._travel_rad)
        self._fastest = min(FASTEST_RAD_S, SPARE * vhc.fastest_phase_rate(body.servo, self._amplitude_rad))
        self._free_m_rad = GRIP * apart_m / self._lag_rad
        self._lifting = Lifting(model, math.radians(settings.ripple_deg))
        self._length_m = float(body.link_lengths_m.sum())
        self._tactics = Tactics(
            self._length_m,
            self._free_m_rad * STRIDE_RAD,
            can_lift=self._lifting.able,
            can_inch=not self._lifting.able and count >= inching.FEWEST_JOINTS,
        )

    @classmethod
    def obstacle(cls, model: Model) -> str | None:
        return vhc.too_few_joints(model.body, 4)

    def start(self, senses: Senses, goal: Goal) -> Groping:
        """Whatever part of its present shape is not a wave is taken for a bend of the way."""
        angles_rad, lags_rad = (
            senses.angles_rad[self._body.yaw_joints],
            self._lag_rad * np.arange(self._count),
        )
        fitted = complex(2j * (angles_rad - angles_rad.mean()) @ np.exp(1j * lags_rad) / self._count)
        wave = vhc.Wave(self._lag_rad, min(abs(fitted), self._amplitude_rad), cmath.phase(fitted))
        bends = Bends.start((angles_rad - wave.angles(self._count)).tolist())
        lift = Lift(senses.angles_rad[self._body.pitch_joints].tolist())
        return Groping(
            wave,
            bends,
            lift,
            WaySearch(senses.heading_rad),
            self._free_m_rad,
            grown=wave.amplitude_rad / self._amplitude_rad,
            last_m_rad=LEAST_STRIDE * self._free_m_rad,
        )

    def step(self, state: Groping, senses: Senses, goal: Goal) -> Action:
        speed_m_s = self.settings.speed_m_s if goal.speed_m_s is None else goal.speed_m_s
        asked = (speed_m_s > 0) - (speed_m_s < 0)
        pace_rad_s = self._pace_rad_s(state, speed_m_s) if senses.oriented else 0.0
        turns_back = asked != state.way and not state.strides.pausing
        stride = state.strides.step(self._body, senses, pace_rad_s, cut_short=turns_back)
        state.strode_s += senses.step_s
        if stride:
            self._take_stride(state, senses, goal, asked, *stride)
        search, wave = state.search, state.wave
        way = -state.way if search.backs else state.way
        wave.advance(way * pace_rad_s * state.strides.share, senses.step_s)
        advance_rad = abs(wave.rate_rad_s) * senses.step_s

        # Lists: for so few joints, and with cold caches, arrays would double the cost of this step.
        torques_nm: list[float] = shaft_torques_nm(self._body.servo, senses).tolist()
        for joint in senses.limp:
            torques_nm[joint] = 0.0
        self._give(state, senses, torques_nm, advance_rad)
        self._steer(state, senses, goal, way, advance_rad)
        bends_rad = self._bends_rad(state, senses.limp)
        if "learning" in senses.chores:
            state.roll_rad = self._lifting.roll_rad(state.roll_rad, senses)
        effort = 1 + HIGHER * (search.tries > 3 or bool(senses.limp))
        rears = way * self._tactics.rears(search) * effort
        self._lifting.step(
            state.lift, torques_nm, state.roll_rad, advance_rad, ripples=search.ripples * effort, rears=rears
        )
        signals = {
            "steer_rad": state.helm.steer_rad,
            "amplitude_rad": wave.amplitude_rad,
            "tries": search.tries,
            "travelled_m": state.measured_m,
        }
        return Action(
            np.array(
                self._lifting.angles_rad(state.lift, wave, bends_rad, state.roll_rad * self._lifting.able)
            ),
            wave.cycled_rad,
            signals,
            speed_m_s=state.speed_m_s if asked else 0.0,
            warning=self._warning(search),
            failure=self._failure(state, senses.step_s),
            soft=Softness(),
            progress=self._tactics.headway(search) if asked else "unknown",
            travelled_m=state.measured_m + way * state.last_m_rad * state.strides.phase_rad,
        )

    def _pace_rad_s(self, state: Groping, speed_m_s: float) -> float:
        if not speed_m_s:
            return 0.0
        if state.search.inches:
            return min(math.tau * abs(speed_m_s) / (inching.TAKEN_UP * self._length_m), FASTEST_RAD_S)
        moving_s = state.stride_m_rad * STRIDE_RAD / abs(speed_m_s) - USUAL_PAUSE_S
        return STRIDE_RAD / max(moving_s, STRIDE_RAD / self._fastest)

    def _take_stride(
        self, state: Groping, senses: Senses, goal: Goal, asked: int, moved: Moved, phase_rad: float
    ) -> None:
        way, search = state.way, state.search
        waves_own_m = self._free_m_rad / GRIP * phase_rad
        moved = moved._replace(body_m=clamp(moved.body_m, waves_own_m))
        state.speed_m_s, state.strode_s = moved.body_m / state.strode_s, 0.0
        state.measured_m += moved.body_m
        state.last_m_rad = abs(moved.body_m) / max(phase_rad, STRIDE_RAD)
        if asked != way:
            state.way, state.search = asked, WaySearch(senses.heading_rad, slick=search.slick)
        elif phase_rad > SHORTEST_JUDGED * STRIDE_RAD:
            if search.move == "going":
                made_m_rad = max(way * moved.body_m / phase_rad, LEAST_STRIDE * self._free_m_rad)
                state.stride_m_rad += LEARNING * (made_m_rad - state.stride_m_rad)
            directions_rad, half = self._directions_rad(state, senses)[::way], self._count // 2
            leading_rad, trailing_rad = _mean(directions_rad[:half]), _mean(directions_rad[-half:])
            lead_m = moved.head_m if way > 0 else -moved.tail_m
            share = phase_rad / STRIDE_RAD
            stride = StrideReport(
                way * moved.body_m, lead_m, share, leading_rad, trailing_rad, goal.heading_rad
            )
            self._tactics.judge(search, stride)

    def _followed_rad(self, wave: vhc.Wave) -> float:
        """The first joint's phase, as late as the servos follow."""
        return wave.phase_rad - wave.rate_rad_s * (self._body.servo.lag_s + self.model.step_s)

    def _directions_rad(self, state: Groping, senses: Senses) -> list[float]:
        """Of each segment from the head, with the wave taken out."""
        wave, angles_rad, head_rad = state.wave, senses.angles_rad.tolist(), senses.head_yaw_rad
        swing_rad, lag_rad = wave.amplitude_rad / 2 / math.sin(wave.lag_rad / 2), wave.lag_rad
        phase_rad = self._followed_rad(wave) + lag_rad / 2
        return [
            head_rad - behind_rad + swing_rad * math.cos(phase_rad - lag_rad * place)
            for place, behind_rad in enumerate(_from_head_rad(map(angles_rad.__getitem__, self._yaw_joints)))
        ]

    def _give(self, state: Groping, senses: Senses, torques_nm: list[float], advance_rad: float) -> None:
        """Fit the wave and the bends to what the body feels."""
        wave, pressing, yaw = state.wave, state.pressing, self._yaw_joints
        phase_rad = self._followed_rad(wave)
        met_nm = pressing.follow(
            [torques_nm[joint] for joint in yaw],
            [phase_rad - wave.lag_rad * place for place in range(self._count)],
            wave.amplitude_rad * wave.rate_rad_s**2,
            wave.rate_rad_s * senses.step_s,
        )
        squeezed_nm = max(pressing.squeeze_nm - SQUEEZED_NM, -WIDENING_NM)
        narrowing = NARROWING_RAD / self._amplitude_rad * squeezed_nm * advance_rad
        state.width = confined(state.width - narrowing, NARROWEST, 1.0)
        state.grown = approach(state.grown, 1.0, GROWING * advance_rad)
        state.inch.share = approach(state.inch.share, float(state.search.inches), CHANGING * advance_rad)
        wave.amplitude_rad = self._amplitude_rad * state.grown * state.width * (1 - state.inch.share)
        wave.lag_rad = approach(wave.lag_rad, self._lag_rad, vhc.RESHAPE_RAD_S / self._count * senses.step_s)
        yielded_rad = [0.0] * len(torques_nm) if senses.yielded_rad is None else senses.yielded_rad.tolist()
        giving = -advance_rad * (1 - state.inch.share)
        state.bends.give(
            [
                giving * (GIVE_RAD * excess_nm(met) + yielded_rad[joint])
                for met, joint in zip(met_nm, yaw, strict=True)
            ]
        )

    def _steer(self, state: Groping, senses: Senses, goal: Goal, way: int, advance_rad: float) -> None:
        search, helm = state.search, state.helm
        mean_rad = _mean(self._directions_rad(state, senses))
        # Where the leading end will point once the bends that it has been given have had their way.
        behind_rad = _from_head_rad(state.bends.at_joints())
        lead_rad = mean_rad + _mean(behind_rad) - behind_rad[1 if way > 0 else -2]
        turning = search.move == "turning"
        aim_rad = nearest_turn(search.aside_rad if turning else goal.heading_rad, mean_rad)
        if state.inch.share:
            state.inch.step(way * advance_rad / math.tau, aim_rad - mean_rad, hard=turning)
        if self._tactics.forces_turn(search):
            helm.followed = 1.0
        error_rad = 0.0 if search.backs or search.inches else aim_rad - lead_rad
        new_rad = helm.step(error_rad, way, state.pressing.lean_nm, advance_rad, hard=turning)
        state.bends.slide(way * GRIP * advance_rad / state.wave.lag_rad, new_rad)

    def _bends_rad(self, state: Groping, limp: list[int]) -> list[float]:
        bends_rad = state.bends.at_joints()
        driven = [place for place, joint in enumerate(self._yaw_joints) if joint not in limp] or [0]
        bends_rad[driven[0]] += state.helm.head_rad
        bends_rad[driven[-1]] += state.helm.tail_rad
        if state.inch.share:
            folds_rad = state.inch.share * state.inch.angles_rad(self._count, self._travel_rad)
            return list(map(add, bends_rad, folds_rad.tolist()))
        return bends_rad

    def _warning(self, search: WaySearch) -> str | None:
        if search.inches:
            return INCHING
        return DOING[search.move] if self._tactics.is_held_up(search) else None

    def _failure(self, state: Groping, step_s: float) -> str | None:
        state.tipped_s = state.tipped_s + step_s if abs(state.roll_rad) > TIPPED_RAD else 0.0
        if state.tipped_s > (RIGHTING_S if self._lifting.able else TIPPED_FOR_S):
            return "It lies on its side or back, and cannot right itself here"
        if state.search.tries > self.settings.tries:
            return f"It is stuck, after {self.settings.tries} tries to get past. Try backing it out"
        return None


def _from_head_rad(angles_rad: Iterable[float]) -> list[float]:
    """How far to the right of the head each segment points."""
    return list(accumulate(angles_rad, initial=0.0))


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)
