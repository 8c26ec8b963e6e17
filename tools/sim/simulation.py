"""The whole firmware against the mock robot, on a simulated clock."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from drivers.mock.clock import SimulatedClock
from robot.core.core import Core
from robot.core.records import Record, Tick
from robot.link.messages import CoreCommand, Status, takes_torque_off
from robot.recorder.witness import Sighting, Witness
from robot.service.devices import runs_vision
from robot.service.loop import Loop, servo_chain
from robot.service.plugin_paths import located
from robot.settings.configuration import Configuration, naming_sources
from tools.sim.rig import Rig

if TYPE_CHECKING:
    from tools.sim.eye import Eye

START_PATIENCE_S = 10.0


class Simulation:
    """Time passes only inside its methods. It is its own loop's operator."""

    def __init__(
        self,
        configuration: Configuration,
        on_record: Callable[[Record], object] | None = None,
        witness: Witness | None = None,
    ) -> None:
        self.configuration = configuration = located(configuration)
        settings = configuration.settings
        self.clock = SimulatedClock()
        self._waiting: list[CoreCommand] = []
        self._on_record, self._witness = on_record, witness
        with naming_sources(configuration.layers):
            self.core = Core(settings, self.clock.now_s, surfaces=configuration.calibration.frictions)
            self.rig = Rig(settings, configuration.sim, self.clock)
            self.eye = _eye(configuration, self.rig)
        self.chain = servo_chain(settings, self.rig.open_port, self.clock, "mock")
        self._loop = Loop(self.core, self.clock, self.chain, self.rig.start_sampler().collect, self)
        self.zero_rad = 0.0  # the true direction of the firmware's heading 0
        self.last_tick = self.tick()

    def tick(self) -> Tick:
        tick = self.last_tick = self._loop.tick()
        for event in tick.outputs.events:
            if event.kind == "zeroed":
                self.zero_rad = self.rig.truth().heading_rad
        if self.eye and tick.inputs.time_s >= self.eye.status_due_s:
            self._waiting += self.eye.look(self.status())
        return tick

    def start(self) -> None:
        """Run until the robot has left the state `starting`."""
        with naming_sources(self.configuration.layers):
            while self.last_tick.outputs.state == "starting" and self.clock.now_s < START_PATIENCE_S:
                self.tick()

    def post(self, command: CoreCommand) -> None:
        """Queue a command for the next tick."""
        self._waiting.append(command)

    def status(self) -> Status:
        return self._loop.status(self.last_tick)

    def commands(self) -> list[CoreCommand]:
        taken, self._waiting = self._waiting, []
        return taken

    def halt_is_waiting(self) -> bool:
        return any(map(takes_torque_off, self._waiting))

    def record(self, record: Record) -> bool:
        if self._witness:
            truth = self.rig.truth()
            self._witness.see(
                Sighting(self.rig.time_s, complex(*truth.centre_m), truth.heading_rad, truth.head_yaw_rad)
            )
        if self._on_record:
            self._on_record(record)
        return True


def _eye(configuration: Configuration, rig: Rig) -> "Eye | None":
    """Pictures take longer than the physics, so unasked it takes them only where there is something to see."""
    camera, sim = configuration.settings.camera, configuration.sim
    if sim.camera.enabled is None:
        wanted = runs_vision(camera) and bool(camera.tags or sim.scene)
    else:
        wanted = sim.camera.enabled
    if not wanted:
        return None
    from tools.sim.eye import Eye  # late: it brings OpenCV

    return Eye(configuration, rig)
