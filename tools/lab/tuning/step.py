"""A step of the heading goal, and how the robot answered it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from control.body import Floats
from robot.errors import RunError
from robot.link.connection import accepted
from robot.link.messages import Status, Steer
from robot.settings.configuration import Configuration
from tools.analysis.figures import SETTLED_FLOOR_RAD, SETTLED_SHARE, cycle_means, settling_time
from tools.client import Robot
from tools.lab.trial import REST_S
from tools.sim.simulation import Simulation

LEAD_IN_S = 8.0  # straight on, so that the step meets a robot already under way


@dataclass
class Step:
    by_deg: float
    duration_s: float
    gait: str
    law: str | None
    speed_m_s: float | None


class StepResponse(msgspec.Struct):
    """Of the heading averaged over a gait cycle. Times count from the step, and None means never."""

    rise_s: float | None  # from 10 % to 90 % of the step
    overshoot_pct: float
    settle_3pct_s: float | None
    final_error_deg: float
    times_s: list[float]
    turned_deg: list[float]


def step_on_robot(robot: Robot, step: Step, settings: dict[str, Any]) -> StepResponse:
    """From the robot's own estimate. Raises if the drive is cut short."""
    robot.drive(step.gait, label="tune step", law=step.law, speed_m_s=step.speed_m_s, settings=settings)
    statuses, stepped_s, goal_deg = [], None, 0.0
    for status in robot.telemetry(backlog=1000):
        if not robot.driving:
            robot.wait()
            raise RunError("The drive ended before the step did.")
        if not (status.drive and status.drive.stage == "moving" and status.drive.label == "tune step"):
            continue
        statuses.append(status)
        if stepped_s is None and status.drive.elapsed_s >= LEAD_IN_S:
            stepped_s, goal_deg = status.time_s, _goal_deg(status)
            robot.steer(heading_deg=goal_deg + step.by_deg)
        if stepped_s is not None and status.time_s >= stepped_s + step.duration_s:
            break
    assert stepped_s is not None
    rows = [
        (
            status.time_s - stepped_s,
            status.drive.phase_rad or 0.0,
            math.radians(status.heading_deg - goal_deg),
        )
        for status in statuses
        if status.drive and status.heading_deg is not None
    ]
    return _response(rows, step)


def step_in_simulation(configuration: Configuration, step: Step) -> StepResponse:
    """From the world's truth."""
    simulation = Simulation(configuration)
    simulation.run(REST_S)
    accepted(
        simulation.drive(gait=step.gait, law=step.law, speed_m_s=step.speed_m_s, heading_deg=0, holder="step")
    )
    rows = []
    stepped_s = simulation.clock.now_s + LEAD_IN_S
    for seconds, goal_deg in ((LEAD_IN_S, 0.0), (step.duration_s, step.by_deg)):
        accepted(simulation.send(Steer(holder="step", heading_deg=goal_deg)))
        for _ in range(round(seconds * 20)):
            simulation.run(0.05)
            if simulation.last_tick.outputs.state != "driving":
                raise RunError(f"The drive was cut short. {' '.join(simulation.status().faults)}")
            aims = simulation.last_tick.outputs.aims
            phase_rad = aims.phase_rad if aims and aims.phase_rad else 0.0
            rows.append((simulation.clock.now_s - stepped_s, phase_rad, simulation.rig.truth().heading_rad))
    return _response(rows, step)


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


def _goal_deg(status: Status) -> float:
    if not status.drive or status.drive.heading_deg is None:
        raise RunError("This gait holds no heading.")
    return status.drive.heading_deg


def _response(rows: Iterable[tuple[float, float, float]], step: Step) -> StepResponse:
    times_s, phases_rad, turned_rad = np.array(list(rows)).T
    turned_rad = np.unwrap(turned_rad)
    turned_rad -= math.tau * round(turned_rad[0] / math.tau)
    after = times_s >= 0
    return measure(
        times_s[after], cycle_means(times_s, phases_rad, turned_rad)[after], math.radians(step.by_deg)
    )
