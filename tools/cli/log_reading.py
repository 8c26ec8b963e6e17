"""The `snakebot log` commands that read a log. Each imports numpy late, so that `log list` starts quickly."""

import dataclasses
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from robot.errors import InputError
from robot.settings.configuration import Configuration
from robot.text import printable
from tools.analysis.plotting import check_figure_path, save_figure
from tools.cli.options import (
    FILE,
    NUMBER,
    Decorated,
    Number,
    configured,
    json_option,
    print_json,
    print_table,
)
from tools.logs import rewrite
from tools.logs.listing import locate
from tools.logs.output import replacing
from tools.logs.reader import Log

file_argument = click.argument("file", type=click.Path(readable=False))


def output_option(words: str) -> Decorated:
    return click.option("-o", "--output", type=FILE, help=words)


def _open(file: str, configuration: Configuration) -> Log:
    return Log(locate(file, configuration.paths.logs))


def _tell(done: str, *logs: Log) -> None:
    for log in logs:
        if log.flaw:
            click.echo(f"Warning: {log.flaw}", err=True)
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

    log = _open(file, configuration)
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
        if drive.verdict:
            click.echo(drive.verdict)
        print_table(drive.rows())


@click.command()
@file_argument
@output_option("A name that ends in .csv or .npz.  [default: beside the log]")
@click.option(
    "--format", "kind", type=click.Choice(["csv", "npz"]), help="[default: as the name ends, or csv]"
)
@click.option(
    "--table",
    type=click.Choice(["ticks", "events", "fixes"]),
    default="ticks",
    help="For CSV; NPZ holds all three.",
)
@configured
def export(
    file: str, output: Path | None, kind: str | None, table: str, configuration: Configuration
) -> None:
    """Write every signal to CSV or NPZ, in SI units.

    \b
    Examples:
      snakebot log export run.mcap -o run.csv
      snakebot log export run.mcap --format npz
      snakebot log export run.mcap --table events
    """
    from tools.logs.export import export_csv, export_npz

    log = _open(file, configuration)
    ending = output.suffix.lower()[1:] if output else kind or "csv"
    if ending in ("csv", "npz") and kind not in (None, ending):
        raise InputError(f"{output} does not suit --format {kind}.")
    if (kind := kind or ending) not in ("csv", "npz"):
        raise InputError(f"{output}: end the name in .csv or .npz, or give --format.")
    table = table if kind == "csv" else "ticks"
    output = output or log.path.with_name(f"{log.path.stem}{'' if table == 'ticks' else '-' + table}.{kind}")
    with replacing(output, log.path) as scratch:
        rows = export_csv(log, scratch, table) if kind == "csv" else export_npz(log, scratch)
    _tell(f"Wrote {rows} {table} to {output}.", log)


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

    log = _open(file, configuration)
    output = output or log.path.with_suffix(".html")
    with replacing(output, log.path) as scratch:
        scratch.write_text(make_report(log), encoding="utf-8", errors="replace")
    _tell(f"Wrote {output}.", log)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(readable=False))
@output_option("A name that ends in .pdf, .svg or .png.  [default: a PDF beside the first log]")
@click.option("-s", "--signal", "signals", multiple=True, help="Repeatable.  [default: path,heading,speed]")
@click.option("--label", "labels", multiple=True, help="Only the drives with this label; repeatable.")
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

    # A file named twice would count twice in the spread.
    logs = list({log.path.resolve(): log for log in (_open(file, configuration) for file in files)}.values())
    output = output or logs[0].path.with_suffix(".pdf")
    check_figure_path(output)
    wanted = [name.strip() for given in signals for name in given.split(",")] or USUAL
    with replacing(output, *(log.path for log in logs)) as scratch:
        scratch.touch()  # so that a folder which cannot be written is found before the logs are read
        save_figure(make_figure(logs, wanted, labels, width), scratch)
    _tell(f"Wrote {output}.", *logs)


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

    log = _open(file, configuration)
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
        _tell("\n".join(result.lines()), log)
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
    log = _open(file, configuration)
    output = output or log.path.with_name(f"{log.path.stem}-repaired.mcap")
    with replacing(output, log.path) as scratch:
        ticks = rewrite.repair(log, scratch)
    _tell(f"Wrote {ticks} ticks to {output}.", log)


