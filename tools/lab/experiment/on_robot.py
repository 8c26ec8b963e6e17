"""An experiment's trials on the running robot, with a pause to put it back before each."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from robot.errors import InputError, RunError
from robot.link.messages import Status
from tools.analysis.figures import Figures, judge
from tools.client import CutShort, Robot
from tools.lab.experiment.plan import PlannedTrial
from tools.lab.experiment.results import Result


def run_on_robot(
    robot: Robot,
    trials: list[PlannedTrial],
    settings: Callable[[PlannedTrial], dict[str, Any]],
    pause: Callable[[PlannedTrial], None] | None,
) -> Iterator[tuple[PlannedTrial, Result]]:
    """With no `pause`, nobody is asked, so a stop or a fault ends the whole experiment."""
    for trial in trials:
        if pause:
            if not robot.status().anchored:
                robot.relax()
            pause(trial)
        statuses: list[Status] = []
        failure, halted = None, False
        try:
            robot.drive(fresh=True, settings=settings(trial), **trial.condition.fields)
            while robot.driving:
                statuses += robot.telemetry(0.5, backlog=1000)
            robot.wait()
        except CutShort as error:
            failure, halted = str(error), error.outcome != "failed"
        except InputError as error:
            failure = str(error)
        log = robot.status().parts.get("recorder", {}).get("file") or ""
        yield trial, Result(failure, _figures(statuses), "estimated", log)
        if halted and (pause is None or robot.status().state in ("fault", "estop")):
            raise RunError(f"The experiment is interrupted: {failure}. Run it again to resume.")


def _figures(statuses: list[Status]) -> Figures:
    moving = [
        (status, status.drive)
        for status in statuses
        if status.drive and status.drive.stage == "moving" and status.heading_deg is not None
    ]
    if not moving:
        return Figures()
    rows = [
        (status.time_s, drive.phase_rad, status.heading_deg, status.head_yaw_deg) for status, drive in moving
    ]
    times_s, phases_rad, headings_deg, head_yaws_deg = np.array(rows, dtype=float).T
    places = [status.position_m for status, _ in moving]
    goals_deg = {drive.heading_deg for _, drive in moving}
    goal_deg = goals_deg.pop() if len(goals_deg) == 1 else None  # a path has no one goal
    return judge(
        times_s,
        None if np.isnan(phases_rad).any() else phases_rad,
        None if goal_deg is None else math.radians(goal_deg),
        np.unwrap(np.radians(headings_deg)),
        np.unwrap(np.radians(head_yaws_deg)),
        None if None in places else np.array(places),
    )
