"""Reaching and looking with the front of the body, shaped by a virtual rod. docs/cosserat.md explains it."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from control.body import Floats, Model, Vector
from control.gait import Action, Gait, Goal
from control.rod.front import USUAL_ANCHOR, Front
from control.rod.neck import Bend, Neck, Progress, off_axis_rad
from control.section import Section, within
from control.senses import Senses

# What the goals themselves must achieve. The real joints get the wider tolerances of the settings.
REACHED_M, FACED_RAD = 0.001, math.radians(1)
SETTLING_S = 0.3  # for the servos to catch up with goals that have stopped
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


class Reaching(msgspec.Struct):
    bend: Bend
    angles_rad: Floats  # the latest goals; those behind the anchor never change
    may_retry: bool  # it began bent, so it may be trapped where a straight start would not be
    progress: Progress = msgspec.field(default_factory=Progress)
    targets: list[float] = []
    straightening: bool = False
    settled_s: float = 0.0


class Cosserat(Gait[CosseratSettings, Reaching]):
    """Puts the nose on a point, or faces one, while the rest of the body lies still."""

    name = "cosserat"
    settings_type = CosseratSettings
    state_type = Reaching
    accepts = frozenset({"reach", "look"})

    def __init__(self, settings: CosseratSettings, model: Model, laws: Mapping[str, type[Any]]) -> None:
        super().__init__(settings, model, laws)
        self._front = Front(model.body, settings.links)
        self._neck = Neck(self._front, settings.rate_per_s, math.radians(settings.bend_deg))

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
        return Reaching(self._neck.start(senses.angles_rad), senses.angles_rad.copy(), may_retry=False)

    def step(self, state: Reaching, senses: Senses, goal: Goal) -> Action:
        neck = self._neck
        if not neck.fits(state.bend):  # `links` was retuned
            state.bend, state.targets = neck.start(state.angles_rad), []
        targets = [*(goal.reach_m or ()), *(goal.look_m or ()), float(goal.reach_m is None)]
        if targets != state.targets:
            state.targets, state.progress, state.settled_s = targets, Progress(), 0.0
            state.may_retry, state.straightening = not self._straight(state), False

        if state.straightening:
            neck.release(state.bend, senses.step_s)
            state.straightening = not self._straight(state)
        elif not state.progress.stopped:
            state.progress.follow(
                neck.pull(state.bend, senses.step_s, goal.reach_m, goal.look_m), senses.step_s
            )
        elif state.may_retry and self._trapped(state, goal):
            state.may_retry, state.straightening, state.progress = False, True, Progress()
        else:
            state.may_retry = False
            state.settled_s += senses.step_s
        state.angles_rad = np.concatenate(
            [neck.angles_rad(state.bend), state.angles_rad[self._front.links :]]
        )

        distance_m, angle_rad, aside_m = self._miss(senses.angles_rad, goal.reach_m, goal.look_m)
        action = Action(state.angles_rad, signals={})
        if goal.reach_m is not None:
            action.signals["reach_error_m"] = distance_m
        if goal.look_m is not None:
            action.signals["look_error_rad"] = angle_rad
        if state.settled_s >= SETTLING_S:
            misses = [f"the nose is {distance_m * 1e3:.0f} mm from the target"] if goal.reach_m else []
            if goal.look_m is not None:
                misses.append(
                    f"the gaze is {math.degrees(angle_rad):.1f}° ({aside_m * 1e3:.0f} mm) off the point"
                )
            if cause := self._cause(state, goal, distance_m, angle_rad):
                action.failure = f"not reached: {' and '.join(misses)}; {cause}"
            else:
                action.done = f"reached: by the joints' own readings {' and '.join(misses)}"
        return action

    def _straight(self, state: Reaching) -> bool:
        return float(np.abs(state.angles_rad[: self._front.links]).max()) < STRAIGHT_RAD

    def _miss(self, angles_rad: Floats, reach_m: Vector | None, look_m: Vector | None) -> Vector:
        """The nose's distance from one point; the gaze's angle from the other, and its distance."""
        frames = self._neck.frames(angles_rad)
        distance_m = angle_rad = aside_m = 0.0
        if reach_m is not None:
            distance_m = math.hypot(*self._neck.from_nose_m(frames, reach_m))
        if look_m is not None:
            x, y, z = offset_m = self._neck.from_nose_m(frames, look_m)
            angle_rad, aside_m = off_axis_rad(offset_m), math.hypot(min(x, 0.0), y, z)
        return distance_m, angle_rad, aside_m

    def _goals_miss(self, state: Reaching, reach_m: Vector | None, look_m: Vector | None) -> bool:
        distance_m, angle_rad, _ = self._miss(state.angles_rad, reach_m, look_m)
        return distance_m > REACHED_M or angle_rad > FACED_RAD

    def _misses_in_plane(self, state: Reaching, goal: Goal) -> bool:
        reach_m, look_m = (point and self._front.feasible(point) for point in (goal.reach_m, goal.look_m))
        return self._goals_miss(state, reach_m, look_m)

    def _trapped(self, state: Reaching, goal: Goal) -> bool:
        too_far = goal.reach_m is not None and self._front.too_far(goal.reach_m)
        return not too_far and self._misses_in_plane(state, goal)

    def _cause(self, state: Reaching, goal: Goal, distance_m: float, angle_rad: float) -> str | None:
        """Why the settled head is not on its target, if it is not."""
        if self._goals_miss(state, goal.reach_m, goal.look_m):
            if self._misses_in_plane(state, goal):
                return f"it is beyond what the front {self._front.links} links can do (gaits.cosserat.links)"
            if self._front.lifts:
                return "it is below the anchor link, and the floor is in the way"
            return "these links can only move in the plane z = 0"
        if distance_m > self.settings.tolerance_m or angle_rad > math.radians(self.settings.tolerance_deg):
            return "the joints have stopped short of their goals; look for something in the way"
        return None
