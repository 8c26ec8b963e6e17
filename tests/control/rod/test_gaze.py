"""`--look` with the serpentine gait, on the world's truth."""

import numpy as np
import pytest
from pytest import approx

from tests.support.gaze import crawl_and_look
from tests.support.simulated import driving, goals_deg, ready, run_beside_a_twin

MUJOCO = ("sim.world=mujoco", "sim.along=0.1", "sim.across=0.8")
study = pytest.mark.study


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "look_m", "sets", "duration_s"),
    [
        ("planar", (1.0, -1.0, 0.0), (), 30),
        pytest.param("planar", (2.0, 1.0, 0.0), (), 60, marks=study),
        pytest.param("planar", (1.0, -1.0, 0.0), (), 60, marks=study),
        pytest.param("orthogonal", (2.0, 1.0, 0.0), (), 60, marks=study),
        pytest.param("orthogonal", (2.0, 1.0, 0.5), MUJOCO, 60, marks=study),
    ],
)
def test_the_gaze_is_steady_while_heading_and_speed_hold(config, look_m, sets, duration_s, request, publish):
    trial, errors = crawl_and_look(
        config, look_m, *sets, heading_deg=45, speed_m_s=0.05, duration_s=duration_s
    )
    mean, shake, figures = np.hypot(*errors.mean(axis=0)), np.hypot(*errors.std(axis=0)), trial.figures
    x, y = trial.track.positions_m[-1] - trial.track.positions_m[2 * len(trial.track.positions_m) // 3]
    if request.node.get_closest_marker("study"):
        cells = {
            "Gaze: mean error": f"{mean:.1f}°",
            "Gaze: shake, RMS": f"{shake:.2f}°",
            "Heading error": f"{figures.heading_error_deg:.2f}°",
            "Direction travelled": f"{np.degrees(np.arctan2(y, x)):.1f}°",
            "Speed": f"{figures.speed_m_s:.4f} m/s",
        }
        point = ",".join(f"{each:g}" for each in look_m)
        publish("cosserat.md", f"`{config}`, `{point}`", cells)
    assert (trial.outcome, trial.warnings) == ("done", [])
    assert mean < 2  # the joints' zeros are wrong by up to 1° each
    if sets:  # the speed is not calibrated for this floor
        assert shake < 1.5
        assert figures.heading_error_deg < 3
    else:
        assert shake < 0.6
        assert figures.heading_error_deg < 1
        assert figures.speed_m_s == approx(0.05, rel=0.03)


@pytest.mark.slow
def test_a_robot_told_to_stand_still_looks_up_and_aside():
    _, errors = crawl_and_look("orthogonal", (2.0, 1.0, 0.5), *MUJOCO, speed_m_s=0.0, duration_s=7)
    assert np.abs(errors).max() < 2.5


def test_a_point_out_of_view_is_a_warning():
    simulation = driving(look_m=(-2.0, 1.0, 0.0), seconds=5)
    assert "cannot face the look point" in " ".join(simulation.status().warnings)


def test_the_neck_straightens_without_a_jump_when_a_plain_drive_takes_over():
    simulation = driving(config="orthogonal", look_m=(2.0, 1.0, 0.3), seconds=0.5)
    run_beside_a_twin(simulation, 2.5)  # from while the rod still moves
    assert np.degrees(simulation.last_tick.outputs.goals_rad[1]) > 5
    simulation.drive()
    goals = goals_deg(simulation, 5)
    assert np.abs(np.diff(goals[:, 1])).max() < 2
    assert abs(goals[-1, 1]) < 1  # lying flat, within its play


@pytest.mark.parametrize(
    ("sets", "fields", "words"),
    [
        ([], {"look_m": (0.3, 0.0, 0.0)}, "too near"),
        ([], {"look_m": (2.0, 0.0, 0.0), "law": "2016"}, "steers with the head"),
        (["gaits.serpentine.look_links=8"], {"look_m": (2.0, 0.0, 1.0)}, "rated torque"),
    ],
)
def test_refusals(sets, fields, words):
    assert words in ready(*sets, config="orthogonal").drive(**fields).refusal
