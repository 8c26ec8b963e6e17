"""One level wave along the body, and an upright one of twice its frequency that lifts the crests."""

import math
from typing import Annotated

import numpy as np

from control.chain import Points
from control.section import within
from control.spatial import FullLock, SpatialGait, SpatialSettings, Speed, Stride

LIFT_LAG_RAD = math.radians(25)  # the lift trails the crests by this much of its own cycle
STEER_ARC_RAD = math.radians(70)


class SlitherSettings(SpatialSettings, frozen=True):
    speed_m_s: Speed = 0.1
    stride_links: Stride = 5.0
    full_lock_deg: FullLock = 30.0
    swing_deg: Annotated[float, within(10, 80, "How far each link points to either side of the heading")] = (
        55.0
    )
    lift_share: Annotated[float, within(0, 1, "Each joint's upright bend, as a share of its level one")] = (
        0.17
    )


class Slither(SpatialGait[SlitherSettings]):
    """Crawls forwards with the crests of its wave lifted, so it needs no wheels or scales."""

    name = "slither"
    settings_type = SlitherSettings
    fewest_joints = 12

    def prepare(self) -> None:
        count = len(self.places)
        lag = math.tau / count
        self._lags = self.places * lag
        self._sway = 2 * math.sin(lag) * math.radians(self.settings.swing_deg)
        self._lift = self.settings.lift_share * self._sway
        self._steer = 2 * STEER_ARC_RAD / count

    def bends(self, phase_rad: float, steer: float) -> Points:
        phases = phase_rad + self._lags
        level = self._sway * np.sin(phases) + steer * self._steer
        return level + 1j * self._lift * np.cos(2 * phases - LIFT_LAG_RAD)
