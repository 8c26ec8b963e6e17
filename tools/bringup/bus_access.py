"""How every bring-up tool gets at the servo bus, and how it is interrupted."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import click

from drivers.st3035.bus import Bus
from drivers.st3035.port import open_port
from robot.errors import RunError
from robot.service.launch import ENDING_SIGNALS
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

    Meanwhile every signal that ends a process raises KeyboardInterrupt, so that `finally` blocks run.
    """
    port = open_port(port_name(configuration, mock), configuration.settings.bus.baud)
    with closing(port), _handling(_interrupt):
        yield Bus(port, time)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put signals off until the end of the block, for a save or a torque-off that must not be cut short."""
    caught: list[int] = []
    with _handling(lambda number, _: caught.append(number)):
        yield
    if caught:
        raise KeyboardInterrupt


def _interrupt(_number: int, _frame: object) -> None:
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # a second one must not cut the clean-up short
    raise KeyboardInterrupt


@contextmanager
def _handling(handler: Callable[[int, object], None]) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in ENDING_SIGNALS}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)
