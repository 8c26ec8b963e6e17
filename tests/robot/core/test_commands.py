"""Commands, the lease and the limits, through the mock bus."""

import math

import numpy as np
import pytest

from robot.link.messages import Drive, Estop, Relax, Reset, Steer, Stop, Tune, Zero
from tests.support.simulated import driving, goals_deg, outcomes, ready, said, torque_on


def true_angles_deg(simulation):
    return np.degrees(simulation.rig.truth().angles_rad)


def test_it_starts_idle_and_writes_no_goal():
    simulation = ready()
    for command in (Stop(), Relax(), Reset(), Zero(), Steer(holder="nobody", speed_m_s=0.05)):
        simulation.send(command)
    simulation.run(1)
    assert simulation.status().state == "idle"
    assert (simulation.rig.servos.goal_writes, simulation.rig.servos.eeprom_saves) == (0, 0)
    assert not torque_on(simulation)


def test_it_eases_from_the_shape_that_it_lies_in_even_past_a_limit():
    simulation = ready()
    simulation.rig.bend({1: 115, 4: -70})
    simulation.run(3)
    lying = true_angles_deg(simulation)
    simulation.drive(gait="pose", angles_deg=[0] * 9)
    goals = goals_deg(simulation, 4)
    assert goals[0] == pytest.approx(lying, abs=1.5)
    assert np.abs(np.diff(goals, axis=0)).max() * 100 <= 60.1
    assert outcomes(simulation) == ["done"]
    assert simulation.status().state == "holding"
    assert np.abs(true_angles_deg(simulation)).max() < 2


def test_signs_and_zeros_reach_the_right_counts():
    joints = "[{id: 7, sign: -1, zero: 1500}, {id: 3, zero: 2600}, {id: 200}, {id: 0, sign: -1}]"
    simulation = ready(f"body.joints={joints}")
    simulation.drive(gait="pose", angles_deg=[45, 45, -45, -22.5])
    simulation.run(3)
    assert simulation.last_tick.outputs.goal_counts == [1500 - 512, 2600 + 512, 2048 - 512, 2048 + 256]
    assert true_angles_deg(simulation) == pytest.approx([45, 45, -45, -22.5], abs=2)


def test_streamed_targets_keep_the_travel_and_speed_limits():
    simulation = driving(
        "body.joints.2.limit_deg=20",
        "servo.speed_limit_deg_s=90",
        gait="joints",
        angles_deg=[0] * 9,
        holder="a",
    )
    simulation.send(Steer(holder="a", angles_deg=[0, 0, 500, 0, -500, 0, 0, 0, 0]))
    goals = goals_deg(simulation, 2)
    assert goals[-1][[2, 4]] == pytest.approx([20, -100], abs=0.1)
    assert goals[:, 2].max() <= 20
    assert np.abs(np.diff(goals, axis=0)).max() * 100 <= 90


def test_a_zero_near_the_wrap_shortens_travel_and_says_so():
    simulation = driving("body.joints.0.zero=300", gait="joints", angles_deg=[-60] + [0] * 8, seconds=3)
    assert simulation.last_tick.outputs.goal_counts[0] == 0
    assert "leaves 26°" in simulation.status().warnings[0]


def test_a_joint_that_lies_across_the_wrap_is_not_sent_the_long_way_round():
    simulation = ready("body.joints.0.zero=300")
    simulation.rig.bend({1: -60})
    simulation.run(2)
    assert "wrap" in simulation.drive(gait="open-loop").refusal


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"gait": "gallop"}, "no gait 'gallop'"),
        ({"law": "bang"}, "no law 'bang'"),
        ({"gait": "open-loop", "heading_deg": 5}, "takes no heading"),
        ({"gait": "pose", "angles_deg": [0, 0]}, "2 angles were given for 9 joints"),
        ({"gait": "pose", "angles_deg": [0] * 8 + [101]}, "joint 9's limit"),
        ({"settings": {"loop.rate_hz": 50}}, "loop.rate_hz: differs"),
        ({"settings": {"plugins": ["x.py"]}}, "plugins: differs"),
        ({"settings": {"gaits.serpentine.nonsense": 1}}, "gaits.serpentine.nonsense: unknown"),
    ],
)
def test_a_wrong_drive_is_refused_with_its_cause(fields, words):
    simulation = ready()
    reply = simulation.drive(**fields)
    assert words in reply.refusal
    assert reply.bad_input
    assert simulation.rig.servos.goal_writes == 0


