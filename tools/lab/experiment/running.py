"""Running an experiment's trials: one after another on the robot, or on all cores in simulation."""

import functools
from collections.abc import Callable, Generator
from pathlib import Path

from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from tools.analysis.figures import Figures
from tools.client import Robot
from tools.client.drive_settings import settings_for_drive
from tools.lab.experiment.plan import PlannedTrial
from tools.lab.experiment.results import Result
from tools.lab.trial import Trial, run_trial, watch_drive
from tools.lab.workers import worker_pool
from tools.sim.log_writer import LogWriter
from tools.sim.simulation import Simulation
from tools.sim.startup import with_world, world_for

Finished = Generator[tuple[PlannedTrial, Result], None, None]


def run_on_robot(
    configuration: Configuration, trials: list[PlannedTrial], pause: Callable[[PlannedTrial], None] | None
) -> Finished:
    """With no `pause`, nobody is asked, so a stop or a fault ends the whole experiment."""
    with Robot(socket=configuration.paths.socket) as robot:
        common = settings_for_drive(configuration)
        for planned in trials:
            if pause:
                if not robot.status().anchored:
                    robot.relax()
                pause(planned)
            settings = common | configuration.calibration.with_surface(planned.condition.settings)
            try:
                robot.drive(fresh=True, settings=settings, **planned.condition.fields)
            except InputError as error:
                yield planned, Result(str(error), Figures(), "estimated", "")
                continue
            trial, status = watch_drive(robot, planned.condition.fields), robot.status()
            yield planned, _result(trial, status.parts.get("recorder", {}).get("file") or "")
            if trial.outcome not in ("done", "failed") and (
                pause is None or status.state in ("fault", "estop")
            ):
                raise RunError(
                    f"The experiment is interrupted: {trial.reason.rstrip('.')}. Run it again to resume."
                )


def run_simulated(
    configuration: Configuration, file: Path, trials: list[PlannedTrial], folder: Path, jobs: int | None
) -> Finished:
    with worker_pool(jobs) as pool:
        yield from pool.imap_unordered(functools.partial(_simulate, configuration, file, folder), trials)


def _simulate(
    configuration: Configuration, file: Path, folder: Path, planned: PlannedTrial
) -> tuple[PlannedTrial, Result]:
    log, fields = folder / f"{planned.name}.mcap", planned.condition.fields
    log.unlink(missing_ok=True)  # left by an interruption
    try:
        configuration = configuration.changed(
            {"sim.seed": planned.seed} | planned.condition.settings, str(file)
        )
        configuration = with_world(configuration, world_for(configuration, fields.get("gait", "serpentine")))
        with LogWriter(log, configuration) as writer:
            simulation = Simulation(configuration, writer.write, writer.witness)
            return planned, _result(run_trial(simulation, **fields), log.name)
    except (InputError, RunError) as error:
        return planned, Result(str(error), Figures(), "truth", log.name if log.exists() else "")


def _result(trial: Trial, log: str) -> Result:
    return Result(None if trial.outcome == "done" else trial.reason, trial.figures, trial.source, log)
