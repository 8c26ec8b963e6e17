"""What a drive's command asks of its gait. Gaits go by name here, since a log is read without them."""

import math
from collections.abc import Mapping
from typing import Any

from robot.settings.dotted_keys import flatten
from tools.analysis.figures import Orders

EXPLORING = ("compliant", "concertina")  # as `Gait.explores`
_LEFT_RAD = math.pi / 2
_BEARINGS_RAD = {"sidewinding": _LEFT_RAD, "rolling": _LEFT_RAD} | dict.fromkeys(
    ("turn-in-place", "upright", "cosserat", "joints", "pose")
)


def travel_bearing_rad(gait: str) -> float | None:
    """From the heading to where a positive speed leads, or None for a gait that stays where it is."""
    return _BEARINGS_RAD.get(gait, 0.0)


def orders_for(fields: Mapping[str, Any], settings: Mapping[str, Any], goal_rad: float | None) -> Orders:
    """From the `fields` of a `Drive`. The gait's own `settings` say which way it goes when given no speed."""
    gait, speed_m_s = fields.get("gait", "serpentine"), fields.get("speed_m_s")
    own = flatten({"gaits": {gait: settings}}) | flatten(fields.get("settings", {}))
    paces = (speed_m_s, own.get(f"gaits.{gait}.speed_m_s"), own.get(f"gaits.{gait}.frequency_hz"))
    pace = next((each for each in paces if isinstance(each, int | float)), None)
    return Orders(
        heading_rad=goal_rad,
        bearing_rad=None if fields.get("retrace") else travel_bearing_rad(gait),
        reversed=(pace or 0.0) < 0,
        speed_m_s=0.0 if pace == 0 else speed_m_s,
        heading_given=fields.get("heading_deg") is not None and gait not in EXPLORING,
        follows_path=bool(fields.get("path_m")),
        zigzags=gait == "slither",
    )
