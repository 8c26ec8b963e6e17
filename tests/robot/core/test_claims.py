"""What the robot says of itself must be so, in the corners too."""

import numpy as np
import pytest

from control.model.ground import Ground
from robot.core.core import Core
from robot.errors import InputError, RunError
from robot.link.messages import Estop, Reset, Steer
from robot.settings.calibration import Calibration, Surface, save_calibration
from robot.settings.configuration import load
from snakebot import simulate
from tests.support.simulated import driving, fault_names, goals_deg, outcomes, ready, torque_on

QUICK = {"loop.rate_hz": 50, "imu.model": "mpu6050"}
CARPET = Ground(friction="coulomb", along=0.1, across=0.45)


def test_an_emergency_stop_outlasts_a_reset_that_is_refused():
    simulation = driving(gait="open-loop")
    simulation.send(Estop())
    simulation.rig.inject("power-off:for=2")
    simulation.run(1.5)
    assert "still there" in simulation.send(Reset()).refusal
    simulation.run(4)
    assert (simulation.status().state, fault_names(simulation)) == ("estop", [])
    assert "emergency stop" in simulation.drive(gait="open-loop").refusal
    assert simulation.send(Reset()).refusal is None


def test_a_refused_steer_does_not_renew_the_lease():
    simulation = driving(gait="open-loop", holder="a", detach=False, seconds=0.1)
    for _ in range(5):
        assert simulation.send(Steer(holder="a", heading_deg=10)).refusal
        simulation.run(0.2)
    assert outcomes(simulation) == ["expired"]


@pytest.mark.parametrize("halt", ["relax", "estop"])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("stuck-on:servo=4", "servo 4 did not"),
        ("mute:servo=2", "servo 2 did not"),
        ("unplug", "adapter_lost"),
    ],
)
def test_a_script_learns_which_servos_did_not_confirm_torque_off(halt, fault, words):
    with simulate(settings=QUICK | {"sim.faults": [f"1:{fault}"]}) as robot:
        robot.drive("open-loop")
        list(robot.telemetry(1.02))
        with pytest.raises(RunError, match=words):
            getattr(robot, halt)()
        assert robot.status().torque
        assert len(robot.status().may_pull) == (9 if fault == "unplug" else 1)


@pytest.mark.parametrize("rate_hz", [10, 100])
def test_relax_returns_only_when_torque_is_truly_off(rate_hz):
    with simulate(settings=QUICK | {"loop.rate_hz": rate_hz}) as robot:
        robot.drive("open-loop")
        robot.wait(1)
        assert len(robot.status().may_pull) == 9
        robot.relax()
        assert (robot.status().may_pull, torque_on(robot.simulation)) == ([], False)


def slowed(simulation, monkeypatch, seconds, meanwhile=lambda: None):
    step = simulation.core.step

    def slow_step(inputs):
        outputs = step(inputs)
        simulation.clock.sleep(seconds)
        meanwhile()
        return outputs

    monkeypatch.setattr(simulation.core, "step", slow_step)


def test_a_slow_step_that_fits_the_tick_still_moves_the_servos(monkeypatch):
    simulation = driving("loop.rate_hz=20", gait="open-loop")
    slowed(simulation, monkeypatch, 0.035)
    ticks, writes = [], simulation.rig.servos.goal_writes
    simulation.run(2, ticks.append)
    assert simulation.rig.servos.goal_writes - writes == pytest.approx(9 * len(ticks), abs=9)
    assert (simulation.status().counters["withheld_goals"], any(tick.withheld for tick in ticks)) == (
        0,
        False,
    )


def test_a_slow_step_that_a_stop_has_overtaken_writes_nothing_and_says_so(monkeypatch):
    simulation = driving("loop.rate_hz=20", gait="open-loop")
    simulation.rig.catch_up(simulation.clock.now_s + 0.01)
    writes = simulation.rig.servos.goal_writes
    slowed(simulation, monkeypatch, 0.035, lambda: simulation.post(Estop()))
    assert simulation.tick().withheld
    simulation.run(0.3)
    assert (simulation.rig.servos.goal_writes, simulation.status().counters["withheld_goals"]) == (writes, 1)


def test_a_full_record_queue_does_not_make_every_tick_save_the_core(monkeypatch):
    simulation, offered = driving(gait="open-loop"), []
    monkeypatch.setattr(simulation, "record", lambda record: offered.append(type(record).__name__))
    simulation.run(2)
    assert (offered.count("Tick"), offered.count("Snapshot") <= 9) == (200, True)


def test_a_surface_that_is_named_brings_its_friction_and_an_unknown_one_is_refused():
    save_calibration(load().paths.state, Calibration(surfaces={"carpet": Surface(CARPET, 0.03, "tape")}))
    with simulate(settings=QUICK) as robot:
        for unknown in ({"ground.surface": "lawn"}, {"ground": {"surface": "lawn", "across": 3}}):
            with pytest.raises(InputError, match=r"no surface 'lawn'.*carpet"):
                robot.tune(unknown)
            with pytest.raises(InputError, match="no surface 'lawn'"):
                robot.drive(settings=unknown)
        assert robot.status().speed_source == "assumed"
        robot.drive(settings={"ground.surface": "carpet"})
        assert robot.simulation.core.settings.ground.across == 0.45
        robot.stop()
        robot.tune(Surface(Ground(across=3), 0.03, "tape").changes("tiles"))  # as `calibrate ground` does
        assert robot.tune({"ground.surface": "carpet"})["ground.friction"] == "coulomb"
        assert robot.tune({"ground.surface": "tiles"})["ground.across"] == 3
        assert robot.status().speed_source == "calibrated"
        restored = Core.restore(robot.simulation.core.snapshot())
        assert set(restored.motion.tuning.surfaces) == {"carpet", "tiles"}
        assert robot.tune({"ground": {"across": 2}})["ground.surface"] is None


@pytest.mark.parametrize("zero", [30, 4070])
def test_a_joint_with_no_room_for_a_wave_is_named_and_can_still_be_posed(zero):
    simulation = ready(f"body.joints.3.zero={zero}")
    for gait in ("serpentine", "open-loop"):
        assert f"joint 4 (servo 4) has its zero at count {zero}" in simulation.drive(gait=gait).refusal
    assert not torque_on(simulation)
    assert simulation.drive(gait="pose", angles_deg=[10, 0, 0, 0, 0, 0, 0, 0, 0]).refusal is None


def test_a_joint_that_loses_a_little_travel_is_only_a_warning():
    simulation = driving("body.joints.3.zero=700")
    assert [each.name for each in simulation.status().troubles] == ["short_travel"]
    assert np.abs(goals_deg(simulation, 4)).max() > 25


@pytest.mark.parametrize("limit", [0.2, 0.5, 0.6])
def test_a_jam_is_a_stall_under_any_torque_limit(limit):
    simulation = driving(f"servo.torque_limit={limit}", speed_m_s=0.05, seconds=4)
    simulation.rig.inject("jam:servo=4")
    simulation.run(3.5)
    assert (fault_names(simulation)[:1], torque_on(simulation)) == (["stalled"], False)


def test_an_empty_settings_file_brings_a_warning(snakebot, tmp_path):
    (path := tmp_path / "robot.yaml").write_text("# nothing\n")
    for command in ("gaits", "stop"):
        assert "robot.yaml holds no setting" in snakebot(command, "--config", path).stderr
    path.write_text("profile: planar\n")
    assert snakebot("gaits", "--config", path).stderr == ""
