"""The rod against beam theory, elliptic integrals, another rod code, and its own conservation laws."""

from dataclasses import replace
from math import exp, pi

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from control.rod.model import PITCH, SHEAR_Z, STRETCH, TWIST, YAW, Material, Rod
from control.rod.screws import brackets, exponentials, inverses, logarithm, positions, translation
from control.rod.shaping import EnergyShaping
from tools.lab.reproduce.rod_solvers import natural_frequencies_hz, rest, simulate, unloaded

LENGTH, EI = 0.12, 0.0804248
RUBBER = Material.round(0.008, 1250, 25e6, 10e6, 15e9, damping_s=0.4)
SLENDER = replace(RUBBER, inertia=RUBBER.inertia * [0, 0, 0, 1, 1, 1])
SHEARABLE = Material.round(0.008, 1250, 25e6, 10e6, 27 / 28 * 10e6, damping_s=0.4)
FINE, COARSE = (8, 16), (4, 6)


def planar(size=FINE, material=RUBBER, gravity=0.0, strains=(PITCH,)):
    return Rod(LENGTH, material, dict.fromkeys(strains, size[0]), size[1], gravity)


def tip_load(load):
    """A dead load along -z, of `load` EI / L²."""
    force = np.array([0, 0, -load * EI / LENGTH**2])
    return lambda q, shape: shape.jacobians[-1, 3:].T @ shape.poses[-1, :3, :3].T @ force


def energy(rod, q, rates):
    """The Hamiltonian H: kinetic, elastic and gravitational."""
    shape = rod.shape(q)
    gravitational = -rod._inertias[:, STRETCH, 0] @ positions(shape.poses) @ rod._gravity[3:]
    return (rates @ rod.mass(shape) @ rates + q @ (rod.stiffness * q)) / 2 + gravitational


def resting_tip(rod, *load):
    return rod.shape(rest(rod, *load)).tip_m


@pytest.mark.parametrize("size", [FINE, COARSE])
def test_sag_is_the_cantilevers(size):
    assert resting_tip(planar(size, gravity=9.8))[2] == approx(-0.79377e-3, abs=1e-8)


@pytest.mark.parametrize(
    ("size", "material", "frequencies_hz", "error_hz"),
    [
        (FINE, SLENDER, [21.983, 137.764, 385.743], 0.002),
        (COARSE, SLENDER, [21.983, 138.5, 396.1], 0.05),
        (FINE, RUBBER, [21.926, 135.345, 370.176], 0.001),
    ],
)
def test_natural_frequencies(size, material, frequencies_hz, error_hz):
    assert natural_frequencies_hz(planar(size, material))[:3] == approx(frequencies_hz, abs=error_hz)


@pytest.mark.parametrize("size", [FINE, COARSE])
@pytest.mark.parametrize(("turn", "tip"), [(2 * pi, [0, 0, 0]), (pi, [0, 0, -2 * LENGTH / pi])])
def test_a_tip_moment_rolls_a_circle(size, turn, tip):
    moment = turn * RUBBER.stiffness[PITCH] / LENGTH
    assert_allclose(
        resting_tip(planar(size), lambda q, shape: moment * shape.jacobians[-1, 1]), tip, atol=1e-9
    )


@pytest.mark.parametrize(
    ("load", "tip", "fine_error", "coarse_error"),
    [
        (1, [0.943567, 0.301721], 1e-6, 1e-5),
        (2, [0.839358, 0.493457], 1e-6, 3e-5),
        (10, [0.445004, 0.810609], 3e-6, 2e-4),
    ],
)
def test_a_tip_load_bends_the_elastica(load, tip, fine_error, coarse_error):
    for size, error in ((FINE, fine_error), (COARSE, coarse_error)):
        x, _, z = resting_tip(planar(size), tip_load(load)) / LENGTH
        assert [x, -z] == approx(tip, abs=error)


def test_a_shearable_rod_agrees_with_pyelastica():
    """The references are PyElastica 1.0.0's, extrapolated from 50 and 100 elements."""
    strains = (PITCH, STRETCH, SHEAR_Z)
    rod = planar(material=SHEARABLE, strains=strains)
    sag = -resting_tip(planar(material=SHEARABLE, gravity=9.8, strains=strains))[2]
    assert sag == approx(0.8028e-3, abs=2e-7)
    assert natural_frequencies_hz(rod)[0] == approx(21.78, abs=0.01)
    x, _, z = resting_tip(rod, tip_load(2)) / LENGTH
    assert [x, -z] == approx([0.8380, 0.4982], abs=7e-4)


