"""The 3-D gaits through the mock bus, judged on MuJoCo's truth."""

import json
import math

import numpy as np
import pytest

from robot.link.messages import Steer
from tests.support.simulated import goals_deg, joints, ready, run_beside_a_twin, said, true_heading_deg
from tests.support.spatial import (
    COURSES_DEG,
    GAITS,
    apart_deg,
    finish,
    floor,
    on_level_ground,
    roll_deg,
    travel,
)
from tools.lab.fleet.robots import fleet_configuration
from tools.lab.trial import run_trial
from tools.sim.simulation import Simulation


def rolled_to(wanted_deg):
    """A robot that a stop has caught rolling, in an arc."""
    simulation = on_level_ground()
    simulation.drive(gait="rolling", speed_m_s=math.copysign(0.1, -wanted_deg))
    while apart_deg(roll_deg(simulation), wanted_deg) > 8:
        assert simulation.tick().inputs.time_s < 10
    finish(simulation, 2, gait="rolling", speed_m_s=0, duration_s=0.02)
    return simulation


@pytest.mark.slow
def test_sidewinding_holds_45_degrees_as_the_command_line_reports(snakebot):
    sets = [f"--set={setting}" for setting in floor(0.5)]
    done = snakebot(
        "sim", "--config=orthogonal", *sets, "--gait=sidewinding", "--heading=45", "--for=20", "--json"
    )
    figures = json.loads(done.stdout)
    assert figures["heading_error_deg"] < 2
    assert figures["speed_m_s"] == pytest.approx(0.1, rel=0.15)
    assert figures["faults"] == figures["warnings"] == []


