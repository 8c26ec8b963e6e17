"""From a gait's angles to the servos' goals: blended, softened, limited, and with some joints left out."""

from operator import sub
from typing import NamedTuple

from control.gait import Action
from control.senses import Senses
from drivers.trouble import Trouble
from robot.core.compliance import Yielding
from robot.core.state import MotionState, Running
from robot.core.tuning import Setup

SWINGING_RAD = 0.15


class LeftOut(NamedTuple):
    """Joints, counted from 0."""

    joints: list[int]
    silent: list[int]


def limp_joints(running: Running, senses: Senses, left_out: LeftOut) -> list[int]:
    """One that answers counts as stuck until it moves."""
    for joint in left_out.joints:
        angle_rad = senses.angles_rad.item(joint)
        moved_rad = abs(angle_rad - running.stuck_rad.setdefault(joint, angle_rad))
        if joint not in running.limp and (joint in left_out.silent or moved_rad > SWINGING_RAD):
            running.limp.append(joint)
    return running.limp


def move_goals(
    setup: Setup, state: MotionState, running: Running, action: Action, senses: Senses, left_out: LeftOut
) -> Trouble | None:
    """A soft joint never pushes hard enough for the guards, so its jam is found here."""
    shape, jammed = state.shape, None
    wanted_rad, angles_rad = action.angles_rad.tolist(), senses.angles_rad.tolist()
    if running.goal.hold and state.strained:
        wanted_rad = setup.shaper.ease(shape, wanted_rad, angles_rad, senses.loads.tolist())
    goals_rad = asked_rad = setup.shaper.blended(shape, wanted_rad, angles_rad)
    if heard := left_out.joints and set(left_out.joints).difference(left_out.silent):
        goals_rad = [angles_rad[joint] if joint in heard else goal for joint, goal in enumerate(asked_rad)]
    if action.soft is None:
        running.yielding = None
    else:
        running.yielding = running.yielding or Yielding.start(len(goals_rad))
        goals_rad = setup.compliance.soften(running.yielding, goals_rad, senses, action.soft)
        for joint in left_out.silent:
            goals_rad[joint] = asked_rad[joint]  # a pitch joint's stands in for its angle
        if "tracking" in senses.chores:
            jammed = setup.compliance.jammed(running.yielding, senses, action.soft, action.phase_rad)
    running.yielded_rad = list(map(sub, asked_rad, goals_rad)) if action.soft or heard else None
    setup.shaper.step(shape, goals_rad, angles_rad)
    return None if jammed is None else setup.guards.jam(jammed, angles_rad[jammed])
