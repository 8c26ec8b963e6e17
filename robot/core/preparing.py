"""Before a drive's gait begins: what is said of it, straightening, resting for the gyro's bias, its first goal."""

from typing import Literal

from control.estimation.estimator import EstimatorState
from control.gait import AnyGait, Goal
from control.senses import Senses
from drivers.trouble import Fault, Trouble
from robot.core import route
from robot.core.catalogue import caveat_of
from robot.core.events import TickEvents
from robot.core.goals import first_goal
from robot.core.retracing import Retracing
from robot.core.state import Lease, MotionState
from robot.core.trail import Trail
from robot.core.tuning import Setup
from robot.core.whereabouts import Whereabouts
from robot.link.messages import Drive

REST_PATIENCE_S = 20.0
STRAIGHT_FOR_S = 0.5


def forewarnings(command: Drive, setup: Setup, heading_rad: float) -> list[Trouble]:
    """What it may fail to do, from this heading."""
    gait = setup.gait(command.gait)
    tight = route.forewarning(gait, command.path_m or (), heading_rad, command.speed_m_s)
    troubles = [tight] if tight else []
    if caveat := caveat_of(gait):
        troubles.append(Trouble(Fault.GAIT_WARNING, f"gait {gait.name} on this body", caveat, "It will try"))
    return troubles


def opening_goal(command: Drive, gait: AnyGait, trail: Trail, senses: Senses, straight_on_rad: float) -> Goal:
    """The command's, or for a retrace the trail's."""
    if not command.retrace:
        return first_goal(command, gait, senses, straight_on_rad)
    goal = Goal(heading_rad=straight_on_rad)
    Retracing(0.0).steer(trail, gait, goal, senses, command.speed_m_s)
    return goal


def has_rested(lease: Lease, setup: Setup, estimate: EstimatorState, senses: Senses) -> bool:
    return setup.estimator.rested_s(estimate) >= _rest_s(lease, setup, senses)


def get_ready(
    lease: Lease,
    state: MotionState,
    setup: Setup,
    estimate: EstimatorState,
    senses: Senses,
    events: TickEvents,
) -> Literal["waiting", "ready", "restless"]:
    """Take one tick's step towards it."""
    now_s = events.now_s
    if lease.stage == "straightening":
        setup.shaper.follow(state.shape, [0.0] * len(senses.angles_rad), senses.angles_rad.tolist())
        if state.shape.blend:
            lease.stage_began_s = now_s
        elif now_s - lease.stage_began_s >= STRAIGHT_FOR_S:
            # Held straight, the joints creep against a dry floor, and that would pass for the gyro's bias.
            state.shape.release()
            lease.stage, lease.stage_began_s = "resting", now_s
            if senses.oriented:
                setup.estimator.forget_bias(estimate)
                events.say("note", f"Measuring the gyro's bias for {setup.settings.imu.fresh_rest_s:g} s")
    elif has_rested(lease, setup, estimate, senses):
        if not lease.command.fresh:
            return "ready"
        # The gait begins on the next tick, from senses that count from the new zero.
        setup.estimator.restart(estimate)
        state.whereabouts, state.zeroed_s, lease.command.fresh = Whereabouts(), now_s, False
        events.say("zeroed", "Heading and odometry start afresh")
    elif now_s - lease.stage_began_s > _rest_s(lease, setup, senses) + REST_PATIENCE_S:
        return "restless"
    return "waiting"


def _rest_s(lease: Lease, setup: Setup, senses: Senses) -> float:
    """Over how long the gyro's bias must have been measured."""
    imu = setup.settings.imu
    if setup.catalogue.gaits[lease.command.gait].needs_imu:
        return imu.fresh_rest_s if lease.command.fresh else min(imu.rest_s, imu.fresh_rest_s)
    return imu.fresh_rest_s if lease.command.fresh and senses.oriented else 0.0
