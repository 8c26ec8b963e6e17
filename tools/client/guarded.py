"""The client of a command that someone runs at a terminal."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from robot.link.messages import Event, Status
from robot.service.signals import ENDING_OR_SUSPENDING, handling
from tools.client.robot import CutShort, Robot
from tools.client.terminal_guard import SILENCE_S, TerminalGuard, terminal_guard

UNREAD_S = 0.4  # a command that is stuck, as on a terminal that takes no more text, must not drive on


class GuardedRobot(Robot):
    """Its drive lasts only while `telemetry` is being read, the terminal answers and no signal has come."""

    _terminal: TerminalGuard | None = None
    _reason: str | None = None
    _read_s = 0.0

    @contextmanager
    def guarding(self) -> Iterator[bool]:
        """Gives whether there is a terminal to watch."""
        with ExitStack() as stack:
            self._terminal = stack.enter_context(terminal_guard())
            stack.enter_context(handling(ENDING_OR_SUSPENDING, self._interrupt))
            yield self._terminal is not None

    def telemetry(self, duration_s: float | None = None, *, backlog: int = 1) -> Iterator[Status]:
        self._check()
        for status in super().telemetry(duration_s, backlog=backlog):
            self._check()
            yield status

    def _interrupt(self, *_: object) -> None:
        self._reason = "Interrupted"

    def _check(self) -> None:
        self._read_s = time.monotonic()
        if self._terminal and not self._terminal.is_alive():
            self._reason = self._reason or f"The terminal did not answer for {SILENCE_S:g} s"
        if self._reason:
            self._stop_own_drive()
            text = f"{self._reason}: the robot is stopped"
            raise CutShort(Event(time_s=self._session.latest_s, kind="ended", text=text, outcome="stopped"))

    def _wants_renewal(self) -> bool:
        return time.monotonic() - self._read_s < UNREAD_S
