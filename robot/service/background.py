"""Work that may wait on the disk or the journal, kept off the thread that guards the robot."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress

MOST_WAITING = 1000


class BackgroundJobs:
    """Does jobs in order on a thread of its own, and drops them when too many wait."""

    def __init__(self) -> None:
        self._jobs: queue.Queue[Callable[[], object]] = queue.Queue(MOST_WAITING)
        threading.Thread(target=self._work, daemon=True).start()

    def do(self, job: Callable[[], object]) -> None:
        with suppress(queue.Full):
            self._jobs.put_nowait(job)

    def finish(self, timeout_s: float) -> None:
        finished = threading.Event()
        self.do(finished.set)
        finished.wait(timeout_s)

    def _work(self) -> None:
        while True:
            with suppress(OSError):  # such as a terminal that has hung up
                self._jobs.get()()
