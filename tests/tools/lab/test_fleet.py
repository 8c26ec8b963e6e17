"""The fleet's robots, and its table."""

import json

import pytest

from robot.core.model import build_model
from robot.settings.configuration import load
from tools.cli.bench import FLEET_DRIVES
from tools.lab.fleet.drives import DRIVES, Scorecard
from tools.lab.fleet.robots import fleet_configuration
from tools.lab.fleet.table import fleet_rows, not_better_than_published


def test_the_robots_keep_to_their_ranges_and_cover_them():
    robots = [fleet_configuration(seed) for seed in range(80)]
    bodies = [build_model(robot.settings).body for robot in robots]
    for robot, body in zip(robots, bodies, strict=True):
        assert len(body.yaw_joints) >= 4 and body.link_lengths_m.sum() < 2.52
        assert 0.06 <= body.link_lengths_m.min() <= body.link_lengths_m.max() <= 0.16
        assert robot.sim.across / robot.sim.along > 2.99
        assert robot.sim.body.link_mass_kg != robot.settings.body.link_mass_kg
    assert {body.axes[:2] for body in bodies} == {("yaw", "yaw"), ("yaw", "pitch"), ("pitch", "yaw")}
    assert {robot.sim.belly for robot in robots} == {"flat", "wheels"}
    assert (min(body.joint_count for body in bodies), max(body.joint_count for body in bodies)) == (4, 24)
    assert max(body.link_masses_kg[0] / body.link_masses_kg[1] for body in bodies) > 2.8


def test_a_robot_that_is_shown_loads_as_the_same_robot(snakebot, tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text(snakebot("bench", "fleet", "--first-seed", "7", "--show").stdout)
    shown, robot = load(str(path)), fleet_configuration(7)
    assert (shown.settings, shown.sim) == (robot.settings, robot.sim)


def test_a_robot_with_no_figure_is_the_worst_and_misses_the_target():
    cards = [Scorecard(seed, {"settle_cycles": 2 + seed / 10, "heading_error_deg": 0.1}) for seed in range(9)]
    settling, error, *_ = fleet_rows([*cards, Scorecard(9, {"heading_error_deg": 1.5})], ["turn"])
    assert (settling.median, settling.nine_in_ten, settling.worst) == (2.4, 2.8, None)
    assert (settling.worst_seed, settling.met, error.worst, error.met) == (9, False, 1.5, True)


def test_the_default_law_must_beat_the_published_one_on_both_counts():
    ours = {"settle_cycles": 3, "heading_error_deg": 1}
    cards = [
        Scorecard(0, ours | {"published_error_deg": 9}),
        Scorecard(1, ours | {"published_error_deg": 0.5}),
        Scorecard(2, {"heading_error_deg": 1, "published_error_deg": 9}),
    ]
    assert not_better_than_published(cards) == [1, 2]


def test_the_command_offers_every_drive():
    assert tuple(DRIVES) == FLEET_DRIVES


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fleet bus", "no other part"),
        ("sim --show", "belong to"),
        ("fleet --set sim.belly=legs", "sim.belly"),
    ],
)
def test_a_wrong_request_is_refused_at_once(snakebot, arguments, cause):
    refused = snakebot("bench", *arguments.split())
    assert refused.returncode == 2 and cause in refused.stderr


@pytest.mark.slow
def test_a_robot_of_the_fleet_is_driven_and_judged(snakebot):
    done = snakebot(
        "bench",
        "fleet",
        "--robots",
        "1",
        "--first-seed",
        "0",
        "--drive",
        "turn",
        "--json",
    )
    answer = json.loads(done.stdout)
    (robot,) = answer["robots"]
    assert robot["problems"] == [] and robot["figures"]["heading_error_deg"] < 1
    assert {row["name"]: row["worst"] for row in answer["rows"]} == robot["figures"]
