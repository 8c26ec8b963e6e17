"""Running simulations many at once: on this computer's cores, or on a cluster."""

import itertools
import multiprocessing
import os
import queue
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from robot.errors import InputError, RunError
from robot.service.signals import ENDING, handle

MOST_HANDED_OUT = 1000  # so that neither jobs nor their logs pile up in memory
WATCH_EVERY_S = 0.5

JobT = TypeVar("JobT")
ResultT = TypeVar("ResultT")


class LostJob(RunError):
    """Its worker died. The other jobs may yet finish."""


class Workers(ABC):
    """A job's function and its argument are pickled, so the function must stand at the top of a module."""

    def imap(self, function: Callable[[JobT], ResultT], jobs: Iterable[JobT]) -> Iterator[ResultT]:
        """The results in the order of the jobs."""
        early: dict[int, ResultT] = {}
        due = 0
        for index, result in self.as_finished(function, jobs):
            early[index] = result
            while due in early:
                yield early.pop(due)
                due += 1

    def as_finished(
        self, function: Callable[[JobT], ResultT], jobs: Iterable[JobT]
    ) -> Iterator[tuple[int, ResultT]]:
        """Each job's index and result. A lost job is raised last, so that it holds up no other."""
        waiting, lost = enumerate(jobs), None
        handed_out: dict[Future[Any], int] = {}
        finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        while True:
            for index, job in itertools.islice(waiting, MOST_HANDED_OUT - len(handed_out)):
                handed_out[future := self._submit(function, job)] = index
                future.add_done_callback(finished.put)
            if not handed_out:
                break
            try:
                future = finished.get(timeout=WATCH_EVERY_S)
                yield handed_out.pop(future), self._result(future)
            except queue.Empty:
                self._watch()
            except LostJob as error:
                lost = error
        if lost:
            raise lost

    @abstractmethod
    def _submit(self, function: Callable[[JobT], Any], job: JobT) -> Future[Any]: ...

    @abstractmethod
    def _result(self, future: Future[Any]) -> Any: ...

    def _watch(self) -> None:  # noqa: B027
        """Raise if no result can be expected any more."""


class _Cores(Workers):
    DIED = "A simulation's process died, perhaps for want of memory; run fewer at once."

    def __init__(self, executor: ProcessPoolExecutor) -> None:
        self._executor = executor

    def _submit(self, function: Callable[[JobT], Any], job: JobT) -> Future[Any]:
        try:
            return self._executor.submit(run_job, function, job)
        except BrokenProcessPool:
            raise RunError(self.DIED) from None

    def _result(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except BrokenProcessPool:
            raise LostJob(self.DIED) from None


def core_count() -> int:
    return len(os.sched_getaffinity(0))


@contextmanager
def worker_pool(jobs: int | None, cluster: str | None = None) -> Iterator[Workers]:
    """`jobs` processes here, or the Dask scheduler at the address `cluster`. Leaving drops what is unfinished."""
    if cluster is not None:
        if jobs:
            raise InputError("--jobs counts this computer's processes, so it cannot go with --cluster.")
        from tools.lab.cluster.client import connected  # late: it brings Dask

        with connected(cluster) as workers:
            yield workers
        return
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(jobs or core_count(), multiprocessing.get_context("fork"), _prepare) as executor:
        try:
            yield _Cores(executor)
        finally:
            for process in set(multiprocessing.active_children()) - others:
                process.terminate()


def run_job(function: Callable[[JobT], ResultT], job: JobT) -> ResultT:
    """Errors go home as their base classes, since those with arguments of their own cannot be unpickled."""
    try:
        return function(job)
    except InputError as error:
        raise InputError(str(error)) from None
    except RunError as error:
        raise RunError(str(error)) from None


def _prepare() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    handle(ENDING, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
