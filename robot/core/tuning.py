"""The settings in force, and all that is computed from them once."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from control.body import Model
from control.estimation.estimator import Estimator
from control.gait import AnyGait
from control.laws import Laws
from control.section import Section
from control.steering.suiting import suited_wave_settings
from robot.core.catalogue import in_group, load_catalogue
from robot.core.compliance import Compliance
from robot.core.guards import Guards
from robot.core.imu import imu_traits
from robot.core.joints import JointMap
from robot.core.model import build_model
from robot.core.plugin_files import Files, read_files, refuse_other_files
from robot.core.shaping import Shaper
from robot.errors import SettingError
from robot.settings.calibration import FRICTION_KEYS, SURFACE_KEYS, UNKNOWN_GROUND, Surfaces, with_surface
from robot.settings.dotted_keys import as_builtins, flatten, with_changes
from robot.settings.sections import Settings

# These may change while the service runs. The rest describe the hardware or the processes.
TUNABLE = ("gaits.", "laws.", "ground.", "motion.", "safety.", "servo.", "imu.rest_s", "imu.fresh_rest_s")
FIXED = ("servo.torque_limit",)
MODELLED = ("body", "servo", "ground", "imu", "loop")  # all that the model and the estimator are made from
MOST_SURFACES = 200

PluginT = TypeVar("PluginT", AnyGait, Laws)


def is_tunable(key: str) -> bool:
    return key.startswith(TUNABLE) and key not in FIXED


class Setup:
    """One set of settings, and the constants computed from it. The core's state carries over to another."""

    def __init__(self, settings: Settings, before: "Setup | None" = None) -> None:
        """It reads plugins' files, unless it takes over from `before`."""
        self.catalogue = load_catalogue(settings.plugins)
        self._sections = self.catalogue.sections(settings, before._unchanged(settings) if before else None)
        if before:
            refuse_other_files(before._sections, self._sections)
        self._files: Files = before._files if before else read_files(self._sections)
        # Every section is written out in full, so that no later default can alter it.
        whole = {group: as_builtins(in_group(self._sections, group)) for group in ("gaits", "laws")}
        self.settings = msgspec.structs.replace(settings, **whole)
        self.model: Model
        self.estimator: Estimator
        if before and all(getattr(settings, name) == getattr(before.settings, name) for name in MODELLED):
            self.model, self.estimator = before.model, before.estimator  # they would be half of the cost
        else:
            self.model = build_model(settings)
            self.estimator = Estimator(self.model, imu_traits(settings.imu))
        self.joints = JointMap(settings.body)
        self.chassis = self.estimator.chassis
        self.guards = Guards(settings)
        self.shaper = Shaper(settings, self.joints, self.model.body.servo)
        self.compliance = Compliance(self.model, self.guards.stall_load)
        self._gaits: dict[str, AnyGait] = {}
        self._latest: tuple[bytes, dict[str, Any], Setup] | None = None

    def _unchanged(self, settings: Settings) -> dict[str, Section]:
        """Its gaits' sections that `settings` leave alone. As text, since in Python `True == 1.0`."""
        return {
            f"gaits.{name}": section
            for name, section in in_group(self._sections, "gaits").items()
            if msgspec.json.encode(settings.gaits.get(name)) == msgspec.json.encode(self.settings.gaits[name])
        }

    def gait(self, name: str) -> AnyGait:
        if name not in self._gaits:
            where, kind = f"gaits.{name}", self.catalogue.gaits[name]
            laws = {each: self._equipped(law, f"laws.{each}") for each, law in self.catalogue.laws.items()}
            self._gaits[name] = self._equipped(kind, where)(self._sections[where], self.model, laws)
        return self._gaits[name]

    def _equipped(self, kind: type[PluginT], where: str) -> type[PluginT]:
        """A subclass that holds its files and a law's settings, for which `__init__` has no arguments."""
        given: dict[str, Any] = {"files": self._files[where]} if where in self._files else {}
        if issubclass(kind, Laws) and where in self._sections:
            given["own_settings"] = self._sections[where]
        return type(kind.__name__, (kind,), given) if given else kind

    @functools.cached_property
    def flat(self) -> dict[str, Any]:
        """The settings by dotted key."""
        return flatten(self.settings)

    @functools.cached_property
    def listing(self) -> list[dict[str, Any]]:
        return self.catalogue.listing(self.settings, self.model)

    @functools.cached_property
    def suited(self) -> dict[str, float]:
        """By dotted key, what was worked out for the body in place of a setting that is left out."""
        if self.catalogue.gaits["serpentine"].obstacle(self.model):
            return {}
        gait = self.gait("serpentine")
        chosen = flatten(gait.settings, "gaits.serpentine.")
        for name, angle_deg in suited_wave_settings(gait.settings, self.model).items():
            chosen[f"gaits.serpentine.{name}"] = round(angle_deg, 3)
        chosen["motion.lookahead_m"] = gait.turning and round(gait.turning.lookahead_m, 3)
        return {key: value for key, value in chosen.items() if self.flat[key] is None and value is not None}

    def changed(self, changes: Mapping[str, Any]) -> tuple[dict[str, Any], "Setup"]:
        """Those of `changes` that change something, and the result. One that cannot change now is refused.

        The latest answer is kept, so that the loop can work it out between two ticks.
        """
        if not changes:
            return {}, self
        question = msgspec.json.encode(changes)
        if not self._latest or self._latest[0] != question:
            settings = with_changes(self.settings, changes)
            for key, value in flatten(settings).items():  # first, since another `plugins` would be loaded
                if value != self.flat.get(key) and not is_tunable(key):
                    raise SettingError(
                        key, "differs from the service's, and cannot change while it runs; restart it"
                    )
            setup = Setup(settings, self)
            differing = {key: value for key, value in setup.flat.items() if value != self.flat.get(key)}
            self._latest = question, differing, setup if differing else self
        return self._latest[1:]


