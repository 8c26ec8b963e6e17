"""Kinematics written apart from the firmware's, to judge it by: from the rear link forwards, by matrices."""

import numpy as np


def link_fronts(lengths, axes, angles):
    """Each link's rotation and front end, from the link behind the last angle to the head, in its frame."""
    rotation, point = np.eye(3), np.array([lengths[len(angles)] / 2, 0.0, 0.0])
    yield rotation, point
    for joint in reversed(range(len(angles))):
        c, s = np.cos(angles[joint]), np.sin(angles[joint])
        yaw, lift = [[c, -s, 0], [s, c, 0], [0, 0, 1]], [[c, 0, -s], [0, 1, 0], [s, 0, c]]
        rotation = rotation @ np.array(yaw if axes[joint] == "yaw" else lift)
        point = point + rotation[:, 0] * lengths[joint]
        yield rotation, point


def nose_pose(lengths, axes, angles):
    return list(link_fronts(lengths, axes, angles))[-1]
