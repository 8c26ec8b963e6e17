"""An experiment's file, and the shuffled list of trials that it stands for."""

import hashlib
import itertools
import math
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

from control.section import Section, within
from robot.errors import InputError, SettingError
from robot.settings.dotted_keys import flatten, with_changes
from robot.settings.yaml_file import read_yaml
from tools.client.options import DRIVE_OPTIONS, drive_fields

PLAN_FORMAT = 1
MOST_TRIALS = 10_000
LONGEST_LABEL = 200


# The experiment gives each trial its label, and starts it afresh. YAML reads the law 2016 as a number.
_OPTIONS = {
    option.word: (name, option)
    for name, option in DRIVE_OPTIONS.items()
    if name not in ("fresh", "retrace", "label")
}
_DriveSection = msgspec.defstruct(
    "DriveSection",
    [
        (word, option.kind | (int | None if word == "law" else None), option.default)
        for word, (_, option) in _OPTIONS.items()
    ],
    bases=(Section,),
)


class _File(Section, frozen=True):
    format: Annotated[int, within(1, PLAN_FORMAT, "")] = PLAN_FORMAT
    drive: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    grid: dict[str, Any] = {}
    repeats: Annotated[int, within(1, MOST_TRIALS, "")] = 1
    seed: Annotated[int, within(0, 2**31, "")] = 1


@dataclass(frozen=True)
class Condition:
    """One point of the grid."""

    values: dict[str, Any]  # by the grid's keys
    fields: dict[str, Any]  # of `Drive`
    settings: dict[str, Any]
    code: str  # changes with anything that would change the result

    @property
    def label(self) -> str:
        return str(self.fields["label"])


@dataclass(frozen=True)
class PlannedTrial:
    condition: Condition
    repeat: int
    seed: int  # the same for every condition of one repeat, so that they can be compared in pairs

    @property
    def name(self) -> str:
        return f"{self.condition.code}-{self.repeat}"


@dataclass(frozen=True)
class Experiment:
    keys: list[str]
    conditions: list[Condition]
    trials: list[PlannedTrial]  # shuffled


def read_experiment(path: Path, common: dict[str, Any]) -> Experiment:
    """`common` holds the settings that the command itself was given."""
    tree = read_yaml(path)
    if not isinstance(tree, dict):
        raise InputError(
            f"{path} must hold `drive:`, `grid:` and `repeats:`; docs/reference/tuning.md has an example."
        )
    try:
        file = with_changes(_File(), tree)
        grid = {key.removeprefix("drive."): _choices(key, value) for key, value in flatten(file.grid).items()}
        count = math.prod(map(len, grid.values())) * file.repeats
        if count > MOST_TRIALS:
            raise SettingError(
                "grid", f"makes {count:,} trials with its repeats, over the limit of {MOST_TRIALS:,}"
            )
        points = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
        conditions = [_condition(file, values, path, common) for values in points]
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None
    trials = [
        PlannedTrial(one, repeat, file.seed + repeat - 1)
        for one in conditions
        for repeat in range(1, file.repeats + 1)
    ]
    random.Random(file.seed).shuffle(trials)
    return Experiment(list(grid), conditions, trials)


def _choices(key: str, value: Any) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise SettingError(f"grid.{key}", "give a list of values, such as [30, 40]")
    if len(set(map(repr, value))) < len(value):
        raise SettingError(f"grid.{key}", "repeats a value; use `repeats` for that")
    return value


def _condition(file: _File, values: dict[str, Any], path: Path, common: dict[str, Any]) -> Condition:
    varied = {key: value for key, value in values.items() if key in _OPTIONS}
    options = msgspec.structs.asdict(with_changes(_DriveSection(), file.drive | varied, "drive."))
    fields = drive_fields({_OPTIONS[word][0]: value for word, value in options.items()}, path.parent)
    if not (fields.keys() & {"duration_s", "path_m"} or fields.get("gait") == "cosserat"):
        raise SettingError("drive.for", "is missing; say for how many seconds each trial drives")
    if "law" in fields:
        fields["law"] = str(fields["law"])
    settings = flatten(file.settings) | {key: value for key, value in values.items() if key not in varied}
    label = ", ".join(f"{_short(key, values)}={value}" for key, value in values.items()) or path.stem
    identity = msgspec.json.encode([fields, common | settings, file.seed], order="sorted")
    return Condition(
        values, fields | {"label": label[:LONGEST_LABEL]}, settings, hashlib.sha256(identity).hexdigest()[:8]
    )


def _short(key: str, keys: dict[str, Any]) -> str:
    """The key's last word, if no other ends in it."""
    word = key.rpartition(".")[2]
    return word if sum(other.rpartition(".")[2] == word for other in keys) == 1 else key
