"""A coil that presses on a round pipe from inside, and rolls along it. docs/reference/helix.md explains it."""

import math
import statistics
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from control.body import Floats, Model
from control.estimation.chassis import Chassis
from control.gait import Action, Gait, Goal, Softness
from control.gaits.posture import not_orthogonal
from control.model import vhc
from control.scalars import approach, clamp, confined, ramp, smoothed
from control.section import Section, within
from control.senses import Senses, shaft_torques_nm

FEWEST_JOINTS, FEWEST_TURNS = 10, 1.25  # a shorter coil tilts in the pipe, and does not press
# The coil grips best when it bends by this much at each joint. Its twist is changed to keep it so.
BEST_RAD, LEAST_GRIPPING_RAD, MOST_TWIST_RAD = 0.72, 0.42, math.radians(47)
MOST_RAD, BRIM_RAD = 0.85, 0.3  # with no wall, it stops growing within this of the most
WIDEST = 2.0  # bend over twist: bent further, a coil gets narrower again
TWISTING_RAD_S, PROBE_TWISTING_RAD_S = 0.15, 1.0  # for each radian of bend too much
FIT_JOINTS, FIT_RAD_S, PROBE_FIT_RAD_S = 5.0, 0.5, 4.0  # how locally and how quickly the bend is fitted
# Soft joints pass an elbow, which bends them as far as the coil does. Stiffer ones hold better in an upright pipe.
STRAIGHT_YIELDING, ELBOW_YIELDING = 0.6, 0.84
STRAIGHT_RAD, ELBOW_RAD, SHAPE_FILTER_RAD_S = 0.25, 0.5, 0.7  # between the coil's two halves
LEAST_LEAD_RAD, MOST_LEAD_RAD, LEADING_RAD_S = 0.02, 0.15, 0.05  # the last is for each N·m too little
LOAD_FILTER_RAD_S = 1.5
SPARING, SPARED_FROM_NM = 4.0, 0.04  # the first is for each second and N·m
PEAK_OVER_RMS, LOADED = 2.3, 0.65
# Faster, the servos have too little duty left to press with.
JOINT_RAD_S, ELBOW_JOINT_RAD_S, FASTEST_RAD_S = 1.9, 1.5, 3.0
ROLLING = 1.25  # the true speed over that of a smooth tube; from MuJoCo
SETTLED_RAD_S, SETTLED_S, LONGEST_PROBE_S, LOST_S = 0.03, 0.4, 12.0, 2.0
AT_WIDEST, STEEP_RAD = 0.93, math.radians(15)


class HelixSettings(Section, frozen=True):
    speed_m_s: Annotated[float, within(-1, 1, "The speed when a drive gives none")] = 0.045
    press: Annotated[float, within(0.1, 1, "Each joint's RMS torque, as a share of the rated one")] = 0.82


class Coil(msgspec.Struct):
    """The arrays have an entry for each joint."""

    bends_rad: Floats  # the peak of its angle, as fitted
    leads_rad: Floats  # how far its goal presses beyond that
    squares_nm2: Floats  # of its torque, lately
    peaks: Floats  # the most torque that it may give, over the RMS asked for
    twist_rad: float = MOST_TWIST_RAD  # from one joint to the next
    phase_rad: float = 0.0
    rate_rad_s: float = 0.0
    cycled_rad: float = 0.0
    elbow_rad: float = 0.0
    diameter_m: float = 0.0
    slope_rad: float = 0.0
    probed_s: float | None = 0.0  # None once the probe is over
    settled_s: float = 0.0
    lost_s: float = 0.0  # for which it has been without the wall that it needs


