"""JSON lines over a socket that never blocks, with a bounded queue that drops."""

import socket

import msgspec

from robot.messages import MOST_MESSAGE_BYTES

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
        self.queued = bytearray()
        self._most_queued_bytes, self._longest = most_queued_bytes, longest
        self._partial = b""

    def put(self, message: object) -> bool:
        """Queue a message for `flush`. False if the queue is full and it was dropped."""
        if len(self.queued) > self._most_queued_bytes:
            return False
        _encoder.encode_into(message, self.queued, -1)
        self.queued += b"\n"
        return True

    def flush(self) -> None:
        """Send as much of the queue as fits now."""
        if self.queued:
            try:
                del self.queued[: self.socket.send(self.queued)]
            except BlockingIOError:
                pass
            except OSError:
                raise LineClosedError from None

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
