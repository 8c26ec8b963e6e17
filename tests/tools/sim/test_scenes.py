"""Scenes: what stands where, what the robot feels and sees of it, and what is refused."""

import math

import mujoco
import numpy as np
import pytest
from PIL import Image

from drivers.mock.scene import Scene, Surroundings
from robot.errors import InputError
from robot.settings.configuration import load
from tests.support.worlds import run, servos
from tools.sim.parts import build_world
from tools.sim.scenery.loading import shipped_scenes
from tools.sim.scenery.tiles import scene_tiles
from tools.sim.world_choice import with_world

BLOCK = "<mujoco><worldbody>{}</worldbody></mujoco>"


def world_of(scene, *sets, config="orthogonal"):
    configuration = with_world(load(config, [f"sim.scene={scene}", *sets]))
    return build_world(configuration.settings, configuration.sim)


def reach_m(world, start_m, direction):
    """How far MuJoCo's own ray goes before it meets the floor or the scene."""
    model, data = world._model, world._data
    model.geom_group[:] = model.geom_bodyid > 0
    only_fixed = np.array([1, 0, 0, 0, 0, 0], dtype=np.uint8)
    ray = np.array(start_m, dtype=float), np.array(direction, dtype=float)
    distance_m = mujoco.mj_ray(model, data, *ray, only_fixed, 1, -1, np.zeros(1, dtype=np.int32))
    return math.inf if distance_m < 0 else distance_m


def slide(world, seconds):
    return run(world, servos(world.body.joint_count), seconds).nose_m


@pytest.mark.parametrize("belly", ["flat", "wheels", "round"])
@pytest.mark.parametrize("name", shipped_scenes())
def test_the_robot_lies_still_in_every_shipped_scene(name, belly):
    world = world_of(name, f"sim.belly={belly}")
    before = world.truth().nose_m
    assert world.solids and math.dist(before, slide(world, 0.2)) < 0.003


@pytest.mark.parametrize(
    ("start_m", "direction", "expected_m"),
    [
        ((0, 0), (0, 1), 0.11),
        ((0, 0), (0, -1), 0.11),
        ((0, 0), (-1, 0), math.inf),  # the mouth
        ((0, 0), (1, 0), 1.31),  # the first corner's far wall
        ((1.2, 0), (0, 1), 1.11),
        ((1.2, 1), (1, 0), 1.31),  # through the opening into the T, to its back wall
        ((2.4, 1), (0, 1), math.inf),
        ((2.4, 0.8), (-1, 0), 0.11),
    ],
)
def test_a_duct_has_its_width_its_corners_and_an_open_junction(start_m, direction, expected_m):
    assert reach_m(world_of("duct"), (*start_m, 0.1), (*direction, 0)) == pytest.approx(expected_m, abs=0.003)


def test_a_pipe_is_round_all_through_its_elbow():
    world = world_of("pipe")
    for bend in np.radians([0, 22, 45, 80]):
        outward = np.array([math.sin(bend), -math.cos(bend), 0])
        middle_m = np.array([1.5 - 0.225, 0.225, 0.076]) + 0.225 * outward
        for turn in np.linspace(0, math.tau, 11):
            direction = math.cos(turn) * outward + (0, 0, math.sin(turn))
            assert reach_m(world, middle_m, direction) == pytest.approx(0.075, abs=0.004)


def test_a_branch_opens_a_pipe_and_a_raised_point_turns_it_upwards():
    main = "{kind: pipe, points_m: [[-1, 0], [2, 0], [2, 0, 1]], diameter_m: 0.2}"
    world = world_of(f"[{main}, {{kind: pipe, points_m: [[1, 0], [1, 1]], diameter_m: 0.2}}]")
    assert reach_m(world, (1, 0, 0.11), (0, 1, 0)) == reach_m(world, (2, 0, 0.6), (0, 0, 1)) == math.inf
    assert reach_m(world, (1, 0, 0.101), (0, -1, 0)) == pytest.approx(0.1, abs=0.003)


