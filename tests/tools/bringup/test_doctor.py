"""`snakebot doctor`: each thing that can be wrong is named, with its remedy."""

import itertools
import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
import smbus2

from drivers.mock.i2c import MockSmbus
from robot.settings.configuration import load
from robot.settings.last_run import remember
from robot.settings.sections import Settings
from robot.settings.sim_section import SimSettings
from tests.support.bringup import Workshop
from tests.support.programs import Programs
from tests.support.servo_bench import Bench
from tools.bringup.doctor import examination, head, host, processor
from tools.sim.imu_part import build_i2c

NO_HEAD = "camera.enabled=false", "imu.model=none"


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """Only stand-ins are on the path."""
    programs = Programs(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(programs.folder))
    return programs


@pytest.fixture(autouse=True)
def step_costs(monkeypatch):
    """Each step of the core seems to take this many seconds, whatever this computer's speed."""

    def cost(seconds):
        clock = SimpleNamespace(thread_time=itertools.count(0, seconds).__next__, sleep=lambda _: None)
        monkeypatch.setattr(processor, "time", clock)

    cost(1e-4)
    return cost


@pytest.fixture
def port(tmp_path):
    (tmp_path / "port").touch()
    return f"bus.port={tmp_path / 'port'}"


def examine(*sets, config=None):
    checks = list(examination.examine(config, sets, False))
    assert all(check.remedy for check in checks if check.result in ("failed", "warning"))
    return checks


def complaints(checks):
    """All but the lack of a calibration, which every new robot has."""
    return [
        f"{check.result} {check.name}: {check.seen}. {check.remedy}"
        for check in checks
        if check.result in ("failed", "warning") and check.name != "calibration"
    ]


def assert_says(checks, *expected):
    said = complaints(checks)
    assert len(said) == len(expected), said
    for line, words in zip(said, expected, strict=True):
        assert all(each in line for each in words.split("...")), line


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("echo", []),
        ("power-off", ["failed chain...Switch the servo power on"]),
        ("break:servo=4", ["failed chain...between servos 4 and 5"]),
        ("id:servo=4,id=3", ["failed chain...no servo has id 4...set-id", "failed servo 3...duplicate id"]),
        ("id:servo=4,id=40", ["failed chain...no servo has id 4", "warning chain...id 40"]),
        ("baud:servo=2", ["failed chain...115200...set-id 2 2 --baud 1000000"]),
        ("mode:servo=5", ["failed servo 5...servo write 5 mode 0 --save"]),
        ("firmware:servo=6", ["warning firmware...3.9 on 6"]),
        ("supply:volts=9.5", ["failed voltage...empty for 3 cells"]),
        ("supply:volts=13.5", ["failed voltage...at most 12.6 V"]),
        ("voltage:servo=9,volts=16", ["failed servo 9...16.0 V", "failed voltage"]),
        ("heat:servo=1,celsius=68", ["failed servo 1...overheated"]),
        ("flags:servo=7", ["failed servo 7...overload"]),
        ("bad-sync:servo=3", ["warning loop rate...sync reads fail"]),
    ],
)
def test_each_fault_of_the_bus_is_named_and_nothing_is_written(monkeypatch, port, fault, expected):
    shop = Workshop(monkeypatch, f"sim.faults=['start:{fault}']")
    shop.wait(0.2)
    checks = examine(port, *NO_HEAD, "loop.rate_hz=50")
    assert_says(checks, *expected)
    assert [check.seen != "none" for check in checks if check.name == "echo"] == [fault == "echo"]
    assert (shop.rig.servos.goal_writes, shop.rig.servos.eeprom_saves) == (0, 0)


def test_behind_a_forwarding_board_the_settings_are_blamed_and_not_the_servos(monkeypatch, port):
    Workshop(monkeypatch, "sim.adapter=forwarder")
    assert_says(examine(port, *NO_HEAD), *["failed chain...Set `bus.baud` to 115200"] * 9)
    Workshop(monkeypatch, "sim.adapter=forwarder", "bus.baud=115200")
    assert_says(examine(port, *NO_HEAD, "bus.baud=115200", "loop.rate_hz=25"))


