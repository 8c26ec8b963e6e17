"""Between any gait and the servos: blending from the present shape, then the travel and speed limits."""

import math
from typing import Literal

import msgspec
import numpy as np

from control.body import Floats
from robot.core.joints import RADIANS_PER_COUNT, JointMap
from robot.settings.sections import Settings


class Blend(msgspec.Struct):
    """A difference from the gait's angles, which fades along a cubic that starts with the joints' own speed."""

    offset_rad: Floats
    swing_rad: Floats  # the starting speed times the duration
    duration_s: float
    elapsed_s: float = 0.0


class ShapeState(msgspec.Struct):
    steps_rad: Floats  # how far each goal moved on the last tick
    goals_rad: Floats | None = None  # None while torque is off
    blend: Blend | None = None
    # Asked for by the next tick: "new" for another gait, "same" for one that is already moving the joints.
    rejoin: Literal["new", "same"] | None = None

    def hold(self) -> None:
        self.steps_rad = np.zeros(len(self.steps_rad))
        self.blend = self.rejoin = None

    def release(self) -> None:
        self.hold()
        self.goals_rad = None


class Shaper:
    def __init__(self, settings: Settings, joints: JointMap) -> None:
        self._step_s = 1 / settings.loop.rate_hz
        self._lowest, self._highest = joints.lowest_rad, joints.highest_rad
        most_step_rad = math.radians(settings.servo.speed_limit_deg_s) * self._step_s
        # Whole counts, so that rounding cannot take a goal over the speed limit.
        self._most_step_rad = (
            math.floor(most_step_rad / RADIANS_PER_COUNT) * RADIANS_PER_COUNT or most_step_rad
        )
        self._least_blend_s = settings.motion.blend_s
        self._ease_rad_s = math.radians(settings.motion.ease_deg_s)

    def follow(self, state: ShapeState, wanted_rad: Floats, angles_rad: Floats) -> None:
        """Move the goals one tick towards `wanted_rad`. A limp robot starts from `angles_rad`, as it lies."""
        last = angles_rad if state.goals_rad is None else state.goals_rad
        goals = np.minimum(np.maximum(wanted_rad, self._lowest), self._highest)
        if state.rejoin:
            self._begin_blend(state, last, goals)
        if blend := state.blend:
            share = blend.elapsed_s / blend.duration_s
            goals += (1 - share) ** 2 * ((1 + 2 * share) * blend.offset_rad + share * blend.swing_rad)
            # A joint that lies past its limit eases back, and goes no further out.
            goals = np.clip(goals, np.minimum(self._lowest, last), np.maximum(self._highest, last))
            blend.elapsed_s += self._step_s
            if blend.elapsed_s >= blend.duration_s:
                state.blend = None
        state.steps_rad = np.minimum(np.maximum(goals - last, -self._most_step_rad), self._most_step_rad)
        state.goals_rad = last + state.steps_rad

    def _begin_blend(self, state: ShapeState, last: Floats, goals: Floats) -> None:
        offset = last + state.steps_rad - goals
        # The cubic's peak speed is 1.5 times its mean.
        duration_s = max(self._least_blend_s, 1.5 * float(np.abs(offset).max()) / self._ease_rad_s)
        carried_s = self._least_blend_s if state.rejoin == "new" else 0.0
        state.blend = Blend(offset, state.steps_rad * (carried_s / self._step_s), duration_s)
        state.rejoin = None
