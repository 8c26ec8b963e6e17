"""Choosing a simulation's world."""

from collections.abc import Sequence

from robot.errors import InputError, SettingError
from robot.settings.configuration import Configuration, naming_sources
from tools.sim.injection import parse_injection


def with_world(
    configuration: Configuration, world: str | None = None, inject: Sequence[str] = ()
) -> Configuration:
    """With the world chosen, and with the faults to inject added and checked."""
    sim = configuration.sim
    with naming_sources(configuration.layers):
        try:
            for text in sim.faults:
                parse_injection(text)
        except InputError as error:
            raise SettingError("sim.faults", str(error)) from None
    for text in inject:
        parse_injection(text)
    world = world or ("mujoco" if sim.channel_width_m or sim.scene else sim.world)  # only that one has walls
    return configuration.changed({"sim.world": world, "sim.faults": [*sim.faults, *inject]})


def world_for(
    configuration: Configuration, gait_name: str, chosen: str | None = None, *, filmed: bool = False
) -> str | None:
    """The world that was chosen, or else the one that the run needs."""
    from robot.core.catalogue import load_catalogue  # late: it brings numpy

    if not chosen and any("sim.world" in layer.values for layer in configuration.layers):
        chosen = configuration.sim.world
    with naming_sources(configuration.layers):
        gait = load_catalogue(configuration.settings.plugins).gaits.get(gait_name)
    spatial = gait is not None and gait.spatial
    if spatial and chosen == "planar":
        raise InputError(
            f"The gait {gait_name} lifts the body, which the planar world cannot show; use --world mujoco, "
            "or set `sim.world` to mujoco."
        )
    return chosen or ("mujoco" if spatial or filmed else None)
