"""What waits to be sent to one web client. Adding never waits, and what is kept is bounded."""

import asyncio
import time
from collections import deque

import msgspec

from robot.link.messages import Event

MOST_WAITING_BYTES = 250_000
STATUS_START = b'{"type":"status"'


class Outbox:
    def __init__(self) -> None:
        self._status: bytes | None = None
        self._others: deque[bytes] = deque()
        self._waiting_bytes = 0
        self._dropped = 0
        self._filled = asyncio.Event()
        self.pings: deque[bytes] = deque(maxlen=1)  # an answer to the latest stands for all

    def add_ping(self, payload: bytes) -> None:
        self.pings.append(payload)
        self._filled.set()

    def add(self, notice: bytes) -> None:
        """A status replaces the one before it. Replies and events queue, and the oldest are dropped."""
        if notice.startswith(STATUS_START):
            self._status = notice
        else:
            self._others.append(notice)
            self._waiting_bytes += len(notice)
            while self._waiting_bytes > MOST_WAITING_BYTES and len(self._others) > 1:
                self._waiting_bytes -= len(self._others.popleft())
                self._dropped += 1
        self._filled.set()

    async def take(self) -> list[bytes]:
        """All that waits. The status comes first, so that it stays ahead of the reply to an `Ask`."""
        await self._filled.wait()
        self._filled.clear()
        notices = [self._status] if self._status else []
        if self._dropped:
            text = f"{self._dropped} replies and events were dropped, because this client did not read them"
            notices.append(msgspec.json.encode(Event(time_s=time.monotonic(), kind="note", text=text)))
        notices.extend(self._others)
        self._others.clear()
        self._status, self._waiting_bytes, self._dropped = None, 0, 0
        return notices
