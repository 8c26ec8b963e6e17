"""Where a robot went during a drive: the truth for a simulated one, and its own estimate for any other."""

import cmath
import math
from array import array

import numpy as np

from control.body import Floats
from robot.link.messages import Status
from tools.analysis.figures import Track
from tools.client import Robot
from tools.sim.client import SimulatedRobot

_COLUMNS = 8


class TrackRecorder:
    """Times and places count from the first sample. Places and directions are in the frame of heading 0."""

    def __init__(self, robot: Robot) -> None:
        self._simulation = robot.simulation if isinstance(robot, SimulatedRobot) else None
        self.source = "truth" if self._simulation else "estimated"
        self._samples = array("d")

    def add(self, status: Status) -> None:
        if self._samples and status.time_s <= self._samples[-_COLUMNS]:
            return
        if self._simulation:
            truth, zero_rad = self._simulation.rig.truth(), self._simulation.zero_rad
            directions_rad = truth.heading_rad - zero_rad, truth.head_yaw_rad - zero_rad
            place = complex(*truth.centre_m) * cmath.rect(1, -zero_rad)
            power_w: float | None = self._simulation.rig.motor_power_w()
        elif status.heading_deg is not None and status.head_yaw_deg is not None:
            directions_rad = math.radians(status.heading_deg), math.radians(status.head_yaw_deg)
            place, power_w = complex(*status.position_m or (math.nan, math.nan)), status.power_w
        else:
            return
        signals = status.drive and status.drive.phase_rad, status.signals.get("steer_rad"), power_w
        self._samples.extend((status.time_s, *directions_rad, place.real, place.imag))
        self._samples.extend(value if isinstance(value, float | int) else math.nan for value in signals)

    def track(self) -> Track:
        samples = np.array(self._samples).reshape(-1, _COLUMNS)
        times_s, headings_rad, head_yaws_rad, _, _, phases_rad, steers_rad, powers_w = samples.T
        if len(samples) > 2 and np.isnan(phases_rad[-1]):  # the status that follows the end has no phase
            rate_rad_s = (phases_rad[-2] - phases_rad[-3]) / (times_s[-2] - times_s[-3])
            phases_rad[-1] = phases_rad[-2] + rate_rad_s * (times_s[-1] - times_s[-2])
        positions_m = samples[:, 3:5] - samples[:1, 3:5]
        return Track(
            times_s - times_s[:1],
            _filled(times_s, phases_rad),
            np.unwrap(headings_rad),
            np.unwrap(head_yaws_rad),
            None if np.isnan(positions_m).any() else positions_m,
            _filled(times_s, steers_rad),
            _filled(times_s, powers_w),
        )


def _filled(times_s: Floats, values: Floats) -> Floats | None:
    known = ~np.isnan(values)
    return np.interp(times_s, times_s[known], values[known]) if known.any() else None
