"""A level wave and an upright one, a quarter of a cycle apart."""

import math

from control.gaits.spatial import Lag, Lift, SpatialGait, SpatialSettings, Speed, Stride, Sway, crossed_waves
from control.model.chain import Points
from control.model.ground import FLAT_BEARING


class SidewindingSettings(SpatialSettings, frozen=True):
    speed_m_s: Speed = 0.1
    stride_links: Stride = 2.7
    sway_deg: Sway = 30.0
    lift_deg: Lift = 12.0
    phase_lag_deg: Lag = 40.0


class Sidewinding(SpatialGait[SidewindingSettings]):
    """Steps sideways, to the left at a positive speed. On wheels it also runs along its length."""

    name = "sidewinding"
    settings_type = SidewindingSettings

    def prepare(self) -> None:
        self._lags = self.lags_rad(self.settings.phase_lag_deg)
        self._sway, self._lift = math.radians(self.settings.sway_deg), math.radians(self.settings.lift_deg)

    def caveat(self) -> str | None:
        ground = self.model.ground
        # Wheels are sometimes fitted as scales that bear at each link's middle, which a flat belly does not.
        fitted = ground.friction == "elliptic" and ground.uncertainty is not None
        if ground.friction != "coulomb" and not (fitted and ground.bearing_share < FLAT_BEARING):
            return None
        return (
            "its ground is like that of wheels, on which it also runs along its length, up to 60° off course"
        )

    def bends(self, phase_rad: float, steer: float) -> Points:
        # The half on the inside of a turn takes shorter steps, and at full lock none.
        sways = self._sway * (1 - abs(steer) / 2) + self._sway * steer / 2 * self.halves
        return crossed_waves(sways, self._lift, phase_rad + self._lags)
