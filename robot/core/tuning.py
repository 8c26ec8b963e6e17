"""The settings in force, and all that is computed from them once."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import msgspec

from control.estimation.estimator import Estimator
from control.gait import AnyGait
from control.section import Section
from robot.core.catalogue import load_catalogue
from robot.core.guards import Guards
from robot.core.joints import JointMap
from robot.core.model import build_model
from robot.core.shaping import Shaper
from robot.errors import SettingError
from robot.settings.calibration import unnamed_if_by_hand
from robot.settings.dotted_keys import flatten, with_changes
from robot.settings.sections import Settings

# These may change while the service runs. The rest describe the hardware or the processes.
TUNABLE = ("gaits.", "ground.", "motion.", "safety.", "servo.", "imu.rest_s", "imu.fresh_rest_s")
FIXED = ("servo.torque_limit",)


def is_tunable(key: str) -> bool:
    return key.startswith(TUNABLE) and key not in FIXED


def written_out(settings: Settings, sections: dict[str, Section]) -> Settings:
    """With every gait's section in full, so that no later default can alter it."""
    return msgspec.structs.replace(settings, gaits=msgspec.to_builtins(sections))


class Setup:
    """One set of settings, and the constants computed from it. The core's state carries over to another."""

    def __init__(self, settings: Settings) -> None:
        self.catalogue = load_catalogue(settings.plugins)
        self._sections = self.catalogue.sections(settings)
        self.settings = written_out(settings, self._sections)
        self.model = build_model(settings)
        self.joints = JointMap(settings.body)
        self.estimator = Estimator(self.model)
        self.guards = Guards(settings)
        self.shaper = Shaper(settings, self.joints)
        self._gaits: dict[str, AnyGait] = {}

    def gait(self, name: str) -> AnyGait:
        if name not in self._gaits:
            self._gaits[name] = self.catalogue.gaits[name](
                self._sections[name], self.model, self.catalogue.laws
            )
        return self._gaits[name]

    def changed(self, changes: Mapping[str, Any]) -> "Setup":
        return Setup(with_changes(self.settings, changes)) if changes else self

    def differences(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `changes` that change something, checked. One that cannot change now is refused."""
        if not changes:
            return {}
        now = flatten(self.settings)
        changed = with_changes(self.settings, changes)
        revised = flatten(written_out(changed, self.catalogue.sections(changed)))
        differing = {key: value for key, value in revised.items() if value != now.get(key)}
        for key in differing:
            if not is_tunable(key):
                raise SettingError(
                    key, "differs from the service's, and cannot change while it runs; restart it"
                )
        return differing


class Tuning(NamedTuple):
    """The settings at start-up, with the operator's changes over them, and one drive's over those.

    It never changes. A command works out the next one first, so a refusal leaves nothing half done.
    """

    at_start: Setup
    live_changes: dict[str, Any]
    between_drives: Setup
    drive_changes: dict[str, Any]
    in_force: Setup

    @classmethod
    def of(cls, at_start: Setup, live_changes: dict[str, Any], drive_changes: dict[str, Any]) -> Self:
        between_drives = at_start.changed(live_changes)
        return cls(
            at_start, live_changes, between_drives, drive_changes, between_drives.changed(drive_changes)
        )

    def for_drive(self, settings: dict[str, Any]) -> Self:
        changes = self.between_drives.differences(unnamed_if_by_hand(settings))
        return self._replace(drive_changes=changes, in_force=self.between_drives.changed(changes))

    def retuned(self, settings: dict[str, Any], *, reset: bool) -> Self:
        live = self.at_start.differences(({} if reset else self.live_changes) | unnamed_if_by_hand(settings))
        kept = {key: value for key, value in self.drive_changes.items() if key not in settings}
        return self.of(self.at_start, live, kept)
