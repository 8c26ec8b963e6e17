"""The client on the simulated clock: its waiting is what makes time pass."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from robot.core.records import Tick
from robot.link.messages import Ask, Command, CoreCommand, Reply, Steer, Subscribe
from robot.settings.configuration import load
from tools.client.robot import Robot, plain
from tools.client.session import RENEW_S, OwnDrive, Session
from tools.sim.simulation import Simulation
from tools.sim.world import Truth
from tools.sim.world_choice import with_world, world_for

REST_S = 10.0  # before the first command, as a robot lies while its owner gets ready
_ROUNDING_S = 1e-6


class SimulatedSession(Session):
    def __init__(self, simulation: Simulation) -> None:
        super().__init__()
        self.each_tick: Callable[[Tick], object] | None = None
        self._simulation = simulation
        self._drive: OwnDrive | None = None
        self._wanted: Callable[[], bool] = lambda: False
        self._status_every_s = self._status_due_s = self._renewal_due_s = 0.0

    def now_s(self) -> float:
        return self._simulation.last_tick.inputs.time_s

    robot_time_s = now_s

    def keep_renewed(self, drive: OwnDrive, wanted: Callable[[], bool]) -> None:
        self._drive, self._wanted, self._renewal_due_s = drive, wanted, self.now_s() + RENEW_S

    def _transmit(self, command: Command) -> None:
        """What a service answers without its loop takes no time here."""
        if isinstance(command, CoreCommand):
            return self._simulation.post(command)
        refusal = None
        if isinstance(command, Subscribe):
            self._status_every_s = 1 / command.rate_hz
        elif isinstance(command, Ask):
            self._hear(self._simulation.status())
        else:
            refusal = "A simulation has no lamp or camera; `snakebot run --mock` has both."
        return self._hear(Reply(time_s=self.now_s(), id=command.id, refusal=refusal))

    def _pass_time(self, until: Callable[[], object], timeout_s: float | None) -> None:
        end_s = math.inf if timeout_s is None else self.now_s() + timeout_s - _ROUNDING_S
        while not until() and self.now_s() < end_s:
            tick = self._simulation.tick()
            if tick.outputs.events or tick.inputs.time_s >= self._status_due_s:
                self._status_due_s = tick.inputs.time_s + self._status_every_s - _ROUNDING_S
                self._hear(self._simulation.status())
            for notice in tick.outputs.replies + tick.outputs.events:
                self._hear(notice)
            if self._drive and self.now_s() >= self._renewal_due_s and not self._drive.over.is_set():
                self._renewal_due_s = self.now_s() + RENEW_S - _ROUNDING_S
                if self._wanted():
                    self._simulation.post(Steer(holder=self._drive.holder))
            if self.each_tick and tick.outputs.aims:
                self.each_tick(tick)


class SimulatedRobot(Robot):
    """It begins once the simulation has started and rested. `each_tick` is called while a gait runs."""

    def __init__(
        self, simulation: Simulation, rate_hz: float = 20.0, each_tick: Callable[[Tick], object] | None = None
    ) -> None:
        self.simulation, session = simulation, SimulatedSession(simulation)
        simulation.start()
        self._begin(session, rate_hz)
        session.wait_for(lambda: False, REST_S - simulation.clock.now_s)
        session.each_tick = each_tick

    def truth(self) -> Truth:
        """How the robot really lies, which its firmware never learns."""
        return copy.deepcopy(self.simulation.rig.truth())

    def drive(self, gait: str = "serpentine", **goals: Any) -> None:
        configuration = self.simulation.configuration
        world_for(configuration, gait, configuration.sim.world)  # refuses a world that cannot show it
        super().drive(gait, **goals)


@contextmanager
def simulate(
    config: str | Path | None = None, settings: Mapping[str, Any] | None = None
) -> Iterator[SimulatedRobot]:
    """A simulated robot, ready and idle. `config` is a file or a profile, and `settings` are by dotted key."""
    configuration = load(str(config) if config else None, plain(settings or {}))
    with SimulatedRobot(Simulation(with_world(configuration))) as robot:
        robot.simulation.rig.start_schedule()
        yield robot
