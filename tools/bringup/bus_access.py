"""How every bring-up tool gets at the servo bus."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import click

from drivers.st3035.bus import Bus
from drivers.st3035.port import open_port
from robot.errors import RunError
from robot.service.signals import interruptible
from robot.settings.configuration import Configuration
from tools.sim.remote import is_serving

mock_option = click.option("--mock", is_flag=True, help="Use the robot of a running `snakebot mockbus`.")


def port_name(configuration: Configuration, mock: bool) -> str:
    if not mock:
        return configuration.settings.bus.port
    require_mock(configuration)
    return str(configuration.paths.mock_port)


def require_mock(configuration: Configuration) -> None:
    if not is_serving(configuration.paths):
        raise RunError("No mock robot is running. Start `snakebot mockbus` in another terminal.")


@contextmanager
def open_bus(configuration: Configuration, mock: bool) -> Iterator[Bus]:
    """Hold the bus alone. If the service has it, DeviceError says how to free it.

    Meanwhile every signal that ends or suspends a process raises KeyboardInterrupt, so that `finally` blocks run.
    """
    port = open_port(port_name(configuration, mock), configuration.settings.bus.baud)
    with closing(port), interruptible(may_have_torque_on=True):
        yield Bus(port, time)
