"""The friction under each link, where the floor changes along x."""

import numpy as np

from control.body import Floats
from robot.settings.sim_section import SimSettings


class Floors:
    def __init__(self, sim: SimSettings) -> None:
        floors = sorted(sim.floors, key=lambda floor: floor.from_x_m)
        self.vary = bool(floors)
        self._edges_m = [floor.from_x_m for floor in floors]
        self._frictions = np.array(
            [(sim.along, sim.across), *((floor.along, floor.across) for floor in floors)]
        )

    def under(self, xs_m: Floats) -> Floats:
        """A row for each x: the friction along and across."""
        return self._frictions[np.searchsorted(self._edges_m, xs_m, side="right")]
