"""What the processes of the head have in common: telling how they are, and answering commands."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, Protocol, TypeVar

from drivers.trouble import DeviceError, Trouble
from robot.errors import RunError
from robot.link.connection import Connection, NoServiceError
from robot.link.messages import Camera, Lamp, Reply, Report, SidePart

POLL_S = 0.2
FROZEN_S = 40  # longer than a camera may take to open

Order = TypeVar("Order", Camera, Lamp, contravariant=True)
Condition = tuple[dict[str, Any], Trouble | None]  # for `Status.parts`, and for `Status.warnings`


class Part(Protocol[Order]):
    def tend(self) -> Condition: ...

    def obey(self, command: Order) -> dict[str, Any]:
        """Return the reply's data, or refuse with a DeviceError or a RunError."""


class Absent:
    """A part that cannot be had until the owner has done something and restarted the service."""

    def __init__(self, data: dict[str, Any], trouble: Trouble) -> None:
        self._data = data
        self._trouble = trouble

    def tend(self) -> Condition:
        return self._data, self._trouble

    def obey(self, command: Camera | Lamp) -> dict[str, Any]:
        raise DeviceError(self._trouble)


def attend(connection: Connection, name: SidePart, part: Part[Any]) -> NoReturn:
    """Serve until the process is told to leave, or its library freezes it."""
    with ending_with_service():
        _serve(connection, name, part)


@contextmanager
def ending_with_service() -> Iterator[None]:
    try:
        yield
    except NoServiceError:
        # The service is ending, and its signal is on the way. Take it now, and not half-way through leaving.
        signal.raise_signal(signal.SIGTERM)
        raise


def _serve(connection: Connection, name: SidePart, part: Part[Any]) -> NoReturn:
    told: Condition | None = None
    reply: Reply | None = None
    while True:
        # A call that hangs in C can stop every thread. The kernel's alarm still ends the process.
        signal.alarm(FROZEN_S)
        if (condition := part.tend()) != told:
            data, trouble = told = condition
            connection.send(Report(part=name, data=data, trouble=trouble))
        if reply:  # after the report, so that whoever reads the reply finds the status up to date
            connection.send(reply)
        command = connection.receive(POLL_S)
        reply = _answer(part, command) if isinstance(command, Camera | Lamp) else None


def _answer(part: Part[Any], command: Camera | Lamp) -> Reply:
    try:
        return Reply(id=command.id, data=part.obey(command), time_s=time.monotonic())
    except (DeviceError, RunError) as error:
        return Reply(id=command.id, refusal=str(error), time_s=time.monotonic())
