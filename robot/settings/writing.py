"""Writing a settings file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import yaml

from robot.settings.sections import SETTINGS_FORMAT
from robot.storage import save_atomically


class _Dumper(yaml.SafeDumper):
    """Quotes any text that begins like a number, since our reader knows more numbers than PyYAML does."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+.\d]"), list("-+.0123456789"))


def write_settings(path: Path, values: Mapping[str, Any], comment: str) -> None:
    """What the file held before is kept as a backup."""
    save_atomically(path, settings_text(values, comment))


def settings_text(values: Mapping[str, Any], comment: str) -> str:
    """`values` are by dotted key."""
    tree: dict[str, Any] = {"format": SETTINGS_FORMAT}
    for key, value in msgspec.to_builtins(dict(values)).items():
        branch, (*sections, name) = tree, key.split(".")
        for section in sections:
            # An item of a list that is written whole keeps its dotted key.
            if not isinstance(branch.setdefault(section, {}), dict):
                branch, name = tree, key
                break
            branch = branch[section]
        branch[name] = value
    heading = "".join(f"# {line}\n" for line in comment.splitlines())
    return heading + yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