def test_a_bend_relaxes_at_the_damping_time():
    *_, motion = simulate(planar(), unloaded, 0.4, start=10 * np.eye(8)[0])
    assert motion.q[0] == approx(10 * exp(-1), abs=2e-3)


@pytest.mark.slow
def test_without_damping_energy_is_kept():
    undamped = replace(RUBBER, damping_s=0.0)
    rod = planar(COARSE, material=undamped, gravity=9.8)  # undamped, every mode's ringing must be followed
    motions = list(simulate(rod, unloaded, 0.5, start=rest(planar(COARSE), tip_load(1))))
    energies = [energy(rod, motion.q, motion.rates) for motion in motions]
    heights = [rod.shape(motion.q).tip_m[2] for motion in motions]
    assert motions[-1].time_s > 0.49
    assert max(heights) > 0.25 * LENGTH  # it did swing
    assert_allclose(energies, energies[0], rtol=5e-4)


class TestInThreeDimensions:
    rod = Rod(LENGTH, SHEARABLE, dict.fromkeys(range(6), 3), 16, gravity_m_s2=9.8)
    q, rates = np.random.default_rng(1).normal(size=(2, 18)) * np.where(rod.strains < STRETCH, 5, 0.05)

    def derivative(self, function):
        return (function(self.q + 1e-6 * self.rates) - function(self.q - 1e-6 * self.rates)) / 2e-6

    def assert_close(self, ours, differenced):
        assert np.linalg.norm(ours - differenced) < 1e-4 * np.linalg.norm(differenced)

    def test_the_jacobian_gives_each_nodes_twist(self):
        shape = self.rod.shape(self.q)
        moved = shape.inverse_poses @ self.derivative(lambda q: self.rod.shape(q).poses)
        self.assert_close(brackets(shape.jacobians @ self.rates), moved)

    def test_gravity_is_the_gradient_of_its_potential(self):
        gravity = self.rod.restoring_force(self.q, self.rod.shape(self.q)) - self.rod.stiffness * self.q
        slope = self.derivative(lambda q: energy(self.rod, q, 0 * q) - q @ (self.rod.stiffness * q) / 2)
        self.assert_close(gravity @ self.rates, slope)

    def test_the_mass_changes_by_c_plus_its_transpose(self):
        coriolis = self.rod.coriolis(self.rod.shape(self.q), self.rates)
        self.assert_close(coriolis + coriolis.T, self.derivative(lambda q: self.rod.mass(self.rod.shape(q))))

    def test_c_gives_the_kinetic_part_of_the_hamiltonians_gradient(self):
        speeds = self.q[::-1] * np.where(self.rod.strains < STRETCH, 100, 0.01)
        slope = self.derivative(lambda q: speeds @ self.rod.mass(self.rod.shape(q)) @ speeds / 2)
        self.assert_close(speeds @ self.rod.coriolis(self.rod.shape(self.q), speeds) @ self.rates, slope)


@pytest.mark.parametrize("angle", [0, 1e-9, 0.9e-3, 1.1e-3, 1, 2.6, 2.8, pi - 1e-7])
def test_the_logarithm_undoes_the_exponential(angle):
    twist = np.array([*(angle * np.array([2, -3, -6]) / 7), 0.3, -0.2, 0.5])
    pose = exponentials(twist[None])
    assert_allclose(logarithm(pose[0]), twist, atol=1e-9)
    assert_allclose(inverses(pose) @ pose, np.eye(6)[None], atol=1e-12)


def test_positive_yaw_bends_left_and_twist_moves_nothing():
    rod = Rod(1.0, RUBBER, {TWIST: 1, YAW: 1}, 4)
    assert_allclose(rod.shape(np.array([0, pi / 2])).tip_m, [2 / pi, 2 / pi, 0], atol=1e-12)
    assert_allclose(rod.shape(np.array([1.0, 0])).tip_m, [1, 0, 0], atol=1e-12)


def test_shaping_holds_the_actuated_modes_against_weight_and_spring():
    rod = planar(gravity=9.8)
    q = np.array([0.0, -9, 3, 1, 1, 1, 1, 1])
    shape = rod.shape(q)
    force = EnergyShaping(rod, shape.poses[-1], 3, 10.0, 0.01, np.ones(6))(q, shape)
    assert_allclose(force, rod.restoring_force(q, shape) * (np.arange(8) < 3), atol=1e-10)
    assert_allclose(positions(translation(shape.tip_m)), shape.tip_m)
