"""The body as a row of V-shaped cells, which span a channel when folded and lie along one wall when flat."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from control.body import Body
from control.model.chain import Chain

FEWEST_CELLS = 3  # one closes, one opens and one grips


@dataclass(frozen=True)
class Cell:
    """Two straight legs that meet at an apex joint. Angles are those of the apex, and 0 is flat."""

    front_m: float
    rear_m: float
    apex: int  # the joint's place among all joints
    limit_rad: float
    grips: bool = True  # or else it is too short to reach across, and only lengthens the body

    def chord_m(self, angle_rad: float) -> float:
        front, rear = self.front_m, self.rear_m
        return math.sqrt(front * front + rear * rear + 2 * front * rear * math.cos(angle_rad))

    def stroke_m(self, angle_rad: float) -> float:
        """How much longer the cell is when flat."""
        return self.front_m + self.rear_m - self.chord_m(angle_rad)

    def height_m(self, angle_rad: float) -> float:
        """From the chord to the apex: the channel's width less the body's."""
        return self.front_m * self.rear_m * math.sin(angle_rad) / self.chord_m(angle_rad)

    def opened_rad(self, angle_rad: float, extension_m: float) -> float:
        """The angle at which the chord is this much longer, or 0 if it cannot be."""
        front, rear, chord = self.front_m, self.rear_m, self.chord_m(angle_rad) + extension_m
        return math.acos(min((chord * chord - front * front - rear * rear) / (2 * front * rear), 1.0))

    def front_lean_rad(self, angle_rad: float) -> float:
        """The front leg's angle to the chord. The rear leg has the rest of the apex angle."""
        return math.atan2(self.rear_m * math.sin(angle_rad), self.front_m + self.rear_m * math.cos(angle_rad))


@dataclass(frozen=True)
class CellLayout:
    """Cells from head to tail, and the order in which they move.

    A cycle passes through `stances` stances. In stance k the cells from k - `flat` to k - 1 are flat, so all
    are folded in stance 0. Counting up moves the robot forward by `flat` strokes a cycle, and down backward.
    """

    cells: tuple[Cell, ...]
    bases: tuple[int | None, ...]  # the joint ahead of each cell, then the one behind the last, if any
    flat: int

    @property
    def stances(self) -> int:
        return len(self.cells) + self.flat

    def folded(self, stance: int) -> tuple[bool, ...]:
        return self._folded[stance % self.stances]

    def anchors(self, stance: int, direction: int) -> list[bool]:
        """The cells that stay folded from this stance to the next in that direction, or in it if 0."""
        return [a and b for a, b in zip(self.folded(stance), self.folded(stance + direction), strict=True)]

    @cached_property
    def movers(self) -> tuple[int, ...]:
        """How many cells slide in each step of a cycle."""
        return tuple(self.anchors(stance, 1).count(False) for stance in range(self.stances))

    @cached_property
    def _folded(self) -> list[tuple[bool, ...]]:
        cells = range(len(self.cells))
        return [tuple(not k - self.flat <= cell < k for cell in cells) for k in range(self.stances)]


def layouts(body: Body, flat_cells: int | None = None) -> list[CellLayout]:
    """The ways to cut this body into cells, from that for the narrowest channels to that for the widest.

    Legs are one segment long, then two, and so on. Once three such cells no longer fit, the end cells grip
    and a shorter one between them only lengthens the body. Where no longer legs fit in pairs, one
    of each pair may still be longer, and the other then stands almost straight across the channel.
    """
    chain = Chain.of(body)
    segments: list[float] = (chain.lengths_m @ chain.membership).tolist()
    found = []
    for leg in range(1, (len(segments) - 2) // 4 + 1):
        count = len(segments) // (2 * leg)
        legs = [leg] * count if count >= FEWEST_CELLS else [leg, (len(segments) - 4 * leg) // 2, leg]
        found.append(_cut(body, segments, [(each, each) for each in legs], flat_cells))
    longest = len(found)
    if FEWEST_CELLS * (2 * longest + 1) <= len(segments) and longest:
        found.append(_cut(body, segments, [(longest + 1, longest)] * FEWEST_CELLS, flat_cells))
    return found


def _cut(
    body: Body, segments: list[float], legs: list[tuple[int, int]], flat_cells: int | None
) -> CellLayout:
    """Spare segments go to the ends, the odd one to the shorter end, and stay parallel to the walls."""
    joints: list[int | None] = [None, *body.yaw_joints.tolist(), None]  # the one ahead of each segment
    spare = len(segments) - sum(map(sum, legs))
    first = (spare + (segments[0] <= segments[-1])) // 2
    edges = list(accumulate(map(sum, legs), initial=first))
    cells = []
    for start, (front_leg, leg) in zip(edges, legs, strict=False):
        middle = start + front_leg
        apex = int(body.yaw_joints[middle - 1])
        beside = [joint for joint in (joints[start], apex, joints[middle + leg]) if joint is not None]
        front, rear = sum(segments[start:middle]), sum(segments[middle : middle + leg])
        # Beyond this angle the shorter leg would lean backward, and the cell get no wider.
        square = math.acos(-min(front, rear) / max(front, rear))
        limit = min(float(body.limits_rad[beside].min()), square)
        cells.append(Cell(front, rear, apex, limit, grips=leg == legs[0][1]))
    # Flattening under half of the cells leaves two to grip, where there are four or more.
    flat = min(flat_cells or (len(legs) - 1) // 2, len(legs) - 2)
    return CellLayout(tuple(cells), tuple(joints[edge] for edge in edges), flat)
