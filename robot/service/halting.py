"""Stopping the robot from outside the service, by whichever way still works, and confirming it.

The ways are the supervisor's socket, the loop's own socket, and last the servos' port.
"""

import time
from contextlib import ExitStack, suppress

from drivers.trouble import DeviceError, Fault
from robot.errors import RunError
from robot.link.confirming import LOOK_EVERY_S, SWITCH_OFF, confirm_torque_off, unconfirmed
from robot.link.connection import Connection, NoServiceError
from robot.link.direct import ask_loop, tell_loop
from robot.link.messages import Ask, Estop, Relax, Reply, Status, Stop
from robot.service.latch import set_latch
from robot.service.torque_off import broadcast_on, is_locked, release_on, signal_loop
from robot.settings.last_run import RobotAddress

ANSWER_S = 0.06  # then torque is taken off past the service
GIVE_UP_S = 0.7  # a loop that has slept for this long goes limp when it wakes
PATIENCE_S = 3.0  # for a service that is slow to answer, and for its disk


def stop(robot: RobotAddress) -> Status:
    """Returns the status after the stop."""
    with Connection(robot.paths.socket) as connection:
        connection.send(Stop())
        for _ in range(round(PATIENCE_S / GIVE_UP_S)):
            if isinstance(connection.receive(2 * ANSWER_S), Reply):
                return connection.status()
            if status := ask_loop(robot.paths.socket, Stop(), GIVE_UP_S):
                return status
    raise RunError("The service does not answer. `snakebot estop` takes torque off without it.")


def take_torque_off(robot: RobotAddress, command: Relax | Estop, *, direct: bool = False) -> None:
    """Returns only if every servo has confirmed and, for an emergency stop, the latch is on the disk."""
    with ExitStack() as stack:
        connection = None if direct else _tell_supervisor(robot, command, stack)
        unreleased = None
        try:
            _confirm(robot, command, connection)
        except RunError as error:
            unreleased = str(error)
        # The disk comes last.
        unsaved = _why_unsaved(robot, connection) if isinstance(command, Estop) else None
    if unreleased or unsaved:
        raise RunError(f"{unreleased or 'Torque is off.'} {unsaved or ''}".strip())


def _tell_supervisor(robot: RobotAddress, command: Relax | Estop, stack: ExitStack) -> Connection | None:
    """None unless it answers. Until it does, torque is taken off past it."""
    give_up_s = time.monotonic() + GIVE_UP_S
    with suppress(NoServiceError):
        connection = stack.enter_context(Connection(robot.paths.socket, timeout_s=ANSWER_S))
        connection.send(command)
        while not isinstance(connection.receive(ANSWER_S), Reply):
            _interrupt(robot, command)
            if time.monotonic() > give_up_s:
                return None
        return connection
    return None


def _confirm(robot: RobotAddress, command: Relax | Estop, connection: Connection | None) -> None:
    """A loop that runs asks the servos itself, since two readers on the wire would garble each other."""
    untold = [] if connection else _interrupt(robot, command)

    def look() -> Status | None:
        return connection.status() if connection else ask_loop(robot.paths.socket, Ask(), GIVE_UP_S / 2)

    if (first := look()) and first.loop.ticks:
        confirm_torque_off(first, look, time.sleep)
    else:
        _confirm_through_port(robot, untold)


def _ports(robot: RobotAddress) -> list[str]:
    mock = robot.paths.mock_port
    return [str(mock), robot.port] if mock.exists() else [robot.port]


def _interrupt(robot: RobotAddress, command: Relax | Estop) -> list[str]:
    """Tell the loop and broadcast. Returns the ports that are held by a process that could not be told."""
    told, untold = tell_loop(robot.paths.socket, command), []
    for port in _ports(robot):
        with suppress(DeviceError):
            broadcast_on(port, robot.baud)
            if not told and is_locked(port, robot.baud) and not signal_loop(port, command):
                untold.append(port)
    return untold


def _confirm_through_port(robot: RobotAddress, untold: list[str]) -> None:
    errors = []
    for port in _ports(robot):
        try:
            silent = release_on(port, robot.baud, robot.ids)
        except DeviceError as error:
            errors.append(error)
            continue
        if port in untold:
            raise RunError(
                f"Torque-off was sent, but another process holds {port} and may undo it. {SWITCH_OFF}"
            )
        if silent:
            raise unconfirmed(silent)
        if not robot.ids:
            raise RunError(f"Torque-off was sent on {port}, but the servos' ids are not known. {SWITCH_OFF}")
    if len(errors) == len(_ports(robot)):
        raise RunError(f"No service answers, and the servos cannot be reached. {errors[-1]} {SWITCH_OFF}")


def _why_unsaved(robot: RobotAddress, connection: Connection | None) -> str | None:
    try:
        if connection is None:
            set_latch(robot.paths.state, True)
            return None
        give_up_s = time.monotonic() + PATIENCE_S
        while not connection.ask(Ask()).get("latch_saved", True):  # an older service does not say
            for trouble in connection.status().troubles:
                if trouble.name == Fault.LATCH_UNSAVED:
                    return f"But {trouble.seen}. {trouble.remedy}."
            if time.monotonic() > give_up_s:
                raise RunError("The disk has stalled; the service keeps trying.")
            time.sleep(LOOK_EVERY_S)
    except RunError as error:
        return f"But the emergency stop will not outlive a restart. {error}"
    return None
