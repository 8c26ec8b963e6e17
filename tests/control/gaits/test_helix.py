"""The gait `helix`, by the world's truth. `snakebot bench terrain` runs the same places on many robots."""

import pytest

from robot.link.messages import Stop
from tests.support.simulated import driving, outcomes, ready, said, torque_on
from tools.lab.terrain.attempts import attempt

ROUND = ("sim.world=mujoco", "sim.belly=round")


def pipes(*stretches):
    things = [f"{{kind: pipe, points_m: {points}, diameter_m: {across}}}" for across, points in stretches]
    return f"sim.scene=[{', '.join(things)}]"


def in_pipes(*stretches, seconds, **fields):
    return driving(*ROUND, pipes(*stretches), config="orthogonal", gait="helix", seconds=seconds, **fields)


def test_it_feels_the_diameter_goes_tail_first_and_stays_anchored_when_stopped():
    simulation = in_pipes((0.15, [[-2, 0], [2, 0]]), seconds=14, speed_m_s=-0.04)
    assert simulation.status().signals["diameter_m"] == pytest.approx(0.15, abs=0.015)
    assert simulation.rig.truth().centre_m[0] < -0.2
    simulation.send(Stop())
    simulation.run(2)
    assert simulation.status().anchored
    assert torque_on(simulation)
    assert "would let go" in simulation.drive(gait="rolling").refusal


def test_with_no_pipe_it_says_so_and_is_not_anchored():
    simulation = driving(*ROUND, config="orthogonal", gait="helix")
    simulation.run(14)
    assert outcomes(simulation) == ["failed"]
    assert said(simulation, "ended")[0].startswith("no wall")
    assert not simulation.status().anchored


def test_a_flat_body_is_refused():
    assert "yaw and pitch joints in turn" in ready().drive(gait="helix").refusal


@pytest.mark.slow
@pytest.mark.parametrize(("first_m", "then_m"), [(0.14, 0.19), (0.18, 0.14)])
def test_it_follows_a_change_of_diameter(first_m, then_m):
    simulation = in_pipes((first_m, [[-1, 0], [0.7, 0]]), (then_m, [[0.7, 0], [4, 0]]), seconds=50)
    assert simulation.rig.truth().centre_m[0] > 1.4
    assert simulation.status().signals["diameter_m"] == pytest.approx(then_m, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["elbow", "upright", "coiled-jam"])
def test_a_robot_with_the_fleets_errors_gets_through(place):
    assert attempt(place, 21).miss is None
