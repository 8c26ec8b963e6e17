"""Where a robot went during a drive: the truth for a simulated one, and its own estimate for any other."""

import cmath
import math
from array import array
from typing import NamedTuple

import numpy as np

from control.body import Floats
from robot.link.messages import Status
from tools.client import Robot
from tools.sim.client import SimulatedRobot


class Track(NamedTuple):
    """Times and places count from the first sample. Places and directions are in the frame of heading 0."""

    times_s: Floats
    phases_rad: Floats | None
    headings_rad: Floats
    head_yaws_rad: Floats
    positions_m: Floats  # NaN where the gait has no odometry


class TrackRecorder:
    def __init__(self, robot: Robot) -> None:
        self._simulation = robot.simulation if isinstance(robot, SimulatedRobot) else None
        self.source = "truth" if self._simulation else "estimated"
        self._samples = array("d")

    def add(self, status: Status) -> None:
        if self._samples and status.time_s <= self._samples[-6]:
            return
        phase_rad = (
            status.drive.phase_rad if status.drive and status.drive.phase_rad is not None else math.nan
        )
        if self._simulation:
            truth, zero_rad = self._simulation.rig.truth(), self._simulation.zero_rad
            directions_rad = truth.heading_rad - zero_rad, truth.head_yaw_rad - zero_rad
            place = complex(*truth.centre_m) * cmath.rect(1, -zero_rad)
        elif status.heading_deg is not None and status.head_yaw_deg is not None:
            directions_rad = math.radians(status.heading_deg), math.radians(status.head_yaw_deg)
            place = complex(*status.position_m or (math.nan, math.nan))
        else:
            return
        self._samples.extend((status.time_s, phase_rad, *directions_rad, place.real, place.imag))

    def track(self) -> Track:
        samples = np.array(self._samples).reshape(-1, 6)
        times_s, phases_rad, headings_rad, head_yaws_rad = samples[:, :4].T
        if len(samples) > 2 and np.isnan(phases_rad[-1]):  # the status that follows the end has no phase
            rate_rad_s = (phases_rad[-2] - phases_rad[-3]) / (times_s[-2] - times_s[-3])
            phases_rad[-1] = phases_rad[-2] + rate_rad_s * (times_s[-1] - times_s[-2])
        known = ~np.isnan(phases_rad)
        return Track(
            times_s - times_s[:1],
            np.interp(times_s, times_s[known], phases_rad[known]) if known.any() else None,
            np.unwrap(headings_rad),
            np.unwrap(head_yaws_rad),
            samples[:, 4:] - samples[:1, 4:],
        )
