"""Saving one part of the calibration."""

from pathlib import Path
from typing import Any

import msgspec

from robot.settings.calibration import load_calibration, save_calibration
from robot.settings.configuration import Configuration


def save_part(configuration: Configuration, **part: Any) -> Path:
    """The other parts are read afresh, since measuring takes minutes and they may have changed."""
    folder = configuration.paths.state
    return save_calibration(folder, msgspec.structs.replace(load_calibration(folder), **part))


def saved_note(path: Path) -> str:
    return f"Saved in {path}, for the service's next start."
