"""The `snakebot log` commands that read a log. Each imports numpy late, so that `log list` starts quickly."""

from contextlib import ExitStack
from pathlib import Path

import click
from click.core import ParameterSource

from robot.errors import InputError
from robot.settings.configuration import Configuration
from robot.text import printable
from tools.analysis.plotting import check_figure_path, save_figure
from tools.cli.options import FILE, Decorated, Number, configured, json_option
from tools.cli.printing import print_json, print_table
from tools.common.output import replacing
from tools.common.warning import warn
from tools.logs.listing import locate
from tools.logs.reader import Log

EXPORTS = ("csv", "parquet", "npz")

file_argument = click.argument("file", type=click.Path(readable=False))
files_argument = click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(readable=False)
)
label_option = click.option(
    "--label", "labels", multiple=True, help="Only the drives with this label; repeatable."
)


def output_option(words: str, kind: click.Path = FILE) -> Decorated:
    return click.option("-o", "--output", type=kind, help=words)


def open_log(file: str, configuration: Configuration) -> Log:
    return Log(locate(file, configuration.paths.logs))


def open_logs(files: tuple[str, ...], configuration: Configuration) -> list[Log]:
    """A folder stands for the logs in it. A file that is named twice counts once."""
    logs: dict[Path, Log] = {}
    for file in files:
        inside = sorted(Path(file).glob("[!.]*.mcap")) if Path(file).is_dir() else None
        if inside == []:
            raise InputError(f"{file} is not a file, and as a folder it holds no logs.")
        for log in map(Log, inside) if inside else [open_log(file, configuration)]:
            logs.setdefault(log.path.resolve(), log)
    return list(logs.values())


def tell(done: str, *logs: Log) -> None:
    for log in logs:
        if log.flaw:
            warn(log.flaw)
    click.echo(done)


@click.command()
@file_argument
@json_option
@configured
def summary(file: str, as_json: bool, configuration: Configuration) -> None:
    """Print each drive's figures, each marked as estimated, measured or a simulation's truth.

    \b
    Examples:
      snakebot log summary last
      snakebot log summary run.mcap --json
    """
    from tools.logs.summary import summarise

    log = open_log(file, configuration)
    result = summarise(log)
    if as_json:
        print_json(result)
        return
    click.echo(log.flaw or f"{log.path.name} is complete.")
    troubles = [("fault", text) for text in result.faults] + [("warning", text) for text in result.warnings]
    print_table([*result.rows(), *troubles])
    for drive in result.drives:
        click.secho(f"\n{printable(drive.title)}", bold=True)
        click.echo(printable(drive.story()))
        if drive.doubt:
            click.echo(f"Warning: {drive.doubt}")
        if drive.verdict:
            click.echo(drive.verdict)
        print_table(drive.rows())


@click.command()
@files_argument
@output_option(
    "A name that ends in .csv, .parquet or .npz.  [default: beside the log; for many, logs.csv]",
    click.Path(path_type=Path),  # a bag is a folder
)
@click.option("--format", "kind", type=click.Choice(EXPORTS), help="[default: as the name ends, or csv]")
@click.option(
    "--table",
    type=click.Choice(["ticks", "events", "fixes"]),
    default="ticks",
    help="For CSV and Parquet; NPZ holds all three.",
)
@label_option
@click.option("--ros", is_flag=True, help="Write a ROS 2 bag instead, in the new folder that -o names.")
@configured
def export(
    files: tuple[str, ...],
    output: Path | None,
    kind: str | None,
    table: str,
    labels: tuple[str, ...],
    ros: bool,
    configuration: Configuration,
) -> None:
    """Write every signal to CSV, Parquet or NPZ, in SI units.

    Several logs, or a folder of them, make one table whose rows name their log, drive and label.

    \b
    Examples:
      snakebot log export run.mcap -o run.csv
      snakebot log export run.mcap --format npz
      snakebot log export run.mcap --table events
      snakebot log export logs/*.mcap -o trials.parquet
      snakebot log export run.mcap --ros -o run-bag
    """
    from tools.logs.collection import LogCollection
    from tools.logs.export import export_csv, export_npz, export_parquet

    logs = open_logs(files, configuration)
    many = len(files) > 1 or Path(files[0]).is_dir()
    if ros:
        if many or kind or labels or table != "ticks":
            raise InputError(
                "--ros writes one whole log as a bag, and takes no --format, --table or --label."
            )
        from tools.ros.bag import export_bag  # raises an InputError that names the `ros` extra

        output = output or logs[0].path.with_name(f"{logs[0].path.stem}-bag")
        tell(f"Wrote {export_bag(logs[0], output)} ticks to {output}.", *logs)
        return
    ending = output.suffix.lower()[1:] if output else kind or "csv"
    if ending in EXPORTS and kind not in (None, ending):
        raise InputError(f"{output} does not suit --format {kind}.")
    if (kind := kind or ending) not in EXPORTS:
        raise InputError(f"{output}: end the name in .csv, .parquet or .npz, or give --format.")
    table = "ticks" if kind == "npz" else table
    stem = ("logs" if many else logs[0].path.stem) + ("" if table == "ticks" else f"-{table}")
    output = output or logs[0].path.with_name(f"{stem}.{kind}")
    collection = LogCollection(logs, labels, named=many)
    with replacing(output, *(log.path for log in logs)) as scratch:
        if kind == "npz":
            rows = export_npz(collection, scratch)
        else:
            rows = (export_csv if kind == "csv" else export_parquet)(collection, scratch, table)
    source = f" from {len(logs)} log{'s' * (len(logs) > 1)}" if many else ""
    tell(f"Wrote {rows} {table}{source} to {output}.", *logs)


