"""Running simulations on all cores."""

import multiprocessing
import os
import signal
from multiprocessing.pool import Pool

from robot.service.signals import ENDING, handle


def core_count() -> int:
    return len(os.sched_getaffinity(0))


def worker_pool(jobs: int | None) -> Pool:
    """Leaving its `with` block ends the workers. They leave Ctrl-C to their parent."""
    return multiprocessing.get_context("fork").Pool(jobs or core_count(), _prepare)


def _prepare() -> None:
    handle(ENDING, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
