"""Noticing that the robot lies on its side or back, where a flat gait steers and aims the wrong way."""

import math

from control.estimation.chassis import Chassis
from control.senses import Senses
from drivers.trouble import Fault, Trouble

TIPPED_RAD = math.radians(60)
TIPPED_FOR_S = 1.0  # a bump may rock it further than that for a moment
UPRIGHT = 0.8  # while the head's top has this share of gravity, the dearer look at the whole body is spared


def tipped_over(chassis: Chassis, senses: Senses) -> Trouble | None:
    forward, _, top = senses.up
    if not senses.oriented or top > UPRIGHT or abs(forward) > 0.95:  # pointing straight up, it has no roll
        return None
    roll_rad = abs(chassis.roll_rad(senses.angles_rad, senses.up))
    if roll_rad < TIPPED_RAD:
        return None
    seen = f"it lies on its {'back' if roll_rad > 0.75 * math.pi else 'side'}"
    remedy = (
        "Lay it on its belly, by hand or with `snakebot drive --gait upright`. "
        "If it is on its belly already, run `snakebot calibrate imu`"
    )
    return Trouble(Fault.TIPPED_OVER, "body", seen, remedy)
