"""What the yaw joints' loads tell of the things beside the body."""

import math
from operator import mul

import msgspec

from control.scalars import clamp, smoothed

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
        self, torques_nm: list[float], phases_rad: list[float], swing_rad_s2: float, advance_rad: float
    ) -> list[float]:
        """Returns what is left of each torque: something is there. `swing_rad_s2` is the wave's peak."""
        angles, rates = list(map(math.sin, phases_rad)), list(map(math.cos, phases_rad))
        rotor_nm, way = ROTOR_KG_M2 * swing_rad_s2, (advance_rad > 0) - (advance_rad < 0)
        torques_nm = [torque + rotor_nm * angle for torque, angle in zip(torques_nm, angles, strict=True)]
        count, step_rad = len(angles), abs(advance_rad)
        squeeze_nm = 2 * sum(map(mul, torques_nm, angles)) / count
        drag_nm = 2 * way * sum(map(mul, torques_nm, rates)) / count
        squeeze_nm = self.squeeze_nm = smoothed(self.squeeze_nm, squeeze_nm, QUICK, step_rad)
        drag_nm = self.drag_nm = smoothed(self.drag_nm, drag_nm, SLOW, step_rad)
        self.lean_nm = smoothed(self.lean_nm, sum(torques_nm[1:-1]) / (count - 2), QUICK, step_rad)
        return [
            torque - drag_nm * way * rate - squeeze_nm * angle
            for torque, rate, angle in zip(torques_nm, rates, angles, strict=True)
        ]


def excess_nm(torque_nm: float) -> float:
    """The part that the floor, the gears and a servo's wrong figures do not explain."""
    return torque_nm - clamp(torque_nm, UNTELLING_NM)
