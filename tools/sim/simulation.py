"""The whole firmware against the mock robot, on a simulated clock."""

import itertools
from collections.abc import Callable
from typing import Any

from drivers.mock.clock import SimulatedClock
from robot.core.core import Core
from robot.core.records import Record, Tick
from robot.link.messages import CoreCommand, Drive, Event, Reply, Status
from robot.service.loop import Loop, servo_chain
from robot.settings.configuration import Configuration, naming_sources
from tools.sim.rig import Rig

START_PATIENCE_S = 10.0


class _Script:
    """The loop's operator."""

    def __init__(self, on_record: Callable[[Record], object] | None) -> None:
        self.waiting: list[CoreCommand] = []
        self._on_record = on_record

    def commands(self) -> list[CoreCommand]:
        taken, self.waiting = self.waiting, []
        return taken

    def record(self, record: Record) -> bool:
        if self._on_record:
            self._on_record(record)
        return True


class Simulation:
    """Time passes only inside its methods."""

    def __init__(
        self, configuration: Configuration, on_record: Callable[[Record], object] | None = None
    ) -> None:
        settings = configuration.settings
        self.configuration = configuration
        self.clock = SimulatedClock()
        self.events: list[Event] = []
        self._script = _Script(on_record)
        self._holders = itertools.count(1)
        with naming_sources(configuration.layers):
            self.core = Core(settings, self.clock.now_s)
            self.rig = Rig(settings, configuration.sim, self.clock)
        self.chain = servo_chain(settings, self.rig.open_port, self.clock, "mock")
        self._loop = Loop(self.core, self.clock, self.chain, self.rig.start_sampler().collect, self._script)
        self.last_tick = self.tick()

    def tick(self) -> Tick:
        tick = self.last_tick = self._loop.tick()
        self.events += tick.outputs.events
        return tick

    def run(self, seconds: float, each_tick: Callable[[Tick], object] | None = None) -> None:
        end_s = self.last_tick.inputs.time_s + seconds - 1e-9
        while self.last_tick.inputs.time_s < end_s:
            tick = self.tick()
            if each_tick:
                each_tick(tick)

    def start(self) -> None:
        """Run until the robot has left the state `starting`."""
        with naming_sources(self.configuration.layers):
            while self.last_tick.outputs.state == "starting" and self.clock.now_s < START_PATIENCE_S:
                self.tick()

    def post(self, command: CoreCommand) -> None:
        """Queue a command for the next tick. No time passes, so `each_tick` may call this."""
        self._script.waiting.append(command)

    def send(self, command: CoreCommand) -> Reply:
        """Takes one tick."""
        self.post(command)
        return self.tick().outputs.replies[-1]

    def drive(self, **fields: Any) -> Reply:
        """Send a `Drive` once the robot has started. Unless `fields` say otherwise, it needs no renewing."""
        self.start()
        usual: dict[str, Any] = {
            "holder": f"sim {next(self._holders)}",
            "issued_s": self.clock.now_s,
            "detach": True,
        }
        return self.send(Drive(**usual | fields))

    def status(self) -> Status:
        return self._loop.status(self.last_tick)
