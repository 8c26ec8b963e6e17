"""What each command does to the core, or why it is refused."""

import math
from typing import Any, assert_never

import msgspec

from control.estimation.fixes.tracker import ObservedPose
from control.gait import AnyGait, Goal
from control.senses import Senses
from robot.core.faults import Response
from robot.core.goals import first_goal, given, steered
from robot.core.motion import BlameGait, GaitError, Motion
from robot.errors import InputError, RunError
from robot.link.messages import (
    CoreCommand,
    Drive,
    Estop,
    Fix,
    Gaits,
    Relax,
    Reply,
    Reset,
    Steer,
    Stop,
    Tune,
    Zero,
)
from robot.settings.calibration import unnamed_if_by_hand
from robot.settings.dotted_keys import flatten

OLDEST_DRIVE_S = 5.0
EARLIEST_FIX_S = 1.0


def obey(motion: Motion, command: CoreCommand, senses: Senses | None) -> Reply:
    """`senses` is None until every joint has been measured."""
    reply = Reply(time_s=motion.now_s, id=command.id)
    try:
        reply.data = _dispatch(motion, command, senses) or {}
    except (InputError, RunError) as error:
        reply.refusal, reply.bad_input = str(error), isinstance(error, InputError)
    return reply


def _dispatch(motion: Motion, command: CoreCommand, senses: Senses | None) -> dict[str, Any] | None:
    state = motion.state
    match command:
        case Steer():
            _steer(motion, command, senses)
        case Drive():
            return _drive(motion, command, senses)
        case Stop():
            if command.holder is None or (state.lease and state.lease.command.holder == command.holder):
                state.last_stop_s = motion.now_s
                motion.end("stopped", "Stopped")
        case Relax() | Estop():
            state.last_stop_s = motion.now_s
            state.estopped |= isinstance(command, Estop)
            motion.go_limp("stopped", "Emergency stop" if isinstance(command, Estop) else "Relaxed")
        case Reset():
            _reset(motion)
        case Zero():
            _zero(motion, senses)
        case Tune():
            return _tune(motion, command)
        case Fix():
            _fix(motion, command, senses)
        case Gaits():
            return {"gaits": motion.service.catalogue.listing(motion.service.settings, motion.service.model)}
        case _:
            assert_never(command)
    return None


def _drive(motion: Motion, command: Drive, senses: Senses | None) -> dict[str, Any]:
    state, catalogue = motion.state, motion.service.catalogue
    if command.gait not in catalogue.gaits:
        raise InputError(f"There is no gait {command.gait!r}; use one of {', '.join(catalogue.gaits)}.")
    if command.law is not None and command.law not in catalogue.laws:
        raise InputError(f"There is no law {command.law!r}; use one of {', '.join(catalogue.laws)}.")
    if command.path_m and command.heading_deg is not None:
        raise InputError("A path sets the heading itself; give one or the other.")
    changes = motion.service.differences(unnamed_if_by_hand(command.settings))
    tuned = motion.service.changed(changes)
    if obstacle := catalogue.obstacle(command.gait, tuned.settings, tuned.model):
        raise InputError(f"This robot cannot use the gait {command.gait}: {obstacle.rstrip('.')}.")
    senses = _ready_to_move(motion, command, senses)
    try:
        with BlameGait():
            gait = tuned.gait(command.gait)
        _check_goal(gait, senses, first_goal(command, gait, senses, senses.heading_rad))
    except GaitError as error:
        raise RunError(f"The gait {command.gait} {error}.") from None
    state.for_drive = changes
    if changes:
        motion.say("tuned", f"For this drive: {_listed(changes)}")
    try:
        motion.take_lease(command, tuned, senses)
    except GaitError as error:
        motion.fail(command.gait, error)
    return {"settings": changes}


def _ready_to_move(motion: Motion, command: Drive, senses: Senses | None) -> Senses:
    state = motion.state
    if state.estopped:
        raise RunError("The emergency stop is latched. Run `snakebot reset` first.")
    if state.anchored and (command.fresh or not state.running or state.running.name != command.gait):
        raise RunError(
            "It is gripping a channel, and that would let go. Hold the robot and run `snakebot relax` first."
        )
    needs_imu = motion.service.catalogue.gaits[command.gait].needs_imu
    if present := state.book.at_least(Response.HOLD_IF_STEERING if needs_imu else Response.HOLD):
        raise RunError(f"There is a fault. {present[0]}")
    if state.book.latched:
        raise RunError(f"A fault is latched; `snakebot reset` clears it. {state.book.faults()[0]}")
    if senses is None or not (state.started and state.bus_ready):
        raise RunError("The servos are still being set up. Try again in a moment.")
    if command.issued_s < state.last_stop_s:
        raise RunError("The command is older than the last stop. Give it again if it still stands.")
    if abs(motion.now_s - command.issued_s) > OLDEST_DRIVE_S:
        raise RunError(f"The command's time is over {OLDEST_DRIVE_S:g} s off the robot's. Give it again.")
    for number, angle in enumerate(senses.angles_rad.tolist(), start=1):
        if abs(angle) > math.pi:
            raise RunError(
                f"Joint {number} reads {math.degrees(angle):.0f}°: it lies across the wrap of its encoder, and would "
                "turn the long way round. Straighten it by hand, and run `snakebot calibrate joints`."
            )
    return senses


