"""Keeping a ground that was calibrated in simulation, where a real robot cannot take it for its own."""

from pathlib import Path

import msgspec

from robot.errors import InputError
from robot.settings.calibration import Surface, load_calibration
from robot.settings.configuration import Configuration
from tools.bringup.saving import save_part

SIMULATED_METHOD = "simulated slalom"


def check_replaceable(configuration: Configuration, name: str) -> None:
    earlier = load_calibration(configuration.paths.state).surfaces.get(name)
    if earlier and earlier.method != SIMULATED_METHOD:
        raise InputError(
            f"The surface {name!r} was measured by `calibrate ground`, and a simulation does not replace it; "
            "give --save another name."
        )


def save_simulated(configuration: Configuration, name: str, surface: Surface) -> Path:
    """The surface in use stays as it is."""
    check_replaceable(configuration, name)
    marked = msgspec.structs.replace(surface, method=SIMULATED_METHOD)
    return save_part(
        configuration, surfaces=load_calibration(configuration.paths.state).surfaces | {name: marked}
    )
