"""`snakebot experiment`."""

from contextlib import closing
from pathlib import Path

import click

from robot.core.catalogue import load_catalogue
from robot.core.plugin_files import read_files
from robot.core.tuning import is_tunable
from robot.errors import InputError, RunError, SettingError
from robot.service.plugin_paths import located
from robot.settings.configuration import Configuration, naming_sources
from robot.text import printable
from tools.cli.options import FILE, configured, json_option, print_json
from tools.lab.experiment.plan import Experiment, PlannedTrial, read_experiment
from tools.lab.experiment.results import Results
from tools.lab.experiment.running import run_on_robot, run_simulated
from tools.logs.output import writing


@click.command("experiment")
@click.argument("file", type=FILE)
@configured
@click.option("--robot", "on_robot", is_flag=True, help="On the running robot, instead of in simulation.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="The results' folder; beside FILE."
)
@click.option("--jobs", type=click.IntRange(1, 256), help="Simulations at once; one for each core.")
@click.option("--yes", is_flag=True, help="On the robot, do not pause before each trial.")
@click.option("--retry-failed", is_flag=True, help="Run the failed trials again too.")
@json_option
def command(
    file: Path,
    configuration: Configuration,
    on_robot: bool,
    out: Path | None,
    jobs: int | None,
    yes: bool,
    retry_failed: bool,
    as_json: bool,
) -> None:
    """Run a grid of settings with repeats, in shuffled order. Run it again to resume.

    Each trial gives a labelled log and a row of results.csv. It exits with 1 if any trial failed, as one
    does that had time to reach its goal and did not.

    \b
    Examples:
      snakebot experiment docs/examples/amplitudes.yaml --out results
      snakebot experiment amplitudes.yaml --robot
    """
    plan = read_experiment(file, configuration.stated | configuration.assigned | {"on robot": on_robot})
    _check(plan, configuration, file, on_robot)
    folder = out or file.with_name(f"{file.stem}-{'robot' if on_robot else 'sim'}")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    results = Results(folder, plan)
    finished = results.rows.keys() - (results.failed if retry_failed else ())
    waiting = [trial for trial in plan.trials if trial.name not in finished]
    click.echo(f"{len(plan.trials)} trials, of which {len(waiting)} are still to run.", err=True)

    runs = (
        run_on_robot(configuration, waiting, None if yes else _pause)
        if on_robot
        else run_simulated(configuration, file, waiting, folder, jobs)
    )
    with closing(runs):
        for number, (trial, result) in enumerate(runs, start=len(finished) + 1):
            results.add(trial, result)
            outcome = f"FAILED: {result.failure}" if result.failure else "done"
            click.echo(printable(f"{number}/{len(plan.trials)} {_title(trial)}: {outcome}"), err=True)

    if as_json:
        print_json({"results": results.path, "trials": len(results.rows), "failed": results.failed})
    else:
        click.echo(f"The results are in {results.path}.")
    if results.failed:
        raise RunError(f"{len(results.failed)} of {len(results.rows)} trials failed, and are flagged.")


def _check(plan: Experiment, configuration: Configuration, file: Path, on_robot: bool) -> None:
    """Find a misspelt setting, gait or law before the first trial, not after the last."""
    for condition in plan.conditions:
        try:
            changed = located(configuration.changed(condition.settings, str(file)))
        except SettingError as error:
            raise InputError(f"{file}: {error}") from None
        with naming_sources(changed.layers):
            catalogue = load_catalogue(changed.settings.plugins)
            read_files(catalogue.sections(changed.settings))
        for option, known in (("gait", catalogue.gaits), ("law", catalogue.laws)):
            if option in condition.fields and condition.fields[option] not in known:
                raise InputError(
                    f"{file}: there is no {option} {condition.fields[option]!r}; use one of {', '.join(known)}."
                )
        if on_robot and (fixed := [key for key in condition.settings if not is_tunable(key)]):
            raise InputError(
                f"{file}: {fixed[0]}: cannot change while the service runs; vary it in simulation."
            )


def _title(trial: PlannedTrial) -> str:
    return f"{trial.condition.label}, repeat {trial.repeat}"


def _pause(trial: PlannedTrial) -> None:
    prompt = printable(f"Next: {_title(trial)}. Put the robot at the start, and press Enter")
    click.prompt(prompt, default="", show_default=False, err=True)
