import numpy as np
import pytest

from robot.core.catalogue import load_catalogue
from robot.errors import InputError
from robot.link.messages import Estop, Reset, Stop
from tests.support.folders import ROOT
from tests.support.simulated import driving, fault_names, goals_deg, ready, torque_on

EXAMPLE = ROOT / "docs/examples/wiggle.py"

TEMPLATE = """
import time
import msgspec
import numpy as np
from control.gait import Action, Gait
from control.section import Section

class State(msgspec.Struct):
    time_s: float = 0.0

class Mine(Gait):
    name, settings_type, state_type = "mine", Section, State

    def start(self, senses, goal):
        return State()

    def step(self, state, senses, goal):
        state.time_s += senses.step_s
        angles = np.full(9, 0.2)
        if state.time_s > 2.5:
            {later}
        return Action(angles, anchored={anchored}, signals={{"odd": float("nan"), "held": goal.hold}})
"""


@pytest.fixture
def plugged(tmp_path):
    def drive(later="pass", *sets, anchored=False, **fields):
        path = tmp_path / "mine.py"
        path.write_text(TEMPLATE.format(later=later, anchored=anchored))
        return driving(f"plugins={path}", *sets, gait="mine", **fields)

    return drive


def test_the_documented_gait_takes_its_settings_and_logs_its_signal():
    simulation = driving(f"plugins={EXAMPLE}", "gaits.wiggle.amplitude_deg=30", gait="wiggle")
    assert np.abs(goals_deg(simulation, 2)).max(axis=0) == pytest.approx([0] * 8 + [30], abs=0.1)
    assert list(simulation.last_tick.outputs.aims.signals) == ["tail_load"]


def test_the_documented_law_replaces_the_steering_alone():
    simulation = driving(f"plugins={EXAMPLE}", law="gentle", heading_deg=90, speed_m_s=0.05, seconds=6)
    assert simulation.status().signals["steer_rad"] == pytest.approx(0.1, abs=0.002)
    assert 5 < np.degrees(simulation.rig.truth().heading_rad) < 40


def test_gaits_lists_a_plugin_and_says_what_this_body_cannot_do(snakebot):
    listing = snakebot("gaits", f"--set=plugins={EXAMPLE}", "--set=imu.model=none").stdout
    verdicts = dict(line.split(maxsplit=1) for line in listing.partition("\n\n")[0].splitlines())
    assert verdicts["wiggle"] == "This body can do it."
    assert verdicts["serpentine"].startswith("This body cannot: it needs an IMU")
    assert "wiggle: Wags the tail." in listing
    assert "gaits.wiggle.period_s: 2.0" in listing


def test_another_package_adds_a_gait_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_gait.py").write_text(TEMPLATE.format(later="pass", anchored=False))
    (details := tmp_path / "theirs-1.dist-info").mkdir()
    (details / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (details / "entry_points.txt").write_text("[snakebot.plugins]\nmine = their_gait:Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "mine" in load_catalogue.__wrapped__(()).gaits


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "FileNotFoundError"),
        ("def broken(:", "SyntaxError"),
        ("x = 1", "defines no subclass"),
        (TEMPLATE.format(later="pass", anchored=False).replace('"mine"', '"serpentine"'), "is taken"),
    ],
)
def test_a_plugin_that_does_not_load_stops_start_up(tmp_path, text, words):
    if text:
        (tmp_path / "mine.py").write_text(text)
    with pytest.raises(InputError, match=rf"plugins: .*mine\.py.*{words}"):
        ready(f"plugins={tmp_path}/mine.py")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("later", "name", "words"),
    [
        ("1 / 0", "gait_failed", "ZeroDivisionError"),
        ("angles[3] = np.nan", "gait_failed", "NaN"),
        ("angles = angles[:4]", "gait_failed", "4 angles for 9 joints"),
        ("return None", "gait_failed", "raised"),
        ("time.sleep(0.012)", "gait_overran", "10 ms tick"),
    ],
)
def test_a_misbehaving_plugin_is_a_fault_that_holds_the_robot(plugged, later, name, words):
    simulation = plugged(later)
    goals = goals_deg(simulation, 1)
    assert goals == pytest.approx(np.degrees(0.2))
    assert (simulation.status().state, fault_names(simulation)) == ("fault", [name])
    assert words in simulation.status().faults[0]
    assert simulation.send(Reset()).refusal is None
    assert simulation.drive(gait="open-loop").refusal is None


def test_limits_come_after_the_plugin(plugged):
    goals = goals_deg(plugged("angles[0] = 1e6"), 1.5)[:, 0]
    assert goals.max() == pytest.approx(100, abs=0.1)
    assert np.diff(goals).max() * 100 <= 240


def test_a_grip_that_a_power_cut_has_ended_is_owned_up_to(plugged):
    simulation = plugged(anchored=True)
    simulation.rig.inject("power-off:for=0.5")
    simulation.run(3)
    status = simulation.status()
    assert (status.anchored, status.torque, torque_on(simulation)) == (False, False, False)
    assert "grip_lost" in fault_names(simulation)
    assert simulation.send(Reset()).refusal is None
    assert simulation.drive(gait="open-loop").refusal is None


def test_one_servo_that_restarts_does_not_end_the_others_grip(plugged):
    simulation = plugged(anchored=True)
    simulation.rig.inject("brownout:servo=2,silent=0.02")
    simulation.run(2)
    assert (fault_names(simulation), simulation.status().anchored, torque_on(simulation)) == (
        ["brown_out"],
        True,
        True,
    )


@pytest.mark.slow
@pytest.mark.parametrize("injected", ["imu-unplug", "mute:servo=2", "flags:servo=2", "unplug:for=1", None])
def test_an_anchored_robot_keeps_its_grip_through_faults_a_lost_link_and_the_hold_timer(plugged, injected):
    simulation = plugged("pass", "safety.hold_s=1", anchored=True, detach=injected is not None, seconds=0.5)
    simulation.run(1)
    if injected:
        simulation.rig.inject(injected)
        simulation.run(0.6)
        simulation.send(Stop())
    simulation.run(3)
    status = simulation.status()
    assert (status.anchored, status.drive, status.signals) == (True, None, {"held": 1.0})
    assert all(servo.torque_on for servo in simulation.rig.servos.servos)


def test_an_anchored_plugin_that_fails_keeps_its_last_goals(plugged):
    simulation = plugged("1 / 0", "safety.hold_s=1", anchored=True)
    assert goals_deg(simulation, 3)[-1] == pytest.approx(np.degrees(0.2))
    assert (fault_names(simulation), torque_on(simulation)) == (["gait_failed"], True)


@pytest.mark.parametrize("cause", ["heat:servo=1", "supply:volts=9", Estop()])
def test_heat_the_battery_and_an_emergency_stop_outrank_the_grip(plugged, cause):
    simulation = plugged(anchored=True)
    simulation.send(Stop())
    simulation.rig.inject(cause) if isinstance(cause, str) else simulation.send(cause)
    simulation.run(2.5)
    assert (simulation.status().anchored, torque_on(simulation)) == (False, False)


@pytest.mark.parametrize("fields", [{"gait": "open-loop"}, {"gait": "mine", "fresh": True}])
def test_no_other_drive_lets_go_of_a_grip(plugged, fields):
    simulation = plugged(anchored=True)
    simulation.send(Stop())
    assert "snakebot relax" in simulation.drive(**fields).refusal
    assert simulation.status().anchored
    assert simulation.drive(gait="mine").refusal is None
