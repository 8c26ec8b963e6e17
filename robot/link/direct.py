"""The loop's own socket, on which it takes stops when the supervisor does not pass them on.

Each datagram is one JSON command, and is answered with the status after the next tick.
"""

import socket
from contextlib import suppress
from pathlib import Path

import msgspec

from robot.link.messages import Ask, Estop, Relax, Status, Stop

DirectCommand = Stop | Relax | Estop | Ask
MOST_A_TICK = 4
_LARGEST_BYTES = 1 << 17
_decoder: msgspec.json.Decoder[DirectCommand] = msgspec.json.Decoder(DirectCommand)


def _address(command_socket: Path) -> str:
    return f"{command_socket}.loop"


class DirectListener:
    """The loop's end, which never blocks. The file's permissions guard it, as they do the command socket."""

    def __init__(self, command_socket: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self.askers: list[bytes] = []
        Path(_address(command_socket)).unlink(missing_ok=True)
        self.socket.bind(_address(command_socket))

    def take(self) -> list[Stop | Relax | Estop]:
        commands = []
        with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
            for _ in range(MOST_A_TICK):
                data, asker = self.socket.recvfrom(1000)
                command = _decoder.decode(data)
                self.askers += [asker] if asker else []
                if not isinstance(command, Ask):
                    commands.append(msgspec.structs.replace(command, id=0))  # ids are the supervisor's
        return commands

    def answer(self, status: Status) -> None:
        while self.askers:
            with suppress(OSError):
                self.socket.sendto(msgspec.json.encode(status), self.askers.pop())


def tell_loop(command_socket: Path, command: DirectCommand) -> bool:
    """Whether a loop is there to get it. One that is frozen obeys on waking."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as line:
        try:
            line.sendto(msgspec.json.encode(command), _address(command_socket))
        except OSError as error:
            return isinstance(error, BlockingIOError)  # its queue is full of our own words
    return True


def ask_loop(command_socket: Path, command: DirectCommand, timeout_s: float) -> Status | None:
    """None if there is no loop, or if it does not answer in time."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, suppress(OSError, msgspec.DecodeError):
        line.settimeout(timeout_s)
        line.bind("")  # the kernel makes up an address, for the answer
        line.sendto(msgspec.json.encode(command), _address(command_socket))
        return msgspec.json.decode(line.recv(_LARGEST_BYTES), type=Status)
    return None
