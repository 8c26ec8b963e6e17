"""The settings file that a new robot starts with. From then on it is the owner's."""

from pathlib import Path
from typing import Any

from robot.settings.configuration import PROFILES, Configuration
from robot.settings.dotted_keys import flatten, with_changes
from robot.settings.sections import Settings
from robot.settings.writing import settings_text

ON_A_ROBOT = {"bus.port": "/dev/snakebot-bus", "web.host": "0.0.0.0"}
PREFACE = """\
This robot's settings: only what differs from the profile. docs/reference/settings.md lists every key.
`snakebot install` never changes this file. After you do, run `sudo systemctl restart snakebot`.
/dev/snakebot-bus is the lasting name of a URT-1 or a Waveshare adapter.
The host 0.0.0.0 opens the cockpit page to the Wi-Fi; `snakebot status` prints its link, with the token.
"""


def first_config(configuration: Configuration) -> str:
    """What `--config` and `--set` gave, over what a robot needs."""
    source = Path(configuration.name or "")
    is_profile = source.parent.resolve() == PROFILES.resolve()
    base = _laid(Settings(), configuration.stated if is_profile else {})
    wanted = base
    for changes in (ON_A_ROBOT, {} if is_profile else configuration.stated, configuration.assigned):
        wanted = _laid(wanted, changes)

    before = flatten(base)
    differing = {
        key: value for key, value in flatten(wanted).items() if key in ON_A_ROBOT or before.get(key) != value
    }
    world = {
        key: value for key, value in (configuration.stated | configuration.assigned).items() if _of_sim(key)
    }
    return settings_text({"profile": source.stem if is_profile else "planar"} | differing | world, PREFACE)


def _of_sim(key: str) -> bool:
    return key.partition(".")[0] == "sim"


def _laid(settings: Settings, changes: dict[str, Any]) -> Settings:
    return with_changes(settings, {key: value for key, value in changes.items() if not _of_sim(key)})
