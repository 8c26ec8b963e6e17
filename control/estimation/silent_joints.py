"""The angles of yaw joints whose servos do not answer, from how the rest of the body moves.

Wheels and scales let a link move along itself, and hardly sideways. The gyro tells how the links ahead of a silent
joint have turned, so only one swing of that joint leaves those behind it with no sideways slip. A wrong angle shows
too, as slip that grows with the body's travel. Points in the plane are complex numbers.
"""

from typing import Self

import msgspec
import numpy as np

from control.body import Body, Floats
from control.model.chain import Points

LOOK_EVERY_S = 0.1
FIRST_DOUBT_RAD, LEAST_SLIP_M = 0.3, 1e-4
SLIP = 0.2  # the share of a link's movement that is sideways all the same
SURGE_M, SWING_RAD = 0.01, 0.2  # how much the head's movement may change, and a joint turn, between two looks


class SilentJoints(msgspec.Struct):
    joints: list[int]
    directions_rad: Floats  # of the links at the last look, as if the silent joints were straight
    angles_rad: Floats  # theirs, then
    shown_rad: Floats  # and now
    rates_rad_s: Floats
    doubts: Floats  # the covariance of `angles_rad`, row by row
    moved_m: tuple[float, float] = (0.0, 0.0)  # the head, between the last two looks
    unlooked_s: float = 0.0

    @classmethod
    def start(cls, body: Body, joints: list[int], angles_rad: Floats, head_yaw_rad: float) -> Self:
        last_rad, doubts = angles_rad[joints], FIRST_DOUBT_RAD**2 * np.eye(len(joints)).ravel()
        directions_rad = _directions_rad(body, joints, angles_rad, head_yaw_rad)
        return cls(joints, directions_rad, last_rad, last_rad, np.zeros(len(joints)), doubts)

    def follow(self, body: Body, angles_rad: Floats, head_yaw_rad: float, step_s: float) -> Floats:
        """Take in one tick, and return every joint's angle."""
        self.shown_rad = self.shown_rad + self.rates_rad_s * step_s
        self.unlooked_s += step_s
        if self.unlooked_s > LOOK_EVERY_S - step_s / 2:
            swings_rad = self._look(body, _directions_rad(body, self.joints, angles_rad, head_yaw_rad))
            self.rates_rad_s = (self.angles_rad + swings_rad - self.shown_rad) / self.unlooked_s
            self.unlooked_s = 0.0
        angles_rad = angles_rad.copy()
        angles_rad[self.joints] = self.shown_rad
        return angles_rad

    def _look(self, body: Body, directions_rad: Floats) -> Floats:
        """Least squares for the head's movement, each swing and each angle's error. Returns the swings."""
        count, links = len(self.joints), len(directions_rad)
        behind = np.arange(links)[:, None] > self.joints
        arms_m = (np.eye(links) / 2 - np.tri(links)) * body.link_lengths_m
        before, now = (
            np.exp(1j * (each - behind @ self.angles_rad)) for each in (self.directions_rad, directions_rad)
        )
        along: Points = np.exp(1j * np.angle(before + now))[:, None]
        bent_m, head_m = arms_m @ (now - before), complex(*self.moved_m)
        by_swing = (arms_m @ (-1j * along * behind) / along).imag
        ahead_m = arms_m @ ((now - before)[:, None] * ~behind)
        known = np.diag([SURGE_M**-2] * 2 + [SWING_RAD**-2] * count + [0.0] * count)
        known[-count:, -count:] = np.linalg.inv(self.doubts.reshape(count, count))
        for _ in range(2):  # what an error does depends on the head's movement
            by_error = behind * ((ahead_m + head_m) / along).real
            slips = np.hstack([(1 / along).imag, (1j / along).imag, by_swing, by_error])
            travel_m = float(np.sqrt(np.mean(np.abs(bent_m + head_m) ** 2)))
            weighted = slips.T / (SLIP * travel_m + LEAST_SLIP_M) ** 2
            doubts = np.linalg.inv(weighted @ slips + known)
            found = doubts @ (known[:, :2] @ self.moved_m - weighted @ (bent_m / along[:, 0]).imag)
            head_m = complex(*found[:2])
        added = np.hstack([np.zeros((count, 2)), np.eye(count), np.eye(count)])
        limits_rad = body.limits_rad[self.joints]
        self.angles_rad = (self.angles_rad + added @ found).clip(-limits_rad, limits_rad)
        self.doubts = (added @ doubts @ added.T).ravel()
        self.directions_rad, self.moved_m = directions_rad, (head_m.real, head_m.imag)
        swings_rad: Floats = found[2 : 2 + count]
        return swings_rad


def _directions_rad(body: Body, silent: list[int], angles_rad: Floats, head_yaw_rad: float) -> Floats:
    turns_rad = np.zeros(body.joint_count + 1)
    turns_rad[body.yaw_joints + 1] = angles_rad[body.yaw_joints]
    turns_rad[1:][silent] = 0.0
    return head_yaw_rad - np.cumsum(turns_rad)