class Helix(Gait[HelixSettings, Coil]):
    """Coils inside a round pipe of unknown width, and rolls along it, level or upright."""

    name = "helix"
    settings_type = HelixSettings
    state_type = Coil
    accepts = frozenset({"speed"})
    spatial = True
    goes_straight = False

    def __init__(self, settings: HelixSettings, model: Model, laws: Mapping[str, type[Any]]) -> None:
        super().__init__(settings, model, laws)
        body = model.body
        count, self._chassis = body.joint_count, Chassis(model)
        self._places = np.arange(count) - (count - 1) / 2
        self._planes_rad = np.where(np.array(body.axes) == "yaw", 0.0, math.pi / 2)
        nearness = np.exp(-(((self._places[:, None] - self._places) / FIT_JOINTS) ** 2) / 2)
        self._near_mean = nearness / nearness.sum(axis=1, keepdims=True)
        hump = np.hanning(3 * count // 4 + 2)[1:-1]  # over about a turn, whose slants cancel
        front = np.append(hump, np.zeros(count + 1 - len(hump)))
        self._halves = np.array([front, front[::-1]])
        self._travel_rad = float(body.limits_rad.min()) - MOST_LEAD_RAD
        turn_rad = FEWEST_TURNS * math.tau / count
        self._least_twist_rad = math.sqrt(max(turn_rad**2 - (BEST_RAD / 2) ** 2, (BEST_RAD / WIDEST) ** 2))
        self._fastest = min(FASTEST_RAD_S, vhc.fastest_phase_rate(body.servo, BEST_RAD))

    @classmethod
    def obstacle(cls, model: Model) -> str | None:
        return not_orthogonal(model, FEWEST_JOINTS)

    def start(self, senses: Senses, goal: Goal) -> Coil:
        count = len(self._places)
        coil = Coil(
            np.zeros(count),
            np.full(count, (LEAST_LEAD_RAD + MOST_LEAD_RAD) / 2),
            np.zeros(count),
            np.full(count, PEAK_OVER_RMS),
        )
        # For the slope, until the chore's turn.
        self._measure(coil, msgspec.structs.replace(senses, step_s=0.0))
        return coil

    def step(self, state: Coil, senses: Senses, goal: Goal) -> Action:
        speed_m_s = (
            0.0 if goal.hold else self.settings.speed_m_s if goal.speed_m_s is None else goal.speed_m_s
        )
        bend_rad = statistics.median(state.bends_rad.tolist())
        m_a_radian = self._m_a_radian(bend_rad, state.twist_rad)
        if "learning" in senses.chores:
            self._measure(state, senses)
        in_elbow = ramp(state.elbow_rad, STRAIGHT_RAD, ELBOW_RAD)
        joint_rad_s = JOINT_RAD_S + (ELBOW_JOINT_RAD_S - JOINT_RAD_S) * in_elbow
        fastest = min(self._fastest, joint_rad_s / max(bend_rad, LEAST_GRIPPING_RAD))
        wanted = clamp(speed_m_s / m_a_radian, fastest) if state.probed_s is None else 0.0
        state.rate_rad_s = approach(state.rate_rad_s, wanted, vhc.PHASE_ACCELERATION_RAD_S2 * senses.step_s)
        state.phase_rad += state.rate_rad_s * senses.step_s
        state.cycled_rad += abs(state.rate_rad_s) * senses.step_s

        phases_rad = state.phase_rad + state.twist_rad * self._places + self._planes_rad
        late_s = self.model.body.servo.lag_s + 1.5 * senses.step_s
        followed = np.cos(phases_rad - state.rate_rad_s * late_s)
        room = self._fit(state, senses, followed, twists=not goal.hold)
        shares = self._press(state, senses)
        yielding = STRAIGHT_YIELDING + (ELBOW_YIELDING - STRAIGHT_YIELDING) * in_elbow
        peaks_rad = state.bends_rad + room * state.leads_rad / (1 - yielding)
        angles_rad = peaks_rad * np.cos(phases_rad) - yielding * (peaks_rad * followed - senses.angles_rad)

        walled = self._walled(state)
        gripping = state.probed_s is None and any(walled)
        signals = {"slope_rad": state.slope_rad, "twist_rad": state.twist_rad, "bend_rad": bend_rad}
        if gripping and in_elbow < 1:
            signals["diameter_m"] = state.diameter_m
        too_fast = gripping and abs(goal.speed_m_s or 0.0) > 1.05 * fastest * m_a_radian and not goal.hold
        return Action(
            angles_rad,
            state.cycled_rad,
            signals,
            speed_m_s=state.rate_rad_s * m_a_radian,
            anchored=gripping,
            warning=f"the top speed in this pipe is {fastest * m_a_radian:.3f} m/s" if too_fast else None,
            failure=self._no_wall(state, walled, speed_m_s, senses.step_s),
            soft=Softness(shares),
        )

    def _fit(self, state: Coil, senses: Senses, followed: Floats, *, twists: bool) -> Floats:
        """Take the coil's bend from the measured angles (Rollinson and Choset, 2016), and suit the twist to it.

        Returns each joint's share of its lead, which is 0 where the coil has met no wall and may grow no more.
        """
        probing, step_s = state.probed_s is not None, senses.step_s
        fitted_rad = self._near_mean.dot(followed * senses.angles_rad) / self._near_mean.dot(followed**2)
        widest_rad = self._widest_rad(state.twist_rad)
        gaps_rad = fitted_rad.clip(0.0, widest_rad) - state.bends_rad
        bends_rad_s = gaps_rad * (PROBE_FIT_RAD_S if probing else FIT_RAD_S)
        state.bends_rad = state.bends_rad + bends_rad_s * step_s
        # It opens out for its widest part, but no further than its narrowest can grip.
        bends_rad: list[float] = state.bends_rad.tolist()
        excess_rad = min(max(bends_rad) - BEST_RAD, min(bends_rad) - LEAST_GRIPPING_RAD)
        twist_rad_s = -excess_rad * (PROBE_TWISTING_RAD_S if probing else TWISTING_RAD_S) * twists
        before_rad, most_rad = state.twist_rad, max(MOST_TWIST_RAD, self._least_twist_rad)
        state.twist_rad = confined(before_rad + twist_rad_s * step_s, self._least_twist_rad, most_rad)
        if state.probed_s is not None:
            change_rad_s = max(abs(float(bends_rad_s.mean())), abs(state.twist_rad - before_rad) / step_s)
            settled = change_rad_s < SETTLED_RAD_S and max(bends_rad) > LEAST_GRIPPING_RAD / 2
            state.settled_s = state.settled_s + step_s if settled else 0.0
            over = state.settled_s > SETTLED_S or state.probed_s > LONGEST_PROBE_S
            state.probed_s = None if over else state.probed_s + step_s
        room: Floats = (1 - (fitted_rad - widest_rad) / BRIM_RAD).clip(0.0, 1.0)
        return room

    def _press(self, state: Coil, senses: Senses) -> Floats:
        """Give each joint the same share of the work. Returns the most that each may give, in rated torques."""
        servo, step_s = self.model.body.servo, senses.step_s
        blend = smoothed(0.0, 1.0, LOAD_FILTER_RAD_S, step_s)
        state.squares_nm2 = state.squares_nm2 + blend * (
            shaft_torques_nm(servo, senses) ** 2 - state.squares_nm2
        )
        short_nm = self.settings.press * servo.rated_torque_nm - np.sqrt(state.squares_nm2)
        state.leads_rad = (state.leads_rad + LEADING_RAD_S * step_s * short_nm).clip(
            LEAST_LEAD_RAD, MOST_LEAD_RAD
        )
        # A joint that is overworked by its neighbours' pressing has no lead left to give up, and yields instead.
        state.peaks = (state.peaks + SPARING * step_s * (short_nm + SPARED_FROM_NM)).clip(1.0, PEAK_OVER_RMS)
        shares: Floats = self.settings.press * state.peaks
        return shares

    def _measure(self, state: Coil, senses: Senses) -> None:
        """A chore: the pipe's slope, bend and width, from the body's shape."""
        body, posed, step_s = self.model.body, self._chassis.posed(senses.angles_rad), senses.chore_step_s
        # With no IMU, the pipe may be upright.
        state.slope_rad = posed.slope_rad(senses.up) if senses.oriented else math.pi / 2
        front, rear = self._halves.dot(posed.frames.rotations[:, :, 0])
        bent_rad = math.acos(clamp(front.dot(rear) / math.sqrt(front.dot(front) * rear.dot(rear)), 1.0))
        state.elbow_rad = smoothed(state.elbow_rad, bent_rad, SHAPE_FILTER_RAD_S, step_s)
        points_m = posed.centring.dot(posed.frames.fronts_m(body.link_lengths_m))
        radius_m = math.sqrt(abs(np.linalg.eigvalsh(points_m.T.dot(points_m))[:2].sum()) / len(points_m))
        filter_rad_s = SHAPE_FILTER_RAD_S if state.probed_s is None else PROBE_FIT_RAD_S
        state.diameter_m = smoothed(state.diameter_m, 2 * radius_m + body.link_width_m, filter_rad_s, step_s)

    def _walled(self, state: Coil) -> list[bool]:
        mean_squares = self._near_mean.dot(state.squares_nm2)
        loaded = mean_squares > (LOADED * self.settings.press * self.model.body.servo.rated_torque_nm) ** 2
        return list((loaded | (state.bends_rad < AT_WIDEST * self._widest_rad(state.twist_rad))).tolist())

    def _no_wall(self, state: Coil, walled: list[bool], speed_m_s: float, step_s: float) -> str | None:
        """On the level it may roll half-way out of a pipe. On a slope it stops while it still has a grip."""
        third = len(walled) // 3
        leading = walled[:third] if speed_m_s > 0 else walled[-third:]
        at_end = (
            bool(speed_m_s)
            and not any(leading)
            and (abs(state.slope_rad) > STEEP_RAD or sum(walled) < len(walled) / 2)
        )
        lost = state.probed_s is None and (at_end or not any(walled))
        state.lost_s = state.lost_s + step_s if lost else 0.0
        if state.lost_s < LOST_S:
            return None
        where = "" if not any(walled) else " at the head" if speed_m_s > 0 else " at the tail"
        return f"no wall{where}: the pipe has ended, or is wider than the robot can coil"

    def _widest_rad(self, twist_rad: float) -> float:
        return min(WIDEST * twist_rad, MOST_RAD, self._travel_rad)

    def _m_a_radian(self, bend_rad: float, twist_rad: float) -> float:
        """The body rolls at right angles to itself, and the coil's slant turns part of that along the pipe."""
        slant = math.sin(math.atan2(max(bend_rad, LEAST_GRIPPING_RAD) / 2, twist_rad))
        return ROLLING * self.model.body.link_width_m / 2 * slant
