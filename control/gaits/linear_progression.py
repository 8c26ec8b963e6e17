"""An upright wave that runs from tail to head, as a caterpillar's does."""

import math

import numpy as np

from control.gaits.spatial import (
    FullLock,
    Lag,
    Lift,
    SpatialGait,
    SpatialSettings,
    Speed,
    Stride,
    crossed_waves,
)
from control.model.chain import Points

STEER_SWAY_RAD = math.radians(12)
STEADY_RISE_WIDTHS = 1.25  # of a link at full lift; from the fleet in MuJoCo


class LinearProgressionSettings(SpatialSettings, frozen=True):
    speed_m_s: Speed = 0.05
    stride_links: Stride = 1.35
    full_lock_deg: FullLock = 15.0
    lift_deg: Lift = 35.0
    phase_lag_deg: Lag = 45.0


class LinearProgression(SpatialGait[LinearProgressionSettings]):
    """Inches forwards in a track no wider than its body."""

    name = "linear-progression"
    settings_type = LinearProgressionSettings

    def prepare(self) -> None:
        self._lags = self.lags_rad(self.settings.phase_lag_deg)
        self._sways = STEER_SWAY_RAD * self.halves
        self._lift = math.radians(self.settings.lift_deg)

    def caveat(self) -> str | None:
        body = self.model.body
        if self._lift * float(np.median(body.link_lengths_m)) <= STEADY_RISE_WIDTHS * body.link_width_m:
            return None
        return "its humps are so tall for its width that it may topple; lower `gaits.linear-progression.lift_deg`"

    def bends(self, phase_rad: float, steer: float) -> Points:
        # It steers by stepping its two halves to opposite sides. Bending into an arc would tip the humps over.
        return crossed_waves(steer * self._sways, self._lift, phase_rad - self._lags)
