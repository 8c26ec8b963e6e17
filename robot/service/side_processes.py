"""Keeping the side processes alive: the recorder, the web server, the camera, vision and the lamp."""

import queue
import signal
import subprocess
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from robot.link.messages import SidePart
from robot.service.devices import runs_vision
from robot.service.forking import Forked
from robot.service.launch import Launch, spawn
from robot.settings.sections import Settings

FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 30.0
SETTLED_S = 60.0  # one that lived this long is retried quickly again
MODULES: dict[SidePart, str] = {
    "recorder": "robot.recorder.process",
    "web": "robot.web.server",
    "camera": "robot.head.camera",
    "vision": "robot.vision.process",
    "lamp": "robot.head.lamp",
}

Process = subprocess.Popen[bytes] | Forked


class SideProcesses:
    """Each is forked at first. Once there are threads that is not safe, so one that dies is spawned afresh."""

    def __init__(self, launch: Launch, records_fd: int) -> None:
        """The recorder reads from `records_fd`."""
        self._launches: dict[SidePart, Launch] = {
            part: msgspec.structs.replace(launch, records_fd=records_fd if part == "recorder" else -1)
            for part in _wanted(launch.configuration.settings)
        }
        self.processes: dict[str, Process] = {
            part: Forked(part, MODULES[part], own) for part, own in self._launches.items()
        }
        self.deaths: queue.SimpleQueue[tuple[SidePart, int]] = queue.SimpleQueue()  # with the exit status
        self._ending = threading.Event()
        for part in self._launches:  # starting a process reads the disk, so each has a thread
            threading.Thread(target=self._keep, args=(part,), daemon=True).start()

    def end(self, patience_s: float) -> None:
        self._ending.set()
        end_processes(list(self.processes.values()), patience_s)

    def _keep(self, part: SidePart) -> None:
        retry_s, began_s, status = FIRST_RETRY_S, time.monotonic(), self.processes[part].wait()
        while True:
            self.deaths.put((part, status))
            if time.monotonic() - began_s > SETTLED_S:
                retry_s = FIRST_RETRY_S
            if self._ending.wait(retry_s):
                return
            retry_s, began_s = min(2 * retry_s, LONGEST_RETRY_S), time.monotonic()
            try:
                self.processes[part] = spawn(MODULES[part], self._launches[part])
                status = self.processes[part].wait()
            except OSError:
                status = 1


def _wanted(settings: Settings) -> list[SidePart]:
    enabled: dict[SidePart, bool] = {
        "recorder": settings.log.enabled,
        "web": settings.web.enabled,
        "camera": settings.camera.enabled,
        "vision": runs_vision(settings.camera),
        "lamp": settings.light.enabled,
    }
    return [part for part in enabled if enabled[part]]


def end_processes(processes: Iterable[Process], patience_s: float) -> None:
    """Ask them all to leave, and kill those that have not within `patience_s`."""
    deadline_s = time.monotonic() + patience_s
    for process in processes:
        process.send_signal(signal.SIGTERM)
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0.0, deadline_s - time.monotonic()))
        process.send_signal(signal.SIGKILL)
