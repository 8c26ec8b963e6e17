"""An experiment's file, and the shuffled list of trials that it stands for."""

import difflib
import hashlib
import itertools
import math
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from control.section import Section, within
from robot.errors import InputError, SettingError
from robot.settings.dotted_keys import flatten, with_changes
from robot.settings.sections import Settings
from robot.settings.yaml_file import read_yaml
from tools.client.options import DRIVE_OPTIONS, DriveOption, drive_fields

PLAN_FORMAT = 1
MOST_TRIALS = 10_000
LONGEST_LABEL = 200
MOST_ROBOTS = 1000
SEED_STRIDE = 1_000_003  # between a fleet robot's repeats, so that no two robots share their noise


# The experiment gives each trial its label, and starts it afresh. YAML reads the law 2016 as a number.
_OPTIONS = {
    option.word: (name, option)
    for name, option in DRIVE_OPTIONS.items()
    if name not in ("fresh", "retrace", "label")
} | {"calibrate": ("calibrate", DriveOption("calibrate", bool, "As in `sim`.", default=False))}
# What logs, scripts and messages call the options, such as `duration_s` or just `duration` for `for`.
_OTHER_NAMES = {
    other: word for word, (name, _) in _OPTIONS.items() for other in (name, name.partition("_")[0])
}
_SECTIONS = (*Settings.__struct_fields__, "sim")
_DriveSection = msgspec.defstruct(
    "DriveSection",
    [
        (word, option.kind | (int | None if word == "law" else None), option.default)
        for word, (_, option) in _OPTIONS.items()
    ],
    bases=(Section,),
)


class _Fleet(Section, frozen=True):
    robots: Annotated[int, within(1, MOST_ROBOTS, "")]
    first_seed: Annotated[int, within(0, 10**9, "")] = 5000


class _File(Section, frozen=True):
    format: Annotated[int, within(1, PLAN_FORMAT, "")] = PLAN_FORMAT
    drive: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    grid: dict[str, Any] = {}
    repeats: Annotated[int, within(1, MOST_TRIALS, "")] = 1
    seed: Annotated[int, within(0, 2**31, "")] = 1
    fleet: _Fleet | None = None


@dataclass(frozen=True)
class Condition:
    """One point of the grid."""

    values: dict[str, Any]  # by the grid's keys
    fields: dict[str, Any]  # of `Drive`
    settings: dict[str, Any]
    calibrate: bool  # the ground, before the drive
    code: str  # changes with anything that would change the result

    @property
    def label(self) -> str:
        return str(self.fields["label"])


@dataclass(frozen=True)
class PlannedTrial:
    condition: Condition
    repeat: int
    seed: int  # the same for every condition of one repeat, so that they can be compared in pairs
    robot: int | None = None  # its seed in the fleet

    @property
    def name(self) -> str:
        return "-".join(
            str(part) for part in (self.condition.code, self.robot, self.repeat) if part is not None
        )


@dataclass(frozen=True)
class Experiment:
    keys: list[str]
    conditions: list[Condition]
    trials: list[PlannedTrial]  # shuffled
    robots: range  # the fleet's seeds, if it runs over the fleet


def read_experiment(path: Path, common: dict[str, Any]) -> Experiment:
    """`common` holds the settings that the command itself was given."""
    tree = read_yaml(path)
    if not isinstance(tree, dict):
        raise InputError(
            f"{path} must hold `drive:`, `grid:` and `repeats:`; docs/reference/experiments.md has an example."
        )
    try:
        if isinstance(tree.get("fleet"), int | str):
            tree["fleet"] = {"robots": tree["fleet"]}
        for key in tree:
            if word := _OTHER_NAMES.get(key, key if key in _OPTIONS else None):
                raise SettingError(key, f"belongs under `drive:` or `grid:`, as `{word}`")
        file = with_changes(_File(), tree)
        _check_keys(file)
        robots = range(first := file.fleet.first_seed, first + file.fleet.robots) if file.fleet else range(0)
        grid = {key.removeprefix("drive."): _choices(key, value) for key, value in flatten(file.grid).items()}
        count = math.prod(map(len, grid.values())) * file.repeats * (len(robots) or 1)
        if count > MOST_TRIALS:
            times = "repeats and robots" if robots else "repeats"
            raise SettingError(
                "grid", f"makes {count:,} trials with its {times}, over the limit of {MOST_TRIALS:,}"
            )
        points = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
        conditions = _told_apart(_condition(file, values, path, common) for values in points)
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None
    trials = [
        PlannedTrial(one, repeat, _seed(file.seed + repeat - 1, robot), robot)
        for one in conditions
        for robot in robots or [None]
        for repeat in range(1, file.repeats + 1)
    ]
    random.Random(file.seed).shuffle(trials)
    return Experiment(list(grid), conditions, trials, robots)


