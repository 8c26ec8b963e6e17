"""The simulator's speed, and the firmware's memory over many simulated hours."""

import importlib.util
import os
import statistics
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

import msgspec

from robot.errors import RunError
from robot.link.hub import RESTING_RATE_HZ
from robot.recorder.archive import Archive
from robot.recorder.writer import describe
from robot.settings.configuration import Configuration
from tools.lab.bench.meters import memory_mb
from tools.lab.bench.rows import Row
from tools.lab.bench.service import SERPENTINE
from tools.lab.trial import run_trial
from tools.sim.client import SimulatedRobot
from tools.sim.simulation import Simulation

LEAST_PLANAR, LEAST_ON_WHEELS = 25.0, 6.0  # times real time
ON_WHEELS = {"sim.world": "mujoco", "sim.belly": "wheels", "sim.along": 0.03, "sim.across": 0.7}
FLAT_MB, FLAT_MEAN_KB = 1.0, 250.0
TURN_EVERY_S = 60
SYNC_EVERY_S = 60  # each waits for the disk, and the writer ends a chunk every second without it
SOAK_BUDGET_MB = 40.0  # so that files are closed and removed many times over


def speed_rows(configuration: Configuration, simulated_s: float) -> Iterator[Row]:
    """In the world of the settings, or else in each."""
    if configuration.sim.world == "mujoco":
        yield from _speed_rows(configuration, simulated_s, "sim", "mujoco world")
        return
    yield from _speed_rows(configuration, simulated_s, "sim", "planar world", LEAST_PLANAR)
    if importlib.util.find_spec("mujoco"):
        on_wheels = configuration.changed(ON_WHEELS)
        yield from _speed_rows(on_wheels, simulated_s / 2, "sim_wheels", "MuJoCo on wheels", LEAST_ON_WHEELS)


def _speed_rows(
    configuration: Configuration, simulated_s: float, name: str, world: str, least: float | None = None
) -> Iterator[Row]:
    simulation = Simulation(configuration)
    began_s = time.process_time()
    trial = run_trial(simulation, duration_s=simulated_s, **SERPENTINE)
    tick_us = (time.process_time() - began_s) / simulation.last_tick.number * 1e6
    if trial.outcome != "done":
        raise RunError(f"The simulated drive did not run to its end. {trial.reason}")
    row = Row(f"{name}_speed", f"`sim`, {world}", trial.realtime_factor, "× real time")
    yield row.at_least(least) if least else row
    yield Row(f"{name}_tick", "  a tick, with the mocks and the world", tick_us, "µs")


def soak_rows(configuration: Configuration, hours: float) -> Iterator[Row]:
    """Drive, steer, report and record in this process. Ctrl-C ends it early, with what it has so far."""
    log = msgspec.structs.replace(configuration.settings.log, budget_mb=SOAK_BUDGET_MB)
    # One for each second, and whole from the start, so that it does not grow itself.
    sizes_mb = array("d", [0.0]) * max(round(hours * 3600), 3)
    with closing(Archive(configuration.paths.logs, log, describe(configuration, simulated=True))) as archive:
        robot = SimulatedRobot(Simulation(configuration, archive.write), RESTING_RATE_HZ)
        robot.drive(**SERPENTINE)
        seconds = 0
        with suppress(KeyboardInterrupt):
            while seconds < len(sizes_mb):
                robot.steer(heading_deg=70.0 * (seconds // TURN_EVERY_S) % 360)
                for status in robot.telemetry(1 - 1 / configuration.settings.loop.rate_hz):
                    msgspec.json.encode(status)
                if seconds % SYNC_EVERY_S == 0:
                    archive.sync()
                sizes_mb[seconds] = memory_mb(os.getpid(), "Anonymous")
                seconds += 1
    if seconds < 3:
        raise KeyboardInterrupt
    yield Row("soak_span", "Simulated drive, with the recorder", seconds / 3600, "h")
    yield from memory_rows(sizes_mb[:seconds])


def memory_rows(sizes_mb: Sequence[float]) -> Iterator[Row]:
    """The means leave out the first third, in which the heap settles, and level each file's passing index."""
    third = len(sizes_mb) // 3
    early_mb, late_mb = max(sizes_mb[:third]), max(sizes_mb[third:])
    rise_kb = 1000 * (statistics.fmean(sizes_mb[-third:]) - statistics.fmean(sizes_mb[third:-third]))
    yield Row("soak_memory", "  peak memory", late_mb, "MB").within(FLAT_MB, early_mb, "first third")
    yield Row("soak_rise", "  rise of its mean, middle to last third", rise_kb, "kB").at_most(FLAT_MEAN_KB)