def test_a_servo_left_unlocked_is_named(monkeypatch, port):
    Workshop(monkeypatch).servos[3].write(55, b"\0")
    assert_says(examine(port, *NO_HEAD), "warning servo 4...unlocked...write 4 lock 1")


def test_the_rate_that_it_names_is_one_that_passes(monkeypatch, port):
    Workshop(monkeypatch, "sim.adapter=urt1")
    assert_says(examine(port, *NO_HEAD, "loop.rate_hz=200"), "failed loop rate...to 130 or less")
    assert_says(examine(port, *NO_HEAD, "loop.rate_hz=130"))


def test_a_slow_computer_is_told_a_rate_that_it_can_hold(monkeypatch, port, step_costs):
    Workshop(monkeypatch)
    step_costs(0.006)
    assert_says(examine(port, *NO_HEAD), "failed processor...13.8 ms...cannot hold 100 Hz...to 30 or less")
    assert_says(
        examine(port, *NO_HEAD, "loop.rate_hz=50"), "warning processor...may be missed...to 30 or less"
    )
    assert_says(examine(port, *NO_HEAD, "loop.rate_hz=30"))
    step_costs(0.05)
    assert_says(examine(port, *NO_HEAD, "loop.rate_hz=10"), "failed processor...a faster computer")


@pytest.mark.parametrize(
    ("step_s", "remedy", "sets"),
    [
        (0.002, "Set `loop.rate_hz` to 75 or less", ["loop.rate_hz=75"]),
        (
            0.006,
            "Set `loop.rate_hz` to 25 or less, and `imu.rate_hz` to 50",
            ["loop.rate_hz=25", "imu.rate_hz=50"],
        ),
    ],
)
def test_the_imu_is_slowed_too_where_its_samples_would_fill_the_time(step_costs, step_s, remedy, sets):
    step_costs(step_s)
    assert processor.check_processor(load(None, [])).remedy == remedy
    assert processor.check_processor(load(None, sets)).result == "ok"


def test_no_loop_is_slow_enough_for_a_computer_that_the_imu_fills(step_costs):
    step_costs(0.02)
    assert processor.check_processor(load(None, ["imu.model=none", "loop.rate_hz=10"])).result == "ok"
    assert processor.check_processor(load(None, [])).remedy == "Use a faster computer"


def test_the_lowest_rates_are_offered_as_a_try_when_they_leave_no_margin(step_costs):
    step_costs(0.012)
    for sets in ([], ["loop.rate_hz=10"]):
        remedy = processor.check_processor(load(None, sets)).remedy
        assert remedy.endswith("or try setting `loop.rate_hz` to 10, and `imu.rate_hz` to 50")
    check = processor.check_processor(load(None, ["loop.rate_hz=10", "imu.rate_hz=50"]))
    assert (check.result, check.remedy) == ("warning", "Use a faster computer")


@pytest.mark.parametrize(
    ("rate_hz", "imu_hz", "samples"), [(20, 100, 5), (100, 100, 1), (200, 100, 0.5), (25, 50, 2)]
)
def test_the_imu_costs_a_slow_loop_as_much_a_second_as_a_fast_one(monkeypatch, rate_hz, imu_hz, samples):
    counts, step = [], processor.Core.step

    def counting(core, inputs):
        counts.append(len(inputs.imu.samples))
        return step(core, inputs)

    monkeypatch.setattr(processor.Core, "step", counting)
    rates = [f"loop.rate_hz={rate_hz}", f"imu.rate_hz={imu_hz}"]
    assert processor.check_processor(load(None, rates)).result == "ok"
    assert sum(counts[-60:]) / 60 == pytest.approx(samples, rel=0.02)


def test_a_slow_loops_dearer_step_is_counted_once(monkeypatch):
    monkeypatch.setattr(processor, "_step_s", lambda _, rate_hz, _imu_hz: 0.001 if rate_hz == 100 else 0.002)
    assert "about 6.1 ms" in processor.check_processor(load(None, ["loop.rate_hz=25"])).seen


