"""The settings of each trial, and their check before the first one runs."""

import functools
import os
from pathlib import Path
from typing import Any

from robot.core.catalogue import load_catalogue
from robot.core.plugin_files import read_files
from robot.core.tuning import is_tunable
from robot.errors import InputError, SettingError
from robot.service.plugin_paths import located
from robot.settings.configuration import Configuration, naming_sources
from tools.lab.experiment.plan import MOST_ROBOTS, Condition, Experiment
from tools.lab.fleet.robots import fleet_configuration

PORTABLE = ("plugins", "gaits", "laws")  # the sections of a settings file that describe no one robot
NAMING_FILES = ("plugins", "sim.scene", "camera.tags")

_fleet_robot = functools.lru_cache(MOST_ROBOTS)(fleet_configuration)


def trial_configuration(
    own: Configuration, file: Path, condition: Condition, robot: int | None, seed: int = 1
) -> Configuration:
    """`own` is the command's, and `robot` a seed of the fleet."""
    if robot is not None:
        stated = {key: value for key, value in own.stated.items() if key.partition(".")[0] in PORTABLE}
        own = _fleet_robot(robot).changed(stated, own.name or "the defaults").changed(own.assigned)
    return own.changed({"sim.seed": seed} | _beside(file, condition.settings), str(file))


def check_plan(plan: Experiment, own: Configuration, file: Path, on_robot: bool) -> None:
    """Find a misspelt setting, gait or law before the first trial, not after the last."""
    if on_robot and plan.robots:
        raise InputError(f"{file}: fleet: its robots are simulated; leave it out, or leave out --robot.")
    for condition in plan.conditions:
        try:
            first, *_ = (trial_configuration(own, file, condition, robot) for robot in plan.robots or [None])
            changed = located(first)
        except SettingError as error:
            raise InputError(f"{file}: {error}") from None
        with naming_sources(changed.layers):
            catalogue = load_catalogue(changed.settings.plugins)
            read_files(catalogue.sections(changed.settings))
        for option, known in (("gait", catalogue.gaits), ("law", catalogue.laws)):
            if option in condition.fields and condition.fields[option] not in known:
                raise InputError(
                    f"{file}: there is no {option} {condition.fields[option]!r}; use one of {', '.join(known)}."
                )
        if on_robot and (fixed := [key for key in condition.settings if not is_tunable(key)]):
            raise InputError(
                f"{file}: {fixed[0]}: cannot change while the service runs; vary it in simulation."
            )
        if on_robot and condition.calibrate:
            raise InputError(
                f"{file}: calibrate: works only in simulation; leave it out with --robot. Run `snakebot calibrate "
                "ground --surface NAME` once for each floor, and set or vary `ground.surface`."
            )


def _beside(file: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """Plugins, scenes and tags are looked for beside the experiment's file, and then in the working folder."""

    def found(name: Any) -> Any:
        if isinstance(name, list):
            return list(map(found, name))
        places = (
            folder / name for folder in (file.parent, Path()) if isinstance(name, str) and Path(name).suffix
        )
        return next((str(place.absolute()) for place in places if os.path.isfile(place)), name)  # noqa: PTH113  # Path's raises on a long name

    return {key: found(value) if key in NAMING_FILES else value for key, value in settings.items()}
