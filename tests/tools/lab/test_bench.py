import json
import os
import subprocess

import pytest

from robot.settings.configuration import load
from tests.support.service import SNAKEBOT, wait_for
from tools.lab.bench import bus
from tools.lab.bench.rows import Row
from tools.lab.bench.simulated import memory_rows
from tools.sim.remote import RemoteRobot, is_serving

HEADLESS = ("--set=camera.enabled=false", "--set=light.enabled=false")
ROW_KEYS = {
    "name",
    "title",
    "value",
    "unit",
    "reference",
    "reference_title",
    "ratio",
    "target",
    "least",
    "most",
    "met",
}


def rows_of(done):
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert set(report) == {"format", "machine", "robot", "rows", "notes"}
    rows = {row["name"]: row for row in report["rows"]}
    assert len(rows) == len(report["rows"])
    for row in rows.values():
        assert set(row) == ROW_KEYS
        assert isinstance(row["value"], int | float)
        assert (row["met"] is None) == (row["target"] is None)
    return rows


@pytest.mark.slow
def test_a_run_reports_each_figure_with_its_target_and_leaves_nothing_behind(snakebot, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", scratch := os.environ["RUNTIME_DIRECTORY"])
    parts = ("bus", "loop", "sim", "soak")
    rows = rows_of(
        snakebot("bench", *parts, "--scale=0.1", "--hours=0.001", "--set=loop.rate_hz=50", "--json")
    )
    judged = {name for name, row in rows.items() if row["target"]}
    assert judged >= {"bus_9_sdk", "bus_18_sdk", "tick", "lateness_p99", "memory_loop", "memory_all"}
    assert judged >= {"sim_speed", "soak_memory"}
    assert rows["tick"]["most"] == pytest.approx(rows["bus_9_sdk"]["reference"] / 3)
    assert not os.listdir(scratch)  # noqa: PTH208
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_real_robot_is_measured_without_one_goal(snakebot):
    paths = load().paths
    with subprocess.Popen([*SNAKEBOT, "mockbus"], stdout=subprocess.DEVNULL) as mockbus:
        try:
            wait_for(lambda: is_serving(paths))
            robot = (f"--set=bus.port={paths.mock_port}", "--set=imu.model=none", "--set=loop.rate_hz=50")
            rows = rows_of(snakebot("bench", "--robot", "--scale=0.1", *robot, *HEADLESS, "--json"))
            with RemoteRobot(paths) as remote:
                servos = remote.truth().servos
        finally:
            mockbus.terminate()
    assert not any(servo.goal_writes or servo.torque_on for servo in servos)
    assert rows["tick"]["target"] is None  # an idle tick is not the serpentine's
    assert rows["stage_read"]["value"] > 0
    assert rows["stage_laws"]["value"] == 0
    assert rows["start_status_numpy"]["value"] == rows["start_estop_numpy"]["value"] == 0


def test_without_the_rivals_our_own_bus_cycle_is_still_measured(monkeypatch):
    monkeypatch.setattr(bus.importlib.util, "find_spec", lambda _: None)
    cycle, delay = bus.bus_rows(9, bus.time_drivers(9, 50, 0, 0.1))
    assert (cycle.name, cycle.reference, cycle.met) == ("bus_9", None, None)
    assert delay.reference == pytest.approx(9 * 21 * 10)


def test_a_ratio_is_shown_with_both_times_and_a_miss_is_marked():
    row = Row("tick", "Tick", 900.0, "µs").times(2100.0, "SDK", 1 / 3, "1/3")
    assert row.cells() == ["Tick", "900 µs", "0.43 × SDK 2100 µs", "≤ 700 µs (1/3 ×)", "MISSED"]


@pytest.mark.parametrize(("leak_mb_h", "rise_kb", "met"), [(0.0, 0, True), (0.12, 400, False)])
def test_a_soak_tells_a_slow_leak_from_a_heap_that_settles_and_an_index_that_comes_and_goes(
    leak_mb_h, rise_kb, met
):
    sizes_mb = [58 + 0.6 * min(s / 2400, 1) + s % 240 / 1000 + leak_mb_h * s / 3600 for s in range(36_000)]
    peak, rise = memory_rows(sizes_mb)
    assert peak.met
    assert (rise.value, rise.met) == (pytest.approx(rise_kb, abs=1), met)
