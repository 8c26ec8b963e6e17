"""`snakebot tune get | set | diff | save | reset`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
import msgspec

from robot.errors import InputError
from robot.link.connection import Connection
from robot.settings.configuration import Configuration, parse_assignments
from tools.cli.lazy import LazyGroup
from tools.cli.options import configured, json_option
from tools.cli.printing import print_json, print_table
from tools.lab.tuning.live import LiveSettings

PARTS = {name: f"tune:{name}_command" for name in ("get", "set", "diff", "save", "reset")}
PARTS |= {"step": "tune_step:command", "auto": "tune_auto:command"}


@click.group("tune", cls=LazyGroup, places=PARTS)
def command() -> None:
    """Change gains on the running robot, test them with a step, or search for better ones."""


@click.command("get")
@click.argument("keys", nargs=-1)
@configured
@json_option
def get_command(configuration: Configuration, keys: tuple[str, ...], as_json: bool) -> None:
    """Show the running service's settings: all of them, or these keys or sections.

    A setting that is left out shows the value that was worked out for the body, or else null.

    \b
    Examples:
      snakebot tune get gaits.serpentine
      snakebot tune get up1 ground.across --json
    """
    with _live(configuration) as live:
        shown = {key: live.now[key] for asked in keys for key in _matching(asked, live.now)} or live.now
    if as_json:
        print_json(shown)
    else:
        notes = dict.fromkeys(live.suited, "  (left out, and worked out for the body)")
        print_table((key, _written(value) + notes.get(key, "")) for key, value in shown.items())


@click.command("set", context_settings={"ignore_unknown_options": True})  # a value may begin with a minus
@click.argument("assignments", nargs=-1, required=True, metavar="KEY=VALUE...")
@configured
def set_command(configuration: Configuration, assignments: tuple[str, ...]) -> None:
    """Change settings, all or none, without a jump. They are lost at a restart unless saved.

    A key may be shortened to its ending, where that is unique.

    \b
    Examples:
      snakebot tune set gaits.serpentine.amplitude_deg=40
      snakebot tune set steer_gain=1.2 up1=8
    """
    if len(assignments) == 2 and not any("=" in word for word in assignments):
        assignments = ("=".join(assignments),)
    with _live(configuration) as live:
        before = live.now
        live.change({_whole(key, before): value for key, value in parse_assignments(assignments).items()})
        _print_changes({key: (before[key], value) for key, value in live.now.items() if value != before[key]})


@click.command("diff")
@configured
@json_option
def diff_command(configuration: Configuration, as_json: bool) -> None:
    """Show the changes that a restart would undo.

    \b
    Example:
      snakebot tune diff
    """
    with _live(configuration) as live:
        unsaved = live.unsaved()
    if as_json:
        print_json({key: {"saved": saved, "now": now} for key, (saved, now) in unsaved.items()})
    else:
        _print_changes(unsaved)


@click.command("save")
@configured
def save_command(configuration: Configuration) -> None:
    """Keep the changes, in tuning.yaml in the state folder. Your own settings file is not touched.

    \b
    Example:
      snakebot tune save
    """
    with _live(configuration) as live:
        unsaved = live.unsaved()
        _print_changes(unsaved)
        if unsaved:
            live.save()
            click.echo(f"Saved in {live.path}.")


@click.command("reset")
@configured
@click.option("--saved", is_flag=True, help="Also forget what was saved, from the next restart.")
def reset_command(configuration: Configuration, saved: bool) -> None:
    """Undo the changes that are not saved.

    \b
    Example:
      snakebot tune reset
    """
    with _live(configuration) as live:
        _print_changes({key: (now, kept) for key, (kept, now) in live.unsaved().items()})
        live.reset()
        if saved:
            live.forget_saved()
            click.echo(f"{live.path} is emptied, and its backup has what it held. Restart the service.")


@contextmanager
def _live(configuration: Configuration) -> Iterator[LiveSettings]:
    with Connection(configuration.paths.socket) as connection:
        yield LiveSettings(connection, configuration)


def _matching(asked: str, settings: dict[str, Any]) -> list[str]:
    if found := [key for key in settings if f".{asked}." in f".{key}."]:
        return found
    raise InputError(f"There is no setting or section {asked!r}; `snakebot tune get` lists them.")


def _whole(key: str, settings: dict[str, Any]) -> str:
    """An unknown key is left as it is, for the service to explain."""
    found = [key] if key in settings else [whole for whole in settings if whole.endswith(f".{key}")]
    if len(found) > 1:
        raise InputError(f"{key} could be {' or '.join(found)}; write it in full.")
    return found[0] if found else key


def _print_changes(changes: dict[str, tuple[Any, Any]]) -> None:
    print_table((key, f"{_written(old)} -> {_written(new)}") for key, (old, new) in changes.items())
    if not changes:
        click.echo("No change.")


def _written(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
