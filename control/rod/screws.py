"""Rigid motions, many at a time.

A twist is (angular, linear). A pose (R, r) is kept as its adjoint Ad = [[R, 0], [r^ R, R]], where ^ makes
the cross-product matrix, because that is the form in which the rod's Jacobians need it.
"""

from math import atan2, cos, sin, sqrt, tan

import numpy as np

from control.body import Floats

_SMALL_RAD = 1e-3  # below this, the limits at zero are more exact than the closed forms
_HATS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1)
_CROSS = _HATS.transpose(0, 2, 1).reshape(9, 3)
_BRACKETS = np.zeros((6, 6, 6))
_BRACKETS[:3, :3, :3] = _BRACKETS[:3, 3:, 3:] = _BRACKETS[3:, 3:, :3] = _HATS
_BRACKET_TABLE = _BRACKETS.reshape(6, 36)
_IDENTITY = np.eye(6)
_BLOCKS_TRANSPOSED = np.arange(36).reshape(2, 3, 2, 3).transpose(0, 3, 2, 1).reshape(6, 6)


def cross(first: Floats, second: Floats) -> Floats:
    """Row by row, several times quicker than `np.cross` on a few rows."""
    products: Floats = (first[..., :, None] * second[..., None, :]).reshape(-1, 9).dot(_CROSS)
    return products


def brackets(twists: Floats) -> Floats:
    """ad(w, v) = [[w^, 0], [v^, w^]] for each row."""
    flat: Floats = twists.dot(_BRACKET_TABLE)
    return flat.reshape(-1, 6, 6)


def exponentials(twists: Floats) -> Floats:
    """The pose that each twist reaches in unit time: exp(ad), which is a quartic in ad."""
    powers = np.empty((5, len(twists), 6, 6))
    powers[0] = _IDENTITY
    powers[1] = first = brackets(twists)
    second = np.matmul(first, first, out=powers[2])
    np.matmul(second, powers[1:3], out=powers[3:])
    weights = np.array([_quartic(sqrt(x * x + y * y + z * z)) for x, y, z, _, _, _ in twists.tolist()])
    poses: Floats = weights[:, None] @ powers.reshape(5, -1, 36).transpose(1, 0, 2)
    return poses.reshape(-1, 6, 6)


def _quartic(angle: float) -> tuple[float, ...]:
    if angle < _SMALL_RAD:
        return 1.0, 1.0, 1 / 2, 1 / 6, 1 / 24
    c, sinc, square = cos(angle), sin(angle) / angle, angle * angle
    return (
        1.0,
        (3 * sinc - c) / 2,
        (2 * (1 - c) / square - sinc / 2),
        (sinc - c) / (2 * square),
        ((1 - c) / square - sinc / 2) / square,
    )


def inverses(poses: Floats) -> Floats:
    """Inverting an adjoint transposes each of its four blocks in place."""
    return poses.reshape(-1, 36).take(_BLOCKS_TRANSPOSED, axis=1)


def positions(poses: Floats) -> Floats:
    """The r of one pose, or of each."""
    hats = poses[..., 3:, :3] @ poses[..., :3, :3].swapaxes(-1, -2)
    return hats[..., [2, 0, 1], [1, 2, 0]]


def translation(offset: Floats) -> Floats:
    """The pose at `offset`, not rotated."""
    pose: Floats = _IDENTITY + brackets(np.concatenate([np.zeros(3), offset]))[0]
    return pose


def logarithm(pose: Floats) -> Floats:
    """The twist that reaches a pose in unit time, by the shorter way round."""
    rotation = pose[:3, :3]
    sine_axis = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]] / 2
    sine, cosine = sqrt(sine_axis @ sine_axis), (rotation.trace() - 1) / 2
    angle = atan2(sine, cosine)
    if cosine > -0.9:
        turn = sine_axis * (angle / sine if sine else 1.0)
    else:  # near half a turn the skew part vanishes, but the symmetric part still holds the axis
        outer = (rotation + rotation.T) / 2 - cosine * np.eye(3)
        axis = outer[outer.diagonal().argmax()]
        turn = axis * np.copysign(angle / sqrt(axis @ axis), axis @ sine_axis)
    hat = (turn @ _HATS.reshape(3, 9)).reshape(3, 3)
    bend = 1 / 12 if angle < _SMALL_RAD else (1 - angle / 2 / tan(angle / 2)) / angle**2
    position = positions(pose)
    swept = hat @ position
    return np.concatenate([turn, position - swept / 2 + bend * (hat @ swept)])
