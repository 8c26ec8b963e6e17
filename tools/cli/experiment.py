"""`snakebot experiment`."""

from contextlib import ExitStack, closing
from pathlib import Path

import click

from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from robot.text import printable
from tools.cli.options import FILE, cluster_option, configured, jobs_option, json_option
from tools.cli.results import show_results
from tools.common.output import writing
from tools.lab.experiment.groups import GROUPS_FILE
from tools.lab.experiment.plan import PlannedTrial, read_experiment
from tools.lab.experiment.results import Results
from tools.lab.experiment.running import run_on_robot, run_simulated
from tools.lab.experiment.settings import check_plan
from tools.lab.workers import worker_pool


@click.command("experiment")
@click.argument("file", type=FILE)
@configured
@click.option("--robot", "on_robot", is_flag=True, help="On the running robot, instead of in simulation.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="The results' folder; beside FILE."
)
@jobs_option
@cluster_option
@click.option("--yes", is_flag=True, help="On the robot, do not pause before each trial.")
@click.option("--retry-failed", is_flag=True, help="Run the failed trials again too.")
@json_option
def command(
    file: Path,
    configuration: Configuration,
    on_robot: bool,
    out: Path | None,
    jobs: int | None,
    cluster: str | None,
    yes: bool,
    retry_failed: bool,
    as_json: bool,
) -> None:
    """Run a grid of settings with repeats, in shuffled order. Run it again to resume.

    Each trial gives a labelled log and a row of results.csv, and it ends in a table of each group's means.
    It exits with 1 if any trial failed, as one does that had time to reach its goal and did not.
    With --robot, only live settings may vary, and a file with `calibrate` or `fleet` is refused.

    \b
    Examples:
      snakebot experiment docs/examples/amplitudes.yaml --out results
      snakebot experiment amplitudes.yaml --robot
      snakebot experiment amplitudes.yaml --cluster tcp://HOST:8786
    """
    if on_robot and cluster is not None:
        raise InputError("--cluster runs simulations, so it cannot go with --robot.")
    plan = read_experiment(file, configuration.stated | configuration.assigned | {"on robot": on_robot})
    check_plan(plan, configuration, file, on_robot)
    folder = out or file.with_name(f"{file.stem}-{'robot' if on_robot else 'sim'}")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    results = Results.resume(folder, plan)
    finished = results.rows.keys() - (results.failed if retry_failed else ())
    waiting = [trial for trial in plan.trials if trial.name not in finished]
    click.echo(f"{len(plan.trials)} trials, of which {len(waiting)} are still to run.", err=True)

    with ExitStack() as stack:
        if on_robot:
            runs = run_on_robot(configuration, waiting, None if yes else _pause)
        else:
            workers = stack.enter_context(worker_pool(jobs, cluster))
            runs = run_simulated(configuration, file, waiting, folder, workers)
        for number, (trial, result) in enumerate(stack.enter_context(closing(runs)), start=len(finished) + 1):
            with writing(folder):  # an interruption must not leave the groups out of date
                (folder / GROUPS_FILE).unlink(missing_ok=True)
            results.add(trial, result)
            outcome = f"FAILED: {result.failure}" if result.failure else "done"
            click.echo(printable(f"{number}/{len(plan.trials)} {_title(trial)}: {outcome}"), err=True)

    show_results(results, as_json, {})
    if results.failed:
        raise RunError(f"{len(results.failed)} of {len(results.rows)} trials failed, and are flagged.")


def _title(trial: PlannedTrial) -> str:
    robot = "" if trial.robot is None else f", robot {trial.robot}"
    return f"{trial.condition.label}{robot}, repeat {trial.repeat}"


def _pause(trial: PlannedTrial) -> None:
    prompt = printable(f"Next: {_title(trial)}. Put the robot at the start, and press Enter")
    click.prompt(prompt, default="", show_default=False, err=True)
