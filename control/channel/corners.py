"""Round a corner: the cells that are not gripping yield, and each leans towards the one that leads it."""

import math
from collections.abc import Sequence

import numpy as np

from control.body import Body, Floats
from control.channel.cells import CellLayout
from control.gait import Goal, Softness
from control.scalars import clamp
from control.senses import Senses

CORNER_RAD, LEAN_RAD = math.radians(30), 0.5
MOVING_SHARE, GRIPPING_SHARE = 0.7, 2.0  # of the rated torque; a grip has its own, lower, limit


def wanted_side(senses: Senses, goal: Goal) -> float:
    """The sign of the apex angles that lays the flat cells along the corner's inner wall, or 0 for no corner."""
    error_rad = goal.heading_rad - senses.heading_rad
    if not goal.heading_given or abs(error_rad) < CORNER_RAD:
        return 0.0
    return math.copysign(1.0, error_rad * (goal.speed_m_s or 1.0))


def is_bent(body: Body, layout: CellLayout, senses: Senses) -> bool:
    chords_rad = _chords_rad(body, layout, senses)
    return max(chords_rad) - min(chords_rad) > CORNER_RAD


def leanings_rad(
    body: Body, layout: CellLayout, folds: Sequence[float], senses: Senses, heading_rad: float, way: int
) -> Floats:
    """What to add to each joint's goal. `way` is 1 while the head leads, and else -1."""
    chords_rad, order = _chords_rad(body, layout, senses), list(range(len(layout.cells)))[::way]
    added_rad, leader_rad = np.zeros(body.joint_count), heading_rad
    for cell, follower in zip(order, [*order[1:], None], strict=True):
        lean_rad = way * clamp(leader_rad - chords_rad[cell], LEAN_RAD)
        ahead, behind = layout.bases[cell : cell + 2][::way]
        if cell == order[0] and ahead is not None:  # a spare segment, which grips nothing
            added_rad[ahead] = (1 - folds[cell]) * lean_rad
        if follower is not None and behind is not None:
            added_rad[behind] = (1 - min(folds[cell], folds[follower])) * lean_rad
        leader_rad = chords_rad[cell]
    return added_rad


def softness(body: Body, layout: CellLayout, anchors: Sequence[bool]) -> Softness:
    shares = np.full(body.joint_count, GRIPPING_SHARE)
    for index, cell in enumerate(layout.cells):
        if not anchors[index]:
            joints = [joint for joint in (cell.apex, *layout.bases[index : index + 2]) if joint is not None]
            shares[joints] = MOVING_SHARE
    return Softness(shares)


def _chords_rad(body: Body, layout: CellLayout, senses: Senses) -> list[float]:
    """The direction of each cell, from base to base."""
    turns_rad = np.where(np.array(body.axes) == "yaw", senses.angles_rad, 0.0)
    links_rad = senses.head_yaw_rad - np.append(0.0, np.cumsum(turns_rad))
    return [
        links_rad.item(cell.apex) - cell.front_lean_rad(turns_rad.item(cell.apex)) for cell in layout.cells
    ]
