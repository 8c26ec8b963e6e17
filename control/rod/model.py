"""The rod: from strain coordinates q to poses, Jacobians and the terms of M q̈ + (C + D) q̇ + K q + N = u.

It lies along x and is clamped at s = 0, with z up. Its six strains are twist, pitch curvature (positive
bends down), yaw curvature (positive bends left), stretch, and shear along y and z. Each free strain is a sum
of Legendre polynomials: ξ(s) = B(s) q + (0, 0, 0, 1, 0, 0).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from math import pi, sqrt
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from control.body import Floats
from control.rod.screws import brackets, exponentials, inverses, positions

TWIST, PITCH, YAW, STRETCH, SHEAR_Y, SHEAR_Z = range(6)


@dataclass(frozen=True, eq=False)
class Material:
    """A cross-section. The arrays are the diagonals of Ms and Ks, in the order of the strains."""

    inertia: Floats
    stiffness: Floats
    damping_s: float  # D = damping_s × K

    @classmethod
    def round(
        cls,
        radius_m: float,
        density_kg_m3: float,
        young_pa: float,
        torsion_pa: float,
        shear_pa: float,
        damping_s: float,
    ) -> "Material":
        area, moment = pi * radius_m**2, pi * radius_m**4 / 4
        section = np.array([2 * moment, moment, moment, area, area, area])
        moduli = np.array([torsion_pa, young_pa, young_pa, young_pa, shear_pa, shear_pa])
        return cls(density_kg_m3 * section, moduli * section, damping_s)


class Shape(NamedTuple):
    """The rod at one q. Each array has an entry for each node, and a last one for the tip."""

    poses: Floats
    inverse_poses: Floats
    jacobians: Floats  # J: the body twist is J q̇

    @property
    def tip_m(self) -> Floats:
        return positions(self.poses[-1])


class Rod:
    """`modes` gives the number of polynomials for each free strain; q holds them in that order.

    Integrals are taken over `nodes` Gauss-Legendre points, which must outnumber any strain's modes.
    With `unit_basis` each polynomial has a mean square of 1, instead of the value 1 at the tip.
    """

    def __init__(
        self,
        length_m: float,
        material: Material,
        modes: Mapping[int, int],
        nodes: int,
        gravity_m_s2: float = 0.0,
        unit_basis: bool = False,
    ) -> None:
        self.length_m = length_m
        self.material = material
        self.strains = np.array([strain for strain, count in modes.items() for _ in range(count)])
        self.degrees = np.array([degree for count in modes.values() for degree in range(count)])
        self.size = len(self.strains)
        self._scales = np.sqrt(2 * self.degrees + 1) if unit_basis else np.ones(self.size)
        self.stiffness = (
            material.stiffness[self.strains] * length_m * self._scales**2 / (2 * self.degrees + 1)
        )
        self.damping = material.damping_s * self.stiffness  # like `stiffness`, a diagonal

        points, weights = legendre.leggauss(nodes)
        stations_m = (np.append(points, 1.0) + 1) * length_m / 2
        self._node_basis = self._basis(stations_m[:-1])
        # Row i integrates the polynomial through the nodes' samples from the base to station i.
        through_nodes = np.linalg.inv(legendre.legvander(points, nodes - 1))
        self._integrator = self._integrals(stations_m, nodes) @ through_nodes
        self._inertias = np.outer(np.append(weights, 0.0) * length_m / 2, material.inertia)[:, :, None]
        self._gravity = np.array([0.0, 0.0, 0.0, 0.0, 0.0, -gravity_m_s2])

        # A fourth-order Magnus step crosses each gap, from the strain at two points within it.
        gaps_m = np.diff(stations_m, prepend=0.0)
        samples_m = stations_m - gaps_m / 2 + np.outer([-1, 1], gaps_m / sqrt(12))
        half_gaps_m = np.tile(gaps_m / 2, 2)
        self._half_steps = (self._basis(samples_m.ravel()) * half_gaps_m[:, None, None]).reshape(
            -1, self.size
        )
        self._straight_half_steps = np.outer(half_gaps_m, np.eye(6)[STRETCH]).ravel()

    def _basis(self, stations_m: Floats) -> Floats:
        values = legendre.legvander(2 * stations_m / self.length_m - 1, self.degrees.max())
        return self._spread(values.astype(np.float64))

    def _spread(self, by_degree: Floats) -> Floats:
        """Put each polynomial's value in its strain's row and its coordinate's column."""
        basis = np.zeros((len(by_degree), 6, self.size))
        basis[:, self.strains, np.arange(self.size)] = by_degree[:, self.degrees] * self._scales
        return basis

    def _integrals(self, stations_m: Floats, count: int) -> Floats:
        """The first `count` polynomials, integrated from the base to each station."""
        primitives = legendre.legint(np.eye(count), lbnd=-1, scl=self.length_m / 2)
        integrals: Floats = legendre.legvander(2 * stations_m / self.length_m - 1, count) @ primitives
        return integrals

    def strain_integrals(self, stations_m: Floats) -> Floats:
        """∫ B ds from the base to each station: (stations, 6, size)."""
        return self._spread(self._integrals(stations_m, int(self.degrees.max()) + 1))

    def shape(self, q: Floats) -> Shape:
        """dg/ds = g ξ^, and J(s) = Ad(g)⁻¹ ∫ Ad(g) B ds."""
        early, late = (self._half_steps.dot(q) + self._straight_half_steps).reshape(2, -1, 6)
        steps = exponentials(early + late + (brackets(early) @ late[:, :, None])[:, :, 0] / sqrt(3))
        poses = np.array(list(accumulate(steps, np.ndarray.dot)))
        inverse_poses = inverses(poses)
        return Shape(poses, inverse_poses, inverse_poses @ self._integrate(poses[:-1] @ self._node_basis))

    def _integrate(self, samples: Floats) -> Floats:
        flat: Floats = self._integrator.dot(samples.reshape(len(samples), -1))
        return flat.reshape(-1, 6, self.size)

    def _project(self, shape: Shape, wrenches: Floats) -> Floats:
        """Σ Jᵀ × wrenches, over the nodes."""
        columns = wrenches.reshape(-1, wrenches.shape[-1])
        forces: Floats = shape.jacobians.reshape(-1, self.size).T.dot(columns)
        return forces

    def mass(self, shape: Shape) -> Floats:
        """M = ∫ Jᵀ Ms J ds."""
        return self._project(shape, self._inertias * shape.jacobians)

    def coriolis(self, shape: Shape, rates: Floats) -> Floats:
        """C = ∫ Jᵀ [Ms J̇ + (Ms ad(η) − ad(η)ᵀ Ms) J] ds with η = J q̇, so that Ṁ = C + Cᵀ.

        J̇ = −ad(η) J + Ad(g)⁻¹ ∫ Ad(g) ad(η) B ds, and its first term cancels Ms ad(η) J.
        """
        spin = brackets(shape.jacobians.dot(rates))
        carried = shape.inverse_poses @ self._integrate(shape.poses[:-1] @ spin[:-1] @ self._node_basis)
        momenta = self._inertias * shape.jacobians
        return self._project(shape, self._inertias * carried - spin.transpose(0, 2, 1) @ momenta)

    def restoring_force(self, q: Floats, shape: Shape) -> Floats:
        """∂V/∂q = K q + N, with N = −∫ Jᵀ Ms (0, Rᵀ g) ds."""
        weights = self._inertias * (shape.inverse_poses @ self._gravity)[:, :, None]
        force: Floats = self.stiffness * q - self._project(shape, weights)[:, 0]
        return force
