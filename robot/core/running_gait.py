"""One tick of the gait that is running: its step, keeping track of where that leads, and the servos' goals."""

import msgspec
import numpy as np

from control.estimation.estimator import EstimatorState
from control.gait import Action, AnyGait
from control.senses import Senses
from drivers.trouble import Trouble
from robot.core.gait_errors import BlameGait, checked
from robot.core.joint_goals import LeftOut, limp_joints, move_goals
from robot.core.pursuit import pursue
from robot.core.state import Lease, MotionState, Running
from robot.core.tuning import Setup
from robot.core.whereabouts import trail_heading_rad


def step_gait(
    setup: Setup,
    state: MotionState,
    running: Running,
    estimate: EstimatorState,
    senses: Senses,
    left_out: LeftOut,
) -> tuple[Action, Trouble | None]:
    """Returns what the gait said, and any jam of a soft joint. Raises GaitError."""
    senses.yielded_rad = None if running.yielded_rad is None else np.array(running.yielded_rad)
    senses.limp = limp_joints(running, senses, left_out)
    with BlameGait():
        gait = setup.gait(running.name)
        action = checked(gait.step(running.state, senses, running.goal), len(senses.angles_rad))
    # The chore takes in the whole time since its last turn. A gait's end cannot wait for that, and adds no time.
    tracks = "tracking" in senses.chores
    if tracks or action.done:
        lately = msgspec.structs.replace(senses, step_s=senses.chore_step_s * tracks, chore_ticks=1)
        _keep_track(setup, state, running, estimate, gait, action, lately, guessed=bool(left_out.silent))
        if state.lease:
            _pursue(state.lease, running, gait, action, lately)
    return action, move_goals(setup, state, running, action, senses, left_out)


def _keep_track(
    setup: Setup,
    state: MotionState,
    running: Running,
    estimate: EstimatorState,
    gait: AnyGait,
    action: Action,
    senses: Senses,
    *,
    guessed: bool,
) -> None:
    whereabouts, lease = state.whereabouts, state.lease
    moved_m = whereabouts.follow(gait, action, senses, running.travelled_m, guessed=guessed)
    running.travelled_m = action.travelled_m
    if gait.odometry and whereabouts.progress.verdict == "stuck":
        moved_m = 0.0
    if false := whereabouts.judge(gait, action, senses, running.goal, estimate.travel.position_m):
        moved_m -= false.along_m
        if not estimate.is_fixed:  # or fixes have been taking it back all along
            setup.estimator.take_back(estimate, false.shift_m)
    if not (lease and lease.retracing):
        whereabouts.record(gait, action, senses, running.goal, moved_m)
    elif lease.stage == "moving":
        lease.retracing.follow(
            whereabouts.trail, gait, moved_m, trail_heading_rad(gait, senses), done=bool(action.done)
        )
        action.done = None  # that is only of one piece


def _pursue(lease: Lease, running: Running, gait: AnyGait, action: Action, senses: Senses) -> None:
    """Gather what will tell, when its time is up, whether the drive has missed its heading."""
    goal = running.goal
    pursues = goal.heading_given and senses.oriented and not gait.explores
    if lease.command.duration_s and pursues and not lease.retracing:
        speed_m_s = getattr(gait.settings, "speed_m_s", None) if goal.speed_m_s is None else goal.speed_m_s
        lease.pursuit = pursue(
            lease.pursuit, goal.heading_rad, speed_m_s, senses.heading_rad, action.phase_rad, senses.step_s
        )