def test_the_lease_lives_while_it_is_renewed_and_a_late_renewal_starts_nothing():
    simulation = driving(holder="a", detach=False, seconds=0.5)
    for _ in range(4):
        assert simulation.send(Steer(holder="a")).refusal is None
        simulation.run(0.5)
    assert simulation.status().state == "driving"
    assert simulation.send(Steer(holder="b")).refusal
    simulation.run(0.3)
    assert (simulation.status().state, outcomes(simulation)) == ("holding", ["expired"])
    assert simulation.send(Steer(holder="a", speed_m_s=0.05)).refusal
    assert np.ptp(goals_deg(simulation, 0.5), axis=0).max() == 0


def test_a_new_drive_displaces_the_old_holder_who_then_has_no_say():
    simulation = driving(holder="a")
    simulation.drive(holder="b", heading_deg=10)
    assert outcomes(simulation) == ["displaced"]
    assert simulation.send(Steer(holder="a", heading_deg=90)).refusal
    simulation.send(Stop(holder="a"))
    assert simulation.status().drive.heading_deg == pytest.approx(10)
    simulation.send(Stop())
    assert simulation.status().state == "holding"


@pytest.mark.parametrize("halt", [[Stop()], [Relax()], [Estop(), Reset()]])
def test_a_command_older_than_the_last_stop_is_refused(halt):
    simulation = ready()
    before_s = simulation.clock.now_s
    replies = [simulation.send(command) for command in halt]
    assert "older than the last stop" in simulation.send(Drive(holder="a", issued_s=before_s)).refusal
    assert simulation.send(Drive(holder="a", issued_s=replies[-1].time_s)).refusal is None


def test_a_command_held_up_for_seconds_is_refused():
    simulation = ready()
    issued_s = simulation.clock.now_s
    simulation.run(5.5)
    assert "5 s off" in simulation.send(Drive(holder="a", issued_s=issued_s)).refusal


def test_an_emergency_stop_is_immediate_and_latched_until_reset():
    simulation = driving()
    simulation.send(Estop())
    simulation.run(0.02)
    writes = simulation.rig.servos.goal_writes
    assert not torque_on(simulation)
    assert "snakebot reset" in simulation.drive().refusal
    simulation.send(Reset())
    simulation.run(1)
    assert (simulation.status().state, simulation.rig.servos.goal_writes) == ("idle", writes)
    assert simulation.drive().refusal is None


@pytest.mark.parametrize(("usual_s", "own"), [(2, {}), (60, {"safety.hold_s": 2})])
def test_a_robot_left_holding_relaxes(usual_s, own):
    simulation = ready(f"safety.hold_s={usual_s}")
    simulation.drive(gait="open-loop", duration_s=1, settings=own)
    simulation.run(2.9)
    assert torque_on(simulation)
    simulation.run(0.2)
    assert (simulation.status().state, torque_on(simulation)) == ("idle", False)


@pytest.mark.parametrize(
    "change",
    [
        Steer(holder="a", heading_deg=-120, speed_m_s=0.1),
        Tune(settings={"gaits.serpentine.amplitude_deg": 20, "ground.across": 3}),
        {"gait": "open-loop"},
        {"law": "published", "heading_deg": 30},
        {"gait": "pose", "angles_deg": [0] * 9},
    ],
)
def test_no_change_on_the_move_makes_a_joint_jump(change):
    simulation = driving(holder="a", speed_m_s=0.05, seconds=5)
    before = goals_deg(simulation, 0.5)
    reply = simulation.drive(**change) if isinstance(change, dict) else simulation.send(change)
    assert reply.refusal is None
    goals = np.vstack([before, goals_deg(simulation, 0.3)])
    # A step in a goal, even one spread out by the speed limit, would change its speed by some 200°/s in a tick.
    assert np.abs(np.diff(goals, 2, axis=0)).max() * 100 < 40


