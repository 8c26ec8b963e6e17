"""Turning at a rate, and changing a path on the way."""

import math

import pytest

from robot.link.messages import Steer, Stop
from tests.support.simulated import COARSE, driving, outcomes, ready

THREE_M = [(1.0, 0.0), (2.0, 0.5), (2.2, 2.0)]


def steer(simulation, **goals):
    return simulation.send(Steer(holder="me", **goals))


def goal_deg(simulation):
    return simulation.status().drive.heading_deg


def test_a_turn_rate_moves_the_goal_until_a_heading_is_given():
    simulation = driving(COARSE, holder="me", heading_deg=0)
    assert steer(simulation, turn_deg_s=-10).refusal is None
    simulation.run(3)
    assert goal_deg(simulation) == pytest.approx(-30, abs=0.5)
    steer(simulation, turn_deg_s=0)
    simulation.run(25)
    assert goal_deg(simulation) == pytest.approx(-30, abs=0.5)
    assert simulation.status().heading_deg == pytest.approx(-30, abs=8)
    steer(simulation, turn_deg_s=10)
    steer(simulation, heading_deg=5)
    simulation.run(1)
    assert (goal_deg(simulation), simulation.status().drive.turn_deg_s) == (pytest.approx(5), None)


def test_a_turn_waits_for_a_body_that_does_not_follow():
    simulation = driving(COARSE, turn_deg_s=90, speed_m_s=0, seconds=6)
    assert goal_deg(simulation) - simulation.status().heading_deg == pytest.approx(60, abs=3)


def test_turning_on_the_spot_waits_for_the_stick():
    driving(config="orthogonal", gait="turn-in-place", turn_deg_s=0, seconds=5)
    simulation = ready(config="orthogonal")
    simulation.drive(gait="turn-in-place", heading_deg=0)
    simulation.run(5)
    assert outcomes(simulation) == ["done"]


def test_a_turn_rate_is_refused_where_a_heading_is():
    simulation = ready(COARSE)
    assert "takes no turn" in simulation.drive(gait="open-loop", turn_deg_s=5).refusal
    assert "sets the heading itself" in simulation.drive(path_m=THREE_M, turn_deg_s=5).refusal
    simulation.drive(holder="me", path_m=THREE_M)
    assert "sets the heading itself" in steer(simulation, turn_deg_s=5).refusal


def test_the_status_drops_a_waypoint_as_the_robot_passes_it():
    simulation = driving(COARSE, path_m=THREE_M, speed_m_s=0.1, seconds=0.1)
    dropped_at_m, left = [], 3
    while drive := (status := simulation.status()).drive:
        x, y = status.position_m
        assert (x + drive.path_m[-1][0], y + drive.path_m[-1][1]) == pytest.approx(THREE_M[-1], abs=0.01)
        dropped_at_m += [(x, y)] * (left - len(drive.path_m))
        left = len(drive.path_m)
        simulation.run(0.2)
    assert len(dropped_at_m) == 2
    assert max(map(math.dist, dropped_at_m, THREE_M)) < 0.35


def test_steering_replaces_a_path_but_starts_none():
    simulation = driving(COARSE, holder="me", path_m=[(0.6, 0)], speed_m_s=0.1)
    x, y = simulation.status().position_m
    assert steer(simulation, path_m=[(0.5, 0), (1.2, -0.2)]).refusal is None
    simulation.run(20)
    assert outcomes(simulation) == ["done"]
    assert simulation.status().position_m == pytest.approx((x + 1.2, y - 0.2), abs=0.15)
    simulation.drive(holder="me")
    assert "follows no path" in steer(simulation, path_m=[(1, 0)]).refusal
    simulation.send(Stop())
    assert "never starts" in steer(simulation, path_m=[(1, 0)]).refusal
