"""The mock bus in real time, on a pseudo-terminal or a real serial port, for a select loop to drive.

Each pass of that loop: wait on `descriptors()` until `due_s()`, then call `serve(now_s, catch_up)`.
"""

import fcntl
import math
import os
import struct
import sys
import tty
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from drivers.mock.st3035.wire import Wire
from drivers.st3035.port import open_port

_USB_FRAME_S = 0.001
_TCGETS2 = 0x802C542A  # Linux's call for a terminal's settings with the bit rate as a number
_TERMIOS2 = struct.Struct("40xI")


class Endpoint(ABC):
    path: str  # what a host opens

    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def due_s(self) -> float:
        """When `serve` next has replies to pass on, or infinity. They go in packets, as over USB."""
        return min(self._wire.arrival_s(1) + _USB_FRAME_S, self._wire.last_arrival_s())

    def serve(self, now_s: float, catch_up: Callable[[float], None] = lambda _: None) -> None:
        """Never blocks. `catch_up(time_s)` may bring the world up to date before the servos act."""
        if request := self._read():
            self._wire.send(request, now_s, self._host_baud(), catch_up)
        if now_s >= self.due_s():
            self._write(self._wire.receive(now_s))

    @abstractmethod
    def descriptors(self) -> list[int]: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _read(self) -> bytes: ...

    @abstractmethod
    def _write(self, data: bytes) -> None: ...

    @abstractmethod
    def _host_baud(self) -> int | None: ...


class TerminalEndpoint(Endpoint):
    """A pseudo-terminal behind the symbolic link `link`, which is there while `wire.plugged` is."""

    def __init__(self, wire: Wire, link: Path) -> None:
        super().__init__(wire)
        self.path = str(link)
        self._link = link
        self._ends: list[int] = []
        self._follow_plug()

    def descriptors(self) -> list[int]:
        self._follow_plug()
        return self._ends[:1]

    def close(self) -> None:
        if self._ends:
            self._link.unlink(missing_ok=True)
        while self._ends:
            os.close(self._ends.pop())
        self._wire.receive(math.inf)

    def _follow_plug(self) -> None:
        if not self._wire.plugged:
            self.close()
        elif not self._ends:
            # Holding the host's end too keeps the terminal alive while hosts come and go.
            ours, hosts = self._ends = list(os.openpty())
            tty.setraw(hosts)
            os.set_blocking(ours, False)
            if self._link.is_symlink():
                self._link.unlink()
            self._link.symlink_to(os.ttyname(hosts))

    def _read(self) -> bytes:
        for descriptor in self.descriptors():
            with suppress(BlockingIOError):
                return os.read(descriptor, 4096)
        return b""

    def _write(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # nobody is reading, so the bytes are lost
            os.write(self._ends[0], data)

    def _host_baud(self) -> int | None:
        if sys.platform != "linux":
            return None
        settings = fcntl.ioctl(self._ends[1], _TCGETS2, bytes(_TERMIOS2.size))
        return int(_TERMIOS2.unpack(settings)[0])


class SerialEndpoint(Endpoint):
    """A real serial port, which has wire time and latency of its own. Raises DeviceError if it fails."""

    def __init__(self, wire: Wire, path: str, baud: int) -> None:
        super().__init__(wire)
        self.path = path
        self._port = open_port(path, baud)
        wire.leave_timing_to_hardware()

    def descriptors(self) -> list[int]:
        return [self._port.fileno()]

    def close(self) -> None:
        self._port.close()

    def _read(self) -> bytes:
        data = self._port.read(0, 0.0)
        if not data:
            self._port.write(b"")  # a port that has gone reads as empty for ever, and only a write tells
        return data if self._wire.plugged else b""

    def _write(self, data: bytes) -> None:
        self._port.write(data)

    def _host_baud(self) -> int:
        return self._port.baud
