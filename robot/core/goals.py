"""From the goals in a command, in degrees, to a gait's `Goal`."""

import math
from typing import Any

import msgspec
import numpy as np

from control.gait import AnyGait, Goal
from control.scalars import nearest_turn
from control.senses import Senses
from robot.errors import InputError
from robot.link.messages import Drive, Goals, Steer

# Without its unit, each is a word of `Gait.accepts`.
_GOAL_FIELDS = [
    name for name in (*Steer.__struct_fields__, "law", "path_m") if name not in ("id", "version", "holder")
]


def given(command: Goals) -> dict[str, Any]:
    return {name: value for name in _GOAL_FIELDS if (value := getattr(command, name, None)) is not None}


def first_goal(command: Drive, gait: AnyGait, senses: Senses, straight_on_rad: float) -> Goal:
    return steered(Goal(heading_rad=straight_on_rad, law=command.law or "default"), command, gait, senses)


def steered(goal: Goal, command: Goals, gait: AnyGait, senses: Senses) -> Goal:
    """A copy of `goal` with whatever the command gives. Nothing that it gives is ignored."""
    for word in (name.partition("_")[0] for name in given(command)):
        if word not in gait.accepts:
            takes = ", ".join(sorted(gait.accepts)) or f"only its settings, under `gaits.{gait.name}`"
            raise InputError(f"The gait {gait.name} takes no {word}; it takes {takes}.")
    goal = msgspec.structs.replace(goal)
    if command.heading_deg is not None:
        goal.heading_rad = nearest_turn(math.radians(command.heading_deg), senses.heading_rad)
        goal.heading_given = True
    if command.speed_m_s is not None:
        goal.speed_m_s = command.speed_m_s
    if command.angles_deg is not None:
        joints = len(senses.angles_rad)
        if len(command.angles_deg) != joints:
            raise InputError(
                f"{len(command.angles_deg)} angles were given for {joints} joints; give one for each."
            )
        goal.angles_rad = np.radians(command.angles_deg)
    goal.reach_m = command.reach_m or goal.reach_m
    goal.look_m = command.look_m or goal.look_m
    return goal