def _check_goal(gait: AnyGait, senses: Senses, goal: Goal) -> None:
    with BlameGait():
        refusal = gait.refusal(senses, goal)
    if refusal:
        raise InputError(f"The gait {gait.name} cannot do that: {refusal.rstrip('.')}.")


def _steer(motion: Motion, command: Steer, senses: Senses | None) -> None:
    lease, running = motion.state.lease, motion.state.running
    if not lease or lease.command.holder != command.holder or senses is None:
        raise RunError("This holder has no drive under way, and a renewal never starts one.")
    lease.renewed_s = motion.now_s
    if not given(command):
        return
    if command.heading_deg is not None and (lease.path or lease.command.path_m):
        raise InputError("This drive follows a path, which sets the heading itself.")
    gait = motion.tuned.gait(lease.command.gait)
    moving = running if lease.stage == "moving" else None
    goal = moving.goal if moving else first_goal(lease.command, gait, senses, senses.heading_rad)
    goal = steered(goal, command, gait, senses)
    try:
        _check_goal(gait, senses, goal)
    except GaitError as error:
        raise RunError(f"The gait {gait.name} {error}.") from None
    if moving:
        moving.goal = goal
    fields = msgspec.structs.asdict(command)
    latest = {name: value for name, value in fields.items() if value is not None and name != "id"}
    lease.command = msgspec.structs.replace(lease.command, **latest)


def _reset(motion: Motion) -> None:
    state = motion.state
    if state.estopped or state.book.latched:
        state.last_stop_s = motion.now_s  # what was sent while it was stopped must not move it now
    state.estopped = False
    if present := state.book.at_least(Response.HOLD) or state.book.latched_and_present():
        raise RunError(f"A fault is still there. {present[0]}")
    state.book.latched = {}


def _zero(motion: Motion, senses: Senses | None) -> None:
    if motion.state.lease:
        raise RunError("The heading cannot be zeroed while driving. Run `snakebot stop` first.")
    if senses is None or not senses.oriented:
        raise RunError("There is no heading to zero: it takes the IMU and every servo.")
    motion.tuned.estimator.zero(motion.state.estimator)
    motion.say("zeroed", "The present heading is 0")


def _tune(motion: Motion, command: Tune) -> dict[str, Any]:
    state = motion.state
    if command.settings or command.reset:
        kept = {} if command.reset else state.tuned
        changes = motion.started.differences(kept | unnamed_if_by_hand(command.settings))
        for_drive = {key: value for key, value in state.for_drive.items() if key not in command.settings}
        service = motion.started.changed(changes)
        tuned = service.changed(for_drive)
        if state.running:
            try:
                with BlameGait():
                    tuned.gait(state.running.name)
            except GaitError as error:
                raise InputError(f"With those settings the gait {state.running.name} {error}.") from None
            state.shape.rejoin = state.shape.rejoin or "same"
        state.tuned, state.for_drive, motion.service, motion.tuned = changes, for_drive, service, tuned
        motion.say("tuned", _listed(command.settings) or "Back to the settings at start-up")
    return {"settings": flatten(motion.service.settings), "started": flatten(motion.started.settings)}


def _fix(motion: Motion, command: Fix, senses: Senses | None) -> None:
    if command.position_m is None and command.heading_deg is None:
        raise InputError("A fix needs a position, a heading or both.")
    links = motion.tuned.model.body.joint_count + 1
    if command.link is not None and command.link >= links:
        raise InputError(f"There is no link {command.link}; they count from 0, the head, to {links - 1}.")
    seen_s = motion.now_s - command.age_s if command.time_s is None else command.time_s
    if seen_s > motion.now_s + EARLIEST_FIX_S:
        raise InputError(
            f"The fix is dated {seen_s - motion.now_s:.1f} s ahead; give `time_s` on the robot's clock, or `age_s`."
        )
    # Where a link lies is worked out for a flat body only.
    if command.use and senses and senses.oriented and (command.link is None or not motion.state.spatial):
        heading_rad = None if command.heading_deg is None else math.radians(command.heading_deg)
        observed = ObservedPose(seen_s, command.position_m, heading_rad, command.link)
        motion.tuned.estimator.fix(motion.state.estimator, observed)


def _listed(changes: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in changes.items())
