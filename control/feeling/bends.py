"""The bends of the way, which stay where they are while the body slides through them."""

from operator import add
from typing import Self

import msgspec
import numpy as np

CELLS = 4  # between two joints
KEPT = 0.99  # of a bend, as it passes each cell


class Bends(msgspec.Struct):
    """The angle that a joint takes at each cell. Places count in joints, from 0 at the first."""

    angles_rad: list[float]
    shift: float = 0.0  # of a cell, towards the tail

    @classmethod
    def start(cls, at_joints_rad: list[float]) -> Self:
        bends = cls([0.0] * (CELLS * (len(at_joints_rad) - 1) + 2))
        bends.give(at_joints_rad)
        return bends

    def slide(self, joints: float, new_rad: float) -> None:
        """The body moves on by this many joints, head first. The end that leads meets a bend of `new_rad`."""
        self.shift += joints * CELLS
        if not 0 <= self.shift < 1:
            cells, before = int(self.shift // 1), self.angles_rad
            self.shift -= cells
            self.angles_rad = [KEPT * angle for angle in before[-cells:] + before[:-cells]]
        if joints:
            self.angles_rad[0 if joints > 0 else -1] = new_rad

    def at_joints(self) -> list[float]:
        shift, pairs = self.shift, zip(self.angles_rad[:-1:CELLS], self.angles_rad[1::CELLS], strict=True)
        return [behind + shift * (ahead - behind) for ahead, behind in pairs]

    def give(self, changes_rad: list[float]) -> None:
        """Bend it further where each joint now lies."""
        if any(changes_rad):
            places = (np.arange(len(self.angles_rad)) - 1 + self.shift) / CELLS
            spread_rad = np.interp(places, range(len(changes_rad)), changes_rad)
            self.angles_rad = list(map(add, self.angles_rad, spread_rad.tolist()))