@pytest.mark.parametrize(
    ("scene", "x_m", "height_m"),
    [
        ("cable", 1.1, 0.02),
        ("step", 1.2, 0.06),
        ("ramp", 1.5, 0.05),
        ("ramp", 2.1, 0.1),
        ("[{kind: duct, points_m: [[-1, 0], [2, 0]], width_m: 0.2, height_m: 0.1, covered: true}]", 1, 0.12),
    ],
)
def test_things_are_as_high_as_they_are_said_to_be(scene, x_m, height_m):
    assert 1 - reach_m(world_of(scene), (x_m, 0, 1), (0, 0, -1)) == pytest.approx(height_m, abs=1e-4)


def test_rough_ground_is_uneven_up_to_its_height():
    world = world_of("rough")
    heights_m = [
        1 - reach_m(world, (x, y, 1), (0, 0, -1)) for x in np.arange(1, 3, 0.03) for y in (-0.3, 0, 0.3)
    ]
    assert min(heights_m) < 0.001 and 0.011 < max(heights_m) <= 0.015


def test_posts_follow_the_seed_and_leave_room_for_the_robot():
    field = "[{kind: posts, corners_m: [[-2, -2], [2, 2]], spacing_m: 0.4}]"
    first, again, other = (
        np.array([post.centre_m for post in world_of(field, f"sim.seed={seed}").solids]) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first[:5], other[:5])
    assert 105 < len(first) < 116 and np.abs(first[np.abs(first[:, 0]) < 0.6, 1]).min() > 0.06


@pytest.mark.parametrize(
    "thing",
    [
        "{kind: wall, points_m: [[0.81, -1], [0.81, 1]]}",
        "{kind: post, points_m: [[0.83, 0]]}",
        "{kind: step, corners_m: [[0.8, -1], [2, 1]], height_m: 0.1}",
    ],
)
def test_a_robot_that_slides_downhill_is_stopped(thing):
    nose_m = slide(world_of(f"[{thing}]", "sim.slope_deg=-12"), 1.2)
    assert nose_m[0] == pytest.approx(0.8 - 0.03, abs=0.01)


def test_ones_own_mjcf_stands_in_the_world_and_cannot_change_its_physics(tmp_path):
    (tmp_path / "room.xml").write_text(
        '<mujoco><option gravity="0 0 5"/><asset><mesh name="m" vertex="0 -1 0  0 1 0  1 0 0  0 0 0.5"/></asset>'
        '<worldbody><geom type="plane" size="1 1 1"/><geom type="mesh" mesh="m" pos="2 0 0"/>'
        '<body pos="0 1 0"><geom type="box" size="1 0.2 0.2"/><geom size="0.1" contype="0" conaffinity="0"/></body>'
        '<geom type="ellipsoid" size=".1 .2 .3" pos="0 -1 0"/></worldbody></mujoco>'
    )
    (tmp_path / "robot.yaml").write_text("sim: {scene: room.xml}")
    configuration = with_world(load(str(tmp_path / "robot.yaml")))
    world = build_world(configuration.settings, configuration.sim)
    reaches_m = [reach_m(world, (0, 0, 0.001), way) for way in ((1, 0, 0), (0, 1, 0), (0, -1, 0))]
    assert reaches_m == pytest.approx([2, 0.8, 0.8], abs=1e-3) and slide(world, 0.3)[2] < 0.04
    assert len(world.solids) == 3 and len(scene_tiles(world.solids).corners_m) > 30


def test_the_camera_sees_a_post_grow_as_it_comes_nearer():
    tiles, camera = scene_tiles(world_of("[{kind: post, points_m: [[2, 0]]}]").solids), Scene((320, 180))
    bare = np.asarray(camera.draw((0, 0, 0), Surroundings(tiles, (9, 0, 0.03))))
    far, near = (
        (np.asarray(camera.draw((0, 0, 0), Surroundings(tiles, (x_m, 0, 0.03)))) != bare)
        .any(axis=2)[85]
        .sum()
        for x_m in (1, 1.5)
    )
    assert (far, near) == pytest.approx((15, 30), abs=2)


