"""What a client has heard from its robot. A subclass says how messages travel and how time passes."""

import itertools
import secrets
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import msgspec

from robot.errors import RunError
from robot.link.connection import accepted
from robot.link.messages import AnyNotice, Command, Event, Reply, Status

RENEW_S = 0.2
SILENCE_S = 10.0
MOST_EVENTS = 1000


@dataclass
class OwnDrive:
    detached: bool
    holder: str = field(default_factory=lambda: f"script-{secrets.token_hex(6)}")
    ending: Event | None = None
    over: threading.Event = field(default_factory=threading.Event)


class Session(ABC):
    def __init__(self) -> None:
        self.status: Status | None = None
        self.events: deque[Event] = deque(maxlen=MOST_EVENTS)
        self.feeds: dict[object, deque[Status]] = {}
        self.drives: WeakValueDictionary[str | None, OwnDrive] = WeakValueDictionary()  # by holder
        self.changed = threading.Condition()  # guards all of the above
        self.latest_s = 0.0  # the latest robot time heard
        self._numbers = itertools.count(1)
        self._replies: dict[int, Reply | None] = {}
        self._failure: str | None = None

    @abstractmethod
    def now_s(self) -> float:
        """The clock on which this client waits."""

    @abstractmethod
    def robot_time_s(self) -> float: ...

    @abstractmethod
    def keep_renewed(self, drive: OwnDrive, wanted: Callable[[], bool]) -> None:
        """Renew its lease every RENEW_S until it is over, but only while that is `wanted`."""

    @abstractmethod
    def _transmit(self, command: Command) -> None: ...

    @abstractmethod
    def _pass_time(self, until: Callable[[], object], timeout_s: float | None) -> None: ...

    def send(self, command: Command) -> None:
        """Send without waiting for the reply."""
        if self._failure:
            raise RunError(self._failure)
        self._transmit(command)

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
            self._pass_time(lambda: condition() or self._failure, timeout_s)
            if self._failure and not condition():
                raise RunError(self._failure)
            return condition()

    def close(self) -> None:
        self._fail("the connection to the robot has been closed")

    def _fail(self, text: str) -> None:
        with self.changed:
            self._failure = self._failure or text
            self.changed.notify_all()

    def _hear(self, notice: AnyNotice) -> None:
        with self.changed:
            self.latest_s = max(self.latest_s, notice.time_s)
            if isinstance(notice, Event):
                self.events.append(notice)
                if notice.kind == "ended" and (drive := self.drives.get(notice.holder)):
                    drive.ending = notice
                    drive.over.set()
            elif isinstance(notice, Status):
                if self.status is None or notice.time_s > self.status.time_s:  # an `Ask` may repeat one
                    for feed in self.feeds.values():
                        feed.append(notice)
                self.status = notice
            elif notice.id in self._replies:
                self._replies[notice.id] = notice
            self.changed.notify_all()
