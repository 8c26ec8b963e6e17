"""Soft joints: they keep within the servos' rating, and a jam is still found."""

from pathlib import Path

import numpy as np
import pytest

from tests.support.simulated import driving, fault_names, goals_deg, ready, torque_on

PLUGIN = f"plugins={Path(__file__).with_name('soft_gait.py')}"
CHANNEL = ("sim.world=mujoco", "sim.channel_width_m=0.13", "loop.rate_hz=50")
RATED_NM = 1.14


def torques_nm(simulation, seconds):
    rows = []
    simulation.run(seconds, lambda _: rows.append(simulation.rig.truth().torques_nm))
    return np.array(rows)


def busiest_nm(torques):
    return np.sqrt(np.mean(torques**2, axis=0)).max()


@pytest.mark.parametrize(
    "servo", ["load_negative_when_rising=false", "stiffness_nm_rad=13", "stiffness_nm_rad=30"]
)
def test_between_walls_no_joint_passes_its_rating(servo):
    simulation = driving(PLUGIN, *CHANNEL, f"sim.servo.{servo}", gait="press", seconds=3)
    torques = torques_nm(simulation, 6)
    assert simulation.status().state == "driving"
    assert 0.7 * RATED_NM < busiest_nm(torques) < RATED_NM


def test_the_same_wave_with_stiff_joints_does():
    simulation = driving(PLUGIN, *CHANNEL, "gaits.press.share=0", gait="press", seconds=1)
    assert busiest_nm(torques_nm(simulation, 2)) > 1.5 * RATED_NM


def test_joints_that_meet_nothing_get_the_gaits_own_angles():
    soft, stiff = (
        goals_deg(driving(PLUGIN, f"gaits.press.share={share}", gait="press", seconds=3), 3)
        for share in (1, 0)
    )
    assert np.abs(soft - stiff).max() < 0.1


@pytest.mark.parametrize("has_phase", [True, False])
def test_a_jam_is_reported_within_two_cycles_though_the_duty_stays_low(has_phase):
    simulation = driving(PLUGIN, f"gaits.press.has_phase={has_phase}", gait="press")
    simulation.rig.inject("jam:servo=4")
    duties = []
    simulation.run(6, lambda _: duties.append(abs(simulation.core.state.readings.loads[3])))
    assert fault_names(simulation) == ["stalled"] and "joint 4" in simulation.status().faults[0]
    assert max(duties) < 0.6 and not torque_on(simulation)


def test_a_joint_jammed_beyond_the_wave_is_reported_within_three_cycles():
    simulation = ready(PLUGIN)
    simulation.rig.bend({4: 65})
    simulation.run(3)
    simulation.rig.inject("jam:servo=4")
    assert simulation.drive(gait="press").refusal is None
    simulation.run(9)
    assert "however it is pressed" in simulation.status().faults[0]


def test_a_joint_that_has_yielded_its_most_stands_firm():
    simulation = driving(PLUGIN, *CHANNEL, "gaits.press.most_rad=0.02", gait="press", seconds=1)
    assert busiest_nm(torques_nm(simulation, 2)) > 1.3 * RATED_NM


@pytest.mark.parametrize("wrong", ["share=-1", "most_rad=0"])
def test_a_softness_that_makes_no_sense_is_the_gaits_fault(wrong):
    simulation = ready(PLUGIN, f"gaits.press.{wrong}")
    simulation.drive(gait="press")
    simulation.run(0.5)
    assert fault_names(simulation) == ["gait_failed"]