def test_a_drives_own_settings_end_with_it_and_tuning_stays():
    simulation = ready()
    simulation.send(Tune(settings={"gaits.open-loop.amplitude_deg": 10}))
    simulation.drive(gait="open-loop", duration_s=5, settings={"gaits.open-loop.amplitude_deg": 25})
    assert np.abs(goals_deg(simulation, 5.1)).max() == pytest.approx(25, abs=0.5)
    assert "gaits.open-loop.amplitude_deg = 25" in said(simulation, "tuned")[-1]
    simulation.drive(gait="open-loop")
    simulation.run(2)
    assert np.abs(goals_deg(simulation, 3)).max() == pytest.approx(10, abs=0.5)
    reply = simulation.send(Tune(reset=True))
    assert reply.data["settings"] == reply.data["started"]


@pytest.mark.parametrize(
    ("change", "lag_s", "across"),
    [({"servo.lag_s": 0.09}, 0.09, 1), ({"ground.across": 2}, 0.05, 2), ({"safety.hold_s": 9}, 0.05, 1)],
)
def test_a_retuning_reaches_the_model_of_a_gait_that_is_running(change, lag_s, across):
    simulation = driving("servo.lag_s=0.05", seconds=0.2)
    assert simulation.send(Tune(settings=change)).refusal is None
    model = simulation.core.motion.setup.gait("serpentine").model
    assert (model.body.servo.lag_s, model.ground.across) == (lag_s, across)


def test_a_refused_tuning_changes_nothing():
    simulation = driving()
    reply = simulation.send(Tune(settings={"ground.across": 2, "safety.hold_s": -1}))
    assert "safety.hold_s" in reply.refusal
    assert simulation.core.settings.ground.across == 1


def test_the_gyro_is_measured_before_anything_moves():
    simulation = ready("imu.rest_s=3")
    simulation.drive()
    simulation.run(1)
    assert (simulation.status().drive.stage, simulation.rig.servos.goal_writes) == ("resting", 0)
    simulation.run(3)
    assert simulation.status().drive.stage == "moving"


def test_zero_is_refused_while_driving_and_works_after():
    simulation = driving(heading_deg=45, speed_m_s=0.1, seconds=5)
    assert "while driving" in simulation.send(Zero()).refusal
    simulation.send(Stop())
    simulation.run(0.5)
    assert simulation.status().heading_deg > 20
    simulation.send(Zero())
    simulation.run(0.1)
    assert simulation.status().heading_deg == pytest.approx(0, abs=0.5)


def test_fresh_straightens_and_starts_heading_and_odometry_again():
    simulation = driving("imu.fresh_rest_s=1", heading_deg=45, speed_m_s=0.1, seconds=5)
    simulation.drive(fresh=True, heading_deg=10)
    while len(said(simulation, "began")) < 2:
        assert simulation.tick().outputs.state == "driving"
    status = simulation.status()
    assert np.abs(true_angles_deg(simulation)).max() < 2
    assert (status.heading_deg, *status.position_m) == pytest.approx((0, 0, 0), abs=0.1)
    assert status.drive.heading_deg == pytest.approx(10)
    assert math.degrees(simulation.rig.truth().heading_rad) > 20


def test_a_late_loop_skips_ahead_with_no_burst_and_no_jump():
    simulation = driving(gait="open-loop")
    usual = np.abs(np.diff(goals_deg(simulation, 2), axis=0)).max()
    before = simulation.last_tick
    simulation.clock.sleep(0.2)
    ticks = [simulation.tick() for _ in range(10)]
    assert ticks[0].inputs.missed_ticks in (19, 20)
    assert np.diff([tick.inputs.time_s for tick in ticks]).min() >= 0.005
    goals = np.degrees([tick.outputs.goals_rad for tick in [before, *ticks]])
    assert np.abs(np.diff(goals, axis=0)).max() <= usual + 1e-6


@pytest.mark.slow
def test_fresh_does_not_take_creep_on_a_dry_floor_for_the_gyros_bias():
    dry = ("sim.friction=coulomb", "sim.along=0.05", "sim.across=0.5", "sim.seed=2", "loop.rate_hz=50")
    simulation = ready(*dry)
    simulation.run(8)
    before = simulation.core.state.estimator.attitude.watch.bias_rad_s[2]
    simulation.drive(heading_deg=60)
    simulation.run(12)
    simulation.drive(fresh=True)
    while len(said(simulation, "began")) < 2:
        assert simulation.tick().outputs.state == "driving"
    after = simulation.core.state.estimator.attitude.watch.bias_rad_s[2]
    assert math.degrees(abs(after - before)) < 0.015
