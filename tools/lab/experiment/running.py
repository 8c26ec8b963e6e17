"""Running an experiment's trials: one after another on the robot, or many at once in simulation."""

import io
from collections.abc import Callable, Generator
from pathlib import Path

from robot.errors import InputError, RunError
from robot.recorder.witness import Witness
from robot.recorder.writer import RecordWriter, describe
from robot.settings.configuration import Configuration
from tools.analysis.figures import Figures
from tools.client import Robot
from tools.client.drive_settings import settings_for_drive
from tools.common.output import replacing
from tools.lab.cluster.files import copies_folder, log_without
from tools.lab.experiment.plan import PlannedTrial
from tools.lab.experiment.results import Result
from tools.lab.experiment.settings import trial_configuration
from tools.lab.ground.fit import calibrate_simulation
from tools.lab.imu_calibration import calibrate_imu_simulation
from tools.lab.trial import Trial, run_trial, watch_drive
from tools.lab.workers import Workers
from tools.sim.simulation import Simulation
from tools.sim.world_choice import with_world, world_for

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
            robot.events()  # those of the pause are not the trial's
            try:
                robot.drive(fresh=True, settings=settings, **planned.condition.fields)
            except InputError as error:
                yield planned, Result(str(error), Figures(), "estimated")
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
    configuration: Configuration, file: Path, trials: list[PlannedTrial], folder: Path, workers: Workers
) -> Finished:
    """Only this process writes in `folder`, which a worker may be unable to reach."""
    jobs = (
        (trial_configuration(configuration, file, each.condition, each.robot, each.seed), each)
        for each in trials
    )
    for index, (result, log) in workers.as_finished(_simulate, jobs):
        if log:
            result.log = f"{trials[index].name}.mcap"
            with replacing(folder / result.log) as scratch:
                scratch.write_bytes(log)
        yield trials[index], result


def _simulate(job: tuple[Configuration, PlannedTrial]) -> tuple[Result, bytes]:
    """The result and the log. Both name the user's own files, and not a worker's copies."""
    configuration, planned = job
    fields, log, writer, witness = planned.condition.fields, io.BytesIO(), None, Witness()
    try:
        configuration = with_world(configuration, world_for(configuration, fields.get("gait", "serpentine")))
        if planned.robot is not None:  # as its builder would
            configuration = configuration.changed(calibrate_imu_simulation(configuration))
        writer = RecordWriter(log, describe(configuration, simulated=True), witness)
        simulation = Simulation(configuration, writer.write, witness)
        if planned.condition.calibrate:
            calibrate_simulation(simulation)
            fields = fields | {"fresh": True}
        result = _result(run_trial(simulation, **fields))
    except (InputError, RunError) as error:
        result = Result(str(error), Figures(), "truth")
    if writer:
        writer.finish()
    copies = copies_folder(configuration)
    result.failure = result.failure and result.failure.replace(copies, "")
    return result, log_without(log.getvalue(), copies)


def _result(trial: Trial, log: str = "") -> Result:
    failure = None if trial.outcome == "done" else trial.reason
    return Result(failure, trial.figures, trial.source, log, trial.began_s)
