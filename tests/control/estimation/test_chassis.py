import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from control.estimation.attitude import Attitude, multiply, rotate
from control.estimation.chassis import HANDOVER_S, Chassis, ChassisState
from control.estimation.estimator import Estimator
from control.model.kinematics import link_frames
from robot.core.model import build_model
from robot.settings.configuration import load

JOINTS = np.arange(16)
YAWS = JOINTS % 2 == 0


@pytest.fixture(scope="module")
def model():
    return build_model(load("orthogonal").settings)


def about(axis, angle):
    return (math.cos(angle / 2), *(math.sin(angle / 2) * np.eye(3)[axis]))


def arc(total_rad, roll_rad=0.0):
    """The joint angles of a level arc, on a body that has rolled this far."""
    return total_rad / 8 * np.where(YAWS, math.cos(roll_rad), -math.sin(roll_rad))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(phase=st.floats(0, 7), sway=st.floats(0, 0.7), lift=st.floats(0, 0.6), lag=st.floats(0.6, 1.0))
def test_the_long_axis_is_that_of_an_svd_and_points_to_the_head(model, phase, sway, lift, lag):
    angles = np.where(YAWS, sway * np.sin(phase - lag * JOINTS), lift * np.cos(phase - lag * JOINTS))
    centres = link_frames(model.body.link_lengths_m, model.body.axes, angles).centres_m
    axis = np.linalg.svd(centres - centres.mean(axis=0))[2][0]
    axis *= np.sign(axis @ (centres[0] - centres[-1]))
    assert Chassis(model).posed(angles).forward() == pytest.approx(axis, abs=1e-3)


def test_a_straight_body_points_along_its_head(model):
    assert Chassis(model).posed(np.zeros(16)).forward() == pytest.approx((1, 0, 0))


def test_the_axis_neither_flips_nor_swaps_as_the_body_curls_nearly_into_a_ring(model):
    axes = np.array(
        [Chassis(model).posed(arc(total)).forward() for total in np.radians(np.arange(0, 300, 2))]
    )
    assert np.degrees(np.arccos((axes[1:] * axes[:-1]).sum(axis=1))).max() < 3


@pytest.mark.parametrize("roll_deg", [0, 40, 90, 179, -90, -135])
def test_it_tells_how_far_the_body_has_rolled(model, roll_deg):
    roll = math.radians(roll_deg)
    found = Chassis(model).posed(arc(1.0, roll)).roll_rad((0.0, math.sin(roll), math.cos(roll)))
    assert math.degrees(found) == pytest.approx(roll_deg, abs=2)


@pytest.mark.parametrize("roll_deg", [90, 180, -90])
def test_a_robot_that_has_rolled_over_has_its_true_heading_under_any_gait(model, roll_deg):
    angles, head_yaw = arc(2.0, math.radians(roll_deg)), 1.3
    attitude = Attitude(0.0, multiply(about(2, head_yaw), about(0, math.radians(roll_deg))), head_yaw)
    centres = link_frames(model.body.link_lengths_m, model.body.axes, angles).centres_m
    x, y, _ = rotate(attitude.quaternion, tuple(centres[0] - centres[-1]))
    planar = head_yaw - np.cumsum([0, *np.where(YAWS, angles, 0)]).mean()

    state = ChassisState()
    Chassis(model).follow(state, list(angles), attitude, spatial=False)
    assert planar + state.correction_rad == pytest.approx(math.atan2(y, x), abs=math.radians(1))
    assert abs(state.correction_rad) > 0.5


def test_the_heading_passes_smoothly_to_the_chassis_and_back(model):
    estimator, angles = Estimator(model), np.where(YAWS, 0.7 * np.sin(0.39 * JOINTS + 0.2), 0.0)
    state, ticks = estimator.start(), round(1.5 * HANDOVER_S / model.step_s)
    headings = []
    for tick, spatial in enumerate([False] * ticks + [True] * ticks + [False] * ticks):
        time_s = tick * model.step_s
        sample = (time_s, (0.0, 0.0, 0.0), (0.0, 0.0, 9.81))
        headings.append(estimator.step(state, time_s, angles, np.zeros(16), [sample], spatial).heading_rad)
    headings = np.degrees(headings)
    assert abs(headings[2 * ticks - 1]) > 5  # the two differ for this shape
    assert np.abs(np.diff(headings)).max() < 0.5
    assert headings[-1] == pytest.approx(0, abs=0.01)
