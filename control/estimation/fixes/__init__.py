"""Correcting odometry and the gyro with outside fixes. docs/reference/navigation.md explains the frames.

Points in the plane are complex numbers, x + iy, and pairs where they are saved.
"""

Pair = tuple[float, float]


def pair(point: complex) -> Pair:
    return point.real, point.imag
