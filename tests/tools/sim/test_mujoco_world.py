"""The MuJoCo world against what mechanics says, and its films."""

import json
import math

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from control.model.kinematics import link_frames
from robot.errors import InputError
from tests.support.gaze import nose_m
from tests.support.worlds import in_mujoco, run
from tools.sim import video


def test_links_of_any_length_lie_where_the_firmwares_kinematics_puts_them():
    lengths = np.linspace(0.06, 0.12, 17)
    world, _ = in_mujoco(f"body.link_length_m={lengths.round(4).tolist()}", config="orthogonal")
    angles = np.random.default_rng(1).uniform(-0.3, 0.3, 16)
    world.place(angles)
    centres, attitudes = world.link_poses()
    expected = link_frames(world.body.link_lengths_m, world.body.axes, angles)
    assert (centres - centres[0]) @ attitudes[0] == pytest.approx(expected.centres_m, abs=1e-9)


@pytest.mark.parametrize(("slope_deg", "slides"), [(4, False), (20, True)])
def test_it_slides_down_a_slope_as_coulombs_law_says(slope_deg, slides):
    world, motors = in_mujoco(f"sim.slope_deg={slope_deg}")
    run(world, motors, 1)
    slope = math.radians(slope_deg)
    expected = -9.81 / 2 * (math.sin(slope) - 0.1 * math.cos(slope)) * slides
    assert world.truth().centre_m[0] == pytest.approx(expected, rel=0.03, abs=0.002)


@pytest.mark.parametrize(
    ("along", "across", "lowest", "highest"), [(0.1, 0.8, 0.2, 0.3), (0.4, 0.4, -0.02, 0.02)]
)
def test_undulation_needs_friction_that_differs_by_direction(along, across, lowest, highest):
    world, motors = in_mujoco(f"sim.along={along}", f"sim.across={across}")

    def undulate(time_s):
        motors.target_rad[:] = math.radians(30) * np.sin(math.pi * time_s - math.radians(72) * np.arange(9))

    run(world, motors, 2, undulate)
    began = world.truth().centre_m
    run(world, motors, 4, undulate)
    assert lowest < math.dist(began, world.truth().centre_m) / 4 < highest


def test_it_stays_upright_with_its_head_raised_and_the_imu_feels_the_tilt():
    world, motors = in_mujoco(config="orthogonal")
    motors.target_rad[[0, 3]] = 0.5, 0.6
    run(world, motors, 2)
    truth, (rate, force) = world.truth(), world.head_motion()
    attitudes = world.link_poses()[1]
    assert nose_m(world)[2] > 0.15 and attitudes[-1, 2, 2] > 0.999
    assert force == pytest.approx(9.81 * attitudes[0, 2], abs=0.05) and np.abs(rate).max() < 0.01
    assert -9.81 * math.sin(truth.head_pitch_rad) == pytest.approx(force[0], abs=0.05)
    sag = 0.6 - truth.angles_rad[3] - motors.play_rad / 2
    assert 18 * sag == pytest.approx(truth.torques_nm[3], abs=0.07) and truth.torques_nm[3] > 0.3


def test_a_joint_within_its_play_or_jammed_does_not_move():
    world, motors = in_mujoco()
    motors.target_rad[[0, 8]] = 0.4 * motors.play_rad, 1.0
    motors.friction_nm[8] = 50
    run(world, motors, 1)
    assert np.abs(world.angles_rad).max() < 1e-3


def test_a_channel_tilts_only_once_the_robot_is_braced_and_the_gyro_feels_it():
    world, motors = in_mujoco("sim.channel_width_m=0.12", "sim.slope_deg=20")
    run(world, motors, 3)
    assert world.slope_rad == 0 and world.wall_forces_n() == (0, 0)
    motors.target_rad[:] = math.radians(54) * (-1.0) ** np.arange(9)
    run(world, motors, 2)
    assert world.slope_rad == 0 and min(world.wall_forces_n()) > 20
    rates = []
    run(world, motors, 5, lambda _time_s: rates.append(world.head_motion()[0]))
    assert world.slope_rad == math.radians(20)
    assert np.linalg.norm(np.sum(rates, axis=0)) * world.step_s == pytest.approx(world.slope_rad, rel=0.02)


def test_a_channel_narrower_than_the_body_is_refused():
    with pytest.raises(InputError, match="channel_width_m"):
        in_mujoco("sim.channel_width_m=0.1", "sim.channel_taper=0.1")


@pytest.mark.slow
def test_sim_films_an_mp4_in_real_time(snakebot, tmp_path):
    path = tmp_path / "run.mp4"
    done = snakebot("sim", "--world", "mujoco", "--for", "1.5", "--video", path, "--json")
    assert json.loads(done.stdout)["outcome"] == "done"
    assert imageio_ffmpeg.count_frames_and_secs(path)[1] == pytest.approx(1.5, abs=0.1)


def test_a_long_gif_keeps_to_its_frames_and_shows_the_motion(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MOST_GIF_FRAMES", 6)
    world, motors = in_mujoco()
    motors.target_rad[:] = 0.5
    with video.Video(tmp_path / "run.GIF", world) as film:
        run(world, motors, 2, film.capture)
    with Image.open(tmp_path / "run.GIF") as gif:
        first = np.asarray(gif.convert("L"))[30:]  # below the caption
        assert 3 < gif.n_frames <= 6
        gif.seek(gif.n_frames - 1)
        assert np.mean(first != np.asarray(gif.convert("L"))[30:]) > 0.02


@pytest.mark.parametrize(("name", "cause"), [("run.avi", ".mp4 or .gif"), ("absent/run.mp4", "no folder")])
def test_a_video_that_cannot_be_written_is_refused_before_the_run(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        video.Video(tmp_path / name, in_mujoco()[0])
