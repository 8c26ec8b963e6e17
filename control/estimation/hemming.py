"""Notices walls that squeeze a crawl. Its crests then rub them, and it may go backwards while the model goes on."""

import math
from operator import mul

import msgspec

from control.body import Body
from control.scalars import smoothed
from control.senses import Senses, shaft_torques_nm

FILTER = 0.5  # for each radian of the joints' RMS swing, of which a cycle has about 2.7
# On open ground the fleet's squeeze stays under 0.18 N·m. Walls that stop the robot give 0.24 or more.
SQUEEZED_NM, OF_DRAG, FOR_RAD = 0.2, 0.9, 1.0


class Hemming(msgspec.Struct):
    """A floor resists the joints' speeds, and walls resist their angles."""

    squeeze_nm: float = 0.0
    drag_nm: float = 0.0
    squeezed_rad: float = 0.0  # of swing

    @property
    def hemmed_in(self) -> bool:
        return self.squeezed_rad >= FOR_RAD

    def follow(self, body: Body, senses: Senses) -> None:
        if len(joints := body.yaw_joints[1:]) < 2:  # the first aims the head
            return
        torques_nm = shaft_torques_nm(body.servo, senses)[joints].tolist()
        rates, bends = senses.rates_rad_s[joints].tolist(), senses.angles_rad[joints].tolist()
        curve_rad = sum(bends) / len(bends)
        angles = [bend - curve_rad for bend in bends]
        angle_size, rate_size = (math.hypot(*each) * math.sqrt(len(joints)) for each in (angles, rates))
        if angle_size and rate_size:
            swing_rad = rate_size / len(joints) * senses.step_s
            squeeze_nm, drag_nm = sum(map(mul, torques_nm, angles)), sum(map(mul, torques_nm, rates))
            self.squeeze_nm = smoothed(self.squeeze_nm, squeeze_nm / angle_size, FILTER, swing_rad)
            self.drag_nm = smoothed(self.drag_nm, drag_nm / rate_size, FILTER, swing_rad)
            squeezed = self.squeeze_nm > max(SQUEEZED_NM, OF_DRAG * self.drag_nm)
            self.squeezed_rad = self.squeezed_rad + swing_rad if squeezed else 0.0
