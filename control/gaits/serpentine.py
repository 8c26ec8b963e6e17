"""Lateral undulation that holds a heading and a speed. docs/reference/control.md explains it."""

import math
from collections.abc import Mapping
from operator import mul
from typing import Any

import numpy as np

from control.body import Model
from control.crawl import Crawl, Outlook, SerpentineSettings, Situation
from control.estimation.cycle_mean import CycleMean
from control.gait import Action, Aiming, Gait, Goal
from control.laws import CURVE_FILTER, Laws, Published
from control.model import vhc
from control.model.chain import Chain
from control.model.stride import harmonics, stride
from control.rod.front import USUAL_ANCHOR, Front
from control.rod.gaze import Gaze, Glance
from control.scalars import approach, clamp, confined, smoothed
from control.senses import Senses
from control.steering.course import Course
from control.steering.giving import Giving
from control.steering.handover import Curl, Handover, likely_share
from control.steering.suiting import (
    steer_gain,
    suited_wave_rad,
    unhurried_pace_rad_s,
    wave_too_long,
    with_suited_gains,
)
from control.steering.towing import tow
from control.turning import LEAST_LOOKAHEAD_M, Turning

STEEPEST_HEAD_DEG = 60.0
STEER_RATE_RAD_S = 0.7
NECK_RATE_RAD_S = 2.0  # steering swings the neck many times as fast, and the head joint must undo that
RISE_S = 0.15  # in which the steering and the head's aim reach their full rate
HEAD_ACCELERATION_RAD_S2 = 30.0
LEASH_RAD = 0.1  # how far the head joint's goal may run from the joint, beyond the servo's own lag
REVERSAL_RAD_S = 0.08  # a joint slower than this is changing direction
AIM_FILTER_RAD_S = 4.0
KICK_AHEAD_RAD = 0.4  # of phase: the middle of letting a curve out
LEAST_TURN = 1e-3  # in a radian of phase
SLOWEST_CLOSING = 0.2  # likewise
HANDED_LAG = 0.3  # of the phase that the steering takes to reach the tail
COASTING_SHARE = 0.5  # the rest is steered out in time
LOOKAHEAD_RAD = 1.1  # a path is aimed at as far ahead as it takes to turn by this much
GROWN = 0.95  # of the amplitude
HUNTING = (
    "the heading swings from side to side, so the steering is softened; lower `steer_gain` if you set it"
)
CRUISE_ROOM = 1.2  # the integral may ask for this much of the greatest phase rate, and so hold it there
FLAT_OUT = 0.97  # of the greatest phase rate
STEADY, STEADY_M_S = 0.02, 1e-4  # speeds this close count as the same


