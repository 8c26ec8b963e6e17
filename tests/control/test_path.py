"""The follower's geometry on an ideal vehicle, and then on the whole robot."""

import cmath
import json
import math
import re
from collections import defaultdict

import msgspec
import numpy as np
import pytest

from control.path import follow_path, start_path
from control.scalars import approach
from tests.support.figures import spread
from tests.support.navigation import PATHS, calibrated, dry, rms_off_path
from tests.support.simulated import STATED_GROUND, ready
from tools.analysis.path_figures import judge_path
from tools.lab.trial import run_trial

STEP_M = 0.01
EIGHT = [(3 * math.sin(at), 1.5 * math.sin(2 * at)) for at in np.linspace(0, math.tau, 60)]


def steer_along(waypoints, radius_m=0.4, origin=0j, heading_rad=0.0):
    """The track from the origin, of a point that can turn no tighter than `radius_m`, and the last state."""
    here, track, left_m = origin, [], []
    path = start_path(waypoints, (here.real, here.imag), heading_rad)
    while path.miss_m is None:
        follow_path(path, (here.real, here.imag), heading_rad, 0.4, backwards=False)
        heading_rad = approach(heading_rad, path.heading_rad, STEP_M / radius_m)
        here += cmath.rect(STEP_M, heading_rad)
        track.append(here - origin)
        left_m.append(path.left_m)
        assert len(track) * STEP_M < 2 * path.length_m + 20 * radius_m, "it is going round in circles"
    assert left_m[0] == pytest.approx(path.length_m, abs=0.1)
    return np.array(track), path


@pytest.mark.parametrize(
    "waypoints",
    [
        PATHS["square"],
        PATHS["square"] * 2,
        [(0, 0), (0, 0), (2, 0), (2, 0), (2, 2), (2, 2)],
        EIGHT,
        [(3, 0), (3, 2), (1.5, 2), (1.5, -2)],
        [(3, 0), (0, 0)],
        [(3, 0), (0, 0.5), (3, 1)],
        [(-3, 0)],
        [(0.05, 0)],
    ],
    ids=["closed", "two laps", "repeats", "eight", "crossing", "out and back", "zigzag", "behind", "tiny"],
)
def test_it_passes_every_waypoint_in_order_and_stops_at_the_last(waypoints):
    track, path = steer_along(waypoints, origin=70 - 30j)
    at = 0
    for x, y in waypoints:
        at += np.flatnonzero(np.abs(track[at:] - complex(x, y)) < 0.4)[0]
    assert abs(track[-1] - complex(*waypoints[-1])) < 0.03
    assert len(track) * STEP_M > 0.9 * path.length_m


def test_a_body_that_turns_widely_does_not_orbit_a_waypoint():
    track, _ = steer_along([(1, 0), (1, 0.8), (0.2, 0.8), (0.2, 9)], radius_m=1.0, heading_rad=40.0)
    assert abs(track[-1] - (0.2 + 9j)) < 0.05


def test_ten_thousand_points_are_followed_like_a_few_and_saved_small():
    dense = [(2 * math.sin(at), 2 - 2 * math.cos(at)) for at in np.linspace(0, math.tau, 10_000)]
    track, path = steer_along(dense)
    assert np.abs(np.abs(track - 2j) - 2).max() < 0.06
    assert len(msgspec.json.encode(path)) < 4000


def test_the_figures_are_distances_from_the_legs_and_the_end():
    figures = judge_path([(2, 0), (2, 0), (2, 2)], np.array([(1, 0.3), (2.3, 1), (2, 2.3)]))
    assert (figures.path_rms_m, figures.path_end_m) == pytest.approx((0.3, 0.3))


@pytest.mark.slow
def test_sim_follows_a_file_and_reports_and_draws_it(snakebot, tmp_path):
    (tmp_path / "bend.csv").write_text("x;y\n0,9;0\n0,9;1,2\n")
    options = (
        "--speed=0.08",
        "--set=imu.model=mpu6050",
        f"--set={STATED_GROUND}",
        "--json",
        "--plot",
        tmp_path / "bend.svg",
    )
    done = snakebot("sim", "--path", tmp_path / "bend.csv", *options)
    result = json.loads(done.stdout)
    assert (done.returncode, result["reason"].partition(",")[0]) == (0, "Reached the end of the path")
    assert result["path_rms_m"] < 0.06
    assert result["path_end_m"] == pytest.approx(math.dist(result["displacement_m"], (0.9, 1.2)))
    assert result["path_end_m"] < 0.05
    assert result["signals"]["path_done_m"] == pytest.approx(2.1, abs=0.05)
    assert "goal" in (tmp_path / "bend.svg").read_text()


@pytest.mark.slow
def test_a_negative_speed_follows_the_path_tail_first():
    trial = run_trial(ready(), path_m=[(-0.5, 0), (-1.3, 0.3)], speed_m_s=-0.08)
    assert (trial.outcome, trial.path.path_end_m < 0.08) == ("done", True)
    assert np.abs(trial.track.headings_rad).max() < 1


def test_an_end_that_it_cannot_turn_to_is_not_called_reached():
    trial = run_trial(ready("gaits.serpentine.steer_limit_deg=8"), path_m=[(0, 0.6)], speed_m_s=0.1)
    assert (trial.outcome, "from the end of the path" in trial.reason) == ("failed", True)


def test_a_near_miss_of_the_end_is_owned_up_to():
    trial = run_trial(ready(), path_m=[(0, 0.3)], speed_m_s=0.1)
    assert 0.1 < trial.path.path_end_m < float(re.search(r"give or take ([\d.]+) m", trial.reason)[1]) < 0.25


@pytest.mark.study
@pytest.mark.parametrize(
    ("row", "ground", "most_rms_m", "most_percent"),
    [
        ("Viscous, `across` twice the assumed", ("sim.across=2",), 0.10, 3),
        ("Coulomb 0.1/0.4", dry(0.1, 0.4), 0.4, 8),
    ],
    ids=["viscous", "coulomb"],
)
def test_the_example_paths_on_odometry_alone(row, ground, most_rms_m, most_percent, publish):
    outcomes, rms_m, percents = set(), defaultdict(list), defaultdict(list)
    for seed in (1, 2, 3):
        simulation, _ = calibrated(*ground, f"sim.seed={seed}", "loop.rate_hz=50")
        for name, waypoints in reversed(PATHS.items()):
            trial = run_trial(simulation, path_m=waypoints, fresh=True)
            outcomes.add(trial.outcome)
            rms_m[name].append(
                rms_off_path(waypoints, trial.track.positions_m, 0.7 if name == "square" else 0.0)
            )
            percents[name].append(100 * trial.path.path_end_m / trial.signals["path_done_m"])
    cells = {
        f"`{name}`": f"{spread(rms_m[name], ' m', 2)}; {spread(percents[name], ' %', 1)}" for name in PATHS
    }
    publish("navigation.md", row, cells)
    assert outcomes == {"done"}
    assert max(map(max, rms_m.values())) < most_rms_m
    assert max(map(max, percents.values())) < most_percent
