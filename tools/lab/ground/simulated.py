"""`sim --calibrate`: the drives of `calibrate ground`, on a simulation."""

from collections.abc import Iterator
from typing import Any

from robot.errors import RunError
from robot.link.connection import accepted
from robot.link.messages import Status, Steer, Stop, Tune
from robot.settings.calibration import Surface
from tools.lab.ground.drives import SAMPLE_HZ, record
from tools.lab.ground.fit import fit_slalom
from tools.lab.trial import REST_S
from tools.sim.simulation import Simulation

HOLDER = "calibration"


class SimulatedPilot:
    """Stands where `tools.client.Robot` does. Time passes as its statuses are read."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    def drive(self, gait: str = "serpentine", **goals: Any) -> None:
        accepted(self._simulation.drive(holder=HOLDER, gait=gait, **goals))

    def steer(self, **goals: Any) -> None:
        if self._simulation.send(Steer(holder=HOLDER, **goals)).refusal:
            self.wait()

    def stop(self) -> None:
        self._simulation.send(Stop())

    def wait(self) -> None:
        ending = [event for event in self._simulation.events if event.kind == "ended"][-1]
        if ending.outcome != "done":
            raise RunError(f"The calibration's drive was cut short: {ending.text}")

    def tune(self, settings: dict[str, Any] | None = None) -> dict[str, Any]:
        return dict(accepted(self._simulation.send(Tune(settings=settings or {}))).data["settings"])

    def telemetry(self, *, backlog: int) -> Iterator[Status]:
        while True:
            self._simulation.run(0.9 / SAMPLE_HZ)  # it runs on to the next whole tick
            yield self._simulation.status()

    @property
    def driving(self) -> bool:
        return self._simulation.core.state.lease is not None


def calibrate_simulation(simulation: Simulation) -> Surface:
    """Drive the slalom, and put the fitted ground in use. Nothing is saved."""
    simulation.start()
    simulation.run(REST_S - simulation.clock.now_s)
    pilot = SimulatedPilot(simulation)
    surface = fit_slalom(record(pilot, slalom=True))
    pilot.tune(surface.changes("simulated"))
    return surface
