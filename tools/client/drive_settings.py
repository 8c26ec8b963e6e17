"""Which of a command's settings go with its drive."""

from typing import Any

import msgspec

from robot.errors import InputError
from robot.link.connection import ask_service
from robot.link.messages import Ask
from robot.settings.configuration import Configuration
from robot.settings.dotted_keys import flatten


def settings_for_drive(configuration: Configuration) -> dict[str, Any]:
    """All that the command was told. Where its file agrees with the service's, any tuning since then stands."""
    service = ask_service(configuration.paths.socket, Ask())
    theirs = service["stated"]
    stated = {
        key: value for key, value in configuration.stated.items() if key not in theirs or theirs[key] != value
    }
    settings = configuration.calibration.with_surface(stated | configuration.assigned)
    world = msgspec.json.decode(msgspec.json.encode(flatten(configuration.sim, "sim.")))
    for key in [key for key in settings if key.partition(".")[0] == "sim"]:
        del settings[key]
        # A real robot has no use for a file's `sim` section, but nobody would type one in for it.
        if service["sim"].get(key) != world.get(key) if service["sim"] else key in configuration.assigned:
            raise InputError(f"{key}: describes the mock robot's world; give it to `snakebot run --mock`.")
    settings.pop("paths.socket", None)  # it has done its work
    return settings
