"""What each command does to the core, or why it is refused."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, assert_never

from control.estimation.fixes.landmarks import Landmark
from control.estimation.fixes.tracker import ObservedPose
from control.gait import AnyGait, Goal
from control.senses import Senses
from drivers.trouble import Response
from robot.core import retracing
from robot.core.gait_errors import BlameGait, GaitError
from robot.core.goals import first_goal, given, sets_heading, steered
from robot.core.leaving_out import check_ids, unexcused
from robot.core.motion import Motion
from robot.core.preparing import opening_goal
from robot.core.tipping import tipped_over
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
    Sight,
    Steer,
    Stop,
    Tune,
    Zero,
)

OLDEST_DRIVE_S = 5.0
EARLIEST_FIX_S = 1.0


def obey(motion: Motion, command: CoreCommand, senses: Senses | None, *, ready: bool) -> Reply:
    """`senses` is None until every joint has been measured. `ready`: the servos that it needs are set up."""
    reply = Reply(time_s=motion.now_s, id=command.id)
    try:
        reply.data = _dispatch(motion, command, senses, ready) or {}
    except (InputError, RunError) as error:
        reply.refusal, reply.bad_input = str(error), isinstance(error, InputError)
    return reply


def prepare(motion: Motion, command: CoreCommand) -> Iterator[None]:
    """Do a command's slow work ahead, a piece at a time. It only fills caches, so no result depends on it."""
    with suppress(Exception):  # `obey` meets it again, and answers
        if isinstance(command, Gaits):
            _ = motion.tuning.between_drives.listing
        elif isinstance(command, Drive):
            setup = motion.tuning.for_drive(command.settings).in_force
            yield
            setup.gait(command.gait)
        elif isinstance(command, Tune):
            tuning = motion.tuning.retuned(command.settings, reset=command.reset)
            yield
            _ = tuning.between_drives.suited, tuning.at_start.suited
            if running := motion.state.running:
                tuning.in_force.gait(running.name)


def _dispatch(
    motion: Motion, command: CoreCommand, senses: Senses | None, ready: bool
) -> dict[str, Any] | None:
    match command:
        case Steer():
            _steer(motion, command, senses)
        case Drive():
            return _drive(motion, command, senses if ready else None)
        case Stop():
            lease = motion.state.lease
            if command.holder is None:
                motion.halt()
            elif lease and lease.command.holder == command.holder:
                motion.stop("stopped", "Stopped")
        case Relax() | Estop():
            motion.relax(estop=isinstance(command, Estop))
        case Reset():
            motion.reset()
        case Zero():
            _zero(motion, senses)
        case Tune():
            return _tune(motion, command)
        case Fix():
            _fix(motion, command, senses)
        case Sight():
            _sight(motion, command, senses)
        case Gaits():
            return {"gaits": motion.tuning.between_drives.listing}
        case _:
            assert_never(command)
    return None


def _drive(motion: Motion, command: Drive, senses: Senses | None) -> dict[str, Any]:
    catalogue, trail = motion.setup.catalogue, motion.state.whereabouts.trail
    if command.retrace:
        command = retracing.first_drive(command, trail, motion.setup, senses)
    if command.gait not in catalogue.gaits:
        raise InputError(f"There is no gait {command.gait!r}; use one of {', '.join(catalogue.gaits)}.")
    if command.law is not None and command.law not in catalogue.laws:
        raise InputError(f"There is no law {command.law!r}; use one of {', '.join(catalogue.laws)}.")
    if command.path_m and sets_heading(command):
        raise InputError("A path sets the heading itself; give one or the other.")
    check_ids(command.without, motion.setup.settings.body.ids)
    tuning = motion.tuning.for_drive(command.settings)
    setup, changes = tuning.in_force, tuning.drive_changes
    if obstacle := catalogue.obstacle(command.gait, setup.settings, setup.model):
        raise InputError(f"This robot cannot use the gait {command.gait}: {obstacle.rstrip('.')}.")
    senses = _ready_to_move(motion, command, senses)
    joints = enumerate(zip(setup.settings.body.ids, motion.readings.flags, strict=True))
    senses.limp = [joint for joint, (each, flags) in joints if each in command.without and flags is None]
    if senses.limp and command.path_m:
        raise InputError(
            "With a silent joint there is no position, so it cannot follow a path; give a heading."
        )
    try:
        with BlameGait():
            gait = setup.gait(command.gait)
        _check_goal(gait, senses, opening_goal(command, gait, trail, senses, senses.heading_rad))
    except GaitError as error:
        raise RunError(f"The gait {command.gait} {error}.") from None
    if changes:
        motion.events.say("tuned", f"For this drive: {_listed(changes)}")
    try:
        motion.take_lease(command, tuning, senses)
    except GaitError as error:
        motion.fail(command.gait, error)
    return {"settings": changes}


