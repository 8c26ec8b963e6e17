"""JSON lines over a socket that never blocks, with a bounded queue that drops."""

import socket
from collections import deque
from itertools import islice

import msgspec

from robot.link.messages import MOST_MESSAGE_BYTES

_LINES_A_SEND = 64

_encoder = msgspec.json.Encoder()


class LineClosedError(Exception):
    """The other end has gone."""


class LineTooLongError(Exception):
    pass


class Line:
    def __init__(
        self, connection: socket.socket, most_queued_bytes: int, longest: int = MOST_MESSAGE_BYTES
    ) -> None:
        connection.setblocking(False)
        self.socket = connection
        # Line by line: one buffer would be copied whole as it grew, within the loop's tick.
        self.queued: deque[bytes] = deque()
        self._queued_bytes = 0
        self._most_queued_bytes, self._longest = most_queued_bytes, longest
        self._partial = b""

    def put(self, message: object) -> bool:
        """Queue a message for `flush`. False if the queue is full and it was dropped."""
        if self._queued_bytes > self._most_queued_bytes:
            return False
        line = _encoder.encode(message) + b"\n"
        self.queued.append(line)
        self._queued_bytes += len(line)
        return True

    def flush(self) -> None:
        """Send as much of the queue as fits now. If the other end has gone, the queue is emptied."""
        while queued := self.queued:
            try:
                sent = self.socket.sendmsg(islice(queued, _LINES_A_SEND))
            except BlockingIOError:
                return
            except OSError:
                queued.clear()
                self._queued_bytes = 0
                raise LineClosedError from None
            self._queued_bytes -= sent
            while queued and sent >= len(queued[0]):
                sent -= len(queued.popleft())
            if sent:
                queued[0] = queued[0][sent:]
                return

    def take(self) -> list[bytes]:
        """The whole lines that have arrived, from one bounded read."""
        try:
            chunk = self.socket.recv(1 << 16)
        except BlockingIOError:
            return []
        except OSError:
            chunk = b""
        if not chunk:
            raise LineClosedError
        *lines, self._partial = (self._partial + chunk).split(b"\n")
        if max(map(len, [*lines, self._partial])) > self._longest:
            raise LineTooLongError
        return lines
