"""`stop`, `relax`, `estop`, `reset` and `zero`."""

import time
from contextlib import suppress

import click

from drivers.trouble import DeviceError, Fault
from robot.errors import RunError
from robot.link.connection import Connection, NoServiceError, ask_service
from robot.link.messages import Estop, Relax, Reply, Reset, Status, Stop, Zero
from robot.service.latch import is_latched, set_latch
from robot.service.torque_off import broadcast_on, is_locked, release_on, signal_loop
from robot.settings.configuration import Configuration
from robot.settings.last_run import RobotAddress, locate
from tools.cli.options import configuration_options, configured

ANSWER_S = 0.06  # then the command goes to the port itself
GIVE_UP_S = 0.7  # a loop that has slept for this long goes limp when it wakes
UNREACHED = (Fault.ADAPTER_LOST, Fault.SERVO_SILENT, Fault.TORQUE_STUCK)
SWITCH_OFF = "If the servos have power, switch it off."


@click.command()
@configuration_options
def stop(config: str | None, sets: tuple[str, ...]) -> None:
    """End the drive and hold still. An idle robot stays limp.

    \b
    Example:
      snakebot stop
    """
    with Connection(locate(config, sets).paths.socket) as connection:
        connection.ask(Stop())
        click.echo(f"Stopped. The state is {connection.status().state}.")


@click.command()
@configuration_options
@click.option("--direct", is_flag=True, help="Go straight to the port, without asking the service.")
def relax(config: str | None, sets: tuple[str, ...], direct: bool) -> None:
    """Take torque off. It works with no service running, and with broken settings.

    \b
    Example:
      snakebot relax
    """
    robot = locate(config, sets)
    if direct or not _through_service(robot, Relax()):
        _through_port(robot, Relax())
    click.echo("Torque is off.")


@click.command()
@configuration_options
def estop(config: str | None, sets: tuple[str, ...]) -> None:
    """Take torque off, and refuse all motion until `reset`, even after a restart.

    \b
    Example:
      snakebot estop
    """
    robot = locate(config, sets)
    if not _through_service(robot, Estop()):
        try:
            _through_port(robot, Estop())
        finally:
            set_latch(robot.paths.state, True)  # the disk comes last
    click.echo("Emergency stop: torque is off. `snakebot reset` allows motion again.")


@click.command()
@configured
def reset(configuration: Configuration) -> None:
    """Clear a latched emergency stop or fault. Nothing moves.

    \b
    Example:
      snakebot reset
    """
    try:
        with Connection(configuration.paths.socket) as connection:
            connection.ask(Reset())
            click.echo(f"Reset. The state is {connection.status().state}.")
    except NoServiceError:
        if not is_latched(configuration.paths.state):
            raise
        set_latch(configuration.paths.state, False)
        click.echo("The emergency stop is cleared. No service is running.")


@click.command()
@configured
def zero(configuration: Configuration) -> None:
    """Make the present heading 0. Refused while driving.

    \b
    Example:
      snakebot zero
    """
    ask_service(configuration.paths.socket, Zero())
    click.echo("The present heading is 0.")


def _ports(robot: RobotAddress) -> list[str]:
    mock = robot.paths.mock_port
    return [str(mock), robot.port] if mock.exists() else [robot.port]


def _through_service(robot: RobotAddress, command: Relax | Estop) -> bool:
    """Whether the service did it. While it does not answer, torque is taken off past it."""
    give_up_s = time.monotonic() + GIVE_UP_S
    with suppress(NoServiceError), Connection(robot.paths.socket, timeout_s=ANSWER_S) as connection:
        connection.send(command)
        while not isinstance(connection.receive(ANSWER_S), Reply):
            _interrupt(robot, command)
            if time.monotonic() > give_up_s:
                return False
        _check_reached(connection.status())
        return True
    return False


def _interrupt(robot: RobotAddress, command: Relax | Estop) -> list[str]:
    """Broadcast, and tell any loop that holds a port. Returns the ports whose holder could not be told."""
    untold = []
    for port in _ports(robot):
        with suppress(DeviceError):
            broadcast_on(port, robot.baud)
            if is_locked(port, robot.baud) and not signal_loop(port, command):
                untold.append(port)
    return untold


def _check_reached(status: Status) -> None:
    unreached = [each for each in status.troubles if each.name in UNREACHED]
    if unreached and all(angle is None for angle in status.joints.angles_deg):
        raise RunError(
            f"The service has stopped, but cannot confirm that torque is off. {unreached[0]} {SWITCH_OFF}"
        )
    for trouble in unreached:
        click.echo(f"Warning: {trouble} {SWITCH_OFF}", err=True)


def _through_port(robot: RobotAddress, command: Relax | Estop) -> None:
    untold = _interrupt(robot, command)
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
        if silent and len(silent) == len(robot.ids):
            raise RunError(f"Torque-off was sent on {port}, but no servo confirmed it. {SWITCH_OFF}")
        if silent:
            listed = ", ".join(map(str, silent))
            click.echo(f"Warning: no confirmation from servo {listed}. {SWITCH_OFF}", err=True)
    if len(errors) == len(_ports(robot)):
        raise RunError(f"No service answers, and the servos cannot be reached. {errors[-1]} {SWITCH_OFF}")
