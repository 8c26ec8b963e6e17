"""Scripts on the simulated clock, through the public import alone."""

import json
import math
import runpy
import time

import numpy as np
import pytest

import snakebot
from snakebot import CutShort, InputError, RunError, simulate
from tests.support.folders import ROOT
from tests.support.service import run_snakebot

QUICK = {"loop.rate_hz": 50, "imu.model": "mpu6050"}


@pytest.fixture
def robot():
    with simulate(settings=QUICK) as simulated:
        yield simulated


@pytest.mark.slow
def test_a_script_moves_the_robot_exactly_as_the_sim_command_does(robot):
    assert isinstance(robot, snakebot.Robot)
    assert (robot.status().state, robot.status().torque) == ("idle", False)
    robot.drive(heading_deg=30, speed_m_s=0.05, duration_s=6)
    start = robot.truth()
    assert robot.wait().outcome == "done"
    sets = [f"--set={key}={value}" for key, value in QUICK.items()]
    told = json.loads(run_snakebot("sim", "--heading=30", "--speed=0.05", "--for=6", "--json", *sets).stdout)
    assert np.subtract(robot.truth().centre_m, start.centre_m).tolist() == told["displacement_m"]
    assert np.abs(start.angles_rad).max() < 0.01 < np.abs(robot.truth().angles_rad).max()


def test_only_waiting_makes_time_pass_and_the_lease_outlasts_it(robot):
    robot.drive(speed_m_s=0.05)
    began_s = robot.status().time_s
    time.sleep(0.05)
    assert robot.status().time_s == began_s
    assert robot.wait(2) is None
    assert robot.status().time_s == pytest.approx(began_s + 2)
    times_s = [status.time_s for status in robot.telemetry(3)]
    assert np.diff(times_s).max() < 0.07
    assert (robot.status().time_s, robot.driving) == (pytest.approx(began_s + 5), True)


def test_the_example_script_runs_unchanged(robot):
    example = runpy.run_path(str(ROOT / "docs/examples/steer.py"))
    example["crawl"](robot, 2)
    robot.pose([0] * 9)
    assert np.degrees(np.abs(robot.truth().angles_rad)).max() < 3
    began_s = robot.status().time_s
    robot.stream([[20.0] + [0.0] * 8] * 50, rate_hz=25)
    assert robot.status().time_s == pytest.approx(began_s + 2, abs=0.05)
    assert (robot.status().state, robot.truth().angles_rad[0]) == ("holding", pytest.approx(0.35, abs=0.04))


def test_a_fault_cuts_the_drive_short_and_the_status_tells_whether_its_cause_remains():
    with simulate(settings=QUICK | {"sim.faults": ["1:mute:servo=3,for=2"]}) as robot:
        robot.drive()
        with pytest.raises(CutShort, match="servo_silent") as cut:
            robot.wait()
        assert cut.value.outcome == "fault"
        assert [(event.name, event.part) for event in robot.events() if event.kind == "fault"] == [
            ("servo_silent", "servo 3")
        ]
        (fault,) = (each for each in robot.status().troubles if each.severity == "fault")
        assert (fault.name, fault.part, fault.present, fault.latched) == (
            "servo_silent",
            "servo 3",
            True,
            True,
        )
        assert robot.status().faults == [f"{fault.name}: {fault.part}: {fault.seen}. {fault.remedy}."]
        with pytest.raises(RunError, match="still there"):
            robot.reset()
        *_, later = robot.telemetry(4)
        assert [(each.present, each.latched) for each in later.troubles if each.severity == "fault"] == [
            (False, True)
        ]
        robot.reset()
        assert (robot.status().state, robot.status().faults) == ("idle", [])


def test_settings_may_be_nested_numpy_s_or_paths(monkeypatch):
    monkeypatch.chdir(ROOT)
    settings = {
        "loop": {"rate_hz": np.float64(25)},
        "plugins": [ROOT.joinpath("docs/examples/wiggle.py").relative_to(ROOT)],
    }
    with simulate(ROOT / "config/orthogonal.yaml", settings) as robot:
        assert (robot.status().loop.rate_hz, "pitch" in robot.status().joints.axes) == (25, True)
        assert "wiggle" in [gait["name"] for gait in robot.gaits()]
        with pytest.raises(InputError, match=r"lifts the body.*sim\.world"):
            robot.drive("sidewinding")
        with pytest.raises(RunError, match="no lamp"):
            robot.lamp(1)
    with pytest.raises(RunError, match="closed"):
        robot.drive()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"loop.rate": 50}, "settings: loop.rate: unknown setting"),
        ({"sim.across": math.nan}, "settings: sim.across: nan"),
        ({"sim.faults": ["1:moot"]}, "settings: sim.faults.*moot"),
        ({"gaits.serpentine.amplitude": 1}, "settings: gaits.serpentine.amplitude: unknown"),
    ],
)
def test_wrong_settings_are_named(settings, words):
    with pytest.raises(InputError, match=words), simulate(settings=settings):
        pass


def test_the_public_names_are_the_released_ones():
    from tools import client
    from tools.logs.arrays import load

    assert (snakebot.load_log, snakebot.Robot, CutShort) == (load, client.Robot, client.CutShort)
    assert not hasattr(snakebot, "Core")


def test_a_backlog_that_could_hold_no_status_is_refused(robot):
    with pytest.raises(InputError, match="backlog must be at least 1, not 0"):
        next(robot.telemetry(1, backlog=0))
