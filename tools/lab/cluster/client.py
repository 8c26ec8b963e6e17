"""Handing jobs to a Dask scheduler, and saying in plain words what goes wrong there."""

import asyncio
import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from robot.errors import InputError, RunError
from tools.common.extras import missing_extra

try:
    import dask.config
    import distributed
    from dask.utils import parse_timedelta
except ImportError as error:
    raise missing_extra("--cluster", "cluster", error) from None

from tools.lab.cluster.files import pack
from tools.lab.cluster.software import firmware, surroundings
from tools.lab.workers import JobT, LostJob, Workers

LARGEST_FILE_MB = 64
PATIENCE = "distributed.comm.timeouts.connect"  # Dask's setting, which here also bounds the wait for a worker


class _Cluster(Workers):
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        # Dask runs a lost worker's jobs again on another.
        self._executor = client.get_executor(pure=False)
        self._contents: dict[Path, Any] = {}
        self._told: set[str] = set()
        self._empty_since_s: float | None = None

    def _submit(self, function: Callable[[JobT], Any], job: JobT) -> Future[Any]:
        def enter(*arguments: Any) -> Any:
            """Being nested, it travels as code. A worker that could not unpickle it would shut down."""
            from tools.lab.cluster.errand import run_errand

            return run_errand(*arguments)

        packed, paths = pack((function, job))
        self._check_connection()
        contents = [self._content(path) for path in paths]
        future: Future[Any] = self._executor.submit(
            enter, firmware(), packed, list(map(str, paths)), *contents
        )
        return future

    def _result(self, future: Future[Any]) -> Any:
        try:
            result, theirs = future.result()
        except distributed.KilledWorker as error:
            raise LostJob(
                f"A trial was given up, since {error.allowed_failures + 1} workers died while they held it. "
                "Their logs may say why."
            ) from None
        except CancelledError:
            raise self._lost() from None
        except ImportError as error:
            raise RunError(
                f"A worker cannot load snakebot ({error}). Install {firmware()} on every worker, and restart them."
            ) from None
        for name, ours in surroundings().items():
            if theirs[name] != ours:
                self._tell(
                    f"Warning: a worker's {name} is {theirs[name]}, not {ours}, so figures may differ."
                )
        return result

    def _watch(self) -> None:
        """The jobs are handed over first, since a cluster that grows on demand has no workers until then."""
        self._check_connection()
        try:
            threads = self._client.nthreads()
        except (OSError, CancelledError):
            raise self._lost() from None
        if threads:
            self._empty_since_s = None
            if max(threads.values()) > 1:
                self._tell(
                    "Note: a worker runs one trial at a time. Start one for each core, with --nthreads 1."
                )
            return
        self._empty_since_s = self._empty_since_s or time.monotonic()
        patience_s = _patience_s()
        self._tell(f"The cluster has no worker. Waiting up to {patience_s:g} s for one.")
        if time.monotonic() - self._empty_since_s > patience_s:
            raise RunError(
                f"The cluster at {self._address} has had no worker for {patience_s:g} s. Start some with "
                f"`dask worker {self._address} --nworkers -1 --nthreads 1`."
            )

    def _content(self, path: Path) -> Any:
        """Sent once, as a task: data that was scattered would be lost with the worker that held it."""
        if path not in self._contents:
            try:
                if path.stat().st_size > LARGEST_FILE_MB * 1e6:
                    raise InputError(f"{path} is over the limit of {LARGEST_FILE_MB} MB for a cluster.")
                self._contents[path] = self._client.submit(bytes, path.read_bytes(), pure=False)
            except OSError as error:
                raise InputError(f"Cannot read {path} for the cluster: {error.strerror}.") from None
        return self._contents[path]

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> RunError:
        return RunError(f"The scheduler at {self._address} has gone, or has been restarted.")

    def _tell(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            print(text, file=sys.stderr)


@contextmanager
def connected(address: str) -> Iterator[Workers]:
    """Leaving withdraws the jobs, and leaves the cluster running."""
    _check_address(address)
    for name in ("distributed", "distributed.client"):  # they would repeat our errors as tracebacks
        logging.getLogger(name).handlers = [logging.NullHandler()]
    warnings.filterwarnings("ignore", "Sending large graph")  # a policy's weights
    try:
        asyncio.run(_greet(address))
        client: Any = distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except Exception as error:  # what is not Dask may answer anything, which its parser raises as it finds it
        cause = str(error).rstrip(".") or f"nothing came in {_patience_s():g} s"
        raise RunError(
            f"No Dask scheduler answers at {address} ({cause}). Give the address that `dask scheduler` prints "
            "after `Scheduler at:`."
        ) from None
    try:
        yield _Cluster(client, address)
    finally:
        client.close()


async def _greet(address: str) -> None:
    """Dask's client would wait for ever on a port that is open but is not its own, such as the dashboard's."""
    library: Any = distributed
    credentials = library.Security().get_connection_args("client")
    async with library.rpc(address, connection_args=credentials) as peer:
        identity = await asyncio.wait_for(peer.identity(), _patience_s())
    if identity["type"] != "Scheduler":
        raise ValueError(f"that is a {identity['type'].lower()}")


def _patience_s() -> float:
    return float(parse_timedelta(dask.config.get(PATIENCE)))


def _check_address(address: str) -> None:
    """Given nothing, Dask would start a cluster of its own."""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port and not parts.path:
            return
    except ValueError:
        pass
    raise InputError(f"--cluster: {address!r} is not a scheduler's address, such as tcp://HOST:8786.")