def _frame(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    if text is not None and text.count(",") != 2:
        raise click.BadParameter("give three numbers, as in 1.2,-0.5,90.")
    return None if text is None else tuple(NUMBER(part) for part in text.split(","))


def _names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str]:
    names = text.split(",") if text else []
    if text is not None and not (len(names) in (3, 4) and all(any(map(str.isalnum, name)) for name in names)):
        raise click.BadParameter("give three or four names, as in Time,PosX,PosY,Yaw.")
    return names


@click.command("add-fixes")
@file_argument
@click.argument("table", type=FILE)
@click.option(
    "--offset",
    "offset_s",
    type=NUMBER,
    help="The robot's clock, in seconds, when TABLE's reads 0.  [default: found from the motion]",
)
@click.option(
    "--link",
    type=click.IntRange(min=0),
    help="The marker's link, from 0 at the head.  [default: found with the offset, or else the whole body]",
)
@click.option(
    "--frame",
    metavar="X,Y,DEG",
    callback=_frame,
    help="The robot's origin (m) and heading 0 in TABLE's frame.  [default: matched at each drive's start]",
)
@click.option("--up", type=click.Choice(["z", "y"]), default="z", help="With y, the floor is x and z.")
@click.option(
    "--unit", type=click.Choice(["m", "cm", "mm"]), default="m", help="Where the header gives none."
)
@click.option("--columns", metavar="TIME,X,Y[,HEADING]", callback=_names, help="What the header calls them.")
@output_option("The copy.  [default: NAME-fixes.mcap]")
@json_option
@configured
def add_fixes(
    file: str,
    table: Path,
    offset_s: float | None,
    output: Path | None,
    as_json: bool,
    configuration: Configuration,
    **how: Any,
) -> None:
    """Copy a log with ground truth from a CSV file of time, x, y and, if there is one, heading in degrees.

    \b
    Examples:
      snakebot log add-fixes run.mcap track.csv --link 4
      snakebot log add-fixes run.mcap tracker.csv --link 0 --offset 1312.4
      snakebot log add-fixes run.mcap mocap.csv --link 4 --offset 1312.4 --frame 1.2,-0.5,90 --up y --unit mm
    """
    from tools.logs.clock_offset import find_offset
    from tools.logs.truth import recorded_chain

    log, source = _open(file, configuration), rewrite.FixFile(table, **how)
    if source.link is not None and source.link >= (links := len(recorded_chain(log).lengths_m)):
        raise InputError(f"--link {source.link}: this robot's links are 0 (the head) to {links - 1}.")
    output = output or log.path.with_name(f"{log.path.stem}-fixes.mcap")
    rows, match = source.read(), None
    with replacing(output, log.path, table) as scratch:
        if offset_s is None:
            match = find_offset(log, rows, source.link)
            offset_s, source = match.offset_s, dataclasses.replace(source, link=match.link)
        added = rewrite.add_fixes(log, source, rows, offset_s, scratch)
    if as_json:
        found = {
            "offset_s": offset_s,
            "offset_uncertainty_s": match and match.uncertainty_s,
            "link": source.link,
        }
        print_json({"file": output, "added": added, "given": len(rows), **found})
        return
    if match:
        click.echo(
            f"The offset is {offset_s:.3f} ± {match.uncertainty_s:.2f} s. There the log explains "
            f"{match.explained:.0%} of the table's motion, and every other offset fits clearly worse."
        )
    if match and how["link"] is None:
        marker = "the whole body" if match.link is None else f"link {match.link}"
        click.echo(f"The table moves most like {marker}, and is taken as that; --link says otherwise.")
    _tell(f"Wrote {output}, with the {added} of {len(rows)} fixes that fall within the log.", log)


COMMANDS = [summary, export, report, plot, replay, repair, add_fixes]
