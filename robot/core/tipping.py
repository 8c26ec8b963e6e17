"""Noticing that the robot lies on its side or back, where a flat gait steers and aims the wrong way."""

import math

from control.estimation.chassis import TIPPED_RAD, Chassis
from control.senses import Senses
from drivers.trouble import Fault, Trouble
from robot.link.messages import Lying

UPRIGHT = 0.8  # while the head's top has this share of gravity, the dearer look at the whole body is spared


def lying(roll_rad: float) -> Lying:
    return "belly" if abs(roll_rad) < TIPPED_RAD else "back" if abs(roll_rad) > 0.75 * math.pi else "side"


def has_roll(senses: Senses) -> bool:
    """Pointing straight up, it has none."""
    return senses.oriented and abs(senses.up[0]) <= 0.95


def tipped_over(chassis: Chassis, senses: Senses) -> Trouble | None:
    if not has_roll(senses) or senses.up[2] > UPRIGHT:
        return None
    if (side := lying(chassis.posed(senses.angles_rad).roll_rad(senses.up))) == "belly":
        return None
    seen = f"it lies on its {side}"
    remedy = (
        "Lay it on its belly, by hand or with `snakebot drive --gait upright`. "
        "If it is on its belly already, run `snakebot calibrate imu`"
    )
    return Trouble(Fault.TIPPED_OVER, "body", seen, remedy)
