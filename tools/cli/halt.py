"""`stop`, `relax`, `estop`, `reset` and `zero`."""

import time

import click

from robot.link.connection import Connection, NoServiceError, ask_service
from robot.link.messages import Estop, Relax, Reset, Zero
from robot.service import halting
from robot.service.latch import is_latched, set_latch
from robot.service.signals import uninterrupted
from robot.settings.configuration import Configuration
from robot.settings.last_run import locate
from tools.cli.options import configuration_options, configured


@click.command()
@configuration_options
def stop(config: str | None, sets: tuple[str, ...]) -> None:
    """End the drive and hold still. An idle robot stays limp.

    \b
    Example:
      snakebot stop
    """
    click.echo(f"Stopped. The state is {halting.stop(locate(config, sets)).state}.")


@click.command()
@configuration_options
@click.option("--direct", is_flag=True, help="Go straight to the port, without asking the service.")
def relax(config: str | None, sets: tuple[str, ...], direct: bool) -> None:
    """Take torque off. It works with no service running, and with broken settings.

    It exits with 1, and names them, unless all the servos confirm.

    \b
    Example:
      snakebot relax
    """
    with uninterrupted():
        halting.take_torque_off(locate(config, sets), Relax(), direct=direct)
    click.echo("Torque is off.")


@click.command()
@configuration_options
def estop(config: str | None, sets: tuple[str, ...]) -> None:
    """Take torque off, and refuse all motion until `reset`, even after a restart.

    It exits with 1 unless all the servos confirm and the latch is saved.

    \b
    Example:
      snakebot estop
    """
    with uninterrupted():
        halting.take_torque_off(locate(config, sets), Estop())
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
            # On a slow computer, a loop that is starting would obey it after we had given up waiting.
            while not connection.status().loop.ticks:
                time.sleep(0.1)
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
