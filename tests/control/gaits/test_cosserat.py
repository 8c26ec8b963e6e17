"""The gait `cosserat` through the whole firmware, judged by kinematics of the tests' own."""

import re

import numpy as np
import pytest
from pytest import approx

from robot.core.model import build_model
from robot.link.messages import Steer
from robot.settings.configuration import load
from tests.support.chain import link_fronts, nose_pose
from tests.support.figures import spread
from tests.support.gaze import nose_m
from tests.support.simulated import outcomes, ready, run_beside_a_twin, said

BUILDS = ["planar", "orthogonal"]
STUDIED = 50  # targets, for docs/reference/cosserat.md


def nose(simulation, angles_rad, links=4):
    body = build_model(simulation.configuration.settings).body
    return nose_pose(body.link_lengths_m, body.axes, angles_rad[:links])


def commanded_nose(simulation, links=4):
    return nose(simulation, simulation.last_tick.outputs.goals_rad, links)


def finish(simulation, **fields):
    """Drive to the end, and give the outcome and its words."""
    assert simulation.drive(gait="cosserat", **fields).refusal is None
    for _ in range(150):
        simulation.run(0.1)
        if simulation.status().state != "driving":
            return outcomes(simulation)[-1], said(simulation, "ended")[-1]
    raise AssertionError("the drive never ended")


def millimetres(text):
    return float(re.search(r"(\d+) mm", text)[1])


def reachable_targets(config, count):
    """Where the nose is with each of the four joints within ±60°, and no link in the floor."""
    body, random, targets = build_model(load(config).settings).body, np.random.default_rng(1), []
    while len(targets) < count:
        angles = np.radians(random.uniform(-60, 60, 4))
        points = [point for _, point in link_fronts(body.link_lengths_m, body.axes, angles)]
        if min(point[2] for point in points) >= 0:
            targets.append(tuple(points[-1].tolist()))
    return targets


def reach_for_six_seconds(simulation, target):
    """When the commanded nose came within 2 % of its first error for good, and its last error."""
    assert simulation.drive(gait="cosserat", reach_m=target).refusal is None
    ticks = [simulation.last_tick]
    simulation.run(6.0, ticks.append)
    body = build_model(simulation.configuration.settings).body
    noses = [nose_pose(body.link_lengths_m, body.axes, tick.outputs.goals_rad[:4])[1] for tick in ticks]
    errors = np.linalg.norm(np.array(noses) - target, axis=1)
    last_outside = np.flatnonzero(errors > 0.02 * errors[0])[-1]
    return (last_outside + 1) / simulation.configuration.settings.loop.rate_hz, errors[-1]


@pytest.mark.slow
@pytest.mark.parametrize("count", [3, pytest.param(STUDIED, marks=pytest.mark.study)])
@pytest.mark.parametrize("config", BUILDS)
def test_reach_is_within_2_percent_in_3_s_and_1_mm_in_6_s(config, count, publish):
    results, endings = [], []
    for target in reachable_targets(config, count):
        simulation = ready(config=config)
        results.append(reach_for_six_seconds(simulation, target))
        endings.append(outcomes(simulation))
    settling_s, errors_m = np.transpose(results)
    if count == STUDIED:
        for row, cell in {
            "Time until the commanded nose's error stays under 2 % of its first": spread(settling_s, " s", 1),
            "Commanded nose's error at 6 s": spread(1000 * errors_m, " mm", 2),
        }.items():
            publish("cosserat.md", row, {f"`{config}`": cell})
    assert endings == [["done"]] * count
    assert settling_s.max() <= 3
    assert errors_m.max() <= 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, pytest.param(STUDIED, marks=pytest.mark.study)])
@pytest.mark.parametrize("config", BUILDS)
def test_the_true_nose_in_mujoco(config, count, publish):
    """Play, sag and wrong zeros stand between the goals and the nose, and the anchor slips on the floor."""
    errors_m, endings = [], []
    for target in reachable_targets(config, count):
        simulation = ready("sim.world=mujoco", "sim.along=0.4", "sim.across=0.4", config=config)
        world = simulation.rig.world
        before = [poses[4].copy() for poses in world.link_poses()]
        endings.append(finish(simulation, reach_m=target)[0])
        after = [poses[4] for poses in world.link_poses()]
        errors_m.append([np.linalg.norm(at + turn @ target - nose_m(world)) for at, turn in (after, before)])
    from_anchor_mm, from_first_mm = 1000 * np.transpose(errors_m)
    if count == STUDIED:
        for row, errors_mm in {
            "True nose's error in MuJoCo (friction 0.4), in the anchor's frame": from_anchor_mm,
            "The same, from where the anchor first lay": from_first_mm,
        }.items():
            publish("cosserat.md", row, {f"`{config}`": spread(errors_mm, " mm")})
    assert from_anchor_mm.max() < 50
    assert endings.count("done") >= 0.9 * count


@pytest.mark.parametrize("target", [(0.45, 0.30, 0.0), (0.5, 0.0, 0.0)])
def test_only_the_front_moves_and_a_straight_rod_buckles(target):
    simulation = ready()
    assert finish(simulation, reach_m=target)[0] == "done"
    assert commanded_nose(simulation)[1] == approx(target, abs=1e-3)
    assert nose(simulation, simulation.rig.truth().angles_rad)[1] == approx(target, abs=0.03)
    assert np.abs(simulation.last_tick.outputs.goals_rad[4:]).max() < np.radians(2)


