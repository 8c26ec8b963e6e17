"""The settings in force, and all that is computed from them once."""

from collections.abc import Mapping
from typing import Any

import msgspec

from control.estimation.estimator import Estimator
from control.gait import AnyGait
from robot.core.catalogue import load_catalogue
from robot.core.guards import Guards
from robot.core.joints import JointMap
from robot.core.model import build_model
from robot.core.shaping import Shaper
from robot.errors import SettingError
from robot.settings.dotted_keys import flatten, with_changes
from robot.settings.sections import Settings

# These may change while the service runs. The rest describe the hardware or the processes.
TUNABLE = ("gaits.", "ground.", "motion.", "safety.", "servo.", "imu.rest_s", "imu.fresh_rest_s")
FIXED = ("servo.torque_limit",)


def is_tunable(key: str) -> bool:
    return key.startswith(TUNABLE) and key not in FIXED


class Setup:
    """Constants only: retuning replaces the whole object, and the core's state carries over."""

    def __init__(self, settings: Settings) -> None:
        self.catalogue = load_catalogue(settings.plugins)
        self._sections = self.catalogue.sections(settings)
        self.settings = msgspec.structs.replace(settings, gaits=msgspec.to_builtins(self._sections))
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
        revised = flatten(self.catalogue.completed(with_changes(self.settings, changes)))
        differing = {key: value for key, value in revised.items() if value != now.get(key)}
        for key in differing:
            if not is_tunable(key):
                raise SettingError(
                    key, "differs from the service's, and cannot change while it runs; restart it"
                )
        return differing
