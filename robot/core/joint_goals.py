"""From a gait's angles to the servos' goals: blended, softened, limited, and with some joints left out."""

from typing import NamedTuple

from control.body import Floats
from control.gait import Action
from control.senses import Senses
from drivers.trouble import Trouble
from robot.core.compliance import Yielding
from robot.core.shaping import ShapeState
from robot.core.state import Running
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
    setup: Setup, shape: ShapeState, running: Running, action: Action, senses: Senses, left_out: LeftOut
) -> Trouble | None:
    """A soft joint never pushes hard enough for the guards, so its jam is found here."""
    goals_rad: Floats = setup.shaper.blended(shape, action.angles_rad, senses.angles_rad)
    asked_rad, jammed = goals_rad, None
    if heard := [joint for joint in left_out.joints if joint not in left_out.silent]:
        goals_rad = asked_rad.copy()
        goals_rad[heard] = senses.angles_rad[heard]
    if action.soft is None:
        running.yielding = None
    else:
        running.yielding = running.yielding or Yielding.start(len(goals_rad))
        goals_rad = setup.compliance.soften(running.yielding, goals_rad, senses, action.soft)
        goals_rad[left_out.silent] = asked_rad[left_out.silent]  # a pitch joint's stands in for its angle
        jammed = setup.compliance.jammed(running.yielding, senses, action.soft, action.phase_rad)
    running.yielded_rad = asked_rad - goals_rad if action.soft or heard else None
    setup.shaper.step(shape, goals_rad, senses.angles_rad)
    return None if jammed is None else setup.guards.jam(jammed, senses.angles_rad[jammed])
