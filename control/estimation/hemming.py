"""Notices walls that squeeze a crawl. Its crests then rub them, and it may go backwards while the model goes on."""

import math

import msgspec
import numpy as np

from control.body import Body
from control.feeling.pressing import shaft_torques_nm
from control.scalars import smoothed
from control.senses import Senses

LOOK_EVERY_S = 0.05
FILTER = 0.5  # for each radian of the joints' RMS swing, of which a cycle has about 2.7
# On open ground the fleet's squeeze stays under 0.18 N·m. Walls that stop the robot give 0.24 or more.
SQUEEZED_NM, OF_DRAG, FOR_RAD = 0.2, 0.9, 1.0


class Hemming(msgspec.Struct):
    """A floor resists the joints' speeds, and walls resist their angles."""

    squeeze_nm: float = 0.0
    drag_nm: float = 0.0
    squeezed_rad: float = 0.0  # of swing
    unlooked_s: float = 0.0

    @property
    def hemmed_in(self) -> bool:
        return self.squeezed_rad >= FOR_RAD

    def follow(self, body: Body, senses: Senses) -> None:
        self.unlooked_s += senses.step_s
        if (
            self.unlooked_s < LOOK_EVERY_S or len(joints := body.yaw_joints[1:]) < 2
        ):  # the first aims the head
            return
        torques_nm, rates = shaft_torques_nm(body.servo, senses)[joints], senses.rates_rad_s[joints]
        angles = senses.angles_rad[joints] - np.mean(senses.angles_rad[joints])
        angle_size, rate_size = (math.sqrt(each @ each * len(joints)) for each in (angles, rates))
        swing_rad, self.unlooked_s = rate_size / len(joints) * self.unlooked_s, 0.0
        if angle_size and rate_size:
            self.squeeze_nm = smoothed(
                self.squeeze_nm, float(torques_nm @ angles) / angle_size, FILTER, swing_rad
            )
            self.drag_nm = smoothed(self.drag_nm, float(torques_nm @ rates) / rate_size, FILTER, swing_rad)
            squeezed = self.squeeze_nm > max(SQUEEZED_NM, OF_DRAG * self.drag_nm)
            self.squeezed_rad = self.squeezed_rad + swing_rad if squeezed else 0.0
