"""Other programs load what `describe` writes, and find our robot in it."""

import math

import mujoco
import numpy as np
import pytest
import yourdfpy
from click.testing import CliRunner

from control.model.kinematics import link_frames
from robot.core.model import build_model
from robot.settings.configuration import load
from tools.cli import snakebot as command

UNEVEN = (
    "body.joints=[{id: 7, limit_deg: 80}, {id: 2, axis: pitch, sign: -1}, {id: 3}, {id: 9, axis: pitch}]",
    "body.link_length_m=[0.2, 0.1, 0.13, 0.08, 0.17]",
    "body.link_mass_kg=[0.4, 0.1, 0.2, 0.15, 0.3]",
    "servo.torque_limit=0.5",
)
COUNT_DEG = 360 / 4096  # the firmware's limits are whole counts
BODIES = pytest.mark.parametrize("sets", [(), UNEVEN], ids=["usual", "uneven"])


def describe(path, *sets):
    arguments = ["describe", "-o", str(path), *(f"--set={each}" for each in sets)]
    assert CliRunner().invoke(command, arguments, catch_exceptions=False).exit_code == 0
    return build_model(load(None, sets).settings).body


def simulated(tmp_path, *sets):
    body = describe(tmp_path / "snake.xml", *sets)
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "snake.xml"))
    return body, model, mujoco.MjData(model)


def shapes(body):
    for angles_rad in np.random.default_rng(1).uniform(-1.3, 1.3, (10, body.joint_count)):
        yield angles_rad, link_frames(body.link_lengths_m, body.axes, angles_rad)


@BODIES
def test_the_urdf_bends_as_the_firmware_believes(tmp_path, sets):
    body = describe(tmp_path / "snake.urdf", *sets)
    robot = yourdfpy.URDF.load(str(tmp_path / "snake.urdf"))
    assert robot.validate() and robot.base_link == "link_0"
    assert robot.actuated_joint_names == [f"joint_{joint + 1}" for joint in range(body.joint_count)]
    for angles_rad, frames in shapes(body):
        robot.update_cfg(angles_rad)
        fronts_m = frames.fronts_m(body.link_lengths_m)
        for link in range(body.joint_count + 1):
            pose = robot.get_transform(f"link_{link}")
            centre = pose @ robot.link_map[f"link_{link}"].inertial.origin
            assert pose[:3, :3] == pytest.approx(frames.rotations[link], abs=1e-6)
            assert pose[:3, 3] == pytest.approx(fronts_m[link] - fronts_m[0], abs=1e-6)
            assert centre[:3, 3] == pytest.approx(frames.centres_m[link] - fronts_m[0], abs=1e-6)


def test_the_urdf_has_the_masses_sizes_and_limits_of_the_settings(tmp_path):
    describe(tmp_path / "snake.URDF", *UNEVEN)
    robot = yourdfpy.URDF.load(str(tmp_path / "snake.URDF"))
    limit = robot.joint_map["joint_1"].limit
    assert [link.inertial.mass for link in robot.robot.links] == [0.4, 0.1, 0.2, 0.15, 0.3]
    assert robot.scene.extents == pytest.approx([0.68, 0.06, 0.06])
    assert np.degrees([limit.lower, limit.upper, limit.velocity]) == pytest.approx(
        [-80, 80, 135], abs=COUNT_DEG
    )
    assert limit.effort == pytest.approx(3.43 / 2)


@BODIES
def test_the_mjcf_bends_as_the_firmware_believes(tmp_path, sets):
    body, model, data = simulated(tmp_path, *sets)
    for angles_rad, frames in shapes(body):
        for joint, angle_rad in enumerate(angles_rad, 1):
            data.joint(f"joint_{joint}").qpos = angle_rad
        mujoco.mj_kinematics(model, data)
        for link in range(body.joint_count + 1):
            place = data.body(f"link_{link}")
            assert place.xmat.reshape(3, 3) == pytest.approx(frames.rotations[link], abs=1e-6)
            assert place.xpos - data.body("link_0").xpos == pytest.approx(frames.centres_m[link], abs=1e-6)


def test_the_servos_follow_their_goals_and_the_sensors_tell_of_it(tmp_path):
    _, model, data = simulated(tmp_path, "sim.along=0.05", "sim.across=0.05", "sim.slope_deg=2")
    data.actuator("joint_1").ctrl = 0.5
    mujoco.mj_step(model, data, 20)
    assert data.sensor("gyro").data[2] > 1 and data.sensor("joint_1_rate").data[0] > 1
    assert data.sensor("joint_1_torque").data[0] == pytest.approx(3.43)
    mujoco.mj_step(model, data, 600)
    assert data.sensor("joint_1_angle").data[0] == pytest.approx(0.5, abs=0.01)
    assert data.sensor("accelerometer").data[2] == pytest.approx(9.8, abs=0.1)
    assert data.sensor("attitude").data[3] > 0.1
    assert model.opt.gravity[0] == pytest.approx(-9.81 * math.sin(math.radians(2)))
    assert np.degrees(model.joint("joint_1").range) == pytest.approx([-100, 100], abs=COUNT_DEG)
    assert -data.camera("head").xmat[2::3] == pytest.approx(data.body("link_0").xmat[::3])


@pytest.mark.parametrize("belly", ["flat", "wheels"])
def test_a_wave_of_goals_makes_the_mjcf_crawl_head_first(tmp_path, belly):
    body, model, data = simulated(tmp_path, f"sim.belly={belly}", "sim.along=0.05", "sim.across=0.6")
    while data.time < 5:
        data.ctrl = min(data.time, 1) * 0.6 * np.sin(2 * data.time - np.arange(body.joint_count))
        mujoco.mj_step(model, data, 4)
    assert data.body("link_0").subtree_com[0] > 0.2


def test_the_mjcf_has_the_scene_and_only_the_parts_that_are_fitted(tmp_path):
    _, model, _ = simulated(tmp_path, "sim.scene=posts", "imu.model=none", "camera.enabled=false")
    assert model.geom("solid0").id and (model.nsensor, model.ncam) == (27, 0)


def test_bad_outputs_are_refused_and_nothing_is_lost(snakebot, tmp_path):
    scene = tmp_path / "room.xml"
    text = '<mujoco><worldbody><geom type="box" size=".1 .1 .1" pos="3 0 0"/></worldbody></mujoco>'
    scene.write_text(text)
    for arguments, cause in (
        ([tmp_path / "snake.sdf"], "end the name in .urdf"),
        ([tmp_path / "absent/snake.urdf"], "No such file"),
        ([scene, f"--set=sim.scene={scene}"], "also the input"),
    ):
        done = snakebot("describe", "-o", *arguments)
        assert done.returncode == 2 and cause in done.stderr
    assert scene.read_text() == text and list(tmp_path.iterdir()) == [scene]
