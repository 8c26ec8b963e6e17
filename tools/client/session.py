"""Shares one connection to the robot between threads: replies find their callers, and the rest is kept."""

import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol

import msgspec

from robot.errors import RunError
from robot.link.connection import Received, accepted
from robot.link.messages import AnyNotice, Command, Event, Reply, Status

SILENCE_S = 10.0
MOST_EVENTS = 1000
CLOCK_DRIFT = 2e-4  # more than two crystals differ by


class Transport(Protocol):
    def send(self, command: Command, /) -> None: ...

    def receive(self, timeout_s: float, /) -> Received | None: ...

    def close(self) -> None: ...


class Session:
    """A thread reads all that the robot sends, so nothing backs up while the script is busy."""

    def __init__(self, wire: Transport, on_event: Callable[[Event], None]) -> None:
        self.status: Status | None = None
        self.events: deque[Event] = deque(maxlen=MOST_EVENTS)
        self.feeds: dict[object, deque[Status]] = {}
        self.changed = threading.Condition()  # guards all of the above
        self.latest_s = 0.0  # the latest robot time heard
        self._wire = wire
        self._on_event = on_event
        self._numbers = itertools.count(1)
        self._replies: dict[int, Reply | None] = {}
        self._heard_s = time.monotonic()
        self._clock_offset_s = -math.inf
        self._failure: str | None = None
        self._sending = threading.Lock()
        self._reader = threading.Thread(target=self._read, name="snakebot reader", daemon=True)
        self._reader.start()

    def send(self, command: Command) -> None:
        """Send without waiting for the reply."""
        if self._failure:
            raise RunError(self._failure)
        with self._sending:
            self._wire.send(command)

    def request(self, command: Command, timeout_s: float = SILENCE_S) -> Reply:
        """Send, wait for the reply, and raise if it is a refusal."""
        with self.changed:
            number = next(self._numbers)
            self._replies[number] = None
        try:
            self.send(msgspec.structs.replace(command, id=number))
            self.wait_for(lambda: self._replies[number] is not None, timeout_s)
        finally:
            with self.changed:
                reply = self._replies.pop(number)
        if reply is None:
            raise RunError(f"the robot did not answer within {timeout_s:g} s")
        return accepted(reply)

    def wait_for(self, condition: Callable[[], bool], timeout_s: float | None) -> bool:
        """Whether the condition came true in time. Raises if the connection fails first."""
        with self.changed:
            self.changed.wait_for(lambda: condition() or self._failure, timeout_s)
            if self._failure and not condition():
                raise RunError(self._failure)
            return condition()

    def robot_time_s(self) -> float:
        """The robot's clock now, behind by no more than the quickest delivery lately."""
        return time.monotonic() + self._clock_offset_s

    def close(self) -> None:
        self._fail("the connection to the robot has been closed")
        self._reader.join()
        self._wire.close()

    def _fail(self, text: str) -> None:
        with self.changed:
            self._failure = self._failure or text
            self.changed.notify_all()

    def _read(self) -> None:
        try:
            while not self._failure:
                notice = self._wire.receive(0.05)
                if isinstance(notice, AnyNotice):
                    self._file(notice)
                elif time.monotonic() - self._heard_s > SILENCE_S:
                    raise RunError(f"nothing has come from the robot for {SILENCE_S:g} s")
        except RunError as error:
            self._fail(str(error))

    def _file(self, notice: AnyNotice) -> None:
        now_s = time.monotonic()
        drift_s = CLOCK_DRIFT * (now_s - self._heard_s)
        self._clock_offset_s = max(self._clock_offset_s - drift_s, notice.time_s - now_s)
        self._heard_s = now_s
        with self.changed:
            self.latest_s = max(self.latest_s, notice.time_s)
            if isinstance(notice, Event):
                self.events.append(notice)
                self._on_event(notice)
            elif isinstance(notice, Status):
                if self.status is None or notice.time_s > self.status.time_s:  # an `Ask` may repeat one
                    for feed in self.feeds.values():
                        feed.append(notice)
                self.status = notice
            elif notice.id in self._replies:
                self._replies[notice.id] = notice
            self.changed.notify_all()
