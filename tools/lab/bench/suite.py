"""The parts of the benchmark, and the machine that they ran on."""

import os
import platform
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from robot.errors import InputError
from robot.settings.configuration import Configuration
from tools.lab.bench import web_clients
from tools.lab.bench.bus import RUSTYPOT, SDK, BusTimings, absent_rivals, bus_rows, time_drivers
from tools.lab.bench.gaits import gait_rows
from tools.lab.bench.instructions import instruction_rows
from tools.lab.bench.lateness import empty_latenesses_s, lateness_rows
from tools.lab.bench.learning import learning_rows
from tools.lab.bench.meters import memory_mb
from tools.lab.bench.rows import Row
from tools.lab.bench.service import SERPENTINE, private, serving
from tools.lab.bench.simulated import soak_rows, speed_rows
from tools.lab.bench.stages import stage_rows
from tools.lab.bench.starts import start_rows
from tools.lab.bench.stress import stress_rows
from tools.lab.bench.tail import tail_rows
from tools.lab.bench.vision import vision_rows
from tools.lab.workers import core_count

BUS_SIZES = (9, 18)
BUS_RATE_HZ = 100.0  # at most: a longer chain's replies would not fit a shorter period
LOOP_MB, ALL_MB = 60.0, 120.0


class Suite:
    """Each public method is a part. `scale` stretches every span but the soak's."""

    def __init__(self, configuration: Configuration, *, mock: bool, scale: float, hours: float) -> None:
        self._configuration, self._mock, self._scale, self._hours = configuration, mock, scale, hours
        self._loop = configuration.settings.loop
        self._timings: dict[int, BusTimings] = {}

    def bus(self) -> Iterator[Row]:
        for servos in BUS_SIZES:
            yield from bus_rows(servos, self._bus_timings(servos))

    def loop(self) -> Iterator[Row]:
        joints = len(self._configuration.settings.body.joints)
        sdk_us = self._sdk_us(joints)
        empty_s = empty_latenesses_s(self._loop, 2.5 * self._scale)
        blind = self._configuration.changed({"camera.vision": False})
        with serving(blind, mock=self._mock) as service, web_clients.page(service):
            tick_us = service.tick_us(3 * self._scale, **SERPENTINE)
            latenesses_s = service.latenesses_s(5 * self._scale)
            processes = service.processes()
            sizes_mb = {part: memory_mb(pid) for part, pid in processes.items()}
            shares_mb = sum(memory_mb(pid, "Pss") for pid in processes.values())
        empty_s += empty_latenesses_s(self._loop, 2.5 * self._scale)

        row = Row(
            "tick", f"Whole {'serpentine' if self._mock else 'idle'} tick, {joints} joints", tick_us, "µs"
        )
        yield row if sdk_us is None else row.times(sdk_us, "SDK's bus", 1 / 3 if self._mock else None, "1/3")
        yield from lateness_rows("lateness", "Lateness", latenesses_s, empty_s, "empty loop")
        yield Row("memory_loop", "Memory of the loop", sizes_mb["loop"], "MB").at_most(LOOP_MB)
        yield Row("memory_all", f"Memory of all {len(processes)} processes", shares_mb, "MB").at_most(ALL_MB)
        yield Row("memory_all_resident", "  with shared pages counted in each", sum(sizes_mb.values()), "MB")

    def stages(self) -> Iterator[Row]:
        with private(self._configuration, mock=self._mock) as configuration:
            yield from stage_rows(configuration, self._mock, 2 * self._scale)

    def instructions(self) -> Iterator[Row]:
        with private(self._configuration, mock=True) as configuration:
            yield from instruction_rows(configuration, 2 * self._scale)

    def tail(self) -> Iterator[Row]:
        with private(self._configuration, mock=True) as configuration:
            yield from tail_rows(configuration, 30 * self._scale)

    def gaits(self) -> Iterator[Row]:
        return gait_rows(self._configuration, 0.8 * self._scale, self._sdk_us(BUS_SIZES[0]))

    def start(self) -> Iterator[Row]:
        with serving(self._configuration, mock=self._mock) as service:
            yield from start_rows(service, max(round(5 * self._scale), 1))

    def sim(self) -> Iterator[Row]:
        with private(self._configuration, mock=True) as configuration:
            yield from speed_rows(configuration, 40 * self._scale)

    def stress(self) -> Iterator[Row]:
        settings = self._configuration.settings
        if not (settings.web.enabled and settings.log.enabled):
            raise InputError(
                "The stress is on the page and the recorder: set `web.enabled` and `log.enabled`."
            )
        with serving(self._configuration, mock=True) as service:
            yield from stress_rows(service, self._scale)

    def vision(self) -> Iterator[Row]:
        return vision_rows(self._configuration, 10 * self._scale)

    def learning(self) -> Iterator[Row]:
        return learning_rows(self._configuration, max(round(3 * self._scale), 1))

    def soak(self) -> Iterator[Row]:
        with private(self._configuration, mock=True) as configuration:
            yield from soak_rows(configuration, self._hours)

    def _sdk_us(self, servos: int) -> float | None:
        return None if SDK in absent_rivals() else self._bus_timings(servos).costs_us[SDK]

    def _bus_timings(self, servos: int) -> BusTimings:
        if servos not in self._timings:
            rate_hz = min(self._loop.rate_hz, BUS_RATE_HZ)
            self._timings[servos] = time_drivers(servos, rate_hz, self._loop.priority, 1.2 * self._scale)
        return self._timings[servos]


def describe_machine() -> dict[str, Any]:
    # A Pi names its board in the last such line, and a PC its processor in all of them.
    models = re.findall(r"^(?:model name|Model)\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    rivals = [name for name in (SDK, RUSTYPOT) if name not in absent_rivals()]
    return {
        "processor": models[-1] if models else platform.machine(),
        "cores": core_count(),
        "load": round(os.getloadavg()[0], 2),
        "software": {"python": platform.python_version()}
        | {name: version(name) for name in ("snakebot", "numpy", *rivals)},
    }