def test_uneven_links_and_reversed_servos():
    lengths = "body.link_length_m=[0.2,0.08,0.14,0.1,0.18,0.1,0.14,0.14,0.14,0.14]"
    simulation = ready(lengths, "body.joints.1.sign=-1", "gaits.cosserat.links=5")
    assert finish(simulation, reach_m=(0.5, -0.3, 0.0))[0] == "done"
    assert commanded_nose(simulation, 5)[1] == approx([0.5, -0.3, 0], abs=1e-3)
    assert nose(simulation, simulation.rig.truth().angles_rad, 5)[1] == approx([0.5, -0.3, 0], abs=0.03)


@pytest.mark.parametrize(
    ("config", "fields"),
    [
        ("planar", {"look_m": (-2.0, 0.0, 0.0)}),
        ("planar", {"look_m": (2.0, 0.0, 0.0), "reach_m": (0.5, 0.2, 0.0)}),
        ("orthogonal", {"look_m": (1.0, -1.0, 0.6)}),
    ],
)
def test_look_faces_the_point(config, fields):
    simulation = ready(config=config)
    assert finish(simulation, **fields)[0] == "done"
    rotation, point = commanded_nose(simulation)
    sight = fields["look_m"] - point
    assert rotation[:, 0] @ sight / np.linalg.norm(sight) > np.cos(np.radians(0.1))
    assert point == approx(fields.get("reach_m", point), abs=1e-3)


@pytest.mark.parametrize(
    ("config", "target", "error_mm", "cause"),
    [
        ("planar", (1.0, 1.0, 0.0), 806, "beyond"),  # √(0.93² + 1) less four links
        ("planar", (0.45, 0.3, 0.1), 100, "plane z = 0"),
        ("orthogonal", (0.25, 0.1, -0.05), 50, "floor"),
    ],
)
def test_a_target_that_is_not_reached_says_by_how_much_and_why(config, target, error_mm, cause):
    outcome, words = finish(ready(config=config), reach_m=target)
    assert outcome == "failed"
    assert millimetres(words) == approx(error_mm, abs=5)
    assert cause in words


def test_a_blocked_joint_is_not_called_reached():
    simulation = ready("safety.stall_s=10")
    simulation.rig.inject("jam:servo=4")
    outcome, words = finish(simulation, reach_m=(0.55, 0.25, 0.0))
    true_error_m = np.linalg.norm(nose(simulation, simulation.rig.truth().angles_rad)[1] - [0.55, 0.25, 0])
    assert outcome == "failed"
    assert "in the way" in words
    assert millimetres(words) == approx(true_error_m * 1e3, abs=20)


@pytest.mark.parametrize(
    ("config", "sets", "fields", "words"),
    [
        ("planar", [], {}, "needs a target"),
        ("planar", [], {"look_m": (0.7, 0.0, 0.0)}, "at least 0.73 m"),
        ("planar", ["gaits.cosserat.links=10"], {"reach_m": (1.0, 0.0, 0.0)}, "at most 9"),
        # Eight links of 0.1 kg, with their centre 0.28 m out.
        (
            "orthogonal",
            ["gaits.cosserat.links=8"],
            {"reach_m": (0.5, 0.0, 0.2)},
            r"2\.20 N·m.*1\.14.*links to 5",
        ),
        ("orthogonal", ["servo.rated_torque_nm=0.5"], {"look_m": (2.0, 0.0, 1.0)}, r"0\.55 N·m"),
    ],
)
def test_refusals_move_nothing(config, sets, fields, words):
    simulation = ready(*sets, config=config)
    assert re.search(words, simulation.drive(gait="cosserat", **fields).refusal)
    assert simulation.status().state == "idle"


def test_a_front_too_heavy_to_lift_still_reaches_along_the_floor():
    simulation = ready("gaits.cosserat.links=8", config="orthogonal")
    assert finish(simulation, reach_m=(0.45, 0.3, 0.0))[0] == "done"
    assert commanded_nose(simulation, 8)[1] == approx([0.45, 0.3, 0], abs=1e-3)
    assert np.abs(simulation.last_tick.outputs.goals_rad[1:8:2]).max() < 1e-3


def test_a_timed_drive_follows_a_moving_target_through_a_snapshot_and_goes_on():
    simulation = ready()
    simulation.drive(gait="cosserat", reach_m=(0.5, 0.2, 0.0), duration_s=30, holder="me")
    simulation.run(4.5)
    for y in np.linspace(0.2, 0.1, 20).tolist():
        assert simulation.send(Steer(holder="me", reach_m=(0.5, y, 0.0))).refusal is None
        simulation.run(0.04)
    assert commanded_nose(simulation)[1] == approx([0.5, 0.1, 0], abs=0.04)
    run_beside_a_twin(simulation, 2.5)
    assert commanded_nose(simulation)[1] == approx([0.5, 0.1, 0], abs=1e-3)
    assert simulation.status().state == "driving"


@pytest.mark.slow
def test_it_runs_in_real_time(start_service, snakebot):
    start_service()
    assert snakebot("drive", "--gait", "cosserat", "--reach", "0.45,0.30,0").returncode == 0
    missed = snakebot("drive", "--gait", "cosserat", "--reach", "1,1,0")
    assert missed.returncode == 1
    assert millimetres(missed.stderr) == approx(806, abs=5)
