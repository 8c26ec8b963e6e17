"""`snakebot reproduce`: the papers' studies."""

import importlib
import importlib.util
import textwrap
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import click
import msgspec

from robot.settings.configuration import Layer, load, naming_sources, parse_assignments
from robot.settings.dotted_keys import describe, flatten, with_changes
from tools.analysis.plotting import check_figure_path, new_figure, save_figure
from tools.cli.options import FILE, configuration_options, json_option
from tools.cli.printing import print_json, print_table
from tools.lab.reproduce.study import Findings

STUDIES = {
    "vhc": "Heading and speed control by virtual holonomic constraints.",
    "concertina": "The n-node concertina crawler in a sloping channel.",
    "cosserat": "A soft Cosserat rod whose tip is steered by energy shaping.",
}
_EXAMPLES = {"vhc": "links=8", "concertina": "slope_deg=30", "cosserat": "target_m=0.08,0,-0.03"}


@click.group()
def command() -> None:
    """Run a paper's study with this firmware's models, and print our figures beside the paper's.

    \b
    Examples:
      snakebot reproduce vhc
      snakebot reproduce concertina --set slope_deg=30 --json
      snakebot reproduce cosserat --plot rod.pdf
    """


def _study(name: str) -> ModuleType:
    return importlib.import_module(f"tools.lab.reproduce.{name}")


class _StudyCommand(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        keys = []
        for field in msgspec.structs.fields(_study(str(self.name)).Parameters):
            allowed, description = describe(field.type)
            default = "" if field.default is None else f"={_typed(field.default)}"
            keys.append((field.name + default, f"{description}: {allowed}"))
        with formatter.section("Keys for --set, with their defaults"):
            formatter.write_dl(keys)


def _add_study(name: str) -> None:
    @command.command(
        name,
        cls=_StudyCommand,
        help=f"{STUDIES[name]}\n\n\b\nExamples:\n  snakebot reproduce {name}\n"
        f"  snakebot reproduce {name} --set {_EXAMPLES[name]} --json",
    )
    @configuration_options
    @json_option
    @click.option(
        "--plot",
        type=FILE,
        help=f"Draw to this PNG, SVG or PDF file. Without --json, the default is reproduce-{name}.png.",
    )
    def reproduce(config: str | None, sets: tuple[str, ...], as_json: bool, plot: Path | None) -> None:
        study = _study(name)
        parameters = _parameters(study.Parameters(), config, sets)
        if plot:
            check_figure_path(plot)
            new_figure()  # a missing extra is better known before the run
        findings: Findings = study.run(parameters)
        paper = flatten(study.Parameters())
        changed = {key: value for key, value in flatten(parameters).items() if value != paper[key]}
        if as_json:
            print_json(findings.figures | {"parameters": parameters, "changed_from_paper": list(changed)})
        else:
            _print(findings, changed)
            if not plot and importlib.util.find_spec("matplotlib"):
                plot = Path(f"reproduce-{name}.png")
        if plot:
            _draw(findings, plot)
            click.echo(f"Plots: {plot}", err=as_json)
        elif not as_json:
            click.echo("Install the `plot` extra to get the plots too.")


for _name in STUDIES:
    _add_study(_name)


def _parameters(defaults: Any, config: str | None, sets: Sequence[str]) -> Any:
    """Plain keys are the study's. Dotted ones are the robot's, which are checked as on any subcommand."""
    robot_sets = [text for text in sets if "." in text.partition("=")[0]]
    if config or robot_sets:
        load(config, robot_sets)
        click.echo("A study describes the paper's robot; your robot's settings do not change it.", err=True)
    with naming_sources([Layer("--set", {})]):
        changes = parse_assignments([text for text in sets if text not in robot_sets])
        for key, value in changes.items():
            if isinstance(value, str) and isinstance(getattr(defaults, key, None), tuple):
                changes |= parse_assignments([f"{key}=[{value.strip('()')}]"])  # X,Y,Z, as --reach takes it
        return with_changes(defaults, changes)


def _typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_typed, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def _print(findings: Findings, changed: dict[str, Any]) -> None:
    print_table(findings.rows, ["Figure", "Ours", "Paper, at its own values" if changed else "Paper"])
    notes = list(findings.notes)
    if changed:
        settings = " ".join(f"{key}={_typed(value)}" for key, value in changed.items())
        notes.insert(0, f"These are not the paper's parameters ({settings}), so its figures do not apply.")
    for note in notes:
        click.echo("\n" + textwrap.fill(note, 100))
    click.echo()


def _draw(findings: Findings, path: Path) -> None:
    columns = min(2, len(findings.plots))
    rows = -(-len(findings.plots) // columns)
    figure = new_figure(5.0 * columns, 3.4 * rows)
    for place, draw in enumerate(findings.plots, start=1):
        draw(figure.add_subplot(rows, columns, place))
    save_figure(figure, path)
