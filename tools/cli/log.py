"""`snakebot log`: finding, fetching and keeping logs. The commands that read one are in log_*.py."""

from pathlib import Path

import click

from robot.errors import InputError
from robot.recorder.folder import keep_mark
from robot.settings.configuration import Configuration
from robot.text import printable
from tools.cli import log_reading
from tools.cli.log_fixes import add_fixes
from tools.cli.options import configured, json_option
from tools.cli.printing import print_json, print_table
from tools.common.output import writing
from tools.logs.listing import Entry, list_folder, locate
from tools.logs.pull import pull


@click.group(commands=[*log_reading.COMMANDS, add_fixes])
def command() -> None:
    """List, fetch, summarise, export, plot and replay logs.

    A FILE is a path, or in the folder of logs a name, a number or `last`.

    \b
    Examples:
      snakebot log pull pi@snake.local
      snakebot log summary last
      snakebot log report logs/000042-7f3a.mcap
    """


@command.command("list")
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@json_option
@configured
def list_logs(folder: Path | None, as_json: bool, configuration: Configuration) -> None:
    """List the logs, stills and video, oldest first.

    \b
    Examples:
      snakebot log list
      snakebot log list logs       # those that were pulled
    """
    folder = folder or configuration.paths.logs
    entries = list_folder(folder)
    if as_json:
        print_json({"folder": folder, "files": entries})
        return
    if entries:
        print_table(map(_row, entries), header=("name", "size", "duration", "state", "labels"))
    total_mb = sum(entry.size_bytes for entry in entries) / 1e6
    click.echo(f"{len(entries)} in {folder}, {total_mb:.1f} MB in all.")


def _row(entry: Entry) -> tuple[str, ...]:
    state = "recording" if entry.recording else "incomplete" if entry.complete is False else ""
    return (
        entry.name,
        f"{entry.size_bytes / 1e6:.2f} MB",
        "" if entry.duration_s is None else f"{entry.duration_s:.1f} s",
        ", ".join(filter(None, [state, "kept" * entry.kept])),
        ", ".join(entry.labels),
    )


@command.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--undo", is_flag=True, help="Let the size budget remove them again.")
@configured
def keep(files: tuple[str, ...], undo: bool, configuration: Configuration) -> None:
    """Mark logs, stills or video so that the size budget never removes them.

    \b
    Examples:
      snakebot log keep last
      snakebot log keep --undo 41 42
    """
    paths = [locate(file, configuration.paths.logs) for file in files]
    for path in paths:
        if not path.is_file():
            raise InputError(f"There is no file {path}. `snakebot log list` shows the logs.")
    for path in paths:
        mark = keep_mark(path)
        with writing(mark):
            if undo:
                mark.unlink(missing_ok=True)
            else:
                mark.touch()
        click.echo(f"{path.name} is {'no longer ' * undo}kept.")


@command.command("pull")
@click.argument("host")
@click.option(
    "--to",
    type=click.Path(file_okay=False, path_type=Path),
    default="logs",
    show_default=True,
    help="A folder.",
)
@configured
def pull_logs(host: str, to: Path, configuration: Configuration) -> None:
    """Copy a robot's new logs, stills and video here, with rsync over ssh. Nothing is removed at either end.

    \b
    Examples:
      snakebot log pull pi@snake.local
      snakebot log pull snake:/data/logs --to trials
    """
    names = pull(host, to)
    for name in names:
        click.echo(printable(name))
    click.echo(f"{len(names)} new or longer in {to}.")