class Tuning(NamedTuple):
    """The settings at start-up, with the operator's changes over them, and one drive's over those.

    It never changes. A command works out the next one first, so a refusal leaves nothing half done.
    """

    at_start: Setup
    surfaces: Surfaces
    live_changes: dict[str, Any]
    between_drives: Setup
    drive_changes: dict[str, Any]
    in_force: Setup

    @classmethod
    def of(cls, at_start: Setup, surfaces: Surfaces, live: dict[str, Any], for_drive: dict[str, Any]) -> Self:
        live, between_drives = at_start.changed(live)
        # A drive's own value stays its own, even while it equals the service's.
        return cls(at_start, surfaces, live, between_drives, for_drive, between_drives.changed(for_drive)[1])

    def for_drive(self, settings: dict[str, Any]) -> Self:
        changes, in_force = self.between_drives.changed(self._with_surface(settings)[0])
        return self._replace(drive_changes=changes, in_force=in_force)

    def retuned(self, settings: dict[str, Any], *, reset: bool) -> Self:
        changes, surfaces = self._with_surface(settings)
        kept = {key: value for key, value in self.drive_changes.items() if key not in changes}
        return self.of(self.at_start, surfaces, ({} if reset else self.live_changes) | changes, kept)

    def _with_surface(self, settings: dict[str, Any]) -> tuple[dict[str, Any], Surfaces]:
        """A name that comes with all of its friction is a new calibration, as `calibrate ground` sends it."""
        changes, surfaces = flatten(settings) if "ground" in settings else settings, self.surfaces
        name = changes.get("ground.surface")
        if isinstance(name, str) and changes.keys() >= set(FRICTION_KEYS):
            surfaces = surfaces | {name: {key: changes.get(key, UNKNOWN_GROUND[key]) for key in SURFACE_KEYS}}
            if len(surfaces) > MOST_SURFACES:
                raise SettingError("ground.surface", f"the service knows at most {MOST_SURFACES} surfaces")
        return with_surface(changes, surfaces), surfaces
