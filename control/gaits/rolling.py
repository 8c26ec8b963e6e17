"""An arc that stays level while the body turns over inside it."""

import cmath
import math
from typing import Annotated

import numpy as np

from control.gaits.posture import level_arc, too_heavy_to_roll
from control.gaits.spatial import FullLock, SpatialGait, SpatialSettings, Speed, Stride, crossed_waves
from control.model.chain import Points
from control.section import within

STEER_SWAY_RAD, STEER_LIFT_RAD, STEER_LAG_DEG = math.radians(22), math.radians(8), 45.0
FEWEST_TO_STEER_WELL = 16  # joints: each half must carry a whole wave


class RollingSettings(SpatialSettings, frozen=True):
    speed_m_s: Speed = 0.1
    stride_links: Stride = 3.4
    full_lock_deg: FullLock = 20.0
    # A wider arc veers when the ends are heavy, and a shallower one cannot tip a long body over its edge.
    arc_deg: Annotated[float, within(30, 240, "How far the body curves from head to tail")] = 80.0


class Rolling(SpatialGait[RollingSettings]):
    """Rolls sideways like a log, to the left at a positive speed."""

    name = "rolling"
    settings_type = RollingSettings
    upright = False

    def prepare(self) -> None:
        self._arc = level_arc(self.model, math.radians(self.settings.arc_deg))
        # Two waves that leave the middle: one along the whole body would crawl round the arc on wheels or scales.
        self._lags = np.abs(self.lags_rad(STEER_LAG_DEG))
        self._sways = STEER_SWAY_RAD * self.halves

    def bends(self, phase_rad: float, steer: float) -> Points:
        # Every link rolls as far as the next, so it steers by laying a little turning in place over the arc.
        lift = STEER_LIFT_RAD * min(1.0, 3 * abs(steer))
        turning = crossed_waves(steer * self._sways, lift, phase_rad - self._lags)
        return (self._arc + turning) * cmath.exp(1j * phase_rad)

    def caveat(self) -> str | None:
        if len(self.places) < FEWEST_TO_STEER_WELL:
            return f"with under {FEWEST_TO_STEER_WELL} joints it may not hold the heading; `turn-in-place` reaches one"
        return too_heavy_to_roll(self.model)
