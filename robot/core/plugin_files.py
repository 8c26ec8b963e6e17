"""The files that plugins' settings name. They are read before the first tick, since a disk may stall the loop."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from control.section import Section
from robot.errors import SettingError

LARGEST_MB = 64

Files = dict[str, dict[str, bytes]]  # by section, such as `laws.mine`, and then by setting


def read_files(sections: Mapping[str, Section]) -> Files:
    files: Files = {}
    for key, path in named_files(sections).items():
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
    for key, _ in named_files(before).items() ^ named_files(after).items():
        raise SettingError(key, "names a file, which is read only at start-up; restart the service")


def named_files(sections: Mapping[str, Section]) -> dict[str, Path]:
    return {
        f"{where}.{name}": value
        for where, section in sections.items()
        for name, value in msgspec.structs.asdict(section).items()
        if isinstance(value, Path)
    }
