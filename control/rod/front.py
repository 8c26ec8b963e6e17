"""The links ahead of an anchor link, and which targets they can be given. Points are in the anchor's frame."""

from math import hypot, radians

import numpy as np

from control.body import GRAVITY_M_S2, Body, Vector
from control.model.kinematics import link_frames

USUAL_ANCHOR = 4
_LEVEL_M = 0.001  # a target no higher than this asks for no lift
_LOOK_CLEARANCE_M = 0.1
_EASY_BEND_RAD, _EASY_LOOK_M = radians(40), 2.0


def lifting_torque_nm(body: Body, links: int) -> float:
    """What the rearmost pitch joint ahead of link `links` carries as it lifts the head off the floor."""
    pitch_joints = body.pitch_joints[body.pitch_joints < links]
    if not len(pitch_joints):
        return 0.0
    lengths_m = body.link_lengths_m[pitch_joints[-1] :: -1]
    levers_m = np.cumsum(lengths_m) - lengths_m / 2
    return GRAVITY_M_S2 * float(body.link_masses_kg[pitch_joints[-1] :: -1] @ levers_m)


class Front:
    """The first `links` links and joints. Link number `links`, counting the head as 0, is the anchor."""

    def __init__(self, body: Body, links: int) -> None:
        self.body = body
        self.links = min(links, body.joint_count)
        self.lifts = self._can_lift(self.links)
        self._root_m = float(body.link_lengths_m[self.links]) / 2
        self.reach_m = self._root_m + float(body.link_lengths_m[: self.links].sum())  # of the straight nose

    def _can_lift(self, links: int) -> bool:
        return 0 < lifting_torque_nm(self.body, links) <= self.body.servo.rated_torque_nm

    def feasible(self, point_m: Vector) -> Vector:
        """The point, brought onto the anchor's plane if it is below that or these links cannot lift."""
        x, y, z = point_m
        return x, y, max(z, 0.0) if self.lifts else 0.0

    def easy_reach_m(self) -> Vector:
        """Where a gentle curve to the left puts the nose."""
        lengths_m, axes = self.body.link_lengths_m[: self.links + 1], self.body.axes[: self.links]
        yaws = np.array([axis == "yaw" for axis in axes], dtype=float)
        frames = link_frames(lengths_m, axes, yaws * _EASY_BEND_RAD / max(yaws.sum(), 1.0))
        x, y, _ = ((frames.fronts_m(lengths_m)[0] - frames.centres_m[-1]) @ frames.rotations[-1]).tolist()
        return round(x, 3), round(y, 3), 0.0

    def easy_look_m(self) -> Vector:
        return round(self.reach_m + _EASY_LOOK_M, 1), 0.0, 0.0

    def too_far(self, reach_m: Vector) -> bool:
        """Whether the point is beyond the nose at full stretch."""
        x, y, z = self.feasible(reach_m)
        return hypot(x - self._root_m, y, z) > self.reach_m - self._root_m

    def too_heavy(self, point_m: Vector, key: str) -> str | None:
        """Why the pitch joints may not lift the head for this point, if so. `key` sets the links."""
        torque_nm, rated_nm = lifting_torque_nm(self.body, self.links), self.body.servo.rated_torque_nm
        if point_m[2] <= _LEVEL_M or torque_nm <= rated_nm:
            return None
        able = [links for links in range(1, self.links) if self._can_lift(links)]
        return (
            f"lifting the front {self.links} links takes {torque_nm:.2f} N·m, over the servos' rated torque "
            f"of {rated_nm:.2f} N·m at this `servo.torque_limit`; give z = 0"
            + (f", or set {key} to {able[-1]}" if able else "")
        )

    def too_near(self, look_m: Vector) -> str | None:
        """Why the head might never face this point, if so."""
        distance_m, least_m = hypot(*self.feasible(look_m)), self.reach_m + _LOOK_CLEARANCE_M
        if distance_m >= least_m:
            return None
        return (
            f"the look point is too near for the head to face: {distance_m:.2f} m from the anchor link; "
            f"give one at least {least_m:.2f} m away, in the same direction"
        )
