"""Noticing a lost SSH link. `drive` outlives one, but the far terminal stops answering cursor queries."""

import os
import re
import select
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

QUERY = b"\x1b[6n"
ANSWER = re.compile(rb"\x1b\[\d+;\d+R")
ASK_EVERY_S = 0.2
FIRST_ANSWER_S = 1.0
SILENCE_S = 2.0


class TerminalGuard:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._heard = b""
        self._asked_s = 0.0
        self._unanswered = 0
        self._answered_s: float | None = None

    def is_alive(self) -> bool:
        """Call it often. False once the terminal has been silent for 2 s."""
        if time.monotonic() - self._asked_s >= ASK_EVERY_S:
            self._ask()
        self._listen(0.0)
        return self._answered_s is not None and time.monotonic() - self._answered_s < SILENCE_S

    def answers(self) -> bool:
        self._ask()
        self.collect_answers(FIRST_ANSWER_S)
        return self._answered_s is not None

    def collect_answers(self, patience_s: float) -> None:
        """Wait for those still on their way, which would otherwise land in the shell."""
        deadline_s = time.monotonic() + patience_s
        while self._unanswered > 0 and (left_s := deadline_s - time.monotonic()) > 0:
            self._listen(left_s)

    def _ask(self) -> None:
        self._asked_s = time.monotonic()
        self._unanswered += 1
        with suppress(OSError):
            os.write(self._descriptor, QUERY)

    def _listen(self, timeout_s: float) -> None:
        if select.select([self._descriptor], [], [], timeout_s)[0]:
            with suppress(OSError):
                self._heard += os.read(self._descriptor, 4096)
        *before, rest = ANSWER.split(self._heard)
        self._heard = rest[-16:]
        if before:
            self._unanswered -= len(before)
            self._answered_s = time.monotonic()


@contextmanager
def terminal_guard() -> Iterator[TerminalGuard | None]:
    """None where standard input is no terminal of ours, or one that does not answer."""
    descriptor = _open_terminal()
    if descriptor is None:
        yield None
        return
    before = termios.tcgetattr(descriptor)
    quiet = termios.tcgetattr(descriptor)
    quiet[3] &= ~(termios.ICANON | termios.ECHO)
    guard = TerminalGuard(descriptor)
    try:
        termios.tcsetattr(descriptor, termios.TCSANOW, quiet)
        if guard.answers():
            yield guard
            guard.collect_answers(0.3)
        else:
            yield None
    finally:
        with suppress(termios.error):
            termios.tcsetattr(descriptor, termios.TCSANOW, before)
        os.close(descriptor)


def _open_terminal() -> int | None:
    if not os.isatty(0):
        return None
    with suppress(OSError):
        if os.tcgetpgrp(0) != os.getpgrp():
            return None  # a background job that touched the terminal would be suspended
    try:
        return os.open(os.ttyname(0), os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
    except OSError:
        return None
