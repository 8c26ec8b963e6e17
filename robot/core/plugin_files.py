"""The files that plugins' settings name. They are read before the first tick, since a disk may stall the loop."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from control.section import Section
from robot.core.catalogue import load_catalogue
from robot.errors import SettingError
from robot.settings.configuration import Configuration, Layer, naming_sources

LARGEST_MB = 64

Files = dict[str, dict[str, bytes]]  # by section, such as `laws.mine`, and then by setting


def located(configuration: Configuration) -> Configuration:
    """With each such path made absolute: from the settings file that gave it, or else from its plugin's folder."""
    settings = configuration.settings
    with naming_sources(configuration.layers):
        catalogue = load_catalogue(settings.plugins)
        named = _named(catalogue.sections(settings))
    for key, path in named.items():
        giving = [layer for layer in configuration.layers if layer.values.get(key) is not None]
        layer = giving[-1] if giving else Layer(catalogue.source_of(key.rpartition(".")[0]), {})
        whole = (Path(layer.source).parent / os.path.expanduser(path)).absolute()  # noqa: PTH111  # Path's raises on ~nobody
        configuration = configuration.changed({key: str(whole)}, layer.source)
    return configuration


def read_files(sections: Mapping[str, Section]) -> Files:
    files: Files = {}
    for key, path in _named(sections).items():
        section, _, name = key.rpartition(".")
        try:
            if not path.is_file():
                raise SettingError(key, f"there is no file {path}")
            if path.stat().st_size > LARGEST_MB * 1e6:
                raise SettingError(key, f"{path} is over the limit of {LARGEST_MB} MB")
            files.setdefault(section, {})[name] = path.read_bytes()
        except OSError as error:
            raise SettingError(key, f"cannot read {path}: {error.strerror}") from None
    return files


def refuse_other_files(before: Mapping[str, Section], after: Mapping[str, Section]) -> None:
    for key, _ in _named(before).items() ^ _named(after).items():
        raise SettingError(key, "names a file, which is read only at start-up; restart the service")


def _named(sections: Mapping[str, Section]) -> dict[str, Path]:
    return {
        f"{where}.{name}": value
        for where, section in sections.items()
        for name, value in msgspec.structs.asdict(section).items()
        if isinstance(value, Path)
    }