def _told_apart(conditions: Iterable[Condition]) -> list[Condition]:
    """One of the largest grids in a hundred has two points of one code, whose rows would replace each other."""
    by_code: dict[str, Condition] = {}
    for condition in conditions:
        code = condition.code
        while code in by_code:
            code = _code(code.encode())
        by_code[code] = replace(condition, code=code)
    return list(by_code.values())


def _code(identity: bytes) -> str:
    return hashlib.sha256(identity).hexdigest()[:8]


def _seed(seed: int, robot: int | None) -> int:
    """With 1, a robot of the fleet is just as `bench fleet` drives it."""
    return seed if robot is None else (robot + (seed - 1) * SEED_STRIDE) % 2**32


def _check_keys(file: _File) -> None:
    """Options and settings share the grid, so neither's own check could suggest the other."""
    for section, keys in (("drive", file.drive), ("settings", file.settings), ("grid", flatten(file.grid))):
        for key in keys:
            word = key.removeprefix("drive.") if section == "grid" else key
            if section == "settings" and (word in _OPTIONS or word in _OTHER_NAMES):
                meant = _OTHER_NAMES.get(word, word)
                raise SettingError(f"settings.{key}", f"belongs under `drive:`, as `{meant}`")
            if word in _OPTIONS:
                continue
            if word in _OTHER_NAMES:
                raise SettingError(
                    f"{section}.{key}", f"unknown option; did you mean `{_OTHER_NAMES[word]}`?"
                )
            if section == "grid" and "." not in word and word not in _SECTIONS:
                close = difflib.get_close_matches(word, _OPTIONS, n=1)
                raise SettingError(
                    f"grid.{key}",
                    f"unknown option; did you mean `{close[0]}`?"
                    if close
                    else f"give a setting's whole key, such as sim.across, or one of {', '.join(_OPTIONS)}",
                )


def _choices(key: str, value: Any) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise SettingError(f"grid.{key}", "give a list of values, such as [30, 40]")
    if len(set(map(repr, value))) < len(value):
        raise SettingError(f"grid.{key}", "repeats a value; use `repeats` for that")
    return value


def _condition(file: _File, values: dict[str, Any], path: Path, common: dict[str, Any]) -> Condition:
    varied = {key: value for key, value in values.items() if key in _OPTIONS}
    common_options = {word: value for word, value in file.drive.items() if word not in varied}
    section = with_changes(with_changes(_DriveSection(), common_options, "drive."), varied, "grid.")
    options = msgspec.structs.asdict(section)
    calibrate = bool(options.pop("calibrate"))
    fields = drive_fields({_OPTIONS[word][0]: value for word, value in options.items()}, path.parent)
    if not (fields.keys() & {"duration_s", "path_m"} or fields.get("gait") == "cosserat"):
        raise SettingError("drive.for", "is missing; say for how many seconds each trial drives")
    if "law" in fields:
        fields["law"] = str(fields["law"])
    settings = flatten(file.settings) | {key: value for key, value in values.items() if key not in varied}
    label = ", ".join(f"{_short(key, values)}={value}" for key, value in values.items()) or path.stem
    # These count only when they are used, so that the trials of a file without them keep their names.
    extras = ["calibrate"] * calibrate + ["fleet"] * bool(file.fleet)
    identity = msgspec.json.encode([fields, common | settings, file.seed, *extras], order="sorted")
    return Condition(values, fields | {"label": label[:LONGEST_LABEL]}, settings, calibrate, _code(identity))


def _short(key: str, keys: dict[str, Any]) -> str:
    """The key's last word, if no other ends in it."""
    word = key.rpartition(".")[2]
    return word if sum(other.rpartition(".")[2] == word for other in keys) == 1 else key
