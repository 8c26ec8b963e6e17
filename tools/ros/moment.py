"""What ROS is told of one tick, whether it comes from a status or from a log."""

import math
from dataclasses import dataclass

from control.body import Vector
from control.estimation.attitude import Quaternion
from robot.link.messages import Status


@dataclass(frozen=True, kw_only=True)
class Moment:
    """SI units, in the robot's own frames. None means not known."""

    time_s: float
    zeroed_s: float | None  # another value means that heading 0 or the origin has moved
    angles_rad: list[float | None]
    attitude: Quaternion | None
    gyro_rad_s: Vector | None
    acceleration_m_s2: Vector | None
    heading_rad: float | None
    position_m: tuple[float, float] | None
    speed_m_s: float | None


def moment_of(status: Status) -> Moment:
    x, y, z = map(math.radians, status.gyro_deg_s or (0, 0, 0))
    return Moment(
        time_s=status.time_s,
        zeroed_s=status.zeroed_s,
        angles_rad=[_radians(angle) for angle in status.joints.angles_deg],
        attitude=status.attitude,
        gyro_rad_s=status.gyro_deg_s and (x, y, z),
        acceleration_m_s2=status.acceleration_m_s2,
        heading_rad=_radians(status.heading_deg),
        position_m=status.position_m,
        speed_m_s=status.speed_m_s,
    )


def _radians(degrees: float | None) -> float | None:
    return None if degrees is None else math.radians(degrees)
