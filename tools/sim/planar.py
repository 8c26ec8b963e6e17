"""The planar world: the full dynamics of a chain of links, driven by servo torque, on a flat ground."""

import math

import numpy as np

from control.body import GRAVITY_M_S2, Body, Floats, Vector
from control.model.chain import Chain
from drivers.mock.mechanics import Motors
from robot.settings.sim_section import SimSettings
from tools.sim.floors import Floors
from tools.sim.world import Truth

# Dry friction is rounded off below these speeds, and has its full strength above them.
CREEP_M_S = 1e-3
CREEP_RAD_S = 5e-3


class PlanarWorld:
    """Equations [22] and [23] of docs/reference/control.md, with the servos' rotors and gears added.

    The coordinates are the segments' directions, the centre of mass and the pitch joints, which follow
    their servos but lift nothing. Every inertia and every friction acts on one *motion* that is linear in
    the coordinates' rates: a link's speed along or across itself, a joint's rate or a segment's spin. With
    B the map from rates to motions, an implicit step is the weighted least-squares problem

        Bᵀ diag(inertia + step × drag) B · rates = Bᵀ (inertia × motions + step × forces)

    Dry friction is a drag of force / |motion|, with the motion extrapolated from the last two steps.
    """

    def __init__(self, body: Body, sim: SimSettings, step_s: float = 0.005) -> None:
        self.step_s = step_s
        self._chain = chain = Chain.of(body)
        self._body = body
        links, joints, segments = len(chain.lengths_m), body.joint_count, chain.segment_count
        self._segments = slice(segments)
        self._centre = slice(segments, segments + 2)
        self._pitches = slice(segments + 2, None)
        self._slides = slice(2 * links)  # along and across each link in turn, so that they view as complex
        self._joints = slice(2 * links, 2 * links + joints)

        self._map = np.zeros((joints + 3, 2 * links + joints + segments))  # Bᵀ
        self._joint_map = self._map[:, self._joints]
        self._joint_map[self._segments, body.yaw_joints] = chain.difference.T
        self._joint_map[self._pitches, body.pitch_joints] = np.eye(len(body.pitch_joints))
        self._map[self._segments, -segments:] = np.eye(segments)
        self._slide_map = self._map[: segments + 2, self._slides].view(np.complex128)
        self._levers = np.vstack([1j * chain.arms_m.T, np.ones(links), np.full(links, 1j)])
        self._arms = chain.arms_m.astype(np.complex128)
        self._pointing = np.ones(segments + 2, np.complex128)

        slope = math.radians(sim.slope_deg)
        self._downhill_m_s2 = -GRAVITY_M_S2 * math.sin(slope)
        self._pressing_m_s2 = GRAVITY_M_S2 * math.cos(slope)
        masses = np.repeat(chain.masses_kg, 2)
        self._inertia = np.concatenate([masses, np.zeros(joints), chain.inertias_kg_m2])
        self._viscous = np.zeros_like(self._inertia)
        self._dry = np.zeros_like(self._inertia)
        self._creep = np.full_like(self._inertia, CREEP_RAD_S)
        self._creep[self._slides] = CREEP_M_S
        self._floors = Floors(sim)
        coulomb = sim.friction == "coulomb"
        self._friction = (self._dry if coulomb else self._viscous)[self._slides]
        self._loads = masses * self._pressing_m_s2 if coulomb else 1.0

        self._coordinates = np.zeros(joints + 3)
        self.place(np.zeros(joints))

    def place(self, angles_rad: Floats) -> None:
        """Lay the robot down in this shape, at rest, keeping its centre and its mean direction."""
        chain = self._chain
        directions = chain.spread @ angles_rad[self._body.yaw_joints]
        turn = chain.link_shares @ (self._coordinates[self._segments] - directions)
        self._coordinates[self._segments] = directions + turn
        self._coordinates[self._pitches] = angles_rad[self._body.pitch_joints]
        self._rates = np.zeros_like(self._coordinates)
        self._motions = np.zeros_like(self._inertia)
        self._change = np.zeros_like(self._inertia)
        self._coasting = self._coast()
        self._feel_floor()
        self._drive_nm = np.zeros(len(angles_rad))
        self._drag = np.zeros_like(self._inertia)
        self.angles_rad: Floats = self._coordinates @ self._joint_map
        self.rates_rad_s: Floats = np.zeros(len(angles_rad))

    def advance(self, motors: Motors) -> None:
        step, joints = self.step_s, self._joints
        self._inertia[joints] = motors.inertia_kg_m2
        self._viscous[joints] = motors.damping_nm_s
        self._dry[joints] = motors.friction_nm
        self._coasting = self._coast()
        if self._floors.vary:
            self._feel_floor()
        self._drive_nm = motors.drive_nm(self.angles_rad)
        momenta = self._inertia * self._coasting
        momenta[joints] += step * self._drive_nm

        expected = np.abs(self._motions + self._change)
        self._drag = self._viscous + self._dry / np.maximum(expected, self._creep)
        resistance = (self._map * (self._inertia + step * self._drag)).dot(self._map.T)
        self._rates = np.linalg.solve(resistance, self._map.dot(momenta))
        motions = self._rates.dot(self._map)
        self._change = motions - self._motions
        self._motions = motions

        self._coordinates += step * self._rates
        self.angles_rad = self._coordinates.dot(self._map)[joints]
        self.rates_rad_s = motions[joints]

    def _feel_floor(self) -> None:
        xs_m = self._coordinates[self._centre][0] + self._chain.arms_m @ self._pointing[self._segments].real
        self._friction[:] = self._floors.under(xs_m).ravel() * self._loads

    def _coast(self) -> Floats:
        """Bring B up to date, and return the motions that the links would have if only gravity acted."""
        pointing = np.exp(1j * self._coordinates[self._segments])
        self._pointing[self._segments] = pointing
        to_link = pointing.conj()[self._chain.segment_of]
        np.multiply(self._levers * to_link, self._pointing[:, None], out=self._slide_map)
        spins = self._rates[self._segments]
        flung = self._arms.dot(pointing * (spins * spins)) + self._downhill_m_s2
        motions: Floats = self._rates.dot(self._map)
        motions[self._slides] += (self.step_s * flung * to_link).view(np.float64)
        return motions

    def head_motion(self) -> tuple[Vector, Vector]:
        # An accelerometer feels whatever keeps it from coasting.
        motion, coasting = self._motions.item, self._coasting.item
        along, across = (motion(0) - coasting(0)) / self.step_s, (motion(1) - coasting(1)) / self.step_s
        return (0.0, 0.0, self._rates.item(0)), (along, across, self._pressing_m_s2)

    def nose_m(self) -> Vector:
        pointing = np.exp(1j * self._coordinates[self._segments])
        nose_m = complex(self._arms[0] @ pointing + pointing[0] * self._body.link_lengths_m[0] / 2)
        x, y = self._coordinates[self._centre].tolist()
        return x + nose_m.real, y + nose_m.imag, self._body.link_width_m / 2

    def truth(self) -> Truth:
        x, y = self._coordinates[self._centre].tolist()
        return Truth(
            centre_m=(x, y),
            heading_rad=float(self._chain.link_shares @ self._coordinates[self._segments]),
            head_yaw_rad=float(self._coordinates[0]),
            angles_rad=self.angles_rad,
            torques_nm=self._drive_nm - self._drag[self._joints] * self.rates_rad_s,
        )
