"""What the status tells an operator who cannot see the robot."""

import pytest

from control.estimation.attitude import rotate
from robot.link.messages import Gaits, Reset, Stop, Zero
from tests.support.simulated import COARSE, driving, outcomes, ready


@pytest.mark.parametrize(
    ("roll_deg", "pitch_deg", "lying"), [(20, -15, "belly"), (-90, 0, "side"), (170, 0, "back")]
)
def test_it_tells_how_the_body_lies(roll_deg, pitch_deg, lying):
    simulation = ready(COARSE)
    simulation.rig.hold_head(roll_deg, pitch_deg)
    simulation.run(4)
    status = simulation.status()
    assert (status.roll_deg, status.pitch_deg) == pytest.approx((roll_deg, -pitch_deg), abs=5)
    assert status.lying == lying
    assert (rotate(status.attitude, (0, 0, 1))[2] < -0.9) == (lying == "back")


def test_a_silent_servo_leaves_the_attitude_and_its_return_lets_reset_work():
    simulation = driving(COARSE, heading_deg=60, speed_m_s=0.1, seconds=12)
    simulation.rig.inject("mute:servo=3,for=2")
    simulation.run(1.5)
    status = simulation.status()
    assert (status.state, status.can_reset, status.heading_deg) == ("fault", False, None)
    assert status.head_yaw_deg == pytest.approx(60, abs=20) and status.attitude
    assert "will now work" not in status.faults[0]
    simulation.run(3)
    assert simulation.status().can_reset and "will now work" in simulation.status().faults[0]
    assert simulation.send(Reset()).refusal is None
    assert not simulation.status().can_reset


def test_straightening_on_its_back_invents_no_travel():
    simulation = driving(COARSE, seconds=6)
    simulation.send(Stop())
    simulation.rig.hold_head(180)
    simulation.run(3)
    way_m = simulation.status().way_m
    simulation.drive(gait="pose", angles_deg=[0] * 9)
    simulation.run(4)
    status = simulation.status()
    assert (status.position_m, status.no_position) == (None, "it has moved while on its side or back")
    assert status.way_m == way_m > 0.1


def test_zeroing_shows_in_the_status_for_a_client_that_missed_the_event():
    simulation = ready(COARSE)
    before = simulation.status()
    simulation.send(Zero())
    after = simulation.status()
    assert before.zeroed_s is None and after.zeroed_s > after.started_s == before.started_s


@pytest.mark.parametrize("config", ["planar", "orthogonal"])
@pytest.mark.parametrize("aim", ["reach_m", "look_m"])
def test_the_listed_targets_work_on_this_body(config, aim):
    simulation = ready(COARSE, config=config)
    aiming = {gait["name"]: gait["aiming"] for gait in simulation.send(Gaits()).data["gaits"]}
    assert simulation.drive(look_m=aiming["serpentine"]["look_m"]).refusal is None
    simulation.drive(gait="cosserat", **{aim: aiming["cosserat"][aim]})
    assert getattr(simulation.status().drive, aim) == aiming["cosserat"][aim]
    simulation.run(8)
    assert outcomes(simulation)[-1] == "done"
