"""Paths for this body: its turning radius, what it cannot make, and how far off its end may be."""

import json
import math
import re

import numpy as np
import pytest

from control.model.chain import Chain
from robot.link.messages import Steer
from tests.support.navigation import PATHS, dry
from tests.support.simulated import COARSE, LEARNT_GROUND, ready, said
from tools.analysis.path_figures import distances_from_path
from tools.lab.trial import run_trial


def circle(radius_m):
    return [(radius_m * math.sin(at), radius_m * (1 - math.cos(at))) for at in np.linspace(0, 5, 5000)]


@pytest.mark.parametrize(
    ("waypoints", "speed_m_s", "named"),
    [
        (PATHS["square"], 0.05, None),
        (PATHS["s_curve"], 0.05, None),
        (circle(0.6), 0.05, None),
        ([(-2, 0), (-3, 1)], -0.05, None),
        ([(0.05, 0)], 0.05, None),
        ([(0, 0)], 0.05, None),
        ([(0, 0.3)], 0.05, "waypoint 1."),
        ([(0, 0), (2, 0), (2, 0), (0, 0.5), (0, 3)], 0.05, "waypoint 2."),
        ([(3, 0), (3, 0.3), (1, 0.3), (1, 2), (4, 2), (2, 2.2)], 0.05, "waypoints 1 to 2, 5."),
        (circle(0.25), 0.05, "waypoints "),
    ],
)
def test_waypoints_that_it_cannot_make_are_named_before_it_moves(waypoints, speed_m_s, named):
    simulation = ready(COARSE, LEARNT_GROUND)
    assert simulation.drive(path_m=waypoints, speed_m_s=speed_m_s, fresh=True).refusal is None
    assert said(simulation, "began") == []
    warnings = said(simulation, "warning")
    assert [f"cannot make {named}" in text for text in warnings] == [True] * bool(named), warnings


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["planar", "paper"])
def test_gaits_gives_about_the_radius_that_the_body_turns_in(snakebot, profile):
    gaits = json.loads(snakebot("gaits", "--config", profile, "--json").stdout)["gaits"]
    (radius_m,) = (gait["turning_radius_m"] for gait in gaits if gait["turning_radius_m"])
    assert f"turning radius of about {radius_m:.2f} m" in snakebot("gaits", "--config", profile).stdout
    simulation, places = ready(COARSE, LEARNT_GROUND, *dry(0.07, 0.5), config=profile), []
    body = simulation.core.motion.setup.model.body
    chain = Chain.of(body)
    simulation.drive(holder="a", speed_m_s=0.1)
    for _ in range(60):
        simulation.send(Steer(holder="a", heading_deg=simulation.status().heading_deg + 120))
        simulation.run(1)
        truth = simulation.rig.truth()
        yaws = truth.head_yaw_rad + chain.spread @ truth.angles_rad[body.yaw_joints]
        places.append(complex(*truth.centre_m) + chain.arms_m @ np.exp(1j * yaws))
    links = np.array(places[10:])
    middle = complex(*((np.max(part) + np.min(part)) / 2 for part in (links.real, links.imag)))
    assert np.abs(links - middle).mean() == pytest.approx(radius_m, rel=0.2)


@pytest.mark.slow
def test_the_papers_robot_slows_for_a_square_corner_keeps_close_and_ends_within_its_word():
    corner, rates = [(2.5, 0), (2.5, 2.5)], {False: [], True: []}
    simulation = ready(COARSE, LEARNT_GROUND, *dry(0.05, 0.5), config="paper")

    def watch(tick):
        if (aims := tick.outputs.aims) and simulation.core.motion.state.running:
            rates[simulation.core.motion.state.running.goal.cornering].append(
                aims.signals["phase_rate_rad_s"]
            )

    trial = run_trial(simulation, watch, path_m=corner, speed_m_s=0.12)
    assert trial.outcome == "done"
    assert np.median(rates[True]) < 0.7 * np.median(rates[False])
    assert distances_from_path(corner, trial.track.positions_m[::10]).max() < 0.35
    assert trial.path.path_end_m < float(re.search(r"give or take ([\d.]+) m", trial.reason)[1]) < 1


def test_a_long_lookahead_does_not_make_a_miss_count_as_reached():
    trial = run_trial(ready(COARSE, "motion.lookahead_m=3"), path_m=[(0, 0.3)], speed_m_s=0.1)
    assert (trial.outcome, "from the end of the path" in trial.reason) == ("failed", True)
