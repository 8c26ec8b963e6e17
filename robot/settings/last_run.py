"""A note of where the last service ran, so that the robot can be stopped when the settings no longer parse."""

import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from robot.errors import RunError
from robot.settings.configuration import Configuration, load, parse_assignments
from robot.settings.dotted_keys import with_changes
from robot.settings.paths import INSTALLED_CONFIG, Paths, find_paths
from robot.settings.sections import PathSettings, Settings
from robot.storage import save_atomically

_GOING_ON = "Going on with what the last `run` noted, and any --set."


class RobotAddress(msgspec.Struct):
    paths: Paths
    port: str
    baud: int
    ids: list[int]  # empty if they are not known


def remember(configuration: Configuration) -> None:
    """The note is kept in a place that can be found without the settings."""
    if configuration.empty_file:
        return  # the earlier note is all that is left of them
    settings, paths = configuration.settings, configuration.paths
    note = {"bus.port": settings.bus.port, "bus.baud": settings.bus.baud, "ids": settings.body.ids}
    note |= {"paths.socket": str(paths.socket), "paths.state": str(paths.state)}
    with suppress(RunError):
        save_atomically(_note_path(configuration.name), msgspec.json.encode(note).decode(), backup=False)


def locate(config: str | None, sets: Sequence[str]) -> RobotAddress:
    try:
        configuration = load(config, sets)
    except Exception as error:  # whatever is wrong with the settings, the robot must still be reached
        print(f"Warning: {error}\n{_GOING_ON}", file=sys.stderr)
        return _recall(config or (str(INSTALLED_CONFIG) if INSTALLED_CONFIG.exists() else None), sets)
    if configuration.empty_file and _note_path(configuration.name).exists():
        print(f"Warning: {configuration.name} holds no setting.\n{_GOING_ON}", file=sys.stderr)
        return _recall(configuration.name, sets)
    if configuration.empty_file:
        print(f"Warning: {configuration.empty_file}", file=sys.stderr)
    bus = configuration.settings.bus
    return RobotAddress(configuration.paths, bus.port, bus.baud, configuration.settings.body.ids)


def _recall(config: str | None, sets: Sequence[str]) -> RobotAddress:
    """The note, or any one `--set`, may be broken too."""
    ids, settings = [], Settings()
    with suppress(Exception):
        note = msgspec.json.decode(_note_path(config).read_bytes())
        ids = note.pop("ids")
        settings = with_changes(settings, note)
    for assignment in sets:
        with suppress(Exception):
            settings = with_changes(settings, parse_assignments([assignment]))
    return RobotAddress(find_paths(settings.paths), settings.bus.port, settings.bus.baud, ids)


def _note_path(config: str | None) -> Path:
    name = str(Path(config).absolute()) if config else ""
    folder = find_paths(PathSettings()).state / "last-run"
    return folder / f"{zlib.crc32(name.encode(errors='replace')):08x}.json"
