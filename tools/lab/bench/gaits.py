"""The whole tick under every gait, and with the most joints, each beside the serpentine's."""

import re
from collections.abc import Iterator
from typing import Any

from robot.core.catalogue import load_catalogue
from robot.core.model import build_model
from robot.settings.configuration import PROFILES, Configuration, read_layers
from robot.settings.dotted_keys import flatten
from robot.settings.sections import MOST_JOINTS, Settings
from tools.lab.bench.rows import Row
from tools.lab.bench.service import SERPENTINE, Service, serving

MOST_OF_SDK = 2 / 3
# They cost the loop nothing, and would only slow each start.
WITHOUT_HEAD = {"web.enabled": False, "camera.enabled": False, "light.enabled": False}
# For the gaits that need one, on the planar body.
GOALS: dict[str, dict[str, Any]] = {
    "cosserat": {"reach_m": (0.45, 0.3, 0.0)},
    "joints": {"angles_deg": [20.0, -20.0, 0.0] * 3},
    "pose": {"angles_deg": [0.0, 20.0, -20.0] * 3},
}
# The dearer ways of some gaits.
ON_PLANAR: dict[str, dict[str, Any]] = {
    "serpentine, dry ground": SERPENTINE | {"settings": {"ground.friction": "coulomb"}},
    "serpentine --law published": SERPENTINE | {"law": "published"},
    "serpentine --look": SERPENTINE | {"look_m": (2.0, 1.0, 0.0)},
}
ON_ORTHOGONAL: dict[str, dict[str, Any]] = {
    "cosserat, lifted": {"gait": "cosserat", "reach_m": (0.18, 0.12, 0.16)},
}


def gait_rows(configuration: Configuration, seconds: float, sdk_us: float | None) -> Iterator[Row]:
    """On the shipped bodies, whatever the configured one: each gait on the first that can do it.

    `sdk_us` is the cost of the SDK's bus cycle for 9 servos, which sets the target.
    """
    for row in _rows(configuration, seconds):
        yield row if sdk_us is None else row.at_most(MOST_OF_SDK * sdk_us, "2/3 of the SDK's bus")


def _rows(configuration: Configuration, seconds: float) -> Iterator[Row]:
    planar = _with_body(configuration, "planar")
    on_planar = _possible(planar.settings)
    drives = {name: {"gait": name, **GOALS.get(name, {})} for name in on_planar if name != "serpentine"}
    with serving(planar, mock=True) as service:
        nine_us = service.tick_us(2 * seconds, **SERPENTINE)
        yield from _compared(service, ON_PLANAR | drives, nine_us, "", seconds)

    orthogonal = _with_body(configuration, "orthogonal")
    drives = {name: {"gait": name} for name in _possible(orthogonal.settings) if name not in on_planar}
    with serving(orthogonal, mock=True) as service:
        serpentine_us = service.tick_us(2 * seconds, **SERPENTINE)
        yield from _compared(service, ON_ORTHOGONAL | drives, serpentine_us, ", orthogonal", seconds)

    longest = planar.changed({"body.joints": [{"id": number + 1} for number in range(MOST_JOINTS)]})
    with serving(longest, mock=True) as service:
        tick_us = service.tick_us(2 * seconds, **SERPENTINE)
    row = Row(f"tick_{MOST_JOINTS}_joints", f"Tick, {MOST_JOINTS} joints", tick_us, "µs")
    yield row.times(nine_us, "9 joints")


def _compared(
    service: Service, drives: dict[str, dict[str, Any]], serpentine_us: float, body: str, seconds: float
) -> Iterator[Row]:
    for title, fields in drives.items():
        name = "_".join(["tick", *re.findall(r"\w+", title)])
        row = Row(name, f"Tick, {title}{body}", service.tick_us(seconds, **fields), "µs")
        yield row.times(serpentine_us, "serpentine")


def _with_body(configuration: Configuration, profile: str) -> Configuration:
    (layer,) = read_layers(PROFILES / f"{profile}.yaml")
    return configuration.changed(flatten(Settings().body, "body.") | layer.values | WITHOUT_HEAD)


def _possible(settings: Settings) -> list[str]:
    listing = load_catalogue(settings.plugins).listing(settings, build_model(settings))
    return [gait["name"] for gait in listing if not gait["obstacle"]]
