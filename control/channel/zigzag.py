"""The joint angles of a body that feels its way along two walls.

A servo's torque is its stiffness times its error. So a goal that is kept a fixed lead beyond the measured
angle presses with a fixed torque, wherever the wall is, and where the joint stops tells the width.
"""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from control.body import Body, Floats, Vector
from control.channel.cells import CellLayout
from control.scalars import clamp, confined

FOLLOW_S = 0.1
MOST_OFFSET_RAD = math.radians(5)
# A joint further than this from its goal has met no wall but a jam, and is left for the guards to find.
MOST_YIELD_RAD = math.radians(20)
CORNER_OFFSET_RAD = math.radians(100)
STIFFNESS_RANGE = (0.5, 2.5)  # as multiples of the believed stiffness


class Fit(msgspec.Struct):
    """What has been felt of the channel, and how hard each cell presses on it."""

    side: float  # the sign of the apex angles
    walls_rad: list[float]  # each cell's apex angle where it last met the walls
    offsets_rad: list[float]  # by how much the base joint behind it then differed from the geometry
    presses_nm: list[float]
    stiffness: float = 1.0  # the servos', as their loads show it, over that believed
    cornering: bool = False  # the joints may lie far from a straight channel's angles
    stroke_m: float = 0.0  # the same for every cell, or one would drag another's anchor


class Zigzag:
    """One layout of one body, which presses with no more than `most_nm`."""

    def __init__(self, layout: CellLayout, body: Body, most_nm: float) -> None:
        self._cells, self._bases = layout.cells, layout.bases
        self._body = body
        self._most_nm = most_nm
        # A cell that folds further than this has no travel left to press with.
        self._widest_rad = [cell.limit_rad - self._lead_rad(most_nm) for cell in layout.cells]
        self.reach_m = body.link_width_m + min(
            cell.height_m(max(widest, 0.0))
            for cell, widest in zip(layout.cells, self._widest_rad, strict=True)
            if cell.grips
        )

    def start(self, angles_rad: Floats, side: float = 0.0) -> Fit:
        """Begin from the present shape, so that a robot that is already wedged does not let go."""
        apexes = [float(angles_rad[cell.apex]) for cell in self._cells]
        side = math.copysign(1.0, sum(apexes) if abs(sum(apexes)) > 0.1 * len(apexes) else side)
        walls = [max(side * apex, 0.0) for apex in apexes]
        return Fit(side, walls, [0.0] * (len(walls) - 1), [0.0] * len(walls))

    def follow(self, fit: Fit, anchors: Sequence[bool], angles: Sequence[float], step_s: float) -> float:
        """Let the anchored cells' wall angles follow their joints. Returns the fastest closing, in rad/s."""
        walls, offsets = fit.walls_rad, fit.offsets_rad
        share = -math.expm1(-step_s / FOLLOW_S)
        fastest = 0.0
        rear_lean = None
        for index, cell in enumerate(self._cells):
            angle = fit.side * angles[cell.apex]
            gap = confined(angle, 0.0, cell.limit_rad) - walls[index]
            if not anchors[index] or (abs(gap) > MOST_YIELD_RAD and not fit.cornering):
                rear_lean = None
                continue
            walls[index] += share * gap
            fastest = max(fastest, gap)
            lean, base = cell.front_lean_rad(angle), self._bases[index]
            if rear_lean is not None and base is not None:
                offset = clamp(
                    -fit.side * angles[base] - rear_lean - lean,
                    CORNER_OFFSET_RAD if fit.cornering else MOST_OFFSET_RAD,
                )
                offsets[index - 1] += share * (offset - offsets[index - 1])
            rear_lean = angle - lean
        return share * fastest / step_s

    def shape(self, fit: Fit, folds: Sequence[float], angles: Sequence[float]) -> Floats:
        """Goals for every joint. A cell with fold 1 spans the channel, and with 0 it is a stroke longer.

        Folds blend the cells' lengths, not their angles, so that one gives up just what another takes.
        """
        goals = [0.0] * len(angles)
        rear_lean = rear_lead = 0.0
        for index, (cell, fold) in enumerate(zip(self._cells, folds, strict=True)):
            angle, lead = fit.walls_rad[index], self._lead_rad(fit.presses_nm[index] / fit.stiffness)
            if fold < 1:
                angle = cell.opened_rad(angle, (1 - fold) * fit.stroke_m)
            if fold == 0:
                # Squeezed between two anchors, a flat cell is a toggle that would stall; it gives way.
                squeezed = (
                    fit.side * angles[cell.apex] - angle - self._lead_rad(self._most_nm / fit.stiffness)
                )
                angle += confined(squeezed, 0.0, MOST_YIELD_RAD)
            goals[cell.apex] = min(angle + lead, cell.limit_rad)
            lean, base = cell.front_lean_rad(angle), self._bases[index]
            if base is not None:
                extra = fit.offsets_rad[index - 1] + min(lead, rear_lead) if index else 0.0
                goals[base] = -(rear_lean + lean + extra)
            rear_lean, rear_lead = angle - lean, lead
        if (base := self._bases[-1]) is not None:
            goals[base] = -rear_lean
        limits = self._body.limits_rad
        limited: Floats = np.minimum(np.maximum(fit.side * np.array(goals), -limits), limits)
        return limited

    def walled(self, fit: Fit) -> list[bool]:
        """Which cells can press on the walls where they last folded."""
        return [
            cell.grips and wall < widest
            for cell, wall, widest in zip(self._cells, fit.walls_rad, self._widest_rad, strict=True)
        ]

    def width_m(self, fit: Fit, walled: Sequence[bool]) -> float:
        """The mean over the cells that met the walls, of which there must be one."""
        met = zip(self._cells, fit.walls_rad, walled, strict=True)
        heights = [cell.height_m(wall) for cell, wall, found in met if found]
        return self._body.link_width_m + sum(heights) / len(heights)

    def share_stroke(self, fit: Fit) -> None:
        """Take the stroke of the cell that has the least. All must be folded."""
        strokes_m = sorted(cell.stroke_m(wall) for cell, wall in zip(self._cells, fit.walls_rad, strict=True))
        # A cell in a corner may not fold.
        fit.stroke_m = strokes_m[(len(strokes_m) - 1) // 2 if fit.cornering else 0]

    def torques_nm(self, fit: Fit, loads: Floats, cells: Sequence[bool]) -> list[float]:
        """How hard these cells' apexes press, going by their duty, which is torque while they stand still."""
        scale = fit.side * self._body.servo.stall_torque_nm
        return [
            scale * float(loads[cell.apex]) for cell, asked in zip(self._cells, cells, strict=True) if asked
        ]

    def rescale_stiffness(self, fit: Fit, factor: float) -> None:
        fit.stiffness = confined(fit.stiffness * factor, *STIFFNESS_RANGE)

    def slope_rad(self, up: Vector, angles: Sequence[float]) -> float:
        """How steeply the channel rises towards the head, from gravity as the leaning head feels it."""
        first = self._cells[0]
        lean = first.front_lean_rad(angles[first.apex])
        if (base := self._bases[0]) is not None:
            lean += angles[base]
        return math.asin(clamp(up[0] * math.cos(lean) - up[1] * math.sin(lean), 1.0))

    def _lead_rad(self, press_nm: float) -> float:
        servo = self._body.servo
        bend = press_nm / servo.stiffness_nm_rad
        return bend + min(bend, servo.play_rad / 2)  # the play is taken up gradually, so that no goal jumps
