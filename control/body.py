"""The robot as the maths sees it: SI units, head to tail. docs/reference/conventions.md explains the signs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from control.model.ground import Ground

Floats = NDArray[np.float64]
Vector = tuple[float, float, float]
GRAVITY_M_S2 = 9.81


@dataclass(frozen=True)
class Servo:
    """How the servos are believed to behave."""

    speed_rad_s: float  # the fastest that a goal may move
    acceleration_rad_s2: float
    lag_s: float
    play_rad: float  # in total, from side to side
    stiffness_nm_rad: float
    rated_torque_nm: float  # what it can give all day, within the torque limit
    stall_torque_nm: float
    usable_torque_nm: float = math.inf  # the most that a gait may count on, under `servo.torque_limit`
    unloaded_rad_s: float = math.inf  # its speed at full duty with no load


@dataclass(frozen=True, eq=False)
class Body:
    """Link 0 is the head. Joint j joins link j, ahead, to link j + 1."""

    link_lengths_m: Floats
    link_masses_kg: Floats
    link_width_m: float
    axes: tuple[Literal["yaw", "pitch"], ...]
    limits_rad: Floats  # each joint may travel this far to either side
    servo: Servo

    @property
    def joint_count(self) -> int:
        return len(self.axes)

    @cached_property
    def yaw_joints(self) -> NDArray[np.intp]:
        return np.flatnonzero([axis == "yaw" for axis in self.axes])

    @cached_property
    def pitch_joints(self) -> NDArray[np.intp]:
        return np.flatnonzero([axis == "pitch" for axis in self.axes])


@dataclass(frozen=True, eq=False)
class Model:
    """All that the firmware believes about its body, the ground and its own tick."""

    body: Body
    ground: Ground
    step_s: float
    learns_ground: bool = False  # `ground` is only where that starts from
