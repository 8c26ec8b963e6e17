"""Between any gait and the servos: blending from the present shape, then the travel and speed limits."""

import math
from typing import Literal

import msgspec
import numpy as np

from control.body import Floats, Servo
from robot.core.joints import RADIANS_PER_COUNT, JointMap
from robot.settings.sections import Settings

EASE_RAD_S = 1.0  # for a load that is too high by the whole of the duty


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
    eased_rad: Floats | None = None  # how far each goal has given way, while a jam lasts
    # Asked for by the next tick: "new" for another gait, "same" for one that is already moving the joints.
    rejoin: Literal["new", "same"] | None = None

    def hold(self) -> None:
        self.steps_rad = np.zeros(len(self.steps_rad))
        self.blend = self.rejoin = self.eased_rad = None

    def release(self) -> None:
        self.hold()
        self.goals_rad = None


class Shaper:
    def __init__(self, settings: Settings, joints: JointMap, believed: Servo) -> None:
        self._step_s = 1 / settings.loop.rate_hz
        self._lowest, self._highest = joints.lowest_rad, joints.highest_rad
        servo = settings.servo
        weakened_deg_s = servo.top_speed_deg_s * servo.torque_limit if servo.torque_limit < 1 else math.inf
        most_step_rad = math.radians(min(servo.speed_limit_deg_s, weakened_deg_s)) * self._step_s
        # Whole counts, so that rounding cannot take a goal over the speed limit.
        self._most_step_rad = (
            math.floor(most_step_rad / RADIANS_PER_COUNT) * RADIANS_PER_COUNT or most_step_rad
        )
        self._lasting_load = believed.rated_torque_nm / believed.stall_torque_nm
        self._least_blend_s = settings.motion.blend_s
        self._ease_rad_s = math.radians(settings.motion.ease_deg_s)

    def follow(self, state: ShapeState, wanted_rad: Floats, angles_rad: Floats) -> None:
        """Move the goals one tick towards `wanted_rad`. A limp robot starts from `angles_rad`, as it lies."""
        self.step(state, self.blended(state, wanted_rad, angles_rad), angles_rad)

    def blended(self, state: ShapeState, wanted_rad: Floats, angles_rad: Floats) -> Floats:
        """The first half of `follow`: within the joints' travel, and joined to the shape before."""
        last = angles_rad if state.goals_rad is None else state.goals_rad
        goals: Floats = np.minimum(np.maximum(wanted_rad, self._lowest), self._highest)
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
        return goals

    def step(self, state: ShapeState, goals: Floats, angles_rad: Floats) -> None:
        """The second half: within the speed limit."""
        last = angles_rad if state.goals_rad is None else state.goals_rad
        state.steps_rad = np.minimum(np.maximum(goals - last, -self._most_step_rad), self._most_step_rad)
        state.goals_rad = last + state.steps_rad

    def ease(self, state: ShapeState, wanted_rad: Floats, angles_rad: Floats, loads: Floats) -> Floats:
        """`wanted_rad`, brought nearer to where each joint is until its servo can bear the load all day."""
        strain_rad = wanted_rad - angles_rad
        eased_rad = np.zeros(len(loads)) if state.eased_rad is None else state.eased_rad
        change_rad = EASE_RAD_S * self._step_s * (np.abs(loads) - self._lasting_load)
        state.eased_rad = np.clip(eased_rad + change_rad, 0.0, np.abs(strain_rad))
        goals_rad: Floats = wanted_rad - np.copysign(state.eased_rad, strain_rad)
        return goals_rad

    def _begin_blend(self, state: ShapeState, last: Floats, goals: Floats) -> None:
        offset = last + state.steps_rad - goals
        # The cubic's peak speed is 1.5 times its mean.
        duration_s = max(self._least_blend_s, 1.5 * float(np.abs(offset).max()) / self._ease_rad_s)
        carried_s = self._least_blend_s if state.rejoin == "new" else 0.0
        state.blend = Blend(offset, state.steps_rad * (carried_s / self._step_s), duration_s)
        state.rejoin = None
