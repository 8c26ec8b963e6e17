"""A virtual rod that shapes the links ahead of an anchor link, to bring the nose to a point or face one.

The rod runs from the middle of the anchor link to the middle of the head, and points are in the anchor
link's frame. Every mode is actuated, so energy shaping cancels K q and N exactly and both are left out.
The task is closed on the rigid chain, whose nose can be centimetres from the tip of the rod.

The rod counts from the anchor and its positive pitch is down. Joints count from the head and positive pitch
is up. `_joint_weights` is the one place where they meet. Lengths here are in rod lengths.
"""

from math import atan2, exp, hypot

import msgspec
import numpy as np
from numpy.typing import NDArray

from control.body import Floats, Vector
from control.model.kinematics import LinkFrames, link_frames
from control.rod.front import Front
from control.rod.model import PITCH, YAW, Material, Rod
from control.rod.screws import cross
from control.rod.shaping import damped_inverse
from control.senses import Senses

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
_PATIENCE_S = 0.4


class Bend(msgspec.Struct):
    """The rod's state."""

    q: Floats
    rates: Floats
    remainder_rad: Floats  # the part of the starting shape that the rod cannot take; it fades


class Nearing(msgspec.Struct):
    """Tells when the error has stopped falling, whether at the target or short of it."""

    best: float = 1e9
    idle_s: float = 0.0

    def follow(self, error: float, step_s: float) -> None:
        if error < 0.998 * self.best - 1e-4:
            self.best, self.idle_s = error, 0.0
        else:
            self.idle_s += step_s

    @property
    def stopped(self) -> bool:
        return self.idle_s > _PATIENCE_S


