"""How long a step of the core held the loop, leaving out what other programs took from it."""

import resource
import time


def _waits() -> int:
    return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw


class Stopwatch:
    """Processor time, unless the thread chose to wait, as a plugin that sleeps or reads a file does."""

    def __init__(self) -> None:
        self._waits, self._processor_s, self._wall_s = _waits(), time.thread_time(), time.perf_counter()

    def read_s(self, matters_from_s: float) -> float:
        """A time below `matters_from_s` is taken from the wall clock, which is the cheapest to read."""
        wall_s = time.perf_counter() - self._wall_s
        if wall_s < matters_from_s or _waits() != self._waits:
            return wall_s
        return time.thread_time() - self._processor_s