@click.command()
@file_argument
@output_option("The page.  [default: beside the log]")
@configured
def report(file: str, output: Path | None, configuration: Configuration) -> None:
    """Write one HTML page: what happened and when, then path, heading, speed, joints, voltage and timing.

    \b
    Examples:
      snakebot log report last -o report.html
    """
    from tools.logs.report import report as make_report

    log = open_log(file, configuration)
    output = output or log.path.with_suffix(".html")
    with replacing(output, log.path) as scratch:
        scratch.write_text(make_report(log), encoding="utf-8", errors="replace")
    tell(f"Wrote {output}.", log)


@click.command()
@files_argument
@output_option("A name that ends in .pdf, .svg or .png.  [default: a PDF beside the first log]")
@click.option("-s", "--signal", "signals", multiple=True, help="Repeatable.  [default: path,heading,speed]")
@label_option
@click.option("--width", type=Number(min=2, max=30), default=6.5, show_default=True, help="In inches.")
@configured
def plot(
    files: tuple[str, ...],
    output: Path | None,
    signals: tuple[str, ...],
    labels: tuple[str, ...],
    width: float,
    configuration: Configuration,
) -> None:
    """Draw any signals over any number of drives, with the mean and spread of each label.

    Signals have the names that `log export` gives them. Leave the unit off to have degrees for radians.

    \b
    Examples:
      snakebot log plot logs/*.mcap -o laws.pdf
      snakebot log plot run.mcap -s heading -s angle.3 -s load -o run.png --width 3.5
    """
    from tools.logs.plot import USUAL
    from tools.logs.plot import plot as make_figure

    logs = open_logs(files, configuration)
    output = output or logs[0].path.with_suffix(".pdf")
    check_figure_path(output)
    wanted = [name.strip() for given in signals for name in given.split(",")] or USUAL
    with replacing(output, *(log.path for log in logs)) as scratch:
        scratch.touch()  # so that a folder which cannot be written is found before the logs are read
        save_figure(make_figure(logs, wanted, labels, width), scratch)
    tell(f"Wrote {output}.", *logs)


@click.command()
@file_argument
@output_option("Also write the recorded and the replayed goals to this CSV file.")
@click.option(
    "--tolerance",
    type=click.IntRange(min=0),
    metavar="COUNTS",
    help="[default: 0 on the machine that recorded it, else 1]",
)
@json_option
@configured
def replay(
    file: str, output: Path | None, tolerance: int | None, as_json: bool, configuration: Configuration
) -> None:
    """Feed the recorded inputs to the controller, and exit with 1 if any goal differs.

    With --set or --config it shows what other gains would have commanded. Plugins run only if named there.

    \b
    Examples:
      snakebot log replay last
      snakebot log replay run.mcap --set servo.lag_s=0.06 -o goals.csv
    """
    from tools.logs import replay as replaying

    log = open_log(file, configuration)
    context = click.get_current_context()
    named_here = context.get_parameter_source("config") is ParameterSource.COMMANDLINE
    changes = replaying.changes_for(log, configuration, with_file=named_here)
    with ExitStack() as stack:
        if output:
            scratch = stack.enter_context(replacing(output, log.path))
            table = stack.enter_context(scratch.open("w", encoding="utf-8", newline=""))
        result = replaying.replay(
            log,
            changes,
            plugins=configuration.settings.plugins,
            tolerance_counts=tolerance,
            each_tick=replaying.GoalTable(table).add if output else None,
        )
    if as_json:
        print_json(result)
    else:
        tell("\n".join(result.lines()), log)
    context.exit(1 if result.first_difference else 0)


@click.command()
@file_argument
@output_option("The copy.  [default: NAME-repaired.mcap]")
@configured
def repair(file: str, output: Path | None, configuration: Configuration) -> None:
    """Write an indexed copy of all that is whole in a cut or damaged log, for Foxglove and PlotJuggler.

    \b
    Examples:
      snakebot log repair cut.mcap -o whole.mcap
    """
    from tools.logs import rewrite

    log = open_log(file, configuration)
    output = output or log.path.with_name(f"{log.path.stem}-repaired.mcap")
    with replacing(output, log.path) as scratch:
        ticks = rewrite.repair(log, scratch)
    tell(f"Wrote {ticks} ticks to {output}.", log)


COMMANDS = [summary, export, report, plot, replay, repair]
