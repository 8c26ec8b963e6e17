"""What the yaw joints' loads tell of the things beside the body."""

import msgspec
import numpy as np

from control.body import Floats
from control.scalars import smoothed

ROTOR_KG_M2 = 0.028  # as the shaft feels it; fitted to sibling servos
QUICK, SLOW = 1.0, 0.3  # filters, for each radian of phase
UNTELLING_NM = 0.2


class Pressing(msgspec.Struct):
    """The floor resists a joint's speed, and walls resist its angle. So the wave's phase tells them apart.

    `Hemming` does the like from the measured motion, for a gait whose wave it does not know.
    """

    squeeze_nm: float = 0.0  # against the wave's width
    drag_nm: float = 0.0  # against its swinging
    lean_nm: float = 0.0  # against a curl to the left

    def follow(
        self, torques_nm: Floats, phases_rad: Floats, swing_rad_s2: float, advance_rad: float
    ) -> Floats:
        """Returns what is left of each torque: something is there. `swing_rad_s2` is the wave's peak."""
        angles, rates = np.sin(phases_rad), np.cos(phases_rad)
        torques_nm = torques_nm + ROTOR_KG_M2 * swing_rad_s2 * angles
        count, step_rad = len(angles), abs(advance_rad)
        rates *= np.sign(advance_rad)
        self.squeeze_nm = smoothed(self.squeeze_nm, 2 * float(torques_nm @ angles) / count, QUICK, step_rad)
        self.drag_nm = smoothed(self.drag_nm, 2 * float(torques_nm @ rates) / count, SLOW, step_rad)
        self.lean_nm = smoothed(self.lean_nm, float(torques_nm[1:-1].mean()), QUICK, step_rad)
        left_nm: Floats = torques_nm - self.drag_nm * rates - self.squeeze_nm * angles
        return left_nm


def excess_nm(torques_nm: Floats) -> Floats:
    """The part that the floor, the gears and a servo's wrong figures do not explain."""
    return torques_nm - np.clip(torques_nm, -UNTELLING_NM, UNTELLING_NM)
