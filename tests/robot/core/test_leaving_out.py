"""`drive --without`: going on with a servo that has failed, and all that it must never override."""

from pathlib import Path

import numpy as np
import pytest

from robot.link.messages import Estop, Steer, Stop
from tests.support.simulated import (
    COARSE,
    WHEELS,
    driving,
    fault_names,
    outcomes,
    ready,
    run_beside_a_twin,
    said,
    torque_on,
)
from tools.lab.terrain.attempts import attempt


def struck(*faults, sets=()):
    simulation = driving(COARSE, *sets)
    for fault in faults:
        simulation.rig.inject(fault)
    simulation.run(4)
    assert simulation.status().state == "fault"
    return simulation


def servo(simulation, servo_id):
    return simulation.rig.servos.servos[servo_id - 1]


def limping(simulation, without, seconds=2, **fields):
    assert simulation.drive(without=without, **fields).refusal is None
    simulation.run(seconds)
    assert simulation.status().state == "driving"


@pytest.mark.parametrize(
    ("fault", "failed"),
    [
        ("mute:servo=7", [7]),
        ("detach:servo=7", [7]),
        ("deaf:servo=7", [7]),
        ("jam:servo=7", [7]),
        ("flags:servo=7", [7]),
        ("brownout:servo=7", [7]),
        ("break:servo=6", [7, 8, 9]),
    ],
)
def test_it_stops_offers_to_go_on_and_then_sends_the_failed_servos_no_goal(fault, failed):
    simulation = struck(fault)
    offer = f"drive --without {','.join(map(str, failed))}"
    assert simulation.status().can_drive_without == failed and offer in said(simulation, "ended")[-1]
    assert offer in simulation.drive().refusal and not servo(simulation, 1).torque_on

    writes, began_m = servo(simulation, 7).goal_writes, simulation.rig.truth().centre_m
    limping(simulation, failed, seconds=8)
    assert servo(simulation, 7).goal_writes == writes and servo(simulation, 6).torque_on
    assert servo(simulation, 7).torque_on == fault.startswith("deaf")
    assert simulation.rig.truth().centre_m[0] - began_m[0] > 0.1
    assert simulation.status().drive.without == failed


def test_it_lasts_for_one_drive():
    simulation = struck("jam:servo=7")
    limping(simulation, [7])
    simulation.send(Stop())
    simulation.run(0.5)
    assert simulation.status().state == "fault" and not torque_on(simulation)
    assert "latched" in simulation.drive().refusal
    limping(simulation, [7])


@pytest.mark.parametrize(
    ("fault", "sets", "cause"),
    [
        ("heat:servo=7,celsius=75", (), "overheated"),
        ("supply:volts=9", ("safety.battery_cells=3",), "battery_empty"),
        ("mute:servo=5", (), "servo 5"),
        ("power-off", (), "servo_silent"),
    ],
)
def test_it_overrides_nothing_else_before_or_during_the_drive(fault, sets, cause):
    simulation = struck("jam:servo=7", sets=sets)
    limping(simulation, [7])
    simulation.rig.inject(fault)
    simulation.run(3)
    assert outcomes(simulation)[-1] == "fault" and not servo(simulation, 1).torque_on
    assert cause in simulation.drive(without=[7]).refusal
    assert simulation.status().can_drive_without == ([5, 7] if "mute" in fault else [])


def test_it_does_not_override_an_emergency_stop():
    simulation = struck("mute:servo=7")
    simulation.send(Estop())
    assert "emergency stop" in simulation.drive(without=[7]).refusal
    assert simulation.status().can_drive_without == []


def test_all_behind_a_broken_lead_must_be_named():
    assert "--without 7,8,9" in struck("break:servo=6").drive(without=[7]).refusal


@pytest.mark.parametrize(
    ("without", "cause"), [([12], "no servo 12"), ([1, 2, 3, 4, 5, 6, 7], "under 3 joints")]
)
def test_ids_that_make_no_sense_are_bad_input(without, cause):
    reply = ready(COARSE).drive(without=without)
    assert reply.bad_input and cause in reply.refusal


