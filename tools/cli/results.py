"""`snakebot results`, and the table in which `snakebot experiment` ends too."""

import math
from pathlib import Path
from typing import Any

import click

from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from tools.cli.log_reading import open_logs
from tools.cli.options import configured, json_option
from tools.cli.printing import print_json, print_table
from tools.common.warning import warn
from tools.lab.experiment.groups import GroupFigure, TrialGroup, group_trials, save_groups
from tools.lab.experiment.rescoring import rescore
from tools.lab.experiment.results import RESULTS_FILE, Results

SHOWN = {
    "heading_error_deg": "Heading error, °",
    "speed_m_s": "Speed, m/s",
    "head_sway_deg": "Head sway, °",
    "energy_j_m": "Energy, J/m",
}


@click.command("results")
@click.argument("folder", type=click.Path(path_type=Path))
@configured
@click.option(
    "--rescore",
    "logs",
    multiple=True,
    metavar="LOG",
    help="Score the robot's trials again from this log with fixes, or folder of them; repeatable.",
)
@json_option
def command(folder: Path, configuration: Configuration, logs: tuple[str, ...], as_json: bool) -> None:
    """Show an experiment's table by group, and write it as groups.csv. Nothing runs, and nothing moves.

    FOLDER holds the experiment's results.csv, which need not be finished.

    \b
    Examples:
      snakebot results amplitudes-sim
      snakebot log add-fixes 000042-7f3a.mcap vicon.csv --link 0 -o tracked.mcap    # and then:
      snakebot results amplitudes-robot --rescore tracked.mcap
    """
    results, more = Results.read(folder if folder.is_file() else folder / RESULTS_FILE), {}
    if not results.rows:
        raise InputError(f"{results.path} holds no trial.")
    if logs:
        rescored, warnings = rescore(results, open_logs(logs, configuration))
        for warning in warnings:
            warn(warning)
        if not rescored:
            raise RunError("No trial has ground truth in these logs, so nothing is changed.")
        results.save(backup=True)
        click.echo(f"Scored {len(rescored)} of {len(results.rows)} trials again.", err=True)
        more = {"rescored": rescored, "warnings": warnings}
    show_results(results, as_json, more)


def show_results(results: Results, as_json: bool, more: dict[str, Any]) -> None:
    groups = group_trials(results)
    path = save_groups(results, groups)
    if as_json:
        counts = {"results": results.path, "trials": len(results.rows), "failed": results.failed}
        print_json(counts | {"groups_file": path, "groups": groups} | more)
        return
    columns = {
        "Group": [group.label for group in groups],
        "Trials": [str(group.trials) for group in groups],
        "Robots": [str(group.robots or "") for group in groups],
        "Failed": [str(group.failed) for group in groups],
        "Settled": [
            "" if group.settled is None else f"{group.settled} of {group.trials}" for group in groups
        ],
        "Settling, s": [_settling(group) for group in groups],
        **{
            title: [_mean(each.figures[name], each.trials) for each in groups]
            for name, title in SHOWN.items()
        },
        "Source": [group.source for group in groups],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    print_table(zip(*columns.values(), strict=True), list(columns))
    sample = "robots" if "Robots" in columns else "trials"
    click.echo(
        f"Each is a mean over the {sample}, ± its 95 % confidence interval if two or more of them differ."
    )
    click.echo(f"The results are in {results.path}, and by group in {path}.")


def _settling(group: TrialGroup) -> str:
    figure = group.figures["settle_3pct_s"]
    if group.settled is None or figure.mean is not None:
        return _mean(figure, group.trials)
    if figure.median is not None:
        return f"median {figure.median:.1f}"
    return f"never in {group.trials - group.settled}" if group.settled else "never"


def _mean(figure: GroupFigure, trials: int) -> str:
    """With as many decimals as its interval warrants, and a mark if any trial lacks the figure."""
    if figure.mean is None:
        return ""
    text = f"{figure.mean:.3g}" if figure.mean < 100 else f"{figure.mean:.0f}"
    if figure.high is not None and (half := figure.high - figure.mean) > 0:
        decimals = min(max(0, 1 - math.floor(math.log10(half))), 6)
        text = f"{figure.mean:.{decimals}f} ± {half:.{decimals}f}"
    return text if figure.count == trials else f"{text} ({figure.count} of {trials})"
