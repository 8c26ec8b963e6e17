"""One robot in one place, driven as an operator would, and watched by the world's truth."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from control.body import Floats
from robot.core.records import Tick
from robot.settings.configuration import Configuration
from tools.client import CutShort
from tools.sim.client import SimulatedRobot
from tools.sim.mujoco_world import MujocoWorld
from tools.sim.simulation import Simulation

LOOK_EVERY_S = 0.2


class Missed(Exception):  # a result, and no error
    """The robot did not do what the place asks."""


class Outing:
    def __init__(self, configuration: Configuration) -> None:
        self.simulation = Simulation(configuration)
        self.robot = SimulatedRobot(self.simulation, 1 / LOOK_EVERY_S, self._watch)
        assert isinstance(self.simulation.rig.world, MujocoWorld)
        self.world = self.simulation.rig.world
        self.film: Callable[[float], object] | None = None  # is given the time of each tick
        self.headings_rad: list[float] = []
        self.phase_rad = 0.0
        self._squares_nm2 = np.zeros(self.world.body.joint_count)

    @property
    def links_m(self) -> Floats:
        """Each link's x, y and z, from the head."""
        return self.world.link_poses()[0]

    @property
    def centre_m(self) -> Floats:
        return np.asarray(self.links_m.mean(axis=0))

    @property
    def busiest_nm(self) -> float:
        """The greatest RMS torque of any servo, while a gait ran."""
        return math.sqrt(self._squares_nm2.max() / max(len(self.headings_rad), 1))

    def drive(self, until: Callable[[], object] | None, most_s: float, **fields: Any) -> float:
        """Drive until that is so, or with None until the drive ends well. Returns the seconds taken."""
        self.robot.drive(**fields)
        return self.go_on(until, most_s)

    def go_on(self, until: Callable[[], object] | None, most_s: float) -> float:
        clock = self.simulation.clock
        began_s = clock.now_s
        while not (until and until()):
            if clock.now_s - began_s > most_s:
                raise Missed(f"it was not there after {most_s:g} s")
            try:
                ended = self.robot.wait(LOOK_EVERY_S)
            except CutShort as error:
                raise Missed(error.ending.text) from None
            if ended and until:
                raise Missed(ended.text)
            if ended:
                break
        return clock.now_s - began_s

    def carry_on(self, seconds: float) -> None:
        end_s = self.simulation.clock.now_s + seconds
        self.go_on(lambda: self.simulation.clock.now_s >= end_s, math.inf)

    def wait(self, seconds: float) -> None:
        for _ in self.robot.telemetry(seconds):
            pass

    def _watch(self, tick: Tick) -> None:
        truth = self.world.truth()
        self._squares_nm2 += truth.torques_nm**2
        self.headings_rad.append(truth.heading_rad)
        self.phase_rad = (tick.outputs.aims and tick.outputs.aims.phase_rad) or 0.0
        if self.film:
            self.film(tick.inputs.time_s)
