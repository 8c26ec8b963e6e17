"""How hard to press: the friction model gives the wall force, and the cells' levers turn it into torque."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from control.body import GRAVITY_M_S2, Body
from control.channel.cells import CellLayout
from control.channel.friction_model import FrictionModel
from control.channel.settings import ConcertinaSettings


class Demand(NamedTuple):
    """What one step, or one stance, asks of the cells that grip."""

    needed: float  # wall force
    leverage: float  # wall force for each N·m of press
    pulled_leverage: float  # what is left of it once the moving cells hang on the anchors

    def press_nm(self) -> float:
        """The least that holds."""
        return self.needed / self.pulled_leverage if self.pulled_leverage else math.inf


class Grip:
    """The friction model of a layout, with a node for each cell. Wall forces are in body weights, on both walls."""

    def __init__(self, layout: CellLayout, body: Body, settings: ConcertinaSettings) -> None:
        self._layout = layout
        self._weight_n = GRAVITY_M_S2 * float(body.link_masses_kg.sum())
        self._length_m = float(body.link_lengths_m.sum())
        floor = settings.floor_friction
        self._model = FrictionModel(len(layout.cells), layout.movers, floor, floor, settings.wall_friction)
        self._on_wheels = replace(self._model, mu_forward=0.0, mu_backward=0.0)

    def demands(
        self,
        walls_rad: Sequence[float],
        walled: Sequence[bool],
        slope_rad: float,
        direction: int,
        *stances: int,
    ) -> list[Demand]:
        """For a step from each of these stances in this direction, or for standing in it if that is 0.

        A leg's shear is the sum of the torques at its ends over its run along the channel, and it bears on
        both walls. Apexes press, and so does the base joint between two gripping cells. A pull along the
        channel straightens a zigzag, which takes its tangent from each leg's shear; a push only wedges it.
        """
        model, climb = self._model, direction * slope_rad
        legs = []
        for cell, wall in zip(self._layout.cells, walls_rad, strict=True):
            front = cell.front_lean_rad(wall)
            rear = wall - front
            per_nm = 2 / self._weight_n
            shears = per_nm / (cell.front_m * math.cos(front)), per_nm / (cell.rear_m * math.cos(rear))
            legs.append((*shears, math.tan(front) + math.tan(rear)))
        # A robot that is left to stand does not count on the floor, along which its wheels may roll.
        standing = (model if direction else self._on_wheels).force_needed(abs(slope_rad), 0)

        demands = []
        for stance in stances:
            anchors = self._layout.anchors(stance, direction)
            grips = [False, *(anchor and wall for anchor, wall in zip(anchors, walled, strict=True)), False]
            leverages, tangents = [0.0, 0.0], [0.0, 0.0]  # of the anchors that are pushed, and pulled
            leading = direction > 0
            for index, (front, rear, tangent) in enumerate(legs):
                if not anchors[index]:
                    leading = direction < 0
                elif walled[index]:
                    # Going down, the moving cells may hang on the trailing anchors instead.
                    pulled = bool(direction) and (leading or climb < -0.05)
                    leverages[pulled] += front * (1 + grips[index]) + rear * (1 + grips[index + 2])
                    tangents[pulled] += tangent
            needed = model.force_needed(climb, anchors.count(False)) if direction else 0.0
            left = leverages[0] + leverages[1] / (1 + model.mu_wall * tangents[1])
            demands.append(Demand(max(needed, standing), sum(leverages), left))
        return demands

    def speed_m_s(self, climb_rad: float, force: float, advance_m: float, period_s: float) -> float:
        """The model's mean speed with this wall force, for a cycle that ideally advances this far."""
        froude = self._length_m / (GRAVITY_M_S2 * period_s**2)
        ratio = self._model.speed_ratio(climb_rad, force, froude, advance_m / self._length_m, periods=1)
        return ratio * advance_m / period_s
