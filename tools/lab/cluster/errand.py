"""One job, as a cluster's worker runs it."""

import hashlib
import threading
from pathlib import Path
from typing import Any

from distributed import get_worker

from robot.errors import RunError
from tools.lab.cluster.files import COPIES_PREFIX, copy_of, unpack
from tools.lab.cluster.software import firmware, surroundings
from tools.lab.workers import run_job

# The simulator is written for a process of its own, and threads would only take turns in Python anyway.
_ONE_AT_A_TIME = threading.Lock()


def run_errand(
    wanted_firmware: str, packed: bytes, names: list[str], *contents: bytes
) -> tuple[Any, dict[str, str]]:
    """The result, and what it was computed with. Each worker is checked, since one may join at any time."""
    worker = get_worker()
    if firmware() != wanted_firmware:
        raise RunError(
            f"The worker {worker.address} has {firmware()}, and this computer {wanted_firmware}. "
            "Install the same on every worker, and restart them."
        )
    # Named by what is in it, since a process never loads a plugin's file twice.
    digest = hashlib.sha256(repr([names, [hashlib.sha256(each).digest() for each in contents]]).encode())
    folder = Path(worker.local_directory).absolute() / f"{COPIES_PREFIX}{digest.hexdigest()[:16]}"
    with _ONE_AT_A_TIME:
        try:
            for name, content in zip(names, contents, strict=True):
                copy = copy_of(name, folder)
                if not copy.exists() or copy.stat().st_size != len(content):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(content)
        except OSError as error:
            raise RunError(
                f"The worker {worker.address} cannot write in {folder}: {error.strerror}."
            ) from None
        return run_job(*unpack(packed, folder)), surroundings()
