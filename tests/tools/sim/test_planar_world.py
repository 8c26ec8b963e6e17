"""The planar world against facts of mechanics, judged with kinematics of the tests' own."""

import math

import numpy as np
import pytest

from robot.core.model import build_model
from robot.settings.configuration import load
from robot.settings.sim_section import SimSettings
from tests.support.worlds import run, servos
from tools.sim.planar import PlanarWorld

LENGTHS, MASSES = np.array([0.2, 0.1, 0.14, 0.12, 0.18]), np.array([0.5, 0.1, 0.2, 0.3, 0.15])
UNEVEN = (
    "body.joints=[{id: 1}, {id: 2}, {id: 3}, {id: 4}]",
    f"body.link_length_m={LENGTHS.tolist()}",
    f"body.link_mass_kg={MASSES.tolist()}",
)
ICE = {"along": 0, "across": 0}


def world(*sets, config=None, step_s=0.005, **sim):
    return PlanarWorld(build_model(load(config, sets).settings).body, SimSettings(**sim), step_s)


def crawl(ground, seconds):
    motors = servos(len(ground.angles_rad))
    for time_s in np.arange(0, seconds, 0.01):
        motors.target_rad = min(time_s, 1) * (
            0.6 * np.sin(2 * time_s - np.arange(len(ground.angles_rad))) + 0.05
        )
        truth = run(ground, motors, 0.01)
    return truth


def links(truth):
    """Each link's direction, and its centre in the world."""
    directions = truth.head_yaw_rad - np.concatenate([[0], np.cumsum(truth.angles_rad)])
    spans = LENGTHS * np.exp(1j * directions)
    centres = spans / 2 - np.cumsum(spans)
    return directions, centres - np.average(centres, weights=MASSES) + complex(*truth.centre_m)


def momentum_and_energy(ground, motors):
    """Over one step: the angular momentum, the sum of its parts' sizes, and the kinetic energy."""
    (directions, centres), (next_directions, next_centres) = (
        links(ground.truth()),
        links(run(ground, motors, ground.step_s)),
    )
    spins, velocities = (
        (next_directions - directions) / ground.step_s,
        (next_centres - centres) / ground.step_s,
    )
    inertias = MASSES * LENGTHS**2 / 12
    parts = inertias * spins + MASSES * (centres.conj() * velocities).imag
    return parts.sum(), np.abs(parts).sum(), (inertias @ spins**2 + MASSES @ np.abs(velocities) ** 2) / 2


def test_without_friction_the_servos_can_give_the_body_no_momentum():
    ground, motors = world(*UNEVEN, step_s=0.001, **ICE), servos(4)
    samples = []
    for _ in range(4):
        motors.target_rad = np.roll(motors.target_rad, 1) + np.array([0.5, -0.3, 0.4, -0.6])
        run(ground, motors, 0.15)
        samples.append(momentum_and_energy(ground, motors))
    totals, parts, _ = np.abs(samples).T
    assert parts.max() > 0.01
    assert totals.max() < 0.01 * parts.max()
    assert ground.truth().centre_m == pytest.approx((0, 0), abs=1e-9)


def test_without_friction_springs_and_motion_share_a_constant_energy():
    ground = world(*UNEVEN, step_s=0.0002, **ICE)
    springs = servos(4, stiffness=0.02, damping=0.0, friction=0.0, play_deg=0, inertia=0.0)
    ground.place(np.array([1.0, -0.6, 0.8, 0.9]))
    energies = []
    for _ in range(10):
        stored = 0.02 * ground.angles_rad @ ground.angles_rad / 2
        energies.append((stored, momentum_and_energy(ground, springs)[2]))
        run(ground, springs, 0.15)
    stored, kinetic = np.array(energies).T
    assert kinetic.max() > stored[0] / 2
    assert stored + kinetic == pytest.approx(stored[0], rel=0.01)


def test_a_wave_goes_nowhere_on_isotropic_viscous_ground_and_head_first_on_scales():
    assert math.hypot(*crawl(world(along=1, across=1), 5).centre_m) < 1e-3
    assert crawl(world(), 5).centre_m[0] > 0.2


@pytest.mark.parametrize("sim", [{}, {"friction": "coulomb", "across": 0.4}])
def test_a_step_five_times_finer_gives_the_same_motion(sim):
    usual, fine = crawl(world(**sim), 4), crawl(world(step_s=0.001, **sim), 4)
    assert math.dist(usual.centre_m, fine.centre_m) < 0.005 * math.hypot(*fine.centre_m)
    assert usual.heading_rad == pytest.approx(fine.heading_rad, abs=math.radians(0.1))


def test_dry_friction_holds_below_its_angle_and_slides_by_the_textbook_above():
    dry = {"friction": "coulomb", "along": 0.2, "across": 0.5}
    assert -0.002 < run(world(slope_deg=10, **dry), servos(9), 2).centre_m[0] <= 0
    slope = math.radians(20)
    slid = 9.81 * (math.sin(slope) - 0.2 * math.cos(slope)) * 2**2 / 2
    assert run(world(slope_deg=20, **dry), servos(9), 2).centre_m[0] == pytest.approx(-slid, rel=0.02)


def test_the_accelerometer_feels_the_slope_at_rest_and_nothing_along_a_free_slide():
    stuck, sliding = world(slope_deg=30, friction="coulomb", along=1, across=1), world(slope_deg=30, **ICE)
    for ground, along in (stuck, 9.81 / 2), (sliding, 0):
        run(ground, servos(9), 0.5)
        assert ground.head_motion()[1] == pytest.approx((along, 0, 9.81 * math.sqrt(3) / 2), abs=1e-3)


def test_the_imu_reads_the_derivatives_of_the_heads_motion():
    ground, motors = world(*UNEVEN, step_s=0.0005), servos(4)
    motors.target_rad = np.array([0.8, 0.5, -0.5, 0.3])
    (_, first), (yaws, second), (next_yaws, third) = (
        links(run(ground, motors, s)) for s in (0.1, 0.0005, 0.0005)
    )
    gyro, force = ground.head_motion()
    expected = (first[0] - 2 * second[0] + third[0]) / 0.0005**2 * np.exp(-1j * yaws[0])
    assert gyro == pytest.approx((0, 0, (next_yaws[0] - yaws[0]) / 0.0005))
    assert abs(complex(*force[:2]) - expected) < 0.02 * abs(expected)


def test_joints_stop_within_their_play_and_pitch_joints_follow_too():
    ground, motors = world(config="orthogonal"), servos(16)
    motors.target_rad = np.linspace(-0.4, 0.5, 16)
    assert run(ground, motors, 3).angles_rad == pytest.approx(motors.target_rad, abs=math.radians(0.75))


def test_a_jammed_joint_stays_and_a_placed_robot_lies_still():
    ground, motors = world(), servos(9)
    shape = np.linspace(-0.5, 0.5, 9)
    ground.place(shape)
    motors.target_rad = shape + np.eye(9)[3]
    motors.friction_nm[3] = 100.0
    truth = run(ground, motors, 1)
    assert truth.angles_rad == pytest.approx(shape, abs=1e-3)
    assert (truth.heading_rad, *truth.centre_m) == pytest.approx((0, 0, 0), abs=1e-3)
