"""How the robot lay when a picture was taken, from the statuses on either side of it."""

import bisect
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from control.body import Floats
from control.estimation.attitude import rotate
from control.model.kinematics import link_frames
from drivers.imu.mounting import chip_to_head
from robot.link.messages import Status

KEPT_STATUSES, LONGEST_GAP_S = 100, 0.3
CAMERA_TO_HEAD = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


class CameraPose(NamedTuple):
    to_world: Floats  # turns the camera's rays
    status: Status  # the next one
    nose_m: Floats | None  # from the middle of the body, along the world's axes; None with a silent joint

    @property
    def to_floor(self) -> Floats:
        """The floor is the plane that the body lies in, which need not be level."""
        status = self.status
        body_deg = status.roll_deg or 0.0, -(status.pitch_deg or 0.0), status.heading_deg or 0.0
        return np.reshape(chip_to_head(body_deg), (3, 3)).T


class Poses:
    def __init__(self) -> None:
        self.statuses: deque[Status] = deque(maxlen=KEPT_STATUSES)

    def at(self, time_s: float) -> CameraPose | None:
        index = bisect.bisect_left(self.statuses, time_s, key=lambda status: status.time_s)
        if not 0 < index < len(self.statuses):
            return None
        before, after = self.statuses[index - 1], self.statuses[index]
        if before.attitude is None or after.attitude is None or after.time_s - before.time_s > LONGEST_GAP_S:
            return None
        first, second = np.array(before.attitude), np.array(after.attitude)
        share = (time_s - before.time_s) / (after.time_s - before.time_s)
        between = (1 - share) * first + math.copysign(share, first @ second) * second
        w, x, y, z = (between / np.linalg.norm(between)).tolist()
        head = np.array([rotate((w, x, y, z), axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]).T
        angles_deg = np.array([before.joints.angles_deg, after.joints.angles_deg], float)
        if np.isnan(angles_deg).any():
            return CameraPose(head @ CAMERA_TO_HEAD, after, None)
        lengths_m = np.array(after.link_lengths_m)
        frames = link_frames(lengths_m, after.joints.axes, np.radians((1 - share, share) @ angles_deg))
        nose_m = frames.fronts_m(lengths_m)[0] - np.average(frames.centres_m, axis=0, weights=lengths_m)
        return CameraPose(head @ CAMERA_TO_HEAD, after, head @ nose_m)
