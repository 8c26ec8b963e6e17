"""What the serpentine and open-loop gaits do besides meeting their figures."""

import math
import re

import numpy as np
import pytest

from robot.link.messages import Steer, Tune
from tests.support.simulated import (
    COARSE,
    LEARNT_GROUND,
    driving,
    goals_deg,
    joints,
    ready,
    said,
    true_heading_deg,
)
from tools.lab.trial import run_trial


def test_a_speed_out_of_reach_is_reported_with_the_fastest_and_withdrawn_when_lowered():
    simulation = driving(COARSE, holder="a", speed_m_s=1.0, seconds=10)
    start = simulation.rig.truth().centre_m
    fastest = float(re.search(r"cannot reach 1 m/s.* is ([\d.]+) m/s", said(simulation, "warning")[-1])[1])
    simulation.run(4)
    assert math.dist(start, simulation.rig.truth().centre_m) / 4 == pytest.approx(fastest, rel=0.03)
    simulation.send(Steer(holder="a", speed_m_s=0.8 * fastest))
    simulation.run(6)
    assert simulation.status().warnings == []
    assert simulation.status().speed_m_s == pytest.approx(0.8 * fastest, rel=0.1)


def test_speed_0_stands_still_whatever_the_heading_and_goes_on_afterwards():
    simulation = driving(COARSE, holder="a", speed_m_s=0, heading_deg=90)
    assert np.ptp(goals_deg(simulation, 1), axis=0).max() < 0.01
    simulation.send(Steer(holder="a", speed_m_s=0.1))
    simulation.run(4.5)
    assert true_heading_deg(simulation) > 35
    simulation.send(Steer(holder="a", speed_m_s=0))
    simulation.run(2)
    assert np.ptp(goals_deg(simulation, 1), axis=0).max() < 0.01


def test_it_backs_along_a_heading_after_going_forwards():
    simulation = driving(COARSE, speed_m_s=0.1, seconds=3)
    simulation.drive(speed_m_s=-0.1, heading_deg=30)
    simulation.run(14)
    start = complex(*simulation.rig.truth().centre_m)
    simulation.run(7.5)
    velocity = (complex(*simulation.rig.truth().centre_m) - start) / 7.5
    assert velocity == pytest.approx(-0.1 * np.exp(1j * math.radians(30)), abs=0.007)


def test_it_starts_from_a_curled_shape():
    simulation = ready(COARSE)
    assert simulation.drive(gait="pose", angles_deg=[70, 30, 30, -40, -40, 20, 20, 20, 0]).refusal is None
    simulation.run(3)
    figures = run_trial(simulation, heading_deg=0, speed_m_s=0.1, duration_s=18).figures
    assert figures.heading_error_deg < 1
    assert figures.head_sway_deg < 0.6


def test_the_head_keeps_its_aim_while_a_bent_neck_unwinds():
    simulation = driving(config="orthogonal", heading_deg=-20, duration_s=1.4, seconds=1)
    simulation.run(2)
    assert simulation.status().joints.angles_deg[0] > 80
    aim_rad, yaws_rad = simulation.rig.truth().head_yaw_rad, []
    assert simulation.drive(heading_deg=simulation.status().head_yaw_deg, speed_m_s=0.05).refusal is None
    simulation.run(5, lambda _tick: yaws_rad.append(simulation.rig.truth().head_yaw_rad))
    assert np.degrees(np.abs(np.array(yaws_rad) - aim_rad).max()) < 10


def test_a_body_with_little_travel_gets_a_smaller_wave_rather_than_a_clipped_one():
    limited = [{"id": number, "limit_deg": 100 if number == 1 else 40} for number in range(1, 10)]
    simulation = driving(COARSE, f"body.joints={limited}", heading_deg=170)
    at_limit = np.abs(goals_deg(simulation, 8)[:, 1:]) > 39.8
    assert at_limit.mean() < 0.06
    assert true_heading_deg(simulation) > 20


def test_an_unknown_law_a_robot_on_its_side_and_too_few_yaw_joints_are_refused():
    simulation = ready()
    assert "default, published, 2016" in simulation.drive(law="pid").refusal
    simulation.rig.hold_head(roll_deg=90)
    simulation.run(3)
    assert "on its belly" in simulation.drive().refusal
    assert "at least 3 yaw joints" in ready(joints(4, "yaw", "pitch")).drive().refusal


@pytest.mark.slow
def test_the_papers_laws_steer_by_the_head_alone_and_g_makes_up_some_speed():
    trials = [
        run_trial(ready(COARSE), law=law, heading_deg=20, speed_m_s=0.05, duration_s=24)
        for law in ("published", "2016")
    ]
    for trial in trials:
        assert trial.signals["steer_rad"] == 0
        assert math.degrees(trial.track.head_yaws_rad[-250:].mean()) == pytest.approx(20, abs=2.5)
        assert trial.figures.head_sway_deg < 1.5
        assert 2 < trial.figures.heading_error_deg < 18
    assert 0.04 < trials[1].figures.speed_m_s < trials[0].figures.speed_m_s < 0.05


def test_a_plugin_replaces_one_law_and_keeps_numbers_of_its_own(tmp_path):
    plugin = tmp_path / "circling.py"
    plugin.write_text(
        "from control.laws import Default\n"
        "class Circling(Default):\n"
        "    name = 'circling'\n"
        "    def body(self, crawl, now):\n"
        "        crawl.own['seconds'] = crawl.own.get('seconds', 0.0) + now.senses.step_s\n"
        "        return -0.2 if crawl.own['seconds'] > 1 else 0.0\n"
    )
    simulation = driving(COARSE, f"plugins=['{plugin}']", law="circling", speed_m_s=0.1, seconds=8)
    assert true_heading_deg(simulation) < -30
    assert simulation.status().speed_m_s == pytest.approx(0.1, rel=0.3)


@pytest.mark.parametrize(
    ("setting", "x_sign", "turn_sign"), [("offset_deg=8", 1, 1), ("frequency_hz=-0.3", -1, 0)]
)
def test_open_loop_crawls_without_an_imu(setting, x_sign, turn_sign):
    simulation = driving(COARSE, "imu.model=none", f"gaits.open-loop.{setting}", gait="open-loop", seconds=8)
    assert x_sign * simulation.rig.truth().centre_m[0] > 0.4
    assert round(true_heading_deg(simulation) / 40) == turn_sign


def test_open_loop_slows_a_wave_that_the_servos_cannot_follow_and_says_so():
    simulation = driving(COARSE, gait="open-loop")
    simulation.send(Tune(settings={"gaits.open-loop.frequency_hz": 3, "gaits.open-loop.phase_lag_deg": 80}))
    goals = goals_deg(simulation, 4)
    assert re.search(r"cannot follow 3 Hz.*fastest is 0\.9\d Hz", said(simulation, "warning")[-1])
    assert np.abs(goals[-60:]).max() == pytest.approx(35, abs=0.5)


def test_the_default_body_has_firm_joints_and_so_finds_a_jam_soon():
    simulation = driving(LEARNT_GROUND, seconds=4)
    simulation.rig.inject("jam:servo=4")
    simulation.run(5)
    assert "stands still" in simulation.status().faults[0]
