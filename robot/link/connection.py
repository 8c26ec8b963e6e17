"""A blocking client of the command socket."""

import select
import socket
import time
from collections import deque
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import msgspec

from robot.errors import InputError, RunError
from robot.link.messages import AnyNotice, Ask, Camera, Command, Lamp, Notice, Reply, Status

Received = AnyNotice | Lamp | Camera
_decoder: msgspec.json.Decoder[Received] = msgspec.json.Decoder(Received)
MOST_KEPT = 10_000


class NoServiceError(RunError):
    """Nothing is listening on the socket, or it has gone away."""


class Connection(AbstractContextManager["Connection"]):
    """Not for use from two threads at once, except that one may `send` while another receives."""

    def __init__(self, path: Path, timeout_s: float = 2.0) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(timeout_s)
        self._buffer = b""
        self._kept: deque[Received] = deque(maxlen=MOST_KEPT)
        self._last_id = 0
        try:
            self._socket.connect(str(path))
        except OSError as error:
            self._socket.close()
            if isinstance(error, PermissionError):
                raise NoServiceError(
                    f"No permission for {path}. Join the group snakebot and log in again."
                ) from None
            raise NoServiceError(
                f"No service is running at {path}. Start one with `snakebot run`, `snakebot run --mock` "
                "or `sudo systemctl start snakebot`."
            ) from None

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def send(self, message: Command | Notice) -> None:
        try:
            self._socket.sendall(msgspec.json.encode(message) + b"\n")
        except OSError:
            raise NoServiceError("The service has gone away.") from None

    def receive(self, timeout_s: float | None) -> Received | None:
        """The next message, or None if there was none in time."""
        return self._kept.popleft() if self._kept else self._read(timeout_s)

    def request(self, command: Command, timeout_s: float = 5.0) -> Reply:
        """Send a command and wait for its reply. What comes meanwhile is kept for `receive`."""
        self._last_id += 1
        self.send(msgspec.structs.replace(command, id=self._last_id))
        deadline_s = time.monotonic() + timeout_s
        while message := self._read(deadline_s - time.monotonic()):
            if isinstance(message, Reply) and message.id == self._last_id:
                return message
            self._kept.append(message)
        raise RunError("The service does not answer. `snakebot estop` takes torque off without it.")

    def ask(self, command: Command) -> dict[str, Any]:
        """The reply's data. A refusal is raised."""
        return accepted(self.request(command)).data

    def status(self) -> Status:
        self.ask(Ask())
        status = next(message for message in reversed(self._kept) if isinstance(message, Status))
        self._kept.remove(status)
        return status

    def _read(self, timeout_s: float | None) -> Received | None:
        deadline_s = None if timeout_s is None else time.monotonic() + timeout_s
        while b"\n" not in self._buffer:
            left_s = None if deadline_s is None else max(0.0, deadline_s - time.monotonic())
            if not select.select([self._socket], [], [], left_s)[0]:
                return None
            try:
                chunk = self._socket.recv(1 << 16)
            except OSError:
                chunk = b""
            if not chunk:
                raise NoServiceError("The service has gone away.")
            self._buffer += chunk
        line, _, self._buffer = self._buffer.partition(b"\n")
        try:
            return _decoder.decode(line)
        except msgspec.DecodeError as error:
            raise RunError(
                f"The service speaks another version ({error}). Restart it after an upgrade."
            ) from None


def ask_service(path: Path, command: Command) -> dict[str, Any]:
    with Connection(path) as connection:
        return connection.ask(command)


def accepted(reply: Reply) -> Reply:
    """The reply, unless it is a refusal, which is raised."""
    if reply.refusal is not None:
        raise InputError(reply.refusal) if reply.bad_input else RunError(reply.refusal)
    return reply
