"""One level wave along the body, and an upright one of twice its frequency that lifts the crests."""

import math
from typing import Annotated

import numpy as np

from control.body import Model
from control.gaits.posture import level_arc, weight_by_length_nm
from control.gaits.spatial import FullLock, SpatialGait, SpatialSettings, Speed, Stride
from control.model.chain import Points
from control.section import within

TORQUE_SHARE = 0.04  # of weight times length: the busiest joint's RMS torque, in MuJoCo at a friction of 1
STEER_ARC_RAD, STEER_LIFT_SHARE = math.radians(55), 0.08


class SlitherSettings(SpatialSettings, frozen=True):
    speed_m_s: Speed = 0.15
    stride_links: Stride = 5.7
    full_lock_deg: FullLock = 40.0
    swing_deg: Annotated[float, within(10, 80, "How far each link points to either side of the heading")] = (
        62.0
    )
    lift_share: Annotated[float, within(0, 1, "Each joint's upright bend, as a share of its level one")] = (
        0.22
    )


class Slither(SpatialGait[SlitherSettings]):
    """Crawls forwards with the crests of its wave lifted, so it needs no wheels or scales."""

    name = "slither"
    settings_type = SlitherSettings
    zigzags = True
    fewest_joints = 12
    fastest_hz = 0.42  # faster, it labours on a grippy floor, and passes the servos' rated torque

    @classmethod
    def obstacle(cls, model: Model) -> str | None:
        body = model.body
        needed_nm = TORQUE_SHARE * weight_by_length_nm(body)
        if (reason := super().obstacle(model)) or needed_nm <= body.servo.rated_torque_nm:
            return reason
        return (
            f"one wave along a body this long and heavy takes about {needed_nm:.2f} N·m, "
            f"and `servo.rated_torque_nm` and `servo.torque_limit` allow {body.servo.rated_torque_nm:.2f}"
        )

    def prepare(self) -> None:
        count = len(self.places)
        lag = math.tau / count
        self._lags = self.places * lag
        self._sway = 2 * math.sin(lag) * math.radians(self.settings.swing_deg)
        self._lift = self.settings.lift_share * self._sway
        self._arc = level_arc(self.model, STEER_ARC_RAD)
        self._steer_lifts = STEER_LIFT_SHARE * self._sway * self.halves

    def bends(self, phase_rad: float, steer: float) -> Points:
        # An arc steers only where the body grips sideways. Elsewhere the halves must step to opposite sides.
        phases = phase_rad + self._lags
        lifts = self._lift * np.cos(2 * phases) + steer * self._steer_lifts * np.cos(phases)
        bends: Points = self._sway * np.sin(phases) + steer * self._arc + 1j * lifts
        return bends
