"""An experiment's trials in simulation."""

import functools
from collections.abc import Generator
from pathlib import Path

from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from tools.analysis.figures import Figures
from tools.lab.experiment.plan import PlannedTrial
from tools.lab.experiment.results import Result
from tools.lab.trial import run_trial
from tools.lab.workers import worker_pool
from tools.sim.log_writer import LogWriter
from tools.sim.simulation import Simulation


def run_simulated(
    configuration: Configuration, trials: list[PlannedTrial], folder: Path, jobs: int | None
) -> Generator[tuple[PlannedTrial, Result], None, None]:
    with worker_pool(jobs) as pool:
        yield from pool.imap_unordered(functools.partial(_run, configuration, folder), trials)


def _run(configuration: Configuration, folder: Path, trial: PlannedTrial) -> tuple[PlannedTrial, Result]:
    log = folder / f"{trial.name}.mcap"
    log.unlink(missing_ok=True)  # left by an interruption
    try:
        configuration = configuration.changed({"sim.seed": trial.seed} | trial.condition.settings)
        with LogWriter(log, configuration) as writer:
            done = run_trial(Simulation(configuration, writer.write), **trial.condition.fields)
    except (InputError, RunError) as error:
        return trial, Result(str(error), Figures(), "truth", log.name if log.exists() else "")
    return trial, Result(None if done.outcome == "done" else done.reason, done.figures, "truth", log.name)
