"""The gait `compliant`, by the world's truth. `snakebot bench terrain` runs the same places on many robots."""

import math

import numpy as np
import pytest

from tests.support.simulated import COARSE, WHEELS, driving, outcomes, ready, run_beside_a_twin, said
from tools.lab.terrain.attempts import attempt

DEAD_END = (
    "sim.scene=[{kind: duct, points_m: [[-3, 0], [0.8, 0]], width_m: 0.22},"
    " {kind: wall, points_m: [[0.8, -0.2], [0.8, 0.2]]}]"
)


@pytest.mark.parametrize("speed_m_s", [0.08, -0.08])
def test_on_an_open_floor_it_holds_a_heading_and_knows_how_far_it_has_gone(speed_m_s):
    simulation = driving(*WHEELS, COARSE, gait="compliant", heading_deg=30, speed_m_s=speed_m_s, seconds=12)
    from_m, counted_m = complex(*simulation.rig.truth().centre_m), simulation.status().signals["travelled_m"]
    simulation.run(16)
    went_m = (complex(*simulation.rig.truth().centre_m) - from_m) * math.copysign(1, speed_m_s)
    assert math.degrees(np.angle(went_m)) == pytest.approx(30, abs=6)
    assert abs(went_m) / 16 == pytest.approx(0.08, rel=0.2)
    assert simulation.status().signals["travelled_m"] - counted_m == pytest.approx(16 * speed_m_s, rel=0.3)
    assert simulation.status().position_m is None
    assert "compliant" in simulation.status().no_position


def test_at_speed_0_it_lies_still():
    simulation = driving(*WHEELS, COARSE, gait="compliant", speed_m_s=0, seconds=3)
    assert np.abs(simulation.rig.truth().angles_rad).max() < 0.05


def test_a_snapshot_carries_on_exactly():
    simulation = driving(*WHEELS, config="orthogonal", gait="compliant", seconds=4)
    run_beside_a_twin(simulation, 3)


def test_a_flat_body_on_its_back_gives_up_at_once():
    simulation = ready(*WHEELS, COARSE, "sim.roll_deg=180")
    simulation.drive(gait="compliant")
    simulation.run(4)
    assert outcomes(simulation) == ["failed"]
    assert "side or back" in said(simulation, "ended")[0]


@pytest.mark.slow
def test_an_orthogonal_body_on_its_back_rights_itself_and_goes_on():
    simulation = driving(*WHEELS, "sim.roll_deg=180", config="orthogonal", gait="compliant", seconds=15)
    truth = simulation.rig.truth()
    assert abs(truth.head_roll_rad) < 0.3
    assert truth.centre_m[0] > 0.7


@pytest.mark.slow
def test_at_a_dead_end_it_tries_each_way_then_stops_and_says_so():
    simulation = driving(*WHEELS, DEAD_END, "gaits.compliant.tries=3", config="orthogonal", gait="compliant")
    warnings = set()
    while simulation.status().state == "driving" and simulation.clock.now_s < 90:
        simulation.run(0.5)
        warnings |= set(simulation.status().warnings)
    assert outcomes(simulation) == ["failed"]
    assert said(simulation, "ended") == ["It is stuck, after 3 tries to get past. Try backing it out"]
    assert all(any(words in each for each in warnings) for words in ("climb over", "go round", "backs off"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("place", "seed"), [("posts", 1), ("duct", 20), ("cable", 1), ("step", 2), ("jam", 1), ("errand", 21)]
)
def test_a_robot_with_the_fleets_errors_gets_through(place, seed):
    assert attempt(place, seed).miss is None


@pytest.mark.slow
def test_on_a_plain_belly_it_finds_that_it_must_inch():
    plain = ("sim.world=mujoco", "sim.along=0.5", "sim.across=0.5")
    simulation = driving(*plain, COARSE, gait="compliant", seconds=60)
    assert "so it inches" in simulation.status().warnings[0]
    assert simulation.rig.truth().centre_m[0] > 0.6
