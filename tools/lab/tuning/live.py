"""The running service's settings, beside those that a restart would give it."""

from pathlib import Path
from typing import Any

from robot.link.connection import Connection
from robot.link.messages import Ask, Tune
from robot.settings.configuration import TUNING_FILE, Configuration, read_layers
from robot.settings.dotted_keys import flatten
from robot.settings.writing import write_settings


class LiveSettings:
    """Every mapping is by dotted key."""

    def __init__(self, connection: Connection, configuration: Configuration) -> None:
        self._connection, self._configuration = connection, configuration
        self.path = Path(connection.ask(Ask())["state_folder"]) / TUNING_FILE
        layers = read_layers(self.path) if self.path.exists() else []
        self._saved = layers[-1].values if layers else {}
        self.now: dict[str, Any] = {}
        self._started: dict[str, Any] = {}
        self.suited: list[str] = []  # the keys that are left out, and whose values suit the body
        self._send(Tune())

    def change(self, changes: dict[str, Any]) -> None:
        self._send(Tune(settings=self._configuration.calibration.with_surface(changes)))

    def unsaved(self) -> dict[str, tuple[Any, Any]]:
        """What a restart would undo: its value then, and its value now."""
        kept, given = self._kept(), self.now | dict.fromkeys(self.suited)
        return {key: (kept.get(key), value) for key, value in given.items() if value != kept.get(key)}

    def save(self) -> None:
        changes = {key: value for key, (_, value) in self.unsaved().items()}
        if any(key.startswith("ground.") for key in changes):
            # A calibrated surface is kept by name, so that calibrating it again still counts.
            ground = {key: value for key, value in self.now.items() if key.startswith("ground.")}
            self._saved = {key: value for key, value in self._saved.items() if key not in ground}
            changes = {key: value for key, value in changes.items() if key not in ground}
            changes |= {"ground.surface": ground["ground.surface"]} if ground["ground.surface"] else ground
        self._write(self._saved | changes)

    def reset(self) -> None:
        self._send(Tune(settings={key: kept for key, (kept, _) in self.unsaved().items()}))

    def forget_saved(self) -> None:
        self._write({})

    def _kept(self) -> dict[str, Any]:
        calibration = self._configuration.calibration
        # `calibrate` saves by itself, and sends the service what it measured.
        measured = flatten(calibration.servo, "servo.") if calibration.servo else {}
        if calibration.surface and calibration.surface == self.now["ground.surface"]:
            measured |= calibration.with_surface({"ground.surface": calibration.surface})
        return self._started | measured | calibration.with_surface(self._saved)

    def _write(self, values: dict[str, Any]) -> None:
        write_settings(self.path, values, "Written by `snakebot tune save`. It lies over your settings file.")
        self._saved = values

    def _send(self, command: Tune) -> None:
        data = self._connection.ask(command)
        suited = data.get("suited", {})
        self.now, self.suited = data["settings"], suited.get("settings", [])
        self._started = data["started"] | dict.fromkeys(suited.get("started", []))
