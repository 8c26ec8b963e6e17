"""How long a step of the core held the loop, leaving out what other programs took from it."""

import resource
import time

WARY_STEPS = 100


def _waits() -> int:
    return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw


class Stopwatch:
    """Processor time, unless the thread chose to wait, as a plugin that sleeps or reads a file does.

    Telling those apart takes system calls. So until a step has taken `matters_from_s`, and again once many
    have not, the wall clock serves. One step alone is never held against a gait.
    """

    def __init__(self, matters_from_s: float) -> None:
        self._matters_from_s = matters_from_s
        self._wary_steps = self._waits = 0
        self._processor_s = self._wall_s = 0.0

    def start(self) -> None:
        if self._wary_steps:
            self._waits, self._processor_s = _waits(), time.thread_time()
        self._wall_s = time.perf_counter()

    def stop(self) -> float:
        """The seconds since `start`."""
        wall_s, wary = time.perf_counter() - self._wall_s, self._wary_steps
        if wall_s < self._matters_from_s:
            self._wary_steps = wary and wary - 1
            return wall_s
        self._wary_steps = WARY_STEPS
        return time.thread_time() - self._processor_s if wary and _waits() == self._waits else wall_s
