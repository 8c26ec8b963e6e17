"""The concertina in channels that turn, and in wide ones on the orthogonal build."""

import pytest

from tests.support.simulated import WHEELS, driving
from tools.lab.terrain.attempts import attempt

CORNER = "sim.scene=[{kind: duct, points_m: [[-1, 0], [1, 0], [1, -2]], width_m: 0.15}]"


@pytest.mark.slow
def test_given_a_heading_it_refolds_for_the_corner_and_goes_round():
    simulation = driving(*WHEELS, CORNER, "loop.rate_hz=50", gait="concertina", seconds=6)
    assert simulation.drive(gait="concertina", heading_deg=-90).refusal is None
    simulation.run(110)
    assert simulation.status().state == "driving", simulation.status().faults
    assert simulation.rig.truth().centre_m[1] < -0.4


@pytest.mark.slow
def test_the_orthogonal_build_spans_a_wide_channel_with_uneven_legs():
    assert attempt("wide", 21).miss is None
