import numpy as np
from numpy.testing import assert_allclose

from control.model.kinematics import link_frames
from tests.support.chain import nose_pose

LENGTHS = np.array([0.2, 0.1])


def nose_from_tail(lengths, axes, angles):
    frames = link_frames(lengths, axes, np.array(angles))
    to_tail = frames.rotations[-1].T
    return to_tail @ frames.rotations[0], to_tail @ (frames.fronts_m(lengths)[0] - frames.centres_m[-1])


def test_positive_yaw_turns_the_head_left():
    assert_allclose(nose_from_tail(LENGTHS, ["yaw"], [np.pi / 2])[1], [0.05, 0.2, 0], atol=1e-12)


def test_positive_pitch_lifts_the_head():
    assert_allclose(nose_from_tail(LENGTHS, ["pitch"], [np.pi / 2])[1], [0.05, 0, 0.2], atol=1e-12)


def test_a_straight_body_trails_behind_its_head():
    frames = link_frames(np.array([0.2, 0.1, 0.3]), ["yaw", "pitch"], np.zeros(2))
    assert_allclose(frames.centres_m, [[0, 0, 0], [-0.15, 0, 0], [-0.35, 0, 0]], atol=1e-12)


def test_any_chain_agrees_with_a_product_of_rotations():
    random = np.random.default_rng(1)
    for _ in range(20):
        lengths, angles = random.uniform(0.05, 0.2, 13), random.uniform(-2, 2, 12)
        axes = random.choice(["yaw", "pitch"], 12).tolist()
        for ours, theirs in zip(
            nose_from_tail(lengths, axes, angles), nose_pose(lengths, axes, angles), strict=True
        ):
            assert_allclose(ours, theirs, atol=1e-12)
