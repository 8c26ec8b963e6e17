"""From the goals in a command, in degrees, to a gait's `Goal`."""

import math
from typing import Any

import msgspec
import numpy as np

from control.gait import AnyGait, Goal
from control.scalars import clamp, nearest_turn
from control.senses import Senses
from robot.errors import InputError
from robot.link.messages import Drive, Goals, Steer

# Far enough to choose a side opening, and near enough that a turn ends soon after its rate does.
MOST_LEAD_RAD = math.radians(60)
# Without its unit, each is a word of `Gait.accepts`, but a turn is a way to give a heading.
_GOAL_FIELDS = [name for name in (*Steer.__struct_fields__, "law") if name not in ("id", "version", "holder")]


def given(command: Goals) -> dict[str, Any]:
    return {name: value for name in _GOAL_FIELDS if (value := getattr(command, name, None)) is not None}


def sets_heading(command: Goals) -> bool:
    return command.heading_deg is not None or command.turn_deg_s is not None


def amended(drive: Drive, command: Steer) -> Drive:
    """A heading that comes without a turn rate ends the turn."""
    ended = {} if command.heading_deg is None else {"turn_deg_s": None}
    return msgspec.structs.replace(drive, **ended | given(command))


def turn(goal: Goal, turn_deg_s: float, senses: Senses) -> None:
    """Move the heading goal on by one tick. It waits for a body that lags, and so never winds up."""
    step_rad = math.radians(turn_deg_s) * senses.step_s
    lead_rad = math.copysign(1.0, step_rad) * (goal.heading_rad - senses.heading_rad)
    goal.heading_rad += clamp(step_rad, max(MOST_LEAD_RAD - lead_rad, 0.0))


def first_goal(command: Drive, gait: AnyGait, senses: Senses, straight_on_rad: float) -> Goal:
    return steered(Goal(heading_rad=straight_on_rad, law=command.law or "default"), command, gait, senses)


def steered(goal: Goal, command: Goals, gait: AnyGait, senses: Senses) -> Goal:
    """A copy of `goal` with whatever the command gives. Nothing that it gives is ignored."""
    for word in (name.partition("_")[0] for name in given(command)):
        if ("heading" if word == "turn" else word) not in gait.accepts:
            takes = ", ".join(sorted(gait.accepts)) or f"only its settings, under `gaits.{gait.name}`"
            raise InputError(f"The gait {gait.name} takes no {word}; it takes {takes}.")
    goal = msgspec.structs.replace(goal)
    if command.heading_deg is not None:
        goal.heading_rad = nearest_turn(math.radians(command.heading_deg), senses.heading_rad)
    goal.heading_given |= sets_heading(command)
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
