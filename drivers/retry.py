"""When to try a failed device again."""

from drivers.clock import Clock

FIRST_WAIT_S = 2.0
LONGEST_WAIT_S = 30.0


class Retry:
    """Due at once; then after waits that double with each failure in a row."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._due_s = clock.monotonic()
        self._wait_s = FIRST_WAIT_S

    def due(self) -> bool:
        return self._clock.monotonic() >= self._due_s

    def fail(self) -> None:
        self._due_s = self._clock.monotonic() + self._wait_s
        self._wait_s = min(2 * self._wait_s, LONGEST_WAIT_S)

    def succeed(self) -> None:
        self._wait_s = FIRST_WAIT_S