def test_a_servo_that_was_dead_from_the_start_can_be_left_out():
    simulation = ready(COARSE, "sim.faults=['start:detach:servo=8']")
    simulation.run(2)
    assert simulation.status().can_drive_without == [8]
    limping(simulation, [8], seconds=10)
    assert simulation.rig.truth().centre_m[0] > 0.15


def test_one_that_comes_back_under_way_stays_limp():
    simulation = struck("deaf:servo=7,for=7")
    limping(simulation, [7], seconds=1)
    assert "7 did not confirm torque-off" in simulation.status().warnings[-1]
    writes = servo(simulation, 7).goal_writes
    simulation.run(4)
    assert simulation.status().state == "driving" and "with torque off" in simulation.status().warnings[-1]
    assert not servo(simulation, 7).torque_on and servo(simulation, 7).goal_writes == writes
    assert 7 not in simulation.status().may_pull


def test_a_sound_servo_that_was_left_out_joins_the_next_drive_without_a_jump():
    simulation, angles = ready(COARSE), []
    limping(simulation, [7], seconds=3)
    assert simulation.drive().refusal is None
    simulation.run(2, lambda _: angles.append(simulation.rig.truth().angles_rad[6]))
    assert servo(simulation, 7).torque_on and np.abs(np.diff(angles)).max() < 0.04
    assert fault_names(simulation) == []


def test_with_a_silent_joint_it_shows_a_heading_but_no_position_and_no_angle_for_it():
    simulation = struck("mute:servo=7")
    limping(simulation, [7])
    status = simulation.status()
    assert status.heading_deg is not None and status.position_m is None and status.speed_m_s is None
    assert [angle is None for angle in status.joints.angles_deg] == [joint == 6 for joint in range(9)]
    assert "no position" in simulation.drive(without=[7], path_m=[(1, 0)]).refusal


def test_a_limp_joint_near_the_head_is_driven_tail_first_only():
    simulation = struck("mute:servo=2")
    assert "go tail first" in simulation.drive(without=[2]).refusal
    limping(simulation, [2], speed_m_s=-0.05)
    holder = simulation.status().drive.holder
    assert "go tail first" in simulation.send(Steer(holder=holder, speed_m_s=0.05)).refusal


def test_a_robot_that_grips_keeps_its_grip_afterwards_and_the_servo_stays_limp():
    simulation = driving(COARSE, f"plugins={Path(__file__).with_name('clinging_gait.py')}", gait="clinging")
    simulation.rig.inject("flags:servo=7")
    simulation.run(1)
    limping(simulation, [7], gait="clinging")
    simulation.send(Stop())
    simulation.run(1)
    assert servo(simulation, 6).torque_on and not servo(simulation, 7).torque_on


def test_it_replays_exactly():
    simulation = struck("mute:servo=7")
    limping(simulation, [7])
    run_beside_a_twin(simulation, 0.1)


def test_the_command_line_takes_ids_as_people_type_them(snakebot):
    done = snakebot("sim", "--without", "9, 8", "--without=8", "--for", "0.2", "--set", "imu.rest_s=0.5")
    assert done.returncode == 0 and "servos 8, 9: left out" in done.stdout
    assert (
        snakebot("sim", "--without", "tail").returncode == snakebot("sim", "--without", ",").returncode == 2
    )


@pytest.mark.slow
@pytest.mark.parametrize("place", ["stuck", "silent"])
def test_on_wheels_it_holds_its_heading_at_over_half_the_speed(place):
    assert attempt(place, 21).miss is None


@pytest.mark.parametrize(
    ("fault", "without", "speed_m_s"), [("detach:servo=3", [3], -0.1), ("break:servo=6", [7, 8, 9], 0.1)]
)
def test_the_heading_that_it_shows_stays_true_though_joints_swing_unheard(fault, without, speed_m_s):
    simulation = ready(*WHEELS, COARSE)
    simulation.rig.inject(fault)
    simulation.run(1.5)
    limping(simulation, without, seconds=6, speed_m_s=speed_m_s, heading_deg=20)
    errors_rad = []
    simulation.run(
        10,
        lambda tick: errors_rad.append(
            tick.outputs.estimates.heading_rad - simulation.rig.truth().heading_rad
        ),
    )
    assert np.degrees(np.sqrt(np.mean(np.square(errors_rad)))) < 7
