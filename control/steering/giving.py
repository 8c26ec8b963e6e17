"""How the serpentine's joints give way: the pitch joints to the floor, and a heavy body's yaw joints to load."""

import math

import numpy as np

from control.body import Floats, Model
from control.gait import Softness
from control.scalars import clamp
from control.senses import Senses
from control.steering.handover import likely_share

# A heavy body yields before its duty comes to a servo's own overload trip. Only the crests of its wave load it so.
UNDER_WAY, AT_REST = Softness(rated_share=2.1), Softness()
HEAVY_FROM = 0.05  # of `likely_share`. A body that has no need to yield should not: its jams are found later
NEIGHBOURS = (0.4, 0.0, 0.4)  # given the whole of it, they would strain in their turn
MOST_LEVELLING_RAD = math.radians(2.5)


class Giving:
    def __init__(self, model: Model, to_neck: list[float]) -> None:
        """`to_neck` is how far each yaw joint swings the second segment."""
        self._pitch_joints: list[int] = model.body.pitch_joints.tolist()
        self._joints, self._to_neck = model.body.yaw_joints[1:], to_neck[1:]
        self._heavy = likely_share(model) > HEAVY_FROM

    def softness(self, speed_m_s: float) -> Softness | None:
        if not self._heavy:
            return None
        return UNDER_WAY if speed_m_s else AT_REST

    def make_up(self, yielded_rad: Floats, angles_rad: list[float]) -> float:
        """What a joint yields goes to its neighbours, which keeps the curve. Returns what both do to the neck."""
        if not any(yielded_rad.tolist()):
            return 0.0
        lacking_rad = yielded_rad[self._joints]
        extras_rad = np.convolve(lacking_rad, NEIGHBOURS)[1:-1]
        for joint, extra_rad in zip(self._joints.tolist(), extras_rad.tolist(), strict=True):
            angles_rad[joint] += extra_rad
        return float((extras_rad - lacking_rad) @ self._to_neck)

    def level(
        self, levels_rad: dict[int, float], senses: Senses, cycled_rad: float, angles_rad: list[float]
    ) -> None:
        """Let each pitch joint settle where it bears no load. Held at a wrong zero, it lifts links off the floor."""
        for joint in self._pitch_joints:
            level_rad = levels_rad.get(joint, 0.0)
            level_rad += abs(cycled_rad) * (senses.angles_rad.item(joint) - level_rad)
            levels_rad[joint] = clamp(level_rad, MOST_LEVELLING_RAD)
            angles_rad[joint] += levels_rad[joint]
