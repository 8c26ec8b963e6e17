"""The job by which each gait but the serpentine is tried on a robot of the fleet."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from control.channel.cells import layouts
from control.channel.settings import ConcertinaSettings
from robot.core.catalogue import load_catalogue
from robot.core.model import build_model
from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from tools.lab.trial import Trial, run_trial
from tools.sim.simulation import Simulation

HEADING_DEG, COURSE_DEG, LEAST_M_S = 5.0, 20.0, 0.002
CHANNEL_SHARE = 0.7  # of the joints' travel, at which the body meets the walls
PIPE_LINKS = 1.0  # the room round the body, in link lengths


def _channel(configuration: Configuration) -> dict[str, Any]:
    body = build_model(configuration.settings).body
    cells = layouts(body, ConcertinaSettings().flat_cells)[0].cells
    free_m = min(cell.height_m(CHANNEL_SHARE * cell.limit_rad) for cell in cells if cell.grips)
    return {"sim.channel_width_m": body.link_width_m + free_m}


def _pipe(configuration: Configuration) -> dict[str, Any]:
    body = build_model(configuration.settings).body
    diameter_m = body.link_width_m + PIPE_LINKS * float(body.link_lengths_m[1])
    pipe = {"kind": "pipe", "points_m": [[-2, 0], [5, 0]], "diameter_m": diameter_m}
    return {"sim.belly": "round", "sim.scene": [pipe]}


class Job(NamedTuple):
    fields: dict[str, Any]  # of the drive
    world: Callable[[Configuration], dict[str, Any]] = lambda _: {}


_TRAVEL = Job({"heading_deg": 45, "duration_s": 40})
JOBS = {
    "open-loop": Job({"duration_s": 12}),
    "concertina": Job({"duration_s": 25}, _channel),
    "compliant": _TRAVEL,
    "helix": Job({"duration_s": 25}, _pipe),
    "cosserat": Job({"look_m": (2, 1, 0)}),
    "sidewinding": _TRAVEL,
    "rolling": _TRAVEL,
    "linear-progression": _TRAVEL,
    "slither": _TRAVEL,
    "turn-in-place": Job({"heading_deg": 45}),
    "upright": Job({}, lambda _: {"sim.roll_deg": 180}),
}


class JobResult(NamedTuple):
    gait: str
    caveat: str | None  # as said beforehand
    miss: str | None


def attempts(configuration: Configuration) -> Iterator[JobResult]:
    """One for each gait that the body is not refused."""
    settings = configuration.settings
    for gait in load_catalogue(settings.plugins).listing(settings, build_model(settings)):
        if (job := JOBS.get(gait["name"])) and not gait["obstacle"]:
            simulation = Simulation(configuration.changed(job.world(configuration)))
            try:
                miss = _miss(run_trial(simulation, gait=gait["name"], **job.fields))
            except (InputError, RunError) as error:
                miss = str(error)
            yield JobResult(gait["name"], gait["caveat"], miss)


def _miss(trial: Trial) -> str | None:
    figures, orders = trial.figures, trial.orders
    if trial.outcome != "done":
        return trial.reason
    if orders.bearing_rad is None:
        return None  # it stays where it is, and its ending has been checked
    if (speed_m_s := figures.forward_speed_m_s or 0.0) < LEAST_M_S:
        return f"It made {speed_m_s:.3f} m/s"
    heading_deg, course_deg = figures.heading_error_deg or 0.0, figures.course_error_deg or 0.0
    if orders.heading_given and (heading_deg > HEADING_DEG or course_deg > COURSE_DEG):
        return f"It pointed {heading_deg:.0f}° off, and travelled {course_deg:.0f}° off"
    return None
