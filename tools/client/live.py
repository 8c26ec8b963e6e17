"""A session with a running service. Threads read and renew, so nothing backs up while the script is busy."""

import math
import threading
import time
from collections.abc import Callable
from typing import Protocol

from robot.errors import RunError
from robot.link.connection import Received
from robot.link.messages import LEASE_S, AnyNotice, Command, Event, Steer
from tools.client.session import RENEW_S, SILENCE_S, OwnDrive, Session

CLOCK_DRIFT = 2e-4  # more than two crystals differ by


class Transport(Protocol):
    def send(self, command: Command, /) -> None: ...

    def receive(self, timeout_s: float, /) -> Received | None: ...

    def close(self) -> None: ...


class LiveSession(Session):
    def __init__(self, connection: Transport) -> None:
        super().__init__()
        self._connection = connection
        self._heard_s = time.monotonic()
        self._clock_offset_s = -math.inf
        self._sending = threading.Lock()
        self._reader = threading.Thread(target=self._read, name="snakebot reader", daemon=True)
        self._reader.start()

    def now_s(self) -> float:
        return time.monotonic()

    def robot_time_s(self) -> float:
        """Behind by no more than the quickest delivery lately."""
        return time.monotonic() + self._clock_offset_s

    def keep_renewed(self, drive: OwnDrive, wanted: Callable[[], bool]) -> None:
        threading.Thread(target=self._renew, args=[drive, wanted], name="snakebot lease", daemon=True).start()

    def close(self) -> None:
        super().close()
        self._reader.join()
        self._connection.close()

    def _transmit(self, command: Command) -> None:
        with self._sending:
            self._connection.send(command)

    def _pass_time(self, until: Callable[[], object], timeout_s: float | None) -> None:
        self.changed.wait_for(until, timeout_s)

    def _read(self) -> None:
        try:
            while not self._failure:
                notice, now_s = self._connection.receive(0.05), time.monotonic()
                if isinstance(notice, AnyNotice):
                    drift_s = CLOCK_DRIFT * (now_s - self._heard_s)
                    self._clock_offset_s = max(self._clock_offset_s - drift_s, notice.time_s - now_s)
                    self._heard_s = now_s
                    self._hear(notice)
                elif now_s - self._heard_s > SILENCE_S:
                    raise RunError(f"nothing has come from the robot for {SILENCE_S:g} s")
        except RunError as error:
            self._fail(str(error))

    def _renew(self, drive: OwnDrive, wanted: Callable[[], bool]) -> None:
        """One renewal at a time: if the link stalls either way, none follows, and the robot stops."""
        sent_s = renewed_s = time.monotonic()
        while not drive.over.wait(sent_s + RENEW_S - time.monotonic()) and threading.main_thread().is_alive():
            sent_s = time.monotonic()
            try:
                if wanted():
                    self.request(Steer(holder=drive.holder))
                    renewed_s = sent_s
            except RunError as error:
                # After so long the drive is over, and the robot's word of it was lost.
                if sent_s - renewed_s > 2 * LEASE_S and not drive.ending:
                    text, holder = str(error), drive.holder
                    self._hear(
                        Event(time_s=self.latest_s, kind="ended", text=text, holder=holder, outcome="expired")
                    )
