"""Reaching and looking with the front of the body, shaped by a virtual rod. docs/reference/cosserat.md explains it."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from control.body import Floats, Model, Vector
from control.gait import Action, Aiming, Gait, Goal
from control.rod.front import USUAL_ANCHOR, Front
from control.rod.neck import Bend, Nearing, Neck, off_axis_rad
from control.section import Section, within
from control.senses import Senses

# What the goals themselves must achieve. The real joints get the wider tolerances of the settings.
REACHED_M, FACED_RAD = 0.001, math.radians(1)
SETTLING_S = 0.3  # for the servos to catch up with goals that have stopped
NUDGE_S, NUDGE_RATE_PER_S, NUDGE_FADE_RAD_S = 0.7, 8.0, 0.5
NUDGE_LOAD = 0.55  # of stall torque, which keeps a nudge under the usual stall guard
STRAIGHT_RAD = math.radians(3)


class CosseratSettings(Section, frozen=True):
    links: Annotated[int, within(1, 24, "How many links move. The next one behind them is the anchor")] = (
        USUAL_ANCHOR
    )
    rate_per_s: Annotated[float, within(0.2, 5, "The rate at which the nose's error dies away")] = 3.0
    bend_deg: Annotated[float, within(5, 175, "The most that a joint bends, where its travel allows")] = 90.0
    tolerance_m: Annotated[
        float, within(0.001, 1, "How far from its target the measured nose may rest, for play and sag")
    ] = 0.03
    tolerance_deg: Annotated[float, within(0.1, 45, "The same for the measured direction of a look")] = 6.0


class Miss(NamedTuple):
    distance_m: float  # of the nose from the reach point
    angle_rad: float  # between the gaze and the look point
    aside_m: float  # of the look point from the gaze

    def within(self, distance_m: float, angle_rad: float) -> bool:
        return self.distance_m <= distance_m and self.angle_rad <= angle_rad


class Attempt(msgspec.Struct):
    """How far the gait has got with one target."""

    targets: tuple[Vector | None, Vector | None]
    may_retry: bool  # it began bent, so it may be trapped where a straight start would not be
    progress: Nearing = msgspec.field(default_factory=Nearing)
    straightening: bool = False
    settled_s: float = 0.0
    nudge_left_s: float | None = None  # None until a nudge is needed


class Reaching(msgspec.Struct):
    bend: Bend
    angles_rad: Floats  # the shape wanted; the joints behind the anchor stay as they lay
    nudge_rad: Floats
    attempt: Attempt | None = None


class Cosserat(Gait[CosseratSettings, Reaching]):
    """Puts the nose on a point, or faces one, while the rest of the body lies still."""

    name = "cosserat"
    needs_belly = True
    settings_type = CosseratSettings
    state_type = Reaching
    accepts = frozenset({"reach", "look"})

    def __init__(self, settings: CosseratSettings, model: Model, laws: Mapping[str, type[Any]]) -> None:
        super().__init__(settings, model, laws)
        self._front = Front(model.body, settings.links)
        self._neck = Neck(self._front, settings.rate_per_s, math.radians(settings.bend_deg))
        servo = model.body.servo
        hardest_nm = min(NUDGE_LOAD * servo.stall_torque_nm, servo.usable_torque_nm)
        self._hardest_push_rad = hardest_nm / servo.stiffness_nm_rad

    @classmethod
    def aiming(cls, settings: CosseratSettings, model: Model) -> Aiming:
        front = Front(model.body, settings.links)
        return Aiming(front.links, False, front.lifts, front.easy_look_m(), front.easy_reach_m())

    def refusal(self, senses: Senses, goal: Goal) -> str | None:
        joints = self.model.body.joint_count
        if self.settings.links > joints:
            return f"gaits.cosserat.links leaves no link as the anchor; give at most {joints}"
        if goal.reach_m is None and goal.look_m is None:
            return "the gait cosserat needs a target: give --reach X,Y,Z or --look X,Y,Z"
        for point_m in (goal.reach_m, goal.look_m):
            if point_m and (too_heavy := self._front.too_heavy(point_m, "gaits.cosserat.links")):
                return too_heavy
        return self._front.too_near(goal.look_m) if goal.look_m else None

    def start(self, senses: Senses, goal: Goal) -> Reaching:
        angles_rad = senses.angles_rad
        return Reaching(self._neck.start(angles_rad), angles_rad.copy(), np.zeros(len(angles_rad)))

    def step(self, state: Reaching, senses: Senses, goal: Goal) -> Action:
        if not self._neck.fits(state.bend):  # `links` was retuned
            state.bend, state.attempt = self._neck.start(state.angles_rad), None
        if not state.attempt or state.attempt.targets != (goal.reach_m, goal.look_m):
            state.attempt = Attempt((goal.reach_m, goal.look_m), may_retry=not self._straight(state))
        self._bend(state, state.attempt, senses, goal)
        self._nudge(state, state.attempt, senses)

        miss = self._miss(senses.angles_rad, goal.reach_m, goal.look_m)
        action = Action(state.angles_rad + state.nudge_rad, signals={})
        if goal.reach_m:
            action.signals["reach_error_m"] = miss.distance_m
        if goal.look_m:
            action.signals["look_error_rad"] = miss.angle_rad
        if state.attempt.settled_s >= SETTLING_S:
            self._judge(state, state.attempt, goal, miss, action)
        return action

    def _bend(self, state: Reaching, attempt: Attempt, senses: Senses, goal: Goal) -> None:
        if attempt.straightening:
            self._neck.release(state.bend, senses)
            attempt.straightening = not self._straight(state)
        elif not attempt.progress.stopped:
            self._neck.pull(state.bend, attempt.progress, senses, goal.reach_m, goal.look_m)
        elif attempt.may_retry and self._trapped(state, goal):
            attempt.may_retry, attempt.straightening, attempt.progress = False, True, Nearing()
        else:
            attempt.may_retry = False
            attempt.settled_s += senses.step_s
            return
        state.angles_rad[: self._front.links] = self._neck.angles_rad(state.bend)

    def _nudge(self, state: Reaching, attempt: Attempt, senses: Senses) -> None:
        """Friction leaves joints short. Push their goals further for a moment, and it holds them in place."""
        if attempt.nudge_left_s:
            attempt.nudge_left_s = max(0.0, attempt.nudge_left_s - senses.step_s)
            short_rad = state.angles_rad - senses.angles_rad
            short_rad[self._front.links :] = 0.0
            room_rad = np.maximum(self._hardest_push_rad - np.abs(short_rad), 0.0)
            wanted_rad = state.nudge_rad + NUDGE_RATE_PER_S * senses.step_s * short_rad
            state.nudge_rad = np.clip(wanted_rad, -room_rad, room_rad)
        elif any(state.nudge_rad.tolist()):
            most_rad = NUDGE_FADE_RAD_S * senses.step_s
            state.nudge_rad = state.nudge_rad - np.clip(state.nudge_rad, -most_rad, most_rad)
        else:
            return
        attempt.settled_s = 0.0

    def _judge(self, state: Reaching, attempt: Attempt, goal: Goal, miss: Miss, action: Action) -> None:
        """End the drive, or give the joints their one nudge."""
        parts = [f"the nose is {miss.distance_m * 1e3:.0f} mm from the target"] if goal.reach_m else []
        if goal.look_m:
            parts.append(
                f"the gaze is {math.degrees(miss.angle_rad):.1f}° ({miss.aside_m * 1e3:.0f} mm) off the point"
            )
        told = " and ".join(parts)
        if self._goals_miss(state, goal.reach_m, goal.look_m):
            action.failure = f"Not reached: {told}; {self._why_impossible(state, goal)}"
        elif miss.within(self.settings.tolerance_m, math.radians(self.settings.tolerance_deg)):
            action.done = f"Reached: by the joints' readings {told}"
        elif attempt.nudge_left_s is None:
            attempt.nudge_left_s = NUDGE_S
        else:
            action.failure = (
                f"Not reached: {told}; the joints stopped short of their goals, "
                "so something is in the way or the floor grips too hard"
            )

    def _straight(self, state: Reaching) -> bool:
        return float(np.abs(state.angles_rad[: self._front.links]).max()) < STRAIGHT_RAD

    def _miss(self, angles_rad: Floats, reach_m: Vector | None, look_m: Vector | None) -> Miss:
        frames = self._neck.frames(angles_rad)
        distance_m = angle_rad = aside_m = 0.0
        if reach_m is not None:
            distance_m = math.hypot(*self._neck.from_nose_m(frames, reach_m))
        if look_m is not None:
            x, y, z = offset_m = self._neck.from_nose_m(frames, look_m)
            angle_rad, aside_m = off_axis_rad(offset_m), math.hypot(min(x, 0.0), y, z)
        return Miss(distance_m, angle_rad, aside_m)

    def _goals_miss(self, state: Reaching, reach_m: Vector | None, look_m: Vector | None) -> bool:
        return not self._miss(state.angles_rad, reach_m, look_m).within(REACHED_M, FACED_RAD)

    def _misses_in_plane(self, state: Reaching, goal: Goal) -> bool:
        reach_m, look_m = (point and self._front.feasible(point) for point in (goal.reach_m, goal.look_m))
        return self._goals_miss(state, reach_m, look_m)

    def _trapped(self, state: Reaching, goal: Goal) -> bool:
        too_far = goal.reach_m is not None and self._front.too_far(goal.reach_m)
        return not too_far and self._misses_in_plane(state, goal)

    def _why_impossible(self, state: Reaching, goal: Goal) -> str:
        if self._misses_in_plane(state, goal):
            return f"it is beyond what the front {self._front.links} links can do (gaits.cosserat.links)"
        if self._front.lifts:
            return "it is below the anchor link, and the floor is in the way"
        return "these links can only move in the plane z = 0"
