"""Steering that suits itself to the body. The fleet's table judges it on many more robots."""

import math

import numpy as np
import pytest

from control.steering.hunting import Hunting
from robot.link.messages import Steer
from tests.support.navigation import dry
from tests.support.simulated import COARSE, LEARNT_GROUND, driving, joints, ready, said
from tools.lab.fleet.drives import drive_net_of_gyro
from tools.lab.fleet.robots import fleet_configuration
from tools.lab.trial import run_trial
from tools.sim.client import SimulatedRobot
from tools.sim.simulation import Simulation


def test_the_papers_robot_turns_without_swinging_and_steers_little_afterwards():
    simulation = ready(COARSE, LEARNT_GROUND, *dry(0.05, 0.5), config="paper")
    trial = run_trial(simulation, heading_deg=45, speed_m_s=0.06, duration_s=30)
    assert trial.figures.settle_3pct_cycles < 3
    assert trial.figures.steering_effort_deg < 1
    assert trial.warnings == []


def test_the_course_has_little_of_the_headings_ripple():
    simulation, ticks = driving(COARSE, speed_m_s=0.1, seconds=8, config="paper"), []
    simulation.run(5, ticks.append)
    headings = [tick.outputs.estimates.heading_rad for tick in ticks]
    assert np.std([tick.outputs.aims.signals["course_rad"] for tick in ticks]) < 0.15 * np.std(headings)


def test_gains_that_make_it_hunt_are_softened_with_a_warning():
    simulation = ready(COARSE, *dry(0.05, 0.5), "gaits.serpentine.steer_gain=20")
    trial = run_trial(simulation, heading_deg=30, speed_m_s=0.1, duration_s=40)
    assert "swings from side to side" in said(simulation, "warning")[0]
    assert trial.figures.steering_effort_deg < 2
    assert trial.figures.heading_error_deg < 1


def test_an_operators_own_slalom_is_not_taken_for_hunting():
    hunting = Hunting()
    for side in [1, -1] * 5:
        hunting.watch(0.3 * side, 0.5 * side, math.tau)
    assert (hunting.goes_on, hunting.share) == (False, 1)


@pytest.mark.slow
def test_a_long_heavy_body_turns_on_a_dry_floor_without_overloading_a_servo():
    body = (joints(18), "body.link_length_m=0.13", "body.link_mass_kg=0.22")
    simulation = ready(COARSE, LEARNT_GROUND, *dry(0.1, 0.7), *body)
    trial = run_trial(simulation, heading_deg=45, speed_m_s=0.1, duration_s=45)
    assert (trial.outcome, trial.faults) == ("done", [])
    assert trial.figures.heading_error_deg < 1.5


@pytest.mark.slow
def test_a_long_body_on_free_wheels_with_much_play_settles_and_does_not_wander():
    turn = drive_net_of_gyro(Simulation(fleet_configuration(27)), 4.5, heading_deg=45)[1]
    assert turn.settle_3pct_cycles < 3


@pytest.mark.parametrize(("grip", "handed_down"), [(0.3, False), (2.0, True)])
def test_the_steering_is_handed_down_only_on_a_floor_that_strains_the_joints(grip, handed_down):
    simulation = driving(COARSE, LEARNT_GROUND, *dry(grip / 8, grip), heading_deg=90, seconds=1.5)
    neck_deg, *_, tail_deg = np.degrees(simulation.core.motion.state.running.state.curl.offsets_rad)
    assert neck_deg > 15 and (tail_deg < neck_deg - 3) == handed_down


@pytest.mark.slow
def test_the_trim_takes_out_the_curve_that_wrong_zeros_give():
    errors = []
    for gain in (0, 3):
        sets = ("sim.zero_error_deg=6", "sim.seed=3", f"gaits.serpentine.steer_trim_gain={gain}")
        simulation, ticks = driving(COARSE, *sets, holder="a", heading_deg=0, speed_m_s=0.1, seconds=1), []
        simulation.send(Steer(holder="a", heading_deg=0))
        simulation.run(20)
        simulation.run(7.6, ticks.append)
        errors.append(abs(math.degrees(np.mean([tick.outputs.estimates.heading_rad for tick in ticks]))))
    assert errors[1] < min(0.3, errors[0] / 3)


def test_a_script_reads_a_number_for_each_gain_and_another_for_another_body():
    keys = [f"gaits.serpentine.{name}" for name in ("steer_gain", "steer_far_gain", "kl1", "ki")]
    planar, paper = (SimulatedRobot(ready(LEARNT_GROUND, config=name), 20) for name in ("planar", "paper"))
    for key in [*keys, "motion.lookahead_m"]:
        assert 0 < planar.tune()[key] != paper.tune()[key] > 0
    assert planar.tune({keys[0]: 0.5})[keys[1]] == 0.5


@pytest.mark.slow
def test_a_body_too_heavy_for_its_wave_yields_and_does_not_stall():
    turn = drive_net_of_gyro(Simulation(fleet_configuration(47)), 3.5, heading_deg=45)[1]
    assert turn.settle_3pct_cycles < 3


@pytest.mark.slow
def test_a_short_body_whose_wrong_zeros_would_lift_its_wheels_lies_flat_and_turns():
    turn = drive_net_of_gyro(Simulation(fleet_configuration(4056)), 5, heading_deg=45)[1]
    assert turn.settle_3pct_cycles < 3.5


@pytest.mark.slow
def test_damping_steadies_the_head_of_a_short_body():
    robots = (fleet_configuration(4018).changed({"gaits.serpentine.head_damping": each}) for each in (0, 0.7))
    ringing, damped = (drive_net_of_gyro(Simulation(robot), 7)[1].head_sway_deg for robot in robots)
    assert damped < 0.6 and damped < 0.7 * ringing


@pytest.mark.slow
def test_a_body_of_24_joints_on_free_wheels_does_not_overshoot_by_far():
    turn = drive_net_of_gyro(Simulation(fleet_configuration(3013)), 3, heading_deg=45)[1]
    assert turn.overshoot_deg < 6
