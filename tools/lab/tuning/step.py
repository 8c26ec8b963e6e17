"""A step of the heading goal, and how the robot answered it."""

import math
from typing import Any

import msgspec
import numpy as np

from control.body import Floats
from robot.errors import RunError
from tools.analysis.figures import SETTLED_FLOOR_RAD, SETTLED_SHARE, cycle_means, settling_time
from tools.client import Robot
from tools.lab.track import TrackRecorder

LEAD_IN_S = 8.0  # straight on, so that the step meets a robot already under way


class StepResponse(msgspec.Struct):
    """Of the heading averaged over a gait cycle. Times count from the step, and None means never."""

    rise_s: float | None  # from 10 % to 90 % of the step
    overshoot_pct: float
    settle_3pct_s: float | None
    final_error_deg: float
    times_s: list[float]
    turned_deg: list[float]


def step_heading(robot: Robot, by_deg: float, duration_s: float, **fields: Any) -> StepResponse:
    """Drive with these fields of `Drive`, and step the heading. Raises if the drive is cut short."""
    goal_deg = robot.status().heading_deg or 0.0
    robot.drive(label="tune step", heading_deg=goal_deg, **fields)
    recorder, began_s, stepped_s = TrackRecorder(robot), None, None
    for status in robot.telemetry(backlog=1000):
        if robot.wait(0):
            raise RunError("The drive ended before the step did.")
        if not (status.drive and status.drive.stage == "moving" and status.drive.label == "tune step"):
            continue
        recorder.add(status)
        began_s = began_s or status.time_s
        if stepped_s is None and status.drive.elapsed_s >= LEAD_IN_S:
            stepped_s = status.time_s - began_s
            robot.steer(heading_deg=goal_deg + by_deg)
        if stepped_s is not None and status.time_s - began_s >= stepped_s + duration_s:
            break
    track = recorder.track()
    assert track.headings_rad is not None
    turned_rad = track.headings_rad - math.radians(goal_deg)
    turned_rad -= math.tau * round(turned_rad[0] / math.tau)
    times_s, means_rad = (
        track.times_s - (stepped_s or 0.0),
        cycle_means(track.times_s, track.phases_rad, turned_rad),
    )
    return measure(times_s[times_s >= 0], means_rad[times_s >= 0], math.radians(by_deg))


def measure(times_s: Floats, turned_rad: Floats, by_rad: float) -> StepResponse:
    share = turned_rad / by_rad
    reached = [np.flatnonzero(share >= level) for level in (0.1, 0.9)]
    band = max(SETTLED_SHARE * abs(by_rad), SETTLED_FLOOR_RAD)
    return StepResponse(
        rise_s=float(times_s[reached[1][0]] - times_s[reached[0][0]]) if len(reached[1]) else None,
        overshoot_pct=max(0.0, 100 * float(share.max() - 1)),
        settle_3pct_s=settling_time(times_s, turned_rad - by_rad, band),
        final_error_deg=math.degrees(turned_rad[-1] - by_rad),
        times_s=times_s.round(3).tolist(),
        turned_deg=np.degrees(turned_rad).round(3).tolist(),
    )
