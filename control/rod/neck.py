"""A virtual rod that shapes the links ahead of an anchor link, to bring the nose to a point or face one.

The rod runs from the middle of the anchor link to the middle of the head, and points are in the anchor
link's frame. Every mode is actuated, so energy shaping cancels K q and N exactly and both are left out.
The task is closed on the rigid chain, whose nose can be centimetres from the tip of the rod.

The rod counts from the anchor and its positive pitch is down. Joints count from the head and positive pitch
is up. `_joint_weights` is the one place where they meet. Lengths here are in rod lengths.
"""

from math import atan2, exp, hypot, sqrt

import msgspec
import numpy as np
from numpy.typing import NDArray

from control.body import Body, Floats, Vector
from control.kinematics import Frames, link_frames
from control.rod.model import PITCH, YAW, Material, Rod
from control.rod.screws import cross
from control.rod.shaping import damped_inverse

GRAVITY_M_S2 = 9.81

# K = D = I. A rod ten times heavier would overshoot.
_MATERIAL = Material(inertia=np.array([0.001, 0.001, 0.001, 1, 1, 1]), stiffness=np.ones(6), damping_s=1.0)
_MOST_MODES, _NODES = 4, 6
_FREE_TRAVEL = 0.8  # the share of a joint's limit within which it follows the rod exactly
_LOOK_LENGTH = 0.3  # makes an angle comparable with a distance
_NEAREST_LOOK = 0.2
_LONGEST_PULL = 0.5
_UNWIND = 3.0
_FLOOR_STIFFNESS = 1000.0
_FASTEST_RAD_S = 2.0


class Bend(msgspec.Struct):
    """The rod's state."""

    q: Floats
    rates: Floats
    remainder_rad: Floats  # the part of the starting shape that the rod cannot take; it fades


def lifting_torque_nm(body: Body, links: int) -> float:
    """What the rearmost pitch joint ahead of link `links` carries as it lifts the head off the floor."""
    pitch_joints = body.pitch_joints[body.pitch_joints < links]
    if not len(pitch_joints):
        return 0.0
    lengths_m = body.link_lengths_m[pitch_joints[-1] :: -1]
    levers_m = np.cumsum(lengths_m) - lengths_m / 2
    return GRAVITY_M_S2 * float(body.link_masses_kg[pitch_joints[-1] :: -1] @ levers_m)