def test_a_body_that_cannot_crawl_is_timed_too():
    pitching = "body.joints=[" + ", ".join(f"{{id: {each}, axis: pitch}}" for each in range(1, 5)) + "]"
    assert processor.check_processor(load(None, [pitching])).result == "ok"


def test_a_changed_offset_and_a_torque_left_on_are_named(monkeypatch, port):
    shop = Workshop(monkeypatch)
    shop.servos[2].write(42, (2048).to_bytes(2, "little"))
    checks = examine(port, *NO_HEAD, "body.joints.0.offset=85")
    assert_says(checks, "failed servo 1...calibrate joints", "warning servo 3...relax")


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        ("imu.mounting_deg=[180, 0, 0]", "warning imu...180° from level...calibrate imu"),
        ("imu.model=icm20948", "failed imu...imu.model: icm20948"),
        ("sim.faults=['start:imu-unplug']", "failed imu...SDA and SCL"),
    ],
)
def test_each_fault_of_the_imu_is_named(monkeypatch, port, truth, expected):
    Workshop(monkeypatch, truth)
    assert_says(examine(port, "camera.enabled=false"), expected)


@pytest.mark.parametrize("offset_g", [0.08, -0.08])
def test_an_accelerometer_within_its_datasheet_passes(monkeypatch, offset_g):
    Workshop(monkeypatch).rig.i2c.chip.sensor.offset_g = [offset_g] * 3
    assert [check.result for check in head.check_imu(load(), False)] == ["ok"]


def test_settings_that_do_not_parse_still_leave_the_servos_checked(monkeypatch, port, tmp_path):
    Workshop(monkeypatch, "sim.faults=['start:mode:servo=5']")
    monkeypatch.setattr(head, "CAMERA_PATIENCE_S", 0)
    (broken := tmp_path / "robot.yaml").write_text(f"bus:\n  port: {port.partition('=')[2]}\n")
    remember(load(str(broken)))
    broken.write_text("loop: [\n")
    assert_says(
        examine(config=str(broken)), "failed settings...robot.yaml", "failed servo 5", "failed camera"
    )


@pytest.mark.parametrize(
    ("throttled", "expected"),
    [("0x0", "ok"), ("0x50005", "failed"), ("0x50000", "warning"), ("0x8", "warning")],
)
def test_the_pi_is_asked_about_its_supply_and_its_date(programs, throttled, expected):
    assert (host.check_pi_supply().result, host.check_clock().result) == ("skipped", "skipped")
    programs.add("vcgencmd", f"echo throttled={throttled}")
    programs.add("timedatectl", "echo no")
    assert (host.check_pi_supply().result, host.check_clock().result) == (expected, "warning")


def test_thieves_of_the_port_are_named(programs, tmp_path, monkeypatch):
    (port := tmp_path / "port").touch()
    programs.add("brltty")
    with (
        port.open() as file,
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=-1, stdout=file) as thief,
    ):
        checks = host.check_thieves(str(port), service_runs=False)
        thief.communicate(b"\n")
    assert_says(checks, "warning...apt remove brltty", f"failed...process {thief.pid}")

    (tmp_path / "7/fd").mkdir(parents=True)
    (tmp_path / "7/comm").write_text("ModemManager\n")
    (tmp_path / "7/cmdline").write_text("ModemManager\0")
    monkeypatch.setattr(host, "PROCESSES", tmp_path)
    monkeypatch.setattr(host, "UDEV_RECORDS", tmp_path)
    for record, more in (("E:ID_BUS=usb", ["ModemManager"]), ("E:ID_MM_DEVICE_IGNORE=1", [])):
        (tmp_path / "c0:0").write_text(record)
        assert_says(host.check_thieves(str(port), service_runs=False), "brltty", *more)


def test_a_second_reader_beside_the_service_is_named(start_service, tmp_path):
    def thieves():
        return [check for check in examine() if check.name == "port thieves"]

    with Bench(9).on_terminal(tmp_path / "tty") as name:
        start_service(f"--set=bus.port={name}", "--set=imu.model=none", "--set=loop.rate_hz=10", mock=False)
        assert_says(thieves())
        port = os.open(name, os.O_RDONLY | os.O_NOCTTY)
        with subprocess.Popen([sys.executable, "-c", "input()"], stdin=-1, pass_fds=[port]) as reader:
            checks = thieves()
            reader.communicate(b"\n")
        os.close(port)
    assert_says(checks, f"failed...(process {reader.pid}) has the port open beside the service")


