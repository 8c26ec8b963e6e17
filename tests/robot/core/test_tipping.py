"""A robot on its side or back must not steer or aim as if it were on its belly."""

import pytest

from robot.link.messages import Reset
from tests.support.simulated import driving, fault_names, outcomes, ready, said, torque_on


@pytest.mark.parametrize(("roll_deg", "lying"), [(180, "back"), (-90, "side")])
@pytest.mark.parametrize("gait", ["serpentine", "open-loop"])
def test_a_robot_that_tips_over_stops_and_does_not_report_done(gait, roll_deg, lying):
    simulation = driving("loop.rate_hz=50", gait=gait, duration_s=5, seconds=1)
    simulation.rig.hold_head(roll_deg)
    simulation.run(5)
    assert (outcomes(simulation), fault_names(simulation)) == (["fault"], ["tipped_over"])
    assert f"lies on its {lying}" in said(simulation, "fault")[0]
    assert torque_on(simulation)
    simulation.rig.hold_head(0)
    simulation.run(3)
    assert simulation.send(Reset()).refusal is None
    assert simulation.drive(gait=gait).refusal is None


def test_a_robot_on_a_bank_drives_on():
    simulation = driving("loop.rate_hz=50", gait="open-loop", duration_s=4, seconds=0.5)
    simulation.rig.hold_head(45)
    simulation.run(4)
    assert outcomes(simulation) == ["done"]


@pytest.mark.parametrize(
    ("gait", "goal"), [("cosserat", {"reach_m": (0.2, 0.1, 0)}), ("open-loop", {}), ("concertina", {})]
)
def test_a_robot_on_its_back_is_refused_before_it_moves(gait, goal):
    simulation = ready("loop.rate_hz=50")
    simulation.rig.hold_head(180)
    simulation.run(3)
    assert "lies on its back" in simulation.drive(gait=gait, **goal).refusal
    assert not torque_on(simulation)
    assert simulation.drive(gait="pose", angles_deg=[0] * 9).refusal is None


def test_a_head_that_points_at_the_ceiling_cannot_steer():
    simulation = ready("loop.rate_hz=50")
    simulation.rig.hold_head(0, -90)
    simulation.run(3)
    assert "points 90° up" in simulation.drive().refusal
