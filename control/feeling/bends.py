"""The bends of the way, which stay where they are while the body slides through them."""

from typing import Self

import msgspec
import numpy as np

from control.body import Floats

CELLS = 4  # between two joints
KEPT = 0.99  # of a bend, as it passes each cell


class Bends(msgspec.Struct):
    """The angle that a joint takes at each cell. Places count in joints, from 0 at the first."""

    angles_rad: Floats
    shift: float = 0.0  # of a cell, towards the tail

    @classmethod
    def start(cls, at_joints_rad: Floats) -> Self:
        bends = cls(np.zeros(CELLS * (len(at_joints_rad) - 1) + 2))
        bends.give(at_joints_rad)
        return bends

    def slide(self, joints: float, new_rad: float) -> None:
        """The body moves on by this many joints, head first. The end that leads meets a bend of `new_rad`."""
        self.shift += joints * CELLS
        if not 0 <= self.shift < 1:
            cells = int(self.shift // 1)
            self.shift, self.angles_rad = self.shift - cells, KEPT * np.roll(self.angles_rad, cells)
        if joints:
            self.angles_rad[0 if joints > 0 else -1] = new_rad

    def at_joints(self) -> Floats:
        return self.shift * self.angles_rad[:-1:CELLS] + (1 - self.shift) * self.angles_rad[1::CELLS]

    def give(self, changes_rad: Floats) -> None:
        """Bend it further where each joint now lies."""
        places = (np.arange(len(self.angles_rad)) - 1 + self.shift) / CELLS
        self.angles_rad = self.angles_rad + np.interp(places, np.arange(len(changes_rad)), changes_rad)
