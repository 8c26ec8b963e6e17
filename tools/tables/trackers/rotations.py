"""Rotations as trackers write them, turned into matrices that take the body's axes to the room's.

Each function takes a row for each pose, and gives NaN where that has none. Angles are in degrees.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from control.body import Floats

Rotation = Callable[[Floats], Floats]
TOLERANCE = 0.1  # wide enough for numbers that were rounded to two places


def from_quaternions(quaternions: Floats) -> Floats:
    """x, y, z, w. One that is not of unit length gives a matrix that `are_rotations` rejects."""
    vector, scalar = quaternions[:, :3], quaternions[:, 3, None, None]
    outer = vector[:, :, None] * vector[:, None, :]
    square = (vector**2).sum(axis=1)[:, None, None]
    matrices: Floats = (scalar**2 - square) * np.eye(3) + 2 * outer + 2 * scalar * _cross(vector)
    return matrices


def from_helical(vectors_deg: Floats) -> Floats:
    """Each is the axis, times the angle about it."""
    vectors_rad = np.radians(vectors_deg)
    halves_rad = np.linalg.norm(vectors_rad, axis=1, keepdims=True) / 2
    return from_quaternions(np.hstack([vectors_rad / 2 * np.sinc(halves_rad / np.pi), np.cos(halves_rad)]))


def from_euler(order: str) -> Rotation:
    """For angles about x, y and z, which turn the body about its own axes in an `order` such as "ZYX"."""

    def matrices(angles_deg: Floats) -> Floats:
        first, second, third = (from_helical(angles_deg * np.eye(3)["XYZ".index(axis)]) for axis in order)
        return first @ second @ third

    return matrices


def from_rows(elements: Floats) -> Floats:
    return elements.reshape(-1, 3, 3)


def from_columns(elements: Floats) -> Floats:
    return from_rows(elements).swapaxes(1, 2)


def are_rotations(matrices: Floats) -> NDArray[np.bool_]:
    known = np.nan_to_num(matrices)
    errors = np.abs(known @ known.swapaxes(1, 2) - np.eye(3)).max(axis=(1, 2))
    proper: NDArray[np.bool_] = (errors < TOLERANCE) & (np.linalg.det(known) > 0)
    return proper


def _cross(vectors: Floats) -> Floats:
    return np.cross(np.eye(3), vectors[:, None, :])