def test_processes_that_cannot_be_looked_into_are_not_vouched_for(tmp_path, monkeypatch):
    def verdict():
        (check,) = host.check_thieves(str(tmp_path / "port"), service_runs=True)
        return check.result, "could not look" in check.seen

    def denied(_):  # file modes do not stop root, who may be running this
        raise PermissionError

    monkeypatch.setattr(host, "PROCESSES", tmp_path)
    assert verdict() == ("skipped", True)  # not even the first process shows
    (tmp_path / "1/fd").mkdir(parents=True)
    for name in ("comm", "cmdline"):
        (tmp_path / "1" / name).write_text("init")
    assert verdict() == ("ok", False)
    monkeypatch.setattr(host, "open_files", denied)
    assert verdict() == ("skipped", True)


def test_a_port_and_folders_that_are_closed_are_named(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "access", lambda path, mode: mode == os.F_OK)
    checks = list(host.check_permissions(str(tmp_path), load().paths))
    assert_says(checks, "dialout", "paths.state", "paths.logs")


@pytest.mark.parametrize(
    ("library", "patience_s", "words"),
    [("import time; time.sleep(600)", 0.3, "stopped answering"), ("import os; os._exit(1)", 60, "crashed")],
)
def test_a_camera_library_cannot_take_the_doctor_with_it(tmp_path, monkeypatch, library, patience_s, words):
    (tmp_path / "picamera2.py").write_text(library)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(head, "CAMERA_PATIENCE_S", patience_s)
    assert_says([head.check_camera(load(), False)], f"failed camera...{words}...ribbon")


def test_an_outside_rig_may_stand_in_for_the_port_and_for_smbus(tmp_path, monkeypatch):
    wires = build_i2c(Settings(), SimSettings(), time.monotonic())
    monkeypatch.setattr(smbus2, "SMBus", lambda _: MockSmbus(wires, time))
    with Bench(9).on_terminal(tmp_path / "tty") as name:
        checks = examine(f"bus.port={name}", "camera.enabled=false", "loop.rate_hz=10")
    results = {check.name: check.result for check in checks}
    assert [results[name] for name in ("port", "chain", "servo 9", "imu")] == ["ok"] * 4
    assert results["port thieves"] in ("ok", "skipped")  # only root sees every process


def test_with_nothing_plugged_in_it_says_so_and_fails(snakebot, tmp_path):
    sets = [f"--set=bus.port={tmp_path}/absent", "--set=imu.model=none", "--set=camera.enabled=false"]
    done = snakebot("doctor", "--json", *sets)
    report = json.loads(done.stdout)
    (failure,) = (check for check in report["checks"] if check["result"] == "failed")
    assert (done.returncode, report["ok"], "/dev/snakebot-bus" in failure["remedy"]) == (1, False, True)


def test_a_name_that_no_file_can_have_is_a_missing_port():
    assert_says(examine('bus.port="a\\0b"', *NO_HEAD), "failed port...no such port")


def test_a_running_service_is_asked_and_its_devices_are_left_alone(start_service, snakebot, monkeypatch):
    service = start_service("--inject=start:detach:servo=4", "--set=loop.rate_hz=25")
    service.wait_for_status(lambda status: status.faults)
    for name in ("open_bus", "check_imu", "check_camera"):
        monkeypatch.delattr(examination, name)
    checks = examine()
    assert_says(
        [each for each in checks if each.result == "failed"], "servo_silent: servo 4...Check its lead"
    )
    assert (checks[-1].result, "systemctl stop snakebot" in checks[-1].remedy) == ("skipped", True)
    refused = snakebot("calibrate", "imu", "--no-prompt", "--mock")
    assert (refused.returncode, "systemctl stop snakebot" in refused.stderr) == (1, True)
