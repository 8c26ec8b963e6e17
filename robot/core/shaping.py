"""Between any gait and the servos: blending from the present shape, then the travel and speed limits."""

import math
from operator import add, sub
from typing import Literal

import msgspec

from control.body import Servo
from control.scalars import clamp, confined
from robot.core.joints import RADIANS_PER_COUNT, JointMap
from robot.settings.sections import Settings

Angles = list[float]  # for each joint
EASE_RAD_S = 1.0  # for a load that is too high by the whole of the duty


class Blend(msgspec.Struct):
    """A difference from the gait's angles, which fades along a cubic that starts with the joints' own speed."""

    offset_rad: Angles
    swing_rad: Angles  # the starting speed times the duration
    duration_s: float
    elapsed_s: float = 0.0


class ShapeState(msgspec.Struct):
    steps_rad: Angles  # how far each goal moved on the last tick
    goals_rad: Angles | None = None  # None while torque is off
    blend: Blend | None = None
    eased_rad: Angles | None = None  # how far each goal has given way, while a jam lasts
    # Asked for by the next tick: "new" for another gait, "same" for one that is already moving the joints.
    rejoin: Literal["new", "same"] | None = None

    def hold(self) -> None:
        self.steps_rad = [0.0] * len(self.steps_rad)
        self.blend = self.rejoin = self.eased_rad = None

    def release(self) -> None:
        self.hold()
        self.goals_rad = None


class Shaper:
    def __init__(self, settings: Settings, joints: JointMap, believed: Servo) -> None:
        self._step_s = 1 / settings.loop.rate_hz
        self._lowest, self._highest = joints.lowest_rad, joints.highest_rad
        self._free_rad = min(-max(self._lowest), min(self._highest))  # within every joint's travel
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

    def follow(self, state: ShapeState, wanted_rad: Angles, angles_rad: Angles) -> None:
        """Move the goals one tick towards `wanted_rad`. A limp robot starts from `angles_rad`, as it lies."""
        self.step(state, self.blended(state, wanted_rad, angles_rad), angles_rad)

    def blended(self, state: ShapeState, wanted_rad: Angles, angles_rad: Angles) -> Angles:
        """The first half of `follow`: within the joints' travel, and joined to the shape before."""
        last = angles_rad if state.goals_rad is None else state.goals_rad
        goals = wanted_rad
        if max(map(abs, goals)) > self._free_rad:
            goals = list(map(confined, goals, self._lowest, self._highest))
        if state.rejoin:
            self._begin_blend(state, last, goals)
        if blend := state.blend:
            share = blend.elapsed_s / blend.duration_s
            goals = [
                goal + (1 - share) ** 2 * ((1 + 2 * share) * offset + share * swing)
                for goal, offset, swing in zip(goals, blend.offset_rad, blend.swing_rad, strict=True)
            ]
            # A joint that lies past its limit eases back, and goes no further out.
            goals = list(map(confined, goals, map(min, self._lowest, last), map(max, self._highest, last)))
            blend.elapsed_s += self._step_s
            if blend.elapsed_s >= blend.duration_s:
                state.blend = None
        return goals

    def step(self, state: ShapeState, goals: Angles, angles_rad: Angles) -> None:
        """The second half: within the speed limit."""
        last, most = angles_rad if state.goals_rad is None else state.goals_rad, self._most_step_rad
        steps = list(map(sub, goals, last))
        if max(map(abs, steps)) > most:
            steps = [clamp(step, most) for step in steps]
            goals = list(map(add, last, steps))
        state.steps_rad, state.goals_rad = steps, goals

    def ease(self, state: ShapeState, wanted_rad: Angles, angles_rad: Angles, loads: list[float]) -> Angles:
        """`wanted_rad`, brought nearer to where each joint is until its servo can bear the load all day."""
        strains_rad = list(map(sub, wanted_rad, angles_rad))
        state.eased_rad = [
            confined(eased + EASE_RAD_S * self._step_s * (abs(load) - self._lasting_load), 0.0, abs(strain))
            for eased, load, strain in zip(
                state.eased_rad or [0.0] * len(loads), loads, strains_rad, strict=True
            )
        ]
        return list(map(sub, wanted_rad, map(math.copysign, state.eased_rad, strains_rad)))

    def _begin_blend(self, state: ShapeState, last: Angles, goals: Angles) -> None:
        offset = list(map(sub, map(add, last, state.steps_rad), goals))
        # The cubic's peak speed is 1.5 times its mean.
        duration_s = max(self._least_blend_s, 1.5 * max(map(abs, offset)) / self._ease_rad_s)
        carried = self._least_blend_s / self._step_s if state.rejoin == "new" else 0.0
        state.blend = Blend(offset, [step * carried for step in state.steps_rad], duration_s)
        state.rejoin = None
