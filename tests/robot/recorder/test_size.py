"""The table of size and speed in docs/reference/logs.md."""

import subprocess
import sys
import time

import numpy as np
import pytest
from msgspec.structs import replace

from robot.core.records import Snapshot
from robot.recorder.archive import Archive
from robot.recorder.thinning import WHOLE_S
from robot.recorder.writer import describe
from robot.settings.sections import LogSettings
from snakebot import load_log
from tests.support.logs import simulate, ticks_of
from tests.support.service import SNAKEBOT
from tools.sim.log_writer import LogWriter

pytestmark = [pytest.mark.study, pytest.mark.timeout(7200)]

# A child's peak memory starts from its parent's, so a small process stands between the command and pytest.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss / 1000, usage.ru_utime + usage.ru_stime)
"""


def test_disk_for_an_hour_of_driving_and_of_idling(tmp_path, publish):
    simulation, records = simulate("loop.rate_hz=100")
    archive = Archive(tmp_path, LogSettings(), describe(simulation.configuration, simulated=True))

    def megabytes_an_hour(seconds):
        simulation.run(seconds)
        before, began_s = archive.file.tell() if archive.file else 0, time.process_time()
        for record in records:
            archive.write(record)
            if isinstance(record, Snapshot):
                archive.sync()
        records.clear()
        return (archive.file.tell() - before) / seconds * 3600 / 1e6, (
            time.process_time() - began_s
        ) / seconds

    megabytes_an_hour(WHOLE_S + 2)
    idle_mb, _ = megabytes_an_hour(20)
    simulation.drive(heading_deg=45, speed_m_s=0.05)
    driving_mb, load = megabytes_an_hour(20)
    publish("logs.md", "Disk, driving", {"Figure": f"{driving_mb:.0f} MB an hour"})
    publish("logs.md", "Disk, idle", {"Figure": f"{idle_mb:.1f} MB an hour"})
    publish("logs.md", "Encoding and writing while driving", {"Figure": f"{100 * load:.1f} % of the core"})
    assert idle_mb < driving_mb / 50


def test_a_bag_is_larger_than_its_log(snakebot, tmp_path, publish):
    log, bag = tmp_path / "run.mcap", tmp_path / "bag"
    snakebot("sim", "--set=loop.rate_hz=100", "--heading=45", "--speed=0.05", "--for=60", "--log", log)
    snakebot("log", "export", log, "--ros", "-o", bag)
    size, minutes = (
        sum(file.stat().st_size for file in bag.iterdir()),
        np.ptp(load_log(log).ticks["time_s"]) / 60,
    )
    publish(
        "logs.md",
        "A [ROS 2 bag](ros.md#bags) of a drive",
        {"Figure": f"{size / 1e6 / minutes:.0f} MB a minute"},
    )
    assert size > log.stat().st_size


def test_memory_on_a_ten_hour_drive(tmp_path, publish):
    """Ten seconds of a real drive, over and over."""
    simulation, records = simulate("loop.rate_hz=100")
    simulation.run(5)
    simulation.drive(heading_deg=45, speed_m_s=0.05)
    simulation.run(12)
    path, lap, last = tmp_path / "long.mcap", ticks_of(records)[-1000:], records[-1]
    with LogWriter(path, simulation.configuration) as log:
        for record in records:
            log.write(record)
        for step in range(1, 3_600_000):
            tick = lap[step % len(lap)]
            inputs = replace(tick.inputs, time_s=last.inputs.time_s + step / 100)
            log.write(replace(tick, number=last.number + step, inputs=inputs))
    try:
        for row, command in {
            "`log report` on a ten-hour drive": ["report"],
            "`log export` of it to NPZ": ["export", "--format=npz"],
        }.items():
            told = subprocess.check_output([sys.executable, "-c", MEASURED, *SNAKEBOT, "log", *command, path])
            memory_mb, cpu_s = map(float, told.split())
            publish("logs.md", row, {"Figure": f"{memory_mb:.0f} MB of memory, {cpu_s:.0f} s of CPU"})
            assert memory_mb < 200
    finally:
        for large in tmp_path.glob("long.*"):
            large.unlink()