def _ready_to_move(motion: Motion, command: Drive, senses: Senses | None) -> Senses:
    state, book = motion.state, motion.book
    if state.estopped:
        raise RunError("The emergency stop is latched. Run `snakebot reset` first.")
    if state.anchored and (command.fresh or not state.running or state.running.name != command.gait):
        raise RunError(
            "It is gripping a channel or a pipe, and that would let go. Hold the robot and run `snakebot relax` first."
        )
    gait = motion.setup.catalogue.gaits[command.gait]
    present = book.at_least(Response.HOLD_IF_STEERING if gait.needs_imu else Response.HOLD)
    if faults := unexcused(present, command.without):
        raise RunError(f"There is a fault. {faults[0]}{motion.offer_words(command)}")
    if faults := unexcused(
        (book.present.get(key, old) for key, old in book.latched.items()), command.without
    ):
        raise RunError(
            f"A fault is latched; `snakebot reset` clears it. {faults[0]}{motion.offer_words(command)}"
        )
    if senses is None:
        raise RunError("The servos are still being set up. Try again in a moment.")
    if command.issued_s < state.last_stop_s:
        raise RunError("The command is older than the last stop. Give it again if it still stands.")
    if abs(motion.now_s - command.issued_s) > OLDEST_DRIVE_S:
        raise RunError(f"The command's time is over {OLDEST_DRIVE_S:g} s off the robot's. Give it again.")
    if gait.needs_belly and not state.anchored and (tipped := tipped_over(motion.setup.chassis, senses)):
        raise RunError(
            f"The gait {gait.name} needs the robot on its belly, but {tipped.seen}. {tipped.remedy}."
        )
    ids = motion.setup.settings.body.ids
    for number, angle in enumerate(senses.angles_rad.tolist(), start=1):
        if abs(angle) > math.pi and ids[number - 1] not in command.without:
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
    if not given(command):
        motion.renew(lease)
        return
    if lease.retracing:
        retracing.check_goals(command)
        motion.steer(lease, command, None, senses)
        return
    on_path = lease.path or lease.command.path_m
    if on_path and sets_heading(command):
        raise InputError("This drive follows a path, which sets the heading itself.")
    if command.path_m and not on_path:
        raise InputError("This drive follows no path; start another with the waypoints.")
    gait = motion.setup.gait(lease.command.gait)
    moving = running if lease.stage == "moving" else None
    goal = moving.goal if moving else first_goal(lease.command, gait, senses, senses.heading_rad)
    goal = steered(goal, command, gait, senses)
    senses.limp = running.limp if running else motion.readings.guessed
    try:
        _check_goal(gait, senses, goal)
    except GaitError as error:
        raise RunError(f"The gait {gait.name} {error}.") from None
    motion.steer(lease, command, goal, senses)


def _zero(motion: Motion, senses: Senses | None) -> None:
    if motion.state.lease:
        raise RunError("The heading cannot be zeroed while driving. Run `snakebot stop` first.")
    if senses is None or not senses.oriented:
        raise RunError("There is no heading to zero: it takes the IMU and every servo.")
    motion.zero()
    motion.events.say("zeroed", "The present heading is 0")


def _tune(motion: Motion, command: Tune) -> dict[str, Any]:
    if command.settings or command.reset:
        tuning = motion.tuning.retuned(command.settings, reset=command.reset)
        if running := motion.state.running:
            try:
                with BlameGait():
                    tuning.in_force.gait(running.name)
            except GaitError as error:
                raise InputError(f"With those settings the gait {running.name} {error}.") from None
        motion.retune(tuning)
        motion.events.say("tuned", _listed(command.settings) or "Back to the settings at start-up")
    now, started = motion.tuning.between_drives, motion.tuning.at_start
    return {
        "settings": now.flat | now.suited,
        "started": started.flat | started.suited,
        "suited": {"settings": list(now.suited), "started": list(started.suited)},
    }


def _fix(motion: Motion, command: Fix, senses: Senses | None) -> None:
    if command.position_m is None and command.heading_deg is None:
        raise InputError("A fix needs a position, a heading or both.")
    links = motion.setup.model.body.joint_count + 1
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
        motion.setup.estimator.fix(motion.estimate, observed)


def _sight(motion: Motion, command: Sight, senses: Senses | None) -> None:
    if senses and command.travel_m is not None and motion.is_crawling():
        motion.state.whereabouts.progress.see(command.travel_m, command.over_s, senses.speed_m_s)
    if senses and senses.oriented and not (motion.is_spatial() or motion.readings.guessed):
        for tag in command.tags:
            angles_rad = math.radians(tag.head_yaw_deg), math.radians(tag.doubt_deg)
            landmark = Landmark(complex(*tag.place_m), complex(*tag.offset_m), *angles_rad)
            motion.setup.estimator.sight(motion.estimate, command.time_s, landmark)


def _listed(changes: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in changes.items())