class Neck:
    """Pitch joints stay straight unless they can lift within their rated torque."""

    def __init__(self, front: Front, rate_per_s: float, bend_rad: float) -> None:
        self.front = front
        body, links = front.body, front.links
        self._axes = body.axes[:links]
        lengths_m = body.link_lengths_m[: links + 1]
        self._length_m = float(lengths_m.sum() - (lengths_m[0] + lengths_m[-1]) / 2)
        self._lengths = lengths_m / self._length_m
        self._nose = float(self._lengths[0]) / 2
        self._rate_per_s = rate_per_s
        self._fastest_rad_s = min(_FASTEST_RAD_S, body.servo.speed_rad_s)
        self._limits_rad = np.minimum(body.limits_rad[:links], bend_rad)
        self._free_rad = _FREE_TRAVEL * self._limits_rad
        self._least_free_rad = float(self._free_rad.min())
        self._soft_rad = self._limits_rad - self._free_rad

        is_yaw = np.array([axis == "yaw" for axis in self._axes])
        joints = {YAW: np.flatnonzero(is_yaw), PITCH: np.flatnonzero(~is_yaw & front.lifts)}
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
        stations = 1 + self._nose - np.cumsum(self._lengths[:-1])
        weights = np.zeros((self.front.links, self.rod.size))
        for strain, members in joints.items():
            if len(members):
                borders = np.concatenate([[1.0], (stations[members[1:]] + stations[members[:-1]]) / 2, [0.0]])
                turns = self.rod.strain_integrals(borders)[:, strain]
                weights[members] = (turns[:-1] - turns[1:]) * (-1 if strain == PITCH else 1)
        return weights

    def start(self, angles_rad: Floats) -> Bend:
        """The rod at rest in the shape of the body's first joints."""
        angles_rad = angles_rad[: self.front.links]
        free_rad = np.clip(angles_rad, -self._free_rad, self._free_rad)
        excess = np.clip((angles_rad - free_rad) / self._soft_rad, -0.99, 0.99)
        raw_rad = free_rad + self._soft_rad * np.arctanh(excess)
        q = self._fit @ raw_rad
        return Bend(q, np.zeros(self.rod.size), raw_rad - self._weights @ q)

    def fits(self, bend: Bend) -> bool:
        """False for the state of a neck with other settings."""
        return len(bend.q) == self.rod.size and len(bend.remainder_rad) == self.front.links

    def angles_rad(self, bend: Bend) -> Floats:
        return self._joints(bend)[0]

    def _joints(self, bend: Bend) -> tuple[Floats, Floats, Floats | None]:
        """The angles, easing into their limits; their derivative by q; and any force against wind-up."""
        raw_rad = self._weights.dot(bend.q) + bend.remainder_rad
        if max(map(abs, raw_rad.tolist())) <= self._least_free_rad:
            return raw_rad, self._weights, None
        free_rad = np.minimum(np.maximum(raw_rad, -self._free_rad), self._free_rad)
        excess = np.tanh((raw_rad - free_rad) / self._soft_rad)
        beyond_rad = raw_rad - np.minimum(np.maximum(raw_rad, -self._limits_rad), self._limits_rad)
        return (
            free_rad + self._soft_rad * excess,
            (1 - excess * excess)[:, None] * self._weights,
            -_UNWIND * beyond_rad.dot(self._weights),
        )

    def frames(self, angles_rad: Floats) -> LinkFrames:
        """The links from the head to the anchor, with the body's joints at these angles."""
        return link_frames(self._lengths, self._axes, angles_rad[: self.front.links])

    def from_nose_m(self, frames: LinkFrames, point_m: Vector) -> Vector:
        """Where a point is from the nose, along the head's axes."""
        x, y, z = self._from_nose(frames, point_m)
        return x * self._length_m, y * self._length_m, z * self._length_m

    def _from_nose(self, frames: LinkFrames, point_m: Vector) -> Vector:
        x, y, z = (frames.rotations[-1].dot(point_m) / self._length_m + frames.centres_m[-1]).tolist()
        return x - self._nose, y, z

    def pull(
        self, bend: Bend, progress: Nearing, senses: Senses, reach_m: Vector | None, look_m: Vector | None
    ) -> None:
        """Advance the rod towards one target or both."""
        if "steering" in senses.chores:
            progress.follow(self._steer(bend, senses.chore_step_s, reach_m, look_m), senses.chore_step_s)
        self._coast(bend, senses.step_s)

    def release(self, bend: Bend, senses: Senses) -> None:
        """Advance the rod towards straight."""
        if "steering" in senses.chores:
            self._accelerate(bend, senses.chore_step_s, -self._rate_per_s * bend.q, None)
        self._coast(bend, senses.step_s)

    def _steer(self, bend: Bend, step_s: float, reach_m: Vector | None, look_m: Vector | None) -> float:
        """Set its rates for the step to come. Returns the error before that step, in rod lengths."""
        angles_rad, weights, side_force = self._joints(bend)
        frames = self.frames(angles_rad)
        fronts = frames.fronts_m(self._lengths)
        hinges = (frames.rotations[:-1] @ self._hinges)[:, :, 0]
        sweeps = cross(hinges, fronts[0] - fronts[1:])  # the nose's velocity, a row for each joint

        errors: list[float] = []
        rows = sweeps
        if reach_m is not None:
            errors += self._from_nose(frames, self.front.feasible(reach_m))
        if look_m is not None:
            turn, turns = _look_task(self._from_nose(frames, self.front.feasible(look_m)), hinges, sweeps)
            rows = np.concatenate([sweeps, turns], axis=1) if errors else turns
            errors += turn
        jacobian = rows.T.dot(weights)
        error = hypot(*errors)

        # Damping that grows with the error keeps the joints from chattering at a target out of reach.
        inverse = damped_inverse(jacobian, 1e-4 + 0.05 * min(error, 2.0) ** 2)
        force = inverse.dot(errors) * (self._rate_per_s * _LONGEST_PULL / max(error, _LONGEST_PULL))
        if reach_m is not None and self._buckling_mode >= 0 and _must_buckle(bend.q, *errors[:3]):
            force[self._buckling_mode] += 1.0 if bend.q[self._buckling_mode] >= 0 else -1.0

        # Side forces act only where they leave the task alone.
        if side_force is not None:
            force += side_force - inverse.dot(jacobian.dot(side_force))
        stiffness = None
        if self.front.lifts and (floor := self._floor(frames, fronts, hinges)) is not None:
            depths, raises = floor[0], floor[1].dot(weights)
            pushes = _FLOOR_STIFFNESS * (raises.T - inverse.dot(jacobian.dot(raises.T)))
            force += pushes.dot(depths)
            stiffness = pushes.dot(raises)
        self._accelerate(bend, step_s, force, stiffness)
        return error

    def _floor(self, frames: LinkFrames, fronts: Floats, hinges: Floats) -> tuple[Floats, Floats] | None:
        """How far the links' front ends are below the anchor's plane, and how each joint raises them."""
        up = frames.rotations[-1, :, 2]
        depths = (frames.centres_m[-1] - fronts[:-1]).dot(up)
        if max(depths.tolist()) < 1e-9:
            return None
        below = depths > 0
        levers = cross(up, hinges)
        raises = (fronts[:-1].dot(levers.T) - (fronts[1:] * levers).sum(axis=1)) * self._moves
        return depths[below], raises[below]

    def _accelerate(self, bend: Bend, step_s: float, force: Floats, stiffness: Floats | None) -> None:
        """A chore: (M + dt D + dt² K) v1 = M v + dt (f − C v), where K is the floor's stiffness."""
        shape = self.rod.shape(bend.q)
        mass = self.rod.mass(shape)
        momentum = (mass - step_s * self.rod.coriolis(shape, bend.rates)).dot(bend.rates) + step_s * force
        slope = mass + step_s * self._damping
        if stiffness is not None:
            slope += step_s * step_s * stiffness
        rates = np.linalg.solve(slope, momentum)
        fastest_rad_s = max(map(abs, self._weights.dot(rates).tolist()))
        bend.rates = rates * (self._fastest_rad_s / max(fastest_rad_s, self._fastest_rad_s))

    def _coast(self, bend: Bend, step_s: float) -> None:
        bend.q = bend.q + step_s * bend.rates
        bend.remainder_rad = bend.remainder_rad * exp(-self._rate_per_s * step_s)


def off_axis_rad(offset: Vector) -> float:
    """The angle between the head's x axis and a point seen from the nose."""
    return atan2(hypot(offset[1], offset[2]), offset[0])


def _look_task(offset: Vector, hinges: Floats, sweeps: Floats) -> tuple[list[float], Floats]:
    """The turn about the head's y and z that would face a point, and how each joint gives that turn."""
    x, y, z = offset
    aside = hypot(y, z)
    turn = _LOOK_LENGTH * off_axis_rad(offset)
    errors = [-turn * z / aside, turn * y / aside] if aside else [0.0, turn]
    parallax = 1 / max(hypot(x, aside), _NEAREST_LOOK)
    return errors, _LOOK_LENGTH * (hinges[:, 1:] + sweeps[:, :0:-1] * (-parallax, parallax))


def _must_buckle(q: Floats, x: float, y: float, z: float) -> bool:
    """A straight rod cannot shorten, so a target straight behind the nose would never move it."""
    return -x > max(0.001, 5 * hypot(y, z)) and float(q @ q) < 0.25
