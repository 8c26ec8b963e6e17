"""The virtual chassis (Rollinson and Choset, 2012): where a body points when no link of it lies flat.

Its long axis is the first principal axis of the link centres. That is found by power iteration from the line
between tail and head, in place of an SVD. So it always points to the head's end and has no sign to flip, and
it stays with that line when the body curls until it is as wide as it is long.
"""

import math
from operator import mul

import msgspec
import numpy as np

from control.body import Floats, Model, Vector
from control.estimation.attitude import Attitude, rotate
from control.model.chain import Chain
from control.model.kinematics import LinkFrames, link_frames
from control.scalars import approach, clamp

HANDOVER_S = 1.0  # between the mean link direction and the chassis's
TIPPED_RAD = math.radians(60)  # of roll: further, the body lies on its side
TIPPED_FOR_S = 1.0  # a bump may rock it further than that for a moment


class ChassisState(msgspec.Struct):
    share: float | None = None  # of the heading that is the chassis's, from 0 to 1
    apart_rad: float = 0.0  # the chassis's direction less the planar one

    @property
    def correction_rad(self) -> float:
        """What to add to the planar heading."""
        return (self.share or 0.0) * self.apart_rad


class Posed(msgspec.Struct):
    """The body in one shape. Finding its `frames` is most of the cost of each answer."""

    frames: LinkFrames
    centring: Floats

    def forward(self) -> Vector:
        """The long axis, as a unit vector in the head's frame."""
        points = self.centring.dot(self.frames.centres_m)
        scatter = points.T.dot(points)
        x, y, z = scatter.dot(scatter.dot(points[0] - points[-1])).tolist()
        length = math.hypot(x, y, z)
        return (x / length, y / length, z / length) if length else (1.0, 0.0, 0.0)

    def slope_rad(self, up: Vector) -> float:
        """Of the long axis: positive with the head uphill."""
        return math.asin(clamp(sum(map(mul, self.forward(), up)), 1.0))

    def roll_rad(self, up: Vector) -> float:
        """The links' mean roll about their own x axes: 0 on the belly, π/2 on the right side, π on the back."""
        _, left, top = np.dot(up, self.frames.rotations.sum(axis=0)).tolist()
        return math.atan2(left, top)


class Chassis:
    """Holds constants only."""

    def __init__(self, model: Model) -> None:
        body = self._body = model.body
        self._handover = model.step_s / HANDOVER_S
        links = body.joint_count + 1
        self._centring = np.eye(links) - 1 / links
        chain = Chain.of(body)
        to_planar = np.zeros(body.joint_count)
        to_planar[body.yaw_joints] = chain.link_shares @ chain.spread
        self._to_planar: list[float] = to_planar.tolist()

    def bent_rad(self, angles_rad: list[float]) -> float:
        """From the head's direction to the links' mean direction, if the body lies flat."""
        bent_rad: float = sum(map(mul, self._to_planar, angles_rad))
        return bent_rad

    def posed(self, angles_rad: Floats) -> Posed:
        return Posed(link_frames(self._body.link_lengths_m, self._body.axes, angles_rad), self._centring)

    def follow(self, state: ChassisState, angles_rad: list[float], attitude: Attitude, spatial: bool) -> None:
        """Take in one tick. The chassis gives the heading under a `spatial` gait, and to a robot rolled over."""
        _, left, top = attitude.up
        wanted = float(spatial or (top < abs(left) and math.hypot(left, top) > 0.5))
        if wanted != state.share:
            state.share = wanted if state.share is None else approach(state.share, wanted, self._handover)
        if not state.share:
            state.apart_rad = 0.0
            return
        x, y, _ = rotate(attitude.quaternion, self.posed(np.array(angles_rad)).forward())
        planar_rad = attitude.yaw_rad + self.bent_rad(angles_rad)
        state.apart_rad += math.remainder(math.atan2(y, x) - planar_rad - state.apart_rad, math.tau)