def test_the_film_and_the_plot_show_the_scene(snakebot, tmp_path):
    wall = "sim.scene=[{kind: step, corners_m: [[-1, 0.1], [1, 0.5]], height_m: 0.02}]"
    files = "--video", str(tmp_path / "run.gif"), "--plot", str(tmp_path / "run.svg")
    assert snakebot("sim", "--set", wall, "--gait", "open-loop", "--for", "0.3", *files).returncode == 0
    red, _, blue = np.asarray(Image.open(tmp_path / "run.gif").convert("RGB"), dtype=int).T
    assert ((red > blue + 35) & (red < 215)).mean() > 0.1
    assert "PolyCollection" in (tmp_path / "run.svg").read_text()


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ("forest", "shipped scene (cable, duct"),
        ("[{kind: tree}]", "one of cable, duct"),
        ("[{kind: duct, points_m: [[0, 0], [1, 0]]}]", "sim.scene[0].width_m: is missing"),
        ("[{kind: cable, points_m: [[1, 0], [1, 1]], height_m: 1}]", "means nothing for the kind cable"),
        ("[{kind: wall, points_m: [[1, 0]]}]", "lists 1 points"),
        ("[{kind: wall, points_m: [[1,5, 0], [2, 0]]}]", "points for decimals"),
        ("[{kind: wall, points_m: [1, 2]}]", "sim.scene[0].points_m[0]"),
        ("[{kind: wall, points_m: [[1, 1], [1, 1]]}]", "all in one place"),
        ("[{kind: step, corners_m: [[1, 1], [1, 2]], height_m: 1}]", "encloses nothing"),
        ("[{kind: duct, points_m: [[-1, 0], [1, 0], [0, 1]], width_m: 0.2}]", "turns by 135° at [1, 0]"),
        ("[{kind: pipe, points_m: [[-1, 0], [1, 0], [1, 0.1]], diameter_m: 0.2}]", "too short for elbows"),
        (
            "[{kind: duct, points_m: [[-1, 0], [1, 0]], width_m: 0.05}]",
            "sim.scene[0] (duct) is in the robot's way",
        ),
        ("[{kind: rough, corners_m: [[1, -99], [99, 99]], height_m: 0.01}]", "a scene may have 5,000"),
        ("[" + "{kind: post, points_m: [[1, 1]]}," * 201 + "]", "at most 200"),
        ("missing.xml", "No such file"),
    ],
    ids=lambda text: text[:25],
)
def test_a_bad_scene_is_refused_with_its_cause(scene, cause):
    with pytest.raises(InputError) as refusal:
        world_of(scene)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "- {kind: post, points_m: [[1, 1]]}", "must hold `things:`"),
        ("a.yaml", "format: 2\nthings: []", "reads format 1"),
        (
            "a.yaml",
            "things: [{kind: post, point_m: [[1, 1]]}]",
            "things[0].point_m: unknown setting; did you mean",
        ),
        ("a.xml", "<mujoco><worldbody>", "not valid MJCF"),
        ("a.xml", BLOCK.format('<geom type="cone"/>'), "not valid MJCF"),
        ("a.xml", BLOCK.format(""), "holds no geom"),
        ("a.xml", BLOCK.format('<body><freejoint/><geom size="1"/></body>'), "must be fixed"),
        ("a.xml", BLOCK.format('<geom name="lid" type="plane" size="1 1 1" pos="0 0 1"/>'), "lid is a plane"),
        ("a.xml", BLOCK.format('<replicate count="9999999"><geom size="1"/></replicate>'), "may have 5,000"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError) as refusal:
        world_of(tmp_path / name)
    assert name in str(refusal.value) and cause in str(refusal.value)


def test_the_planar_world_refuses_a_scene():
    configuration = with_world(load(None, ["sim.scene=posts"]), "planar")
    with pytest.raises(InputError, match=r"has no `sim\.scene`"):
        build_world(configuration.settings, configuration.sim)