class Serpentine(Gait[SerpentineSettings, Crawl]):
    """Crawls like a snake to a heading and a speed, with its head held steady."""

    name = "serpentine"
    needs_belly = True
    settings_type = SerpentineSettings
    state_type = Crawl
    accepts = frozenset({"heading", "speed", "law", "path", "look"})
    needs_imu = True
    odometry = True

    def __init__(self, settings: SerpentineSettings, model: Model, laws: Mapping[str, type[Any]]) -> None:
        super().__init__(settings, model, laws)
        body, servo = model.body, model.body.servo
        self._choices: dict[str, Laws] = {}
        self._yaw_joints: list[int] = body.yaw_joints.tolist()
        self._count = len(body.yaw_joints)
        self._head = self._yaw_joints[0]
        self._slack = settings.play_take_up * servo.play_rad / 2
        self._head_limit = max(float(body.limits_rad[self._head]) - self._slack, 0.0)
        self._leash = LEASH_RAD + servo.speed_rad_s * (servo.lag_s + model.step_s)

        # Weighted by their share of the body's angular momentum, the segments' swings nearly cancel.
        chain = Chain.of(body)
        shares = chain.coupling_kg_m2.sum(axis=0)
        shares[0] = 0.0
        to_direction = np.zeros(body.joint_count)
        to_direction[body.yaw_joints] = shares @ chain.spread / shares.sum()
        self._to_direction: list[float] = to_direction.tolist()
        self._to_neck: list[float] = [0.0, *(-to_direction[body.yaw_joints[1:]]).tolist()]

        travel = max(float(body.limits_rad[body.yaw_joints[1:]].min()) - self._slack, 0.0)
        steer = math.radians(min(settings.steer_limit_deg, settings.curl_limit_deg / (self._count - 1)))
        amplitude, self._lag = suited_wave_rad(settings, model)
        fit = min(1.0, travel / (amplitude + steer))
        self._amplitude, self._steer_limit = fit * amplitude, fit * steer
        self._steer_rate = min(STEER_RATE_RAD_S, NECK_RATE_RAD_S / abs(sum(self._to_neck)))
        self._fastest = min(settings.phase_rate_rad_s, vhc.fastest_phase_rate(servo, self._amplitude))

        self._gaze = Gaze(body, settings.look_links, travel - self._amplitude)
        self._handover = Handover(model, self._lag)
        self._giving = Giving(model, self._to_neck)
        self.stride = stride(chain, model.ground, self._amplitude, self._lag)
        self.settings = with_suited_gains(settings, self.stride)
        self._usual_gain = steer_gain(self.stride.turning, self.stride.following)
        self._unhurried = unhurried_pace_rad_s(settings)
        self.turning = self._turning()

    def _turning(self) -> Turning:
        stride, lead_rad = self.stride, math.radians(self.settings.head_lead_deg)
        tightest = stride.turning * self._steer_limit + stride.following * lead_rad
        closing = max((self.settings.steer_gain or 0.0) * stride.turning + stride.following, SLOWEST_CLOSING)
        handing_rad = likely_share(self.model) * self._lag * (self._count - 1)
        lag_rad = 1 / closing + 1 / CURVE_FILTER + HANDED_LAG * handing_rad
        travel_m = stride.travel_m_rad
        return Turning(
            travel_m / max(stride.on_arc * self._steer_limit, LEAST_TURN),
            travel_m * lag_rad,
            max(LOOKAHEAD_RAD * travel_m / max(tightest, LEAST_TURN), LEAST_LOOKAHEAD_M),
        )

    @classmethod
    def obstacle(cls, model: Model) -> str | None:
        return vhc.too_few_joints(model.body, 3)

    @classmethod
    def aiming(cls, settings: SerpentineSettings, model: Model) -> Aiming:
        anchor = Front(model.body, USUAL_ANCHOR)
        return Aiming(anchor.links, True, Front(model.body, settings.look_links).lifts, anchor.easy_look_m())

    def caveat(self) -> str | None:
        if not wave_too_long(self.model):
            return None
        return "its yaw joints are so far apart for its weight that it may steer loosely and run hot on a grippy floor"

    def refusal(self, senses: Senses, goal: Goal) -> str | None:
        if goal.law not in self.laws:
            return f"there is no law '{goal.law}'; choose from {', '.join(self.laws)}"
        if goal.look_m and issubclass(self.laws[goal.law], Published):
            return f"the law '{goal.law}' steers with the head, so the head cannot look elsewhere"
        if goal.look_m and (refusal := self._gaze.refusal(goal.look_m, "gaits.serpentine.look_links")):
            return refusal
        if (towing := tow(self.model.body, senses.limp, self._speed_m_s(goal))) and towing.trouble:
            return towing.trouble
        rise_deg = math.degrees(math.asin(clamp(senses.up[0], 1.0)))
        if abs(rise_deg) > STEEPEST_HEAD_DEG:
            return (
                f"the head points {abs(rise_deg):.0f}° {'up' if rise_deg > 0 else 'down'}; "
                "lay the robot flat or, if it lies flat already, run `snakebot calibrate imu`"
            )
        return None

    def start(self, senses: Senses, goal: Goal) -> Crawl:
        # A wave that grows from this phase swings the body into the turn, which saves up to a third of a cycle.
        phase = math.pi if goal.heading_rad > senses.heading_rad else 0.0
        neck_rad = self._neck_rad(senses)
        return Crawl(
            vhc.Wave(self._lag, phase_rad=phase),
            goal.law,
            head_rad=float(senses.angles_rad[self._head]),
            aim_rad=senses.head_yaw_rad,
            neck_rad=neck_rad,
            bent_rad=neck_rad,
        )

    def step(self, state: Crawl, senses: Senses, goal: Goal) -> Action:
        settings, wave, step = self.settings, state.wave, senses.step_s
        speed = self._speed_m_s(goal)
        towing = tow(self.model.body, senses.limp, speed) if senses.limp else None
        curl = state.curl = state.curl or self._handover.start(state.steer_rad)
        now = self._situation(state, curl, senses, goal.heading_rad, speed)
        amplitude, lag, fastest = self._amplitude, self._lag, self._fastest
        if towing:
            towing.ease_steering(now)
            amplitude, lag, fastest = towing.wave(amplitude, lag, fastest, now)
        glance = self._glance(state, now, goal)
        laws = self._laws(state, goal.law) if speed and senses.oriented else None
        if speed:
            wave.reshape(amplitude, lag, self._count, step)
        if laws:
            self._pace(state, now, laws, fastest)
        elif speed:
            wave.advance(wave.rate_rad_s, step)  # ride through a gap in the IMU's samples
        else:
            wave.advance(approach(wave.rate_rad_s, 0.0, settings.phase_acceleration_rad_s2 * step), step)
            state.cruise_rad_s = wave.rate_rad_s
        self._steer(state, laws.body(state, now) if laws else state.steer_rad, step)
        self._handover.step(curl, state.steer_rad, wave.rate_rad_s * step)

        # Lists: for so few joints, and with cold caches, arrays would double the cost of this step.
        angles = glance.offsets_rad.tolist() if glance else [0.0] * len(senses.angles_rad)
        swings, neck = wave.angles(self._count), 0.0
        offsets = [state.steer_rad, *curl.offsets_rad]
        for joint, swing, offset, share in zip(self._yaw_joints, swings, offsets, self._to_neck, strict=True):
            angles[joint] += swing + offset
            neck += share * angles[joint]
        if senses.yielded_rad is not None and not towing:
            neck += self._giving.make_up(senses.yielded_rad, angles)
        if state.bent_rad:  # the shape that it started in fades, and swings the neck as well
            lowest, highest = sorted((0.0, state.bent_rad))
            state.bent_rad = confined(self._neck_rad(senses) - neck, lowest, highest)
            neck += state.bent_rad
        head_wave = swings[0]
        now.head_wave_rate_rad_s = (head_wave - state.head_wave_rad) / step
        now.neck_rate_rad_s = (neck - state.neck_rad) / step
        if towing:
            self._turn_head(state, senses, towing.head(state, now, head_wave, self._count))
        elif laws:
            self._aim(state, now, laws.head_lead_rad(), glance)
            self._turn_head(state, senses, laws.head(state, now))
        elif glance and senses.oriented:  # standing still, and looking
            self._aim(state, now, math.radians(settings.head_lead_deg), glance)
            closing = settings.up2 * (state.aim_rad - senses.head_yaw_rad)
            self._turn_head(state, senses, now.aim_rate_rad_s - now.neck_rate_rad_s + closing)
        else:
            state.aim_rad, state.aim_rate_rad_s, state.offset_rate_rad_s = senses.head_yaw_rad, 0.0, 0.0
            self._turn_head(state, senses, -now.neck_rate_rad_s)
        state.head_wave_rad, state.neck_rad = head_wave, neck

        angles[self._head] = state.head_rad
        self._take_up(wave, angles)
        self._giving.level(state.levels_rad, senses, 0.0 if glance else wave.rate_rad_s * step, angles)
        signals = now.signals | {
            "phase_rate_rad_s": wave.rate_rad_s,
            "steer_rad": state.steer_rad,
            "course_rad": now.direction_rad,
            "head_aim_rad": state.aim_rad,
            "head_offset_rad": state.head_rad - head_wave,
        }
        warning = self._shortfall(state, now) or (glance.warning if glance else None)
        warning = HUNTING if state.hunting.goes_on else warning
        soft, failure = (towing.softness, towing.trouble) if towing else (self._giving.softness(speed), None)
        return Action(np.array(angles), wave.cycled_rad, signals, warning=warning, failure=failure, soft=soft)

    def _speed_m_s(self, goal: Goal) -> float:
        speed_m_s = self.settings.speed_m_s if goal.speed_m_s is None else goal.speed_m_s
        return clamp(speed_m_s, self.stride.travel_m_rad * self._unhurried) if goal.cornering else speed_m_s

    def _neck_rad(self, senses: Senses) -> float:
        """Where the second segment lies, from the body's direction."""
        return float(senses.angles_rad[self._yaw_joints] @ self._to_neck)

    def _situation(
        self, state: Crawl, curl: Curl, senses: Senses, heading_rad: float, speed_m_s: float
    ) -> Situation:
        if state.outlook is None or "steering" in senses.chores:
            state.outlook = self._outlook(state, curl, senses, speed_m_s)
        outlook = state.outlook
        return Situation(
            senses,
            heading_rad,
            speed_m_s,
            outlook.direction_rad,
            senses.head_yaw_rate_rad_s + sum(map(mul, self._to_direction, senses.rates_rad_s.tolist())),
            turning=outlook.turning,
            gain_share=outlook.gain_share,
            drift=outlook.drift,
            kick=outlook.kick,
            steer_limit_rad=self._steer_limit,
            travel_m_rad=self.stride.travel_m_rad,
            grown=state.wave.amplitude_rad > GROWN * self._amplitude,
        )

    def _outlook(self, state: Crawl, curl: Curl, senses: Senses, speed_m_s: float) -> Outlook:
        wave, stride, step = state.wave, self.stride, senses.chore_step_s
        course = state.course = state.course or Course.start(
            senses.heading_rad, wave, state.steer_rad, self._count
        )
        self._handover.follow(curl, senses, wave.rate_rad_s, step)
        # A head that looks aside is a rudder too, but the gaze bends the body against that.
        aim_rad = state.aim_rad - (state.gazing.bearing_rad if state.gazing else 0.0)
        curve_rad = sum(curl.track_rad) / len(curl.track_rad)
        direction = course.follow(stride, wave, senses.heading_rad, curve_rad, aim_rad)
        direction += stride.shove * state.trim_rad  # that much of the curve is never let out
        response = course.response
        if stride.coasting_s:
            coasting_rad = (
                stride.turning * (state.steer_rad - state.trim_rad) * wave.rate_rad_s * stride.coasting_s
            )
            state.coasting_rad = smoothed(state.coasting_rad, coasting_rad, 1 / stride.coasting_s, step)
            direction += COASTING_SHARE * state.coasting_rad
        direction += self._handover.owed_rad(curl, state.trim_rad, wave.rate_rad_s, response * stride.on_arc)
        turning, following = response * stride.turning, response * stride.following
        gain = steer_gain(turning, following, abs(wave.rate_rad_s) / self._unhurried)
        kick = sum(
            map(mul, stride.kick, harmonics(wave.phase_rad + math.copysign(KICK_AHEAD_RAD, speed_m_s)))
        )
        grown = wave.amplitude_rad / stride.amplitude_rad
        return Outlook(direction, turning, gain / self._usual_gain, course.drift, grown * kick)

    def _glance(self, state: Crawl, now: Situation, goal: Goal) -> Glance | None:
        """Where `--look` wants the neck and the head, until the neck is straight again."""
        if goal.look_m is None and (state.gazing is None or self._gaze.released(state.gazing)):
            state.gazing = None
            return None
        state.gazing = state.gazing or self._gaze.start()
        return self._gaze.step(state.gazing, now.senses, goal.look_m, state.aim_rad)

    def _take_up(self, wave: vhc.Wave, angles_rad: list[float]) -> None:
        """Lead each joint across its play. Left to stop at each reversal, the joints set the body ringing."""
        slopes, pace = wave.slopes(self._count), wave.rate_rad_s / REVERSAL_RAD_S
        slopes[0] = -sum(map(mul, self._to_neck, slopes))
        for joint, slope in zip(self._yaw_joints, slopes, strict=True):
            angles_rad[joint] += self._slack * math.tanh(slope * pace)

    def _laws(self, state: Crawl, name: str) -> Laws:
        if name != state.law:
            state.law, state.cruise_rad_s = name, state.wave.rate_rad_s
        if name not in self._choices:
            self._choices[name] = self.laws[name](self.settings, self.model)
        return self._choices[name]

    def _pace(self, state: Crawl, now: Situation, laws: Laws, fastest: float) -> None:
        """Follow the speed law within the limits of λ̇ and λ̈, without winding up its integral."""
        wave, step, cruise = state.wave, now.senses.step_s, state.cruise_rad_s
        lowest, highest = (0.0, fastest) if now.speed_m_s > 0 else (-fastest, 0.0)
        wanted = confined(wave.rate_rad_s + laws.speed(state, now) * step, lowest, highest)
        change, most = wanted - wave.rate_rad_s, self.settings.phase_acceleration_rad_s2 * step
        wave.advance(wave.rate_rad_s + clamp(change, most), step)
        if abs(change) > most and change * (state.cruise_rad_s - cruise) > 0:
            state.cruise_rad_s = cruise
        state.cruise_rad_s = confined(state.cruise_rad_s, CRUISE_ROOM * lowest, CRUISE_ROOM * highest)

    def _shortfall(self, state: Crawl, now: Situation) -> str | None:
        """Measure the speed while the wave runs flat out, and say so if that is not enough."""
        rate, senses, asked = abs(state.wave.rate_rad_s), now.senses, abs(now.speed_m_s)
        if rate < FLAT_OUT * self._fastest:
            state.flat_out, state.top_speed_m_s = CycleMean(), None
            return None
        if abs(state.steer_rad) <= self._steer_limit / 2:  # a tight turn is slower than the robot can go
            tolerance = STEADY * abs(senses.speed_m_s) + STEADY_M_S
            steady = state.flat_out.steady(senses.speed_m_s, rate, senses.step_s, tolerance)
            if steady is not None:
                state.top_speed_m_s = abs(steady)
        if state.top_speed_m_s is None or state.top_speed_m_s >= (1 - STEADY) * asked:
            return None
        return f"cannot reach {asked:g} m/s; the fastest on this ground is {state.top_speed_m_s:.3f} m/s"

    def _steer(self, state: Crawl, offset_rad: float, step: float) -> None:
        gap = clamp(offset_rad, self._steer_limit) - state.steer_rad
        wanted = clamp(self.settings.steer_filter_rad_s * gap, self._steer_rate)
        state.steer_rate_rad_s = approach(state.steer_rate_rad_s, wanted, self._steer_rate * step / RISE_S)
        state.steer_rad += state.steer_rate_rad_s * step

    def _aim(self, state: Crawl, now: Situation, lead_rad: float, glance: Glance | None) -> None:
        step, fastest = now.senses.step_s, math.radians(self.settings.head_turn_deg_s)
        gap = approach(now.direction_rad, now.heading_rad, lead_rad) - state.aim_rad
        gap += glance.bearing_rad if glance else 0.0
        wanted = clamp(AIM_FILTER_RAD_S * gap, fastest)
        state.aim_rate_rad_s = approach(state.aim_rate_rad_s, wanted, fastest * step / RISE_S)
        now.aim_rate_rad_s = state.aim_rate_rad_s + (glance.bearing_rate_rad_s if glance else 0.0)
        state.aim_rad += now.aim_rate_rad_s * step

    def _turn_head(self, state: Crawl, senses: Senses, rate_rad_s: float) -> None:
        """Move the head joint's goal within its limits, and take what was refused out of φ̇0."""
        step, goal = senses.step_s, state.head_rad
        leashed = approach(senses.angles_rad.item(self._head), goal + rate_rad_s * step, self._leash)
        eased = approach(state.head_rate_rad_s, (leashed - goal) / step, HEAD_ACCELERATION_RAD_S2 * step)
        allowed = (clamp(goal + eased * step, self._head_limit) - goal) / step
        state.head_rate_rad_s = clamp(allowed, self.model.body.servo.speed_rad_s)
        state.head_rad += state.head_rate_rad_s * step
        refused = rate_rad_s - state.head_rate_rad_s
        if refused * state.offset_rate_rad_s > 0:
            state.offset_rate_rad_s = approach(state.offset_rate_rad_s, 0.0, abs(refused))
