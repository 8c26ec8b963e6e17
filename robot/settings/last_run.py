"""Where the robot is, for the commands that must reach it even when the settings no longer parse."""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import msgspec

from robot.errors import RunError
from robot.settings.configuration import Configuration, load, parse_assignments
from robot.settings.dotted_keys import with_changes
from robot.settings.paths import INSTALLED_CONFIG, Paths, find_paths
from robot.settings.sections import PathSettings, Settings
from robot.storage import save_atomically

_SALVAGED = {"port": "bus.port", "baud": "bus.baud", "socket": "paths.socket", "state": "paths.state"}


class RobotAddress(msgspec.Struct):
    paths: Paths
    port: str
    baud: int
    ids: list[int]  # empty if they are not known


def remember(configuration: Configuration) -> None:
    """Note where a service with these settings is, in a place that can be found without them."""
    settings, paths = configuration.settings, configuration.paths
    note = {"bus.port": settings.bus.port, "bus.baud": settings.bus.baud, "ids": settings.body.ids}
    note |= {"paths.socket": str(paths.socket), "paths.state": str(paths.state)}
    with suppress(RunError):
        save_atomically(_note_path(configuration.name), msgspec.json.encode(note).decode(), backup=False)


def locate(config: str | None, sets: Sequence[str]) -> RobotAddress:
    try:
        configuration = load(config, sets)
    except Exception as error:  # whatever is wrong with the settings, the robot must still be reached
        click.echo(f"Warning: {error}\nGoing on with what is known of the robot.", err=True)
        return _salvage(config or (str(INSTALLED_CONFIG) if INSTALLED_CONFIG.exists() else None), sets)
    if configuration.name and not configuration.stated and _note_path(configuration.name).exists():
        return _salvage(configuration.name, sets)  # a full disk leaves an editor's file empty
    bus = configuration.settings.bus
    return RobotAddress(configuration.paths, bus.port, bus.baud, configuration.settings.body.ids)


def _salvage(config: str | None, sets: Sequence[str]) -> RobotAddress:
    """Each source may be broken too. The last run's note outranks the damaged file, and `--set` outranks both."""
    from robot.settings.yaml_file import MOST_BYTES  # late, to keep `estop` quick

    found: list[tuple[str, Any]] = []
    if config:
        with suppress(Exception), Path(config).open(errors="replace") as file:
            text = re.sub(r"#.*", "", file.read(MOST_BYTES))
            for name, value in re.findall(
                r"""\b(port|baud|socket|state)["']?\s*:\s*["']?([^\s,}"']+)""", text
            ):
                if name in ("socket", "state"):
                    value = str(Path(config).parent / Path(value).expanduser())
                if name != "port" or "/" in value:  # the web page has a port too
                    found.append((_SALVAGED[name], value))
    ids = []
    with suppress(OSError, msgspec.DecodeError):
        note = msgspec.json.decode(_note_path(config).read_bytes(), type=dict[str, Any])
        ids = note.pop("ids", [])
        found += note.items()
    for assignment in sets:
        with suppress(Exception):
            found += parse_assignments([assignment]).items()
    settings = Settings()
    for key, value in found:
        if key in _SALVAGED.values():
            with suppress(Exception):
                settings = with_changes(settings, {key: value})
    return RobotAddress(find_paths(settings.paths), settings.bus.port, settings.bus.baud, ids)


def _note_path(config: str | None) -> Path:
    name = str(Path(config).absolute()) if config else ""
    return (
        find_paths(PathSettings()).state
        / "last-run"
        / f"{zlib.crc32(name.encode(errors='replace')):08x}.json"
    )
