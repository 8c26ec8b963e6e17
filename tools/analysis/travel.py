"""Which way each gait takes the body. It is kept by name, since a log is read without its gaits."""

import math
from collections.abc import Mapping
from typing import Any

from tools.analysis.figures import Orders

_LEFT_RAD = math.pi / 2
_BEARINGS_RAD = {"sidewinding": _LEFT_RAD, "rolling": _LEFT_RAD} | dict.fromkeys(
    ("turn-in-place", "upright", "cosserat", "joints", "pose")
)


def orders_for(
    gait: str, settings: Mapping[str, Any], heading_rad: float | None, speed_m_s: float | None
) -> Orders:
    """`settings` are the gait's own, which say which way it goes when no speed is given."""
    pace = settings.get("speed_m_s", settings.get("frequency_hz")) if speed_m_s is None else speed_m_s
    return Orders(heading_rad, _BEARINGS_RAD.get(gait, 0.0), reversed=(pace or 0.0) < 0)
