"""An experiment's trials in simulation."""

import functools
from collections.abc import Generator
from pathlib import Path

from robot.errors import InputError, RunError
from tools.configuration import Configuration
from tools.experiment.plan import Trial
from tools.experiment.results import Result
from tools.figures import Figures
from tools.logs.writer import LogWriter
from tools.sim.simulation import Simulation
from tools.sim.trial import run_trial
from tools.workers import worker_pool


def run_simulated(
    configuration: Configuration, trials: list[Trial], folder: Path, jobs: int | None
) -> Generator[tuple[Trial, Result], None, None]:
    with worker_pool(jobs) as pool:
        yield from pool.imap_unordered(functools.partial(_run, configuration, folder), trials)


def _run(configuration: Configuration, folder: Path, trial: Trial) -> tuple[Trial, Result]:
    log = folder / f"{trial.name}.mcap"
    log.unlink(missing_ok=True)  # left by an interruption
    try:
        configuration = configuration.changed({"sim.seed": trial.seed} | trial.condition.settings)
        with LogWriter(log, configuration) as writer:
            done = run_trial(Simulation(configuration, writer.write), **trial.condition.fields)
    except (InputError, RunError) as error:
        return trial, Result(str(error), Figures(), "truth", log.name if log.exists() else "")
    return trial, Result(None if done.outcome == "done" else done.reason, done.figures, "truth", log.name)
