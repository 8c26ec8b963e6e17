"""Keeping the side processes alive: the recorder, the web server, the camera, vision and the lamp."""

import queue
import subprocess
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from robot.link.messages import SidePart
from robot.service.launch import Launch, spawn

FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 30.0
SETTLED_S = 60.0  # one that lived this long is retried quickly again


class SideProcesses:
    """Starting a process reads the disk, so each has a thread. `deaths` gets the part and its exit status."""

    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.deaths: queue.SimpleQueue[tuple[SidePart, int]] = queue.SimpleQueue()
        self._ending = threading.Event()

    def keep(self, part: SidePart, module: str, launch: Launch) -> None:
        threading.Thread(target=self._keep, args=(part, module, launch), daemon=True).start()

    def end(self, patience_s: float) -> None:
        self._ending.set()
        end_processes(list(self.processes.values()), patience_s)

    def _keep(self, part: SidePart, module: str, launch: Launch) -> None:
        retry_s = FIRST_RETRY_S
        while not self._ending.is_set():
            began_s = time.monotonic()
            try:
                self.processes[part] = spawn(module, launch)
                status = self.processes[part].wait()
            except OSError:
                status = 1
            self.deaths.put((part, status))
            if time.monotonic() - began_s > SETTLED_S:
                retry_s = FIRST_RETRY_S
            self._ending.wait(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)


def end_processes(processes: Iterable[subprocess.Popen[bytes]], patience_s: float) -> None:
    """Ask them all to leave, and kill those that have not within `patience_s`."""
    deadline_s = time.monotonic() + patience_s
    for process in processes:
        process.terminate()
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0.0, deadline_s - time.monotonic()))
        process.kill()
