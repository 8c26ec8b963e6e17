"""An arc that stays level while the body turns over inside it."""

import cmath
import math
from typing import Annotated

import numpy as np

from control.chain import Points
from control.posture import level_arc
from control.section import within
from control.spatial import FullLock, SpatialGait, SpatialSettings, Speed, Stride

STEER_SWAY_RAD, STEER_LIFT_RAD, STEER_LAG_DEG = math.radians(14), math.radians(6), 45.0


class RollingSettings(SpatialSettings, frozen=True):
    speed_m_s: Speed = 0.1
    stride_links: Stride = 3.1
    full_lock_deg: FullLock = 15.0
    arc_deg: Annotated[float, within(30, 240, "How far the body curves from head to tail")] = 120.0


class Rolling(SpatialGait[RollingSettings]):
    """Rolls sideways like a log, to the left at a positive speed."""

    name = "rolling"
    settings_type = RollingSettings
    upright = False

    def prepare(self) -> None:
        self._arc = level_arc(self.model, math.radians(self.settings.arc_deg))
        self._lags = self.lags_rad(STEER_LAG_DEG)
        self._sways = STEER_SWAY_RAD * self.halves

    def bends(self, phase_rad: float, steer: float) -> Points:
        # Every link rolls as far as the next, so it steers by laying a little turning in place over the arc.
        phases = self._lags - phase_rad
        lift = STEER_LIFT_RAD * min(1.0, 3 * abs(steer))
        turning = 1j * lift * np.cos(phases) - steer * self._sways * np.sin(phases)
        return (self._arc + turning) * cmath.exp(1j * phase_rad)
