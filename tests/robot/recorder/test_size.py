"""The figures in docs/reference/logs.md: `pytest -m study -s tests/robot/recorder/test_size.py`."""

import os
import subprocess
import time

import pytest
from msgspec.structs import replace

from robot.core.records import Snapshot
from robot.recorder.archive import Archive
from robot.recorder.thinning import WHOLE_S
from robot.recorder.writer import describe
from robot.settings.sections import LogSettings
from tests.support.logs import simulate, ticks_of
from tests.support.service import SNAKEBOT
from tools.sim.log_writer import LogWriter

pytestmark = [pytest.mark.study, pytest.mark.timeout(7200)]


def test_disk_for_an_hour_of_driving_and_of_idling(tmp_path):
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
    print(f"\nMB an hour: {driving_mb:.0f} driving, {idle_mb:.1f} idle; writing takes {load:.1%} of a core")
    assert idle_mb < driving_mb / 50


def test_memory_on_a_ten_hour_drive(tmp_path):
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
        for command in (["report"], ["export", "--format=npz"]):
            process = subprocess.Popen([*SNAKEBOT, "log", *command, path])
            _, status, usage = os.wait4(process.pid, 0)
            print(
                f"\n{command[0]}: {usage.ru_maxrss / 1000:.0f} MB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU"
            )
            assert status == 0
            assert usage.ru_maxrss < 200_000
    finally:
        for large in tmp_path.glob("long.*"):
            large.unlink()
