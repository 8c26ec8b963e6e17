"""Forward kinematics of the rigid chain, in three dimensions.

A link's frame sits at its middle, with x towards the head, y left and z up. A positive yaw angle turns the
link ahead about +z, and a positive pitch angle lifts it, which is about −y.
"""

from collections.abc import Sequence
from math import cos, sin
from typing import NamedTuple

import numpy as np

from control.body import Floats


class LinkFrames(NamedTuple):
    """Every link's pose in one common frame, head to tail."""

    rotations: Floats  # (links, 3, 3); the columns are the link's x, y and z
    centres_m: Floats  # (links, 3)

    def fronts_m(self, lengths_m: Floats) -> Floats:
        """Each link's front end: the nose, then joint 0, joint 1 and so on."""
        return self.centres_m + self.rotations[:, :, 0] * (0.5 * lengths_m[:, None])


def link_frames(lengths_m: Floats, axes: Sequence[str], angles_rad: Floats) -> LinkFrames:
    """The links' poses in the head's frame. For the front part of a body, pass the start of each sequence.

    Plain floats are several times quicker here than a product of small arrays.
    """
    lengths = lengths_m.tolist()
    xx, xy, xz, yx, yy, yz, zx, zy, zz = 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0
    px = py = pz = 0.0
    values = [xx, xy, xz, yx, yy, yz, zx, zy, zz, px, py, pz]
    for axis, angle, ahead, behind in zip(axes, angles_rad.tolist(), lengths[:-1], lengths[1:], strict=True):
        px, py, pz = px - 0.5 * ahead * xx, py - 0.5 * ahead * xy, pz - 0.5 * ahead * xz
        c, s = cos(angle), sin(angle)
        if axis == "yaw":
            xx, yx = c * xx - s * yx, s * xx + c * yx
            xy, yy = c * xy - s * yy, s * xy + c * yy
            xz, yz = c * xz - s * yz, s * xz + c * yz
        else:
            xx, zx = c * xx - s * zx, s * xx + c * zx
            xy, zy = c * xy - s * zy, s * xy + c * zy
            xz, zz = c * xz - s * zz, s * xz + c * zz
        px, py, pz = px - 0.5 * behind * xx, py - 0.5 * behind * xy, pz - 0.5 * behind * xz
        values += (xx, xy, xz, yx, yy, yz, zx, zy, zz, px, py, pz)
    table = np.array(values).reshape(-1, 4, 3)
    return LinkFrames(table[:, :3].transpose(0, 2, 1), table[:, 3])
