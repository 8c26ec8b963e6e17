"""Fixes from tags that the head's camera sees. A tag is a marker on a very long arm, whose place is known."""

import cmath
import math
from typing import NamedTuple

import msgspec
import numpy as np

from control.estimation.fixes import Pair
from control.estimation.fixes.correction import (
    DRIFT,
    GATE,
    GYRO_SCALE,
    SLIP,
    TURN,
    Correction,
    X,
    Y,
    sensitivity,
)
from control.estimation.fixes.frame import SAME_AXES_RAD

# What the filter gains. The gyro's scale matters because a corner is often turned with no tag in view.
(
    FIRST_X,  # where the first tag is, in the robot's frame
    FIRST_Y,
    FRAME_TURN,  # from the robot's frame to the tags'
    LOG_RANGE,  # a wrong lens or printer scales every range
    CAMERA_TURN,  # from the head
) = range(GYRO_SCALE + 1, GYRO_SCALE + 6)
AT_FIRST = np.array([0.02, 3.0, 3.0, math.radians(20), 0.03, math.radians(1.5)]) ** 2
LEAST_DOUBT_M, RANGE_DOUBT, BEARING_DOUBT_RAD = 0.02, 0.012, math.radians(0.5)
ASKEW_RAD, MOST_DOUBT_RAD = math.radians(2), math.radians(20)  # a tag hangs askew, which never averages out
# Only this tells a crooked camera from a body that goes crabwise: over minutes, a body goes where it points.
SLIP_DOUBT_RAD = math.radians(5)
SAME_ORIGIN_M, FREELY = 0.25, 100.0  # the second is a variance


class Landmark(NamedTuple):
    place_m: complex  # in the tags' frame
    offset_m: complex  # from the nose: ahead and left
    head_yaw_rad: float  # in the tags' frame
    doubt_rad: float


class Viewpoint(NamedTuple):
    """Where the robot believes that it was when it saw the tag."""

    seen_s: float
    since_m: complex  # how far its centre has moved since
    moving_s: float
    nose_m: complex  # from the centre
    head_yaw_rad: float


class TagFrame(msgspec.Struct):
    """Unlike an observer's, it is part of the filter: a first look from afar tells it only roughly."""

    first_m: Pair  # the first tag's place, in the tags' frame
    settled: bool = False  # it has been decided whether the two frames are the same

    @classmethod
    def start(cls, correction: Correction, landmark: Landmark, view: Viewpoint) -> "TagFrame | None":
        if landmark.doubt_rad > MOST_DOUBT_RAD:
            return None
        tag_m = _nose_m(correction, view) + landmark.offset_m * cmath.rect(1.0, view.head_yaw_rad)
        frame_rad = landmark.head_yaw_rad - view.head_yaw_rad
        correction.widen([0.0, tag_m.real, tag_m.imag, frame_rad, 0.0, 0.0], AT_FIRST)
        return cls((landmark.place_m.real, landmark.place_m.imag))

    def take(self, correction: Correction, landmark: Landmark, view: Viewpoint) -> bool:
        """Whether it was believed."""
        _, first_x, first_y, frame_rad, log_range, camera_rad = correction.others
        facing = cmath.rect(1.0, view.head_yaw_rad + camera_rad)
        ahead_m = landmark.offset_m.real * math.exp(log_range) * facing
        arm_m = ahead_m + 1j * landmark.offset_m.imag * facing
        from_first_m = (landmark.place_m - complex(*self.first_m)) * cmath.rect(1.0, -frame_rad)
        miss_m = complex(first_x, first_y) + from_first_m - _nose_m(correction, view) - arm_m
        miss_rad = landmark.head_yaw_rad - frame_rad - view.head_yaw_rad - camera_rad
        by_state = np.zeros(len(correction.covariance), complex)
        by_state[:GYRO_SCALE] = sensitivity(-view.since_m, view.nose_m + arm_m, 0.0)
        by_state[FIRST_X:] = -1, -1j, 1j * from_first_m, ahead_m, 1j * arm_m

        # Along the line of sight, across it, the heading and the slip.
        range_m, bearing_rad = cmath.polar(arm_m)
        to_sight = cmath.rect(1.0, -bearing_rad)
        by_state, sighted_m = by_state * to_sight, miss_m * to_sight
        rows = np.zeros((4, len(by_state)))
        rows[0], rows[1], rows[3, SLIP] = by_state.real, by_state.imag, 1.0
        rows[2, [TURN, DRIFT, FRAME_TURN, CAMERA_TURN]] = 1.0, -view.moving_s, 1.0, 1.0
        misses = np.array(
            [sighted_m.real, sighted_m.imag, math.remainder(miss_rad, math.tau), -correction.slip_rad]
        )
        variances = np.square([RANGE_DOUBT * range_m, BEARING_DOUBT_RAD * range_m, 2 * landmark.doubt_rad, 0])
        variances += np.square([LEAST_DOUBT_M, LEAST_DOUBT_M, ASKEW_RAD, SLIP_DOUBT_RAD])

        likely = misses**2 < GATE**2 * ((rows @ correction.covariance * rows).sum(axis=1) + variances)
        if likely[:2].all():
            correction.places.doubted = 0
        elif correction.places.insists(miss_m, view.seen_s):
            correction.doubt([X, Y], abs(miss_m))
            likely[:3] = True
        else:
            return False
        correction.update(rows[likely], misses[likely].tolist(), variances[likely].tolist())
        return True

    def align(self, correction: Correction) -> None:
        """Axes that nearly agree were meant to, and then so were origins. The robot's frame moves to the tags'."""
        if self.settled or correction.covariance[FRAME_TURN, FRAME_TURN] > (SAME_AXES_RAD / 2) ** 2:
            return
        self.settled = True
        (x, y), (_, first_x, first_y, frame_rad, *_) = correction.position_m, correction.others
        if abs(off_rad := math.remainder(frame_rad, math.tau)) > SAME_AXES_RAD:
            return
        # Each way in which the frame can move, with what says how far it is to.
        moves = np.zeros((3, len(correction.covariance)))
        moves[0, [X, Y, TURN, FIRST_X, FIRST_Y, FRAME_TURN]] = -y, x, 1.0, -first_y, first_x, -1.0
        moves[1, [X, FIRST_X]] = moves[2, [Y, FIRST_Y]] = 1.0
        misses = [-off_rad, self.first_m[0] - first_x, self.first_m[1] - first_y]
        count = 3 if math.hypot(*misses[1:]) <= SAME_ORIGIN_M else 1
        correction.covariance = correction.covariance + FREELY * moves[:count].T @ moves[:count]
        rows = np.eye(len(correction.covariance))[[FRAME_TURN, FIRST_X, FIRST_Y][:count]]
        correction.update(rows, misses[:count], [0.0] * count)


def _nose_m(correction: Correction, view: Viewpoint) -> complex:
    return complex(*correction.position_m) - view.since_m + view.nose_m