@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("gait", COURSES_DEG)
def test_each_turns_to_its_heading_and_goes_its_own_way_at_about_the_speed_asked(gait, sign):
    simulation, speed = on_level_ground(), {"linear-progression": 0.06, "slither": 0.16}.get(gait, 0.12)
    seconds = 24 if (gait, sign) == ("rolling", -1) else 15  # this turn runs at full lock, at under 2°/s
    trial = run_trial(simulation, gait=gait, heading_deg=25, speed_m_s=sign * speed, duration_s=seconds)
    assert trial.figures.heading_error_deg < 5
    assert trial.figures.speed_m_s == pytest.approx(speed, rel=0.25)
    assert trial.faults == trial.warnings == []
    x, y = trial.track.positions_m[-1] - trial.track.positions_m[len(trial.track.times_s) // 2]
    assert apart_deg(math.degrees(math.atan2(sign * y, sign * x)), 25 + COURSES_DEG[gait]) < 20


def test_a_short_body_rolls_but_warns_that_it_steers_badly():
    simulation = on_level_ground(joints(8, "yaw", "pitch"))
    simulation.drive(gait="rolling", heading_deg=0)
    speed, course = travel(simulation, 6)
    assert speed > 0.06
    assert apart_deg(course, 90) < 20
    assert "may not hold the heading" in said(simulation, "warning")[0]


def test_turning_in_place_ends_straight_at_its_heading_and_near_where_it_began():
    simulation = on_level_ground()
    assert finish(simulation, 20, gait="turn-in-place", heading_deg=-90).outcome == "done"
    truth = simulation.rig.truth()
    assert true_heading_deg(simulation) == pytest.approx(-90, abs=3)
    assert np.degrees(np.abs(truth.angles_rad)).max() < 3
    assert math.hypot(*truth.centre_m) < 0.12


@pytest.mark.slow
def test_turning_in_place_sways_more_when_play_keeps_it_short_of_its_heading():
    trial = run_trial(Simulation(fleet_configuration(1024)), gait="turn-in-place", heading_deg=45)
    assert (trial.outcome, trial.reason) == ("done", "It points along the heading")


def test_turning_in_place_rests_until_it_is_given_another_heading():
    simulation = on_level_ground()
    simulation.drive(gait="turn-in-place", heading_deg=0, duration_s=60, holder="me")
    simulation.run(2)
    assert np.abs(goals_deg(simulation, 1)).max() < 0.1
    assert simulation.send(Steer(holder="me", heading_deg=20)).refusal is None
    simulation.run(9)
    assert true_heading_deg(simulation) == pytest.approx(20, abs=3)
    assert np.abs(goals_deg(simulation, 1)).max() < 0.1


@pytest.mark.parametrize("sign", [1, -1])
def test_with_no_heading_it_keeps_turning_the_way_of_the_speed(sign):
    simulation = on_level_ground()
    simulation.drive(gait="turn-in-place", speed_m_s=sign * 0.12)
    simulation.run(7)
    assert sign * true_heading_deg(simulation) > 50
    assert simulation.status().state == "driving"


@pytest.mark.slow
@pytest.mark.parametrize("gait", GAITS)
def test_speed_0_moves_nothing_from_rest_and_stops_a_moving_gait(gait):
    simulation = on_level_ground()
    simulation.drive(gait=gait, speed_m_s=0, heading_deg=90, holder="me")
    assert np.ptp(goals_deg(simulation, 1.2), axis=0).max() < 0.1
    simulation.send(Steer(holder="me", speed_m_s=0.05))
    assert np.ptp(goals_deg(simulation, 1.2), axis=0).max() > 5
    simulation.send(Steer(holder="me", speed_m_s=0))
    simulation.run(1)
    assert np.ptp(goals_deg(simulation, 0.5), axis=0).max() == 0


@pytest.mark.slow
@pytest.mark.parametrize("gait", GAITS)
def test_flat_out_it_says_so_and_stays_inside_the_servos_speed_and_the_joints_travel(gait):
    limited = joints(16, "yaw", "pitch").replace("}", ", limit_deg: 25}")
    simulation = on_level_ground("servo.speed_limit_deg_s=80", limited)
    simulation.drive(gait=gait, speed_m_s=1, heading_deg=90)
    simulation.run(1.5)
    goals = goals_deg(simulation, 2.5)
    # Short of the limits, so that the core has not had to clip the wave.
    assert 40 < np.abs(np.diff(goals, axis=0)).max() * 50 < 78
    assert np.abs(goals).max() < 24.8
    assert "cannot reach 1 m/s" in said(simulation, "warning")[0]


@pytest.mark.slow
@pytest.mark.parametrize("lying_deg", [90, 175, -90])
def test_upright_leads_back_to_serpentine_and_keeps_the_heading_true(lying_deg):
    simulation = rolled_to(lying_deg)
    assert "upright" in simulation.drive(gait="serpentine").refusal
    assert finish(simulation, 8, gait="upright").outcome == "done"
    assert abs(roll_deg(simulation)) < 5
    assert simulation.drive(gait="serpentine").refusal is None
    simulation.run(1.2)
    assert simulation.status().heading_deg == pytest.approx(true_heading_deg(simulation), abs=3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gait", "lying_deg"),
    [("sidewinding", 175), ("rolling", 90), ("linear-progression", -90), ("slither", 130)],
)
def test_each_starts_from_however_the_robot_lies(gait, lying_deg):
    simulation = rolled_to(lying_deg)
    finish(simulation, 4, gait="pose", angles_deg=[0] * 16)
    simulation.drive(gait=gait)
    simulation.run(6)
    speed, course = travel(simulation, 5)
    assert speed > 0.035
    assert apart_deg(course, COURSES_DEG[gait]) < 20


@pytest.mark.slow
def test_righting_gives_up_where_there_is_no_room_to_roll():
    # An IMU that reads upside down whatever the body does is what a robot wedged on its back feels.
    simulation = on_level_ground()
    simulation.rig.world.head_motion = lambda: ((0.0, 0.0, 0.0), (0.0, 0.0, -9.81))
    simulation.run(4)
    ended = finish(simulation, 40, gait="upright")
    assert ended.outcome == "failed"
    assert "not on its belly" in ended.text


def test_a_snapshot_carries_a_gait_on_exactly():
    simulation = on_level_ground()
    simulation.drive(gait="sidewinding", heading_deg=30)
    simulation.run(0.6)
    run_beside_a_twin(simulation, 1)


@pytest.mark.parametrize(
    ("gait", "body", "reason"),
    [
        ("rolling", joints(9), "only yaw joints"),
        ("upright", joints(9, "yaw", "pitch", "pitch"), "joints 2 and 3 are both pitch"),
        ("sidewinding", joints(6, "yaw", "pitch"), "at least 8 joints"),
        ("slither", joints(10, "yaw", "pitch"), "at least 12 joints"),
        ("slither", joints(24, "yaw", "pitch"), "rated_torque_nm"),
    ],
)
def test_a_body_that_cannot_is_told_why(gait, body, reason):
    assert reason in ready(body, config="orthogonal").drive(gait=gait).refusal


@pytest.mark.slow
def test_each_runs_in_real_time_over_the_pseudo_terminal(start_service, snakebot):
    service = start_service("--world=mujoco", "--config=orthogonal", "--set=imu.rest_s=0.5")
    for gait in GAITS:
        done = snakebot("drive", "--config=orthogonal", f"--gait={gait}", "--for=1.5")
        assert done.returncode == 0, done.stderr
    done = snakebot("drive", "--config=orthogonal", "--gait=upright")
    assert done.returncode == 0, done.stderr
    assert service.status().faults == []
