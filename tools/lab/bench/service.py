"""A service of the benchmark's own, with its own folders, socket and web port."""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from robot.errors import RunError
from robot.link.connection import Connection, NoServiceError, accepted, ask_service
from robot.link.messages import Ask, Drive, Reset, Status
from robot.service.launch import PR_SET_PDEATHSIG
from robot.service.plugin_paths import located
from robot.settings.configuration import Configuration, load
from robot.settings.dotted_keys import flatten
from robot.settings.sections import Settings
from robot.settings.sim_section import SimSettings
from robot.settings.writing import write_settings
from tools.client import Robot
from tools.lab.bench.meters import processor_s

SNAKEBOT = (sys.executable, "-P", "-m", "tools")
PATIENCE_S = 60.0
SETTLE_S = 0.2
PAGE_RATE_HZ = 20.0  # of the statuses that an open cockpit asks for
SERPENTINE: dict[str, Any] = {"gait": "serpentine", "heading_deg": 45.0, "speed_m_s": 0.05}


@contextmanager
def private(configuration: Configuration, *, mock: bool) -> Iterator[Configuration]:
    """The same robot, kept away from its owner's state, logs, socket and page."""
    with tempfile.TemporaryDirectory(prefix="bench") as folder:
        usual = flatten(Settings()) | flatten(SimSettings(), "sim.")
        given = flatten(located(configuration).settings) | flatten(configuration.sim, "sim.")
        values = {key: value for key, value in given.items() if value != usual.get(key)}
        values |= {f"paths.{name}": f"{folder}/{name}" for name in ("state", "logs", "socket")}
        # The surface's friction is among the values already.
        values |= {"web.host": "127.0.0.1", "web.port": 0, "ground.surface": None, "imu.rest_s": 0.5}
        if mock:
            values["bus.port"] = f"{folder}/none"  # an `estop` that is kept waiting goes to the port itself
        path = Path(folder, "bench.yaml")
        write_settings(path, values, "A benchmark's settings")
        yield load(str(path), serving=True)


@contextmanager
def serving(configuration: Configuration, *, mock: bool) -> Iterator["Service"]:
    with private(configuration, mock=mock) as own, closing(Service(own, mock)) as service:
        service.wait_until_idle()
        yield service


class Service:
    def __init__(self, configuration: Configuration, mock: bool) -> None:
        self.configuration, self.mock = configuration, mock
        self.rate_hz = configuration.settings.loop.rate_hz
        self.start_s = 0.0
        self._socket = configuration.paths.socket
        self._began_s = time.monotonic()
        self._output = Path(str(configuration.name)).with_name("output")
        with self._output.open("w") as output:
            self._process = subprocess.Popen(
                [*self.command("run"), *(["--mock"] if mock else [])],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=as_installed() | {"STATE_DIRECTORY": str(configuration.paths.state)},  # for its note too
                preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM),
            )

    def command(self, name: str) -> list[str]:
        return [*SNAKEBOT, name, "--config", str(self.configuration.name)]

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()

    def status(self) -> Status:
        with Connection(self._socket) as connection:
            return connection.status()

    def processes(self) -> dict[str, int]:
        """Their ids by part. The mock's process stands for the robot, and is not among them."""
        found = ask_service(self._socket, Ask())["processes"]
        return {part: pid for part, pid in found.items() if part != "mock"}

    def wait_until_idle(self) -> None:
        status = self.wait_for(lambda status: status.state != "starting", "start")
        self.start_s = time.monotonic() - self._began_s
        if status.faults and not self.mock:
            raise RunError(f"The robot has a fault. {status.faults[0]}")

    def wait_for(self, condition: Callable[[Status], object], what: str) -> Status:
        give_up_s, faults = time.monotonic() + PATIENCE_S, []
        while time.monotonic() < give_up_s:
            if self._process.poll() is not None:
                raise RunError(f"The benchmark's service ended:\n{self._output.read_text().strip()}")
            try:
                if condition(status := self.status()):
                    return status
                faults = status.faults
            except NoServiceError:
                pass
            time.sleep(0.02)
        raise RunError(" ".join([f"The benchmark's service did not {what} in {PATIENCE_S:g} s.", *faults]))

    def drive(self, **fields: Any) -> None:
        """Returns once the gait runs. A real robot is left as it lies."""

        def under_way(status: Status) -> bool:
            if status.drive and status.drive.holder == holder:
                return status.drive.stage == "moving"
            with Connection(self._socket) as connection:
                connection.request(Reset())  # a busy machine makes the mock's replies late, which is a fault
                drive = Drive(holder=holder, issued_s=time.monotonic(), detach=True, duration_s=1e6, **fields)
                if (reply := connection.request(drive)).bad_input:
                    accepted(reply)
            return False

        if self.mock:
            holder = f"bench {time.monotonic()}"
            self.wait_for(under_way, f"take up the gait {fields['gait']}")
            time.sleep(SETTLE_S)

    def tick_us(self, seconds: float, **fields: Any) -> float:
        """All the processor time of the loop's process, for each tick of such a drive."""
        loop, give_up_s = self.processes()["loop"], time.monotonic() + PATIENCE_S
        while True:
            self.drive(**fields)
            before, began_s, used_s = self.status(), time.monotonic(), processor_s(loop)
            time.sleep(seconds)
            used_s, took_s, after = processor_s(loop) - used_s, time.monotonic() - began_s, self.status()
            ticks = took_s * self.rate_hz - (after.loop.missed_ticks - before.loop.missed_ticks)
            if ticks >= 1 and (after.drive or not self.mock):
                return used_s / ticks * 1e6
            if time.monotonic() > give_up_s:
                raise RunError(" ".join([f"The gait {fields['gait']} does not keep running.", *after.faults]))

    def latenesses_s(self, seconds: float) -> list[float]:
        """Of every tick. That takes a status from each, so the loop works harder than it usually does."""
        ticks = max(round(seconds * self.rate_hz), 4)
        with Robot(socket=self._socket, rate_hz=1000) as robot:
            statuses = islice(
                robot.telemetry(backlog=ticks), 2, ticks
            )  # the first ones cover ticks from before
            return [status.loop.lateness_s for status in statuses]


def as_installed() -> dict[str, str]:
    """The environment for a child. An installed package has its bytecode, so a checkout may write its own."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
