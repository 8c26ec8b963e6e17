"""Finding gaits and laws: the built-in ones, other packages' entry points and the settings' plugin files."""

import functools
import importlib
import importlib.metadata
import importlib.util
import inspect
import math
import pkgutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

import control.gaits
import control.laws
from control.body import Model
from control.gait import AnyGait, Gait
from control.laws import Laws
from control.section import Section
from robot.errors import SettingError
from robot.settings.dotted_keys import as_builtins, flatten, with_changes
from robot.settings.sections import Settings

ENTRY_POINTS = "snakebot.plugins"
LEAST_TRAVEL_DEG = 45.0  # about a wave with its steering


class Catalogue:
    def __init__(self) -> None:
        self.gaits: dict[str, type[AnyGait]] = {}
        self.laws: dict[str, type[Laws]] = {}

    def sections(
        self, settings: Settings, checked: Mapping[str, Section] | None = None
    ) -> dict[str, Section]:
        """The checked settings of every gait, and of every law that has any, by `gaits.<name>` or `laws.<name>`.

        Those in `checked` are taken as they are, so that a retuning checks only what it changes.
        """
        sections, checked = {}, checked or {}
        for group, table, given in (
            ("gaits", self.gaits, settings.gaits),
            ("laws", self.laws, settings.laws),
        ):
            for name in given:
                if name not in table:
                    raise SettingError(
                        f"{group}.{name}", f"there is no such {group[:-1]}; use one of {', '.join(table)}"
                    )
                if table[name].settings_type is None and given[name]:
                    raise SettingError(
                        f"laws.{name}", "has no `settings_type`; its gains are under `gaits.serpentine`"
                    )
            for name, kind in table.items():
                if kind.settings_type:
                    where = f"{group}.{name}"
                    sections[where] = checked.get(where) or with_changes(
                        kind.settings_type(), flatten(given.get(name, {})), f"{where}."
                    )
        return sections

    def source_of(self, section: str) -> str:
        """The file that defines the gait or law whose section this is."""
        group, _, name = section.partition(".")
        return inspect.getfile((self.gaits if group == "gaits" else self.laws)[name])

    def listing(self, settings: Settings, model: Model) -> list[dict[str, Any]]:
        sections = self.sections(settings)
        laws = as_builtins(in_group(sections, "laws"))
        built = {name: self._built(name, sections[f"gaits.{name}"], model) for name in self.gaits}
        return [
            {
                "name": name,
                "summary": (inspect.getdoc(gait) or "").partition("\n")[0],
                "accepts": sorted(gait.accepts),
                "goes_straight": gait.goes_straight,
                "laws": list(self.laws) if "law" in gait.accepts else [],
                "law_settings": laws if "law" in gait.accepts else {},
                "obstacle": self.obstacle(name, settings, model),
                "caveat": caveat_of(one) if (one := built[name]) else None,
                "turning_radius_m": round(one.turning.radius_m, 3) if one and one.turning else None,
                "aiming": self._aiming(name, sections[f"gaits.{name}"], model),
                "settings": as_builtins(one.settings if one else sections[f"gaits.{name}"]),
            }
            for name, gait in self.gaits.items()
        ]

    def _built(self, name: str, section: Section, model: Model) -> AnyGait | None:
        """Only a gait that has more to tell once it is built, since building the others would take time."""
        gait = self.gaits[name]
        with suppress(Exception):  # a plugin's error is told by the drive that meets it
            if ("path" in gait.accepts or gait.caveat is not Gait.caveat) and not gait.obstacle(model):
                return gait(section, model, self.laws)
        return None

    def _aiming(self, name: str, section: Section, model: Model) -> dict[str, Any] | None:
        with suppress(Exception):  # as in `_built`
            if aiming := self.gaits[name].aiming(section, model):
                return msgspec.structs.asdict(aiming)
        return None

    def obstacle(self, name: str, settings: Settings, model: Model) -> str | None:
        gait = self.gaits[name]
        if gait.needs_imu and settings.imu.model == "none":
            return "it needs an IMU, and `imu.model` is none"
        limits = zip(settings.body.joints, model.body.limits_rad.tolist(), strict=True)
        for number, (joint, limit_rad) in enumerate(limits, start=1):
            # Gaits fit themselves to the least travel of any joint, so one such joint would shrink them whole.
            if (
                math.degrees(limit_rad) < min(joint.limit_deg - 1, LEAST_TRAVEL_DEG)
                and "angles" not in gait.accepts
            ):
                return (
                    f"joint {number} (servo {joint.id}) has its zero at count {joint.zero}, which leaves "
                    f"{math.degrees(limit_rad):.0f}° before its encoder wraps; `snakebot calibrate joints` centres it"
                )
        try:
            return gait.obstacle(model)
        except Exception as error:
            return f"its plugin raised {error!r}"

    def add(self, found: object) -> int:
        """Take in a gait or law class, or those that a module defines. Returns how many there were."""
        if isinstance(found, ModuleType):
            defined = [
                item for item in vars(found).values() if getattr(item, "__module__", "") == found.__name__
            ]
            return sum(self.add(item) for item in defined)
        if not (isinstance(found, type) and issubclass(found, Gait | Laws) and "name" in vars(found)):
            return 0
        table: dict[str, Any] = self.gaits if issubclass(found, Gait) else self.laws
        if table.setdefault(found.name, found) is not found:
            raise ValueError(f"the name {found.name!r} is taken")
        if issubclass(found, Gait) and (inspect.isabstract(found) or not hasattr(found, "state_type")):
            raise ValueError(f"the gait {found.name!r} needs `state_type`, `start` and `step`")
        if issubclass(found, Gait) or found.settings_type:
            as_builtins(found.settings_type())  # every setting needs a default
        return 1


def in_group(sections: Mapping[str, Section], group: str) -> dict[str, Section]:
    """Those of `gaits` or of `laws`, by name."""
    prefix = f"{group}."
    return {key.removeprefix(prefix): section for key, section in sections.items() if key.startswith(prefix)}


def caveat_of(gait: AnyGait) -> str | None:
    try:
        return gait.caveat()
    except Exception as error:
        return f"its plugin raised {error!r}"


@functools.cache
def load_catalogue(plugin_files: tuple[str, ...]) -> Catalogue:
    """Reads the disk, but only the first time: the loop does that before its first tick."""
    catalogue = Catalogue()
    catalogue.add(control.laws)
    for module in pkgutil.iter_modules(control.gaits.__path__, "control.gaits."):
        catalogue.add(importlib.import_module(module.name))
    loaders: Mapping[str, Any] = {
        **{
            f"entry point {entry.name}": entry.load
            for entry in importlib.metadata.entry_points(group=ENTRY_POINTS)
        },
        **{name: functools.partial(_import_file, Path(name)) for name in plugin_files},
    }
    for source, loader in loaders.items():
        try:
            added = catalogue.add(loader())
        except Exception as error:
            raise SettingError("plugins", f"cannot load {source}: {type(error).__name__}: {error}") from None
        if not added:
            raise SettingError(
                "plugins", f"{source} defines no subclass of Gait or Laws with a `name` of its own"
            )
    return catalogue


def _import_file(path: Path) -> ModuleType:
    name = f"snakebot_plugin_{len(sys.modules)}"
    specification = importlib.util.spec_from_file_location(name, path)
    if specification is None or specification.loader is None:
        raise ValueError("a plugin's name must end in .py")
    sys.modules[name] = module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module