class Neck:
    """The first `links` links and joints; link number `links` is the anchor.

    Pitch joints stay straight unless they can lift within their rated torque.
    """

    def __init__(self, body: Body, links: int, rate_per_s: float, bend_rad: float) -> None:
        self.links = links
        self.lifts = 0 < lifting_torque_nm(body, links) <= body.servo.rated_torque_nm
        self._axes = body.axes[:links]
        lengths_m = body.link_lengths_m[: links + 1]
        self._length_m = float(lengths_m.sum() - (lengths_m[0] + lengths_m[-1]) / 2)
        self.reach_m = self._length_m + float(lengths_m[0]) / 2
        self._lengths = lengths_m / self._length_m
        self._rate_per_s = rate_per_s
        self._fastest_rad_s = min(_FASTEST_RAD_S, body.servo.speed_rad_s)
        self._limits_rad = np.minimum(body.limits_rad[:links], bend_rad)
        self._free_rad = _FREE_TRAVEL * self._limits_rad
        self._soft_rad = self._limits_rad - self._free_rad

        is_yaw = np.array([axis == "yaw" for axis in self._axes])
        joints = {YAW: np.flatnonzero(is_yaw), PITCH: np.flatnonzero(~is_yaw & self.lifts)}
        modes = {strain: min(_MOST_MODES, len(members)) for strain, members in joints.items()}
        self.rod = Rod(1.0, _MATERIAL, modes if any(modes.values()) else {YAW: 1}, _NODES, unit_basis=True)
        self._weights = self._joint_weights(joints)
        self._fit = np.linalg.pinv(self._weights)
        self._damping = np.diag(self.rod.damping)
        self._buckling_mode = min(1, modes[YAW] - 1)
        self._hinges = np.where(is_yaw[:, None], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0])[:, :, None]
        self._moves = np.tri(links).T  # [i, j]: whether joint j moves the front end of link i

    def _joint_weights(self, joints: dict[int, NDArray[np.intp]]) -> Floats:
        """W in angles = W q. Each joint takes the curvature about its axis that lies nearest to it."""
        stations = 1 + self._lengths[0] / 2 - np.cumsum(self._lengths[:-1])
        weights = np.zeros((self.links, self.rod.size))
        for strain, members in joints.items():
            if len(members):
                borders = np.concatenate([[1.0], (stations[members[1:]] + stations[members[:-1]]) / 2, [0.0]])
                turns = self.rod.strain_integrals(borders)[:, strain]
                weights[members] = (turns[:-1] - turns[1:]) * (-1 if strain == PITCH else 1)
        return weights

    def start(self, angles_rad: Floats) -> Bend:
        """The rod at rest in the shape of the body's first joints."""
        angles_rad = angles_rad[: self.links]
        free_rad = np.clip(angles_rad, -self._free_rad, self._free_rad)
        excess = np.clip((angles_rad - free_rad) / self._soft_rad, -0.99, 0.99)
        raw_rad = free_rad + self._soft_rad * np.arctanh(excess)
        q = self._fit @ raw_rad
        return Bend(q, np.zeros(self.rod.size), raw_rad - self._weights @ q)

    def fits(self, bend: Bend) -> bool:
        """False for the state of a neck with other settings."""
        return len(bend.q) == self.rod.size and len(bend.remainder_rad) == self.links

    def angles_rad(self, bend: Bend) -> Floats:
        return self._limited(self._weights @ bend.q + bend.remainder_rad)[0]

    def _limited(self, raw_rad: Floats) -> tuple[Floats, Floats]:
        """Angles that ease into their limits, and the slope of that easing."""
        free_rad = np.minimum(np.maximum(raw_rad, -self._free_rad), self._free_rad)
        excess = np.tanh((raw_rad - free_rad) / self._soft_rad)
        return free_rad + self._soft_rad * excess, 1 - excess * excess

    def feasible(self, point_m: Vector) -> Vector:
        """The point, brought onto the anchor's plane if it is below that or the neck cannot lift."""
        x, y, z = point_m
        return x, y, max(z, 0.0) if self.lifts else 0.0

    def from_nose_m(self, angles_rad: Floats, point_m: Vector) -> Vector:
        """Where a point is from the nose, along the head's axes, with the body's joints at these angles."""
        frames = link_frames(self._lengths, self._axes, angles_rad[: self.links])
        x, y, z = (self._from_nose(frames, point_m) * self._length_m).tolist()
        return x, y, z

    def _from_nose(self, frames: Frames, point_m: Vector) -> Floats:
        offset: Floats = frames.rotations[-1] @ point_m / self._length_m + frames.centres_m[-1]
        offset[0] -= self._lengths[0] / 2
        return offset

    def pull(self, bend: Bend, step_s: float, reach_m: Vector | None, look_m: Vector | None) -> float:
        """Advance the rod towards one target or both. Returns the error before the step, in rod lengths."""
        raw_rad = self._weights @ bend.q + bend.remainder_rad
        angles_rad, slopes = self._limited(raw_rad)
        frames = link_frames(self._lengths, self._axes, angles_rad)
        fronts = frames.fronts_m(self._lengths)
        hinges = (frames.rotations[:-1] @ self._hinges)[:, :, 0]
        sweeps = cross(hinges, fronts[0] - fronts[1:])  # the nose's velocity, a row for each joint
        weights = slopes[:, None] * self._weights

        errors: list[float] = []
        rows = []
        if reach_m is not None:
            errors += self._from_nose(frames, self.feasible(reach_m)).tolist()
            rows.append(sweeps)
        if look_m is not None:
            look_errors, look_rows = _look_task(
                self._from_nose(frames, self.feasible(look_m)), hinges, sweeps
            )
            errors += look_errors
            rows.append(look_rows)
        jacobian = np.concatenate(rows, axis=1).T @ weights
        error = hypot(*errors)

        # Damping that grows with the error keeps the joints from chattering at a target out of reach.
        inverse = damped_inverse(jacobian, 1e-4 + 0.05 * min(error, 2.0) ** 2)
        force = inverse @ errors * (self._rate_per_s * _LONGEST_PULL / max(error, _LONGEST_PULL))
        # Side forces act only where they leave the task alone.
        spare = -inverse @ jacobian
        spare.flat[:: self.rod.size + 1] += 1
        beyond_rad = raw_rad - np.minimum(np.maximum(raw_rad, -self._limits_rad), self._limits_rad)
        side_force = -_UNWIND * beyond_rad @ self._weights
        stiffness = None
        if self.lifts and (floor := self._floor(frames, fronts, hinges)) is not None:
            depths, lifts = floor[0], floor[1] @ weights
            side_force += _FLOOR_STIFFNESS * depths @ lifts
            stiffness = spare @ (_FLOOR_STIFFNESS * lifts.T @ lifts)
        force += spare @ side_force
        if reach_m is not None and self._buckling_mode >= 0 and _must_buckle(bend.q, *errors[:3]):
            force[self._buckling_mode] += 1.0 if bend.q[self._buckling_mode] >= 0 else -1.0
        self._advance(bend, step_s, force, stiffness)
        return error

    def release(self, bend: Bend, step_s: float) -> None:
        """Advance the rod towards straight."""
        self._advance(bend, step_s, -self._rate_per_s * bend.q, None)

    def _floor(self, frames: Frames, fronts: Floats, hinges: Floats) -> tuple[Floats, Floats] | None:
        """How far the links' front ends are below the anchor's plane, and how each joint raises them."""
        up = frames.rotations[-1, :, 2]
        depths = (frames.centres_m[-1] - fronts[:-1]) @ up
        below = depths > 1e-9
        if not below.any():
            return None
        levers = cross(up, hinges)
        raises = (fronts[:-1] @ levers.T - (fronts[1:] * levers).sum(axis=1)) * self._moves
        return depths[below], raises[below]

    def _advance(self, bend: Bend, step_s: float, force: Floats, stiffness: Floats | None) -> None:
        """(M + dt D + dt² K) v1 = M v + dt (f − C v), where K is the floor's stiffness."""
        shape = self.rod.shape(bend.q)
        mass = self.rod.mass(shape)
        momentum = (mass - step_s * self.rod.coriolis(shape, bend.rates)) @ bend.rates + step_s * force
        slope = mass + step_s * self._damping
        if stiffness is not None:
            slope += step_s * step_s * stiffness
        rates = np.linalg.solve(slope, momentum)
        fastest_rad_s = max(map(abs, (self._weights @ rates).tolist()))
        bend.rates = rates * (self._fastest_rad_s / max(fastest_rad_s, self._fastest_rad_s))
        bend.q = bend.q + step_s * bend.rates
        bend.remainder_rad = bend.remainder_rad * exp(-self._rate_per_s * step_s)


def off_axis_rad(offset: Vector) -> float:
    """The angle between the head's x axis and a point seen from the nose."""
    return atan2(hypot(offset[1], offset[2]), offset[0])


def _look_task(offset: Floats, hinges: Floats, sweeps: Floats) -> tuple[list[float], Floats]:
    """The turn about the head's y and z that would face a point, and how each joint gives that turn."""
    x, y, z = offset.tolist()
    aside = hypot(y, z)
    turn = _LOOK_LENGTH * off_axis_rad((x, y, z))
    errors = [-turn * z / aside, turn * y / aside] if aside else [0.0, turn]
    parallax = 1 / max(sqrt(x * x + aside * aside), _NEAREST_LOOK)
    return errors, _LOOK_LENGTH * (hinges[:, 1:] + sweeps[:, :0:-1] * (-parallax, parallax))


def _must_buckle(q: Floats, x: float, y: float, z: float) -> bool:
    """A straight rod cannot shorten, so a target straight behind the nose would never move it."""
    return -x > max(0.001, 5 * hypot(y, z)) and float(q @ q) < 0.25
