"""The planar model in the published paper's own terms. docs/reference/control.md lists the equations by number."""

from typing import NamedTuple

import numpy as np

from control.body import Floats
from control.model.chain import Chain


def mass_matrix(chain: Chain, directions_rad: Floats) -> Floats:
    """M [24]."""
    return chain.coupling_kg_m2 * np.cos(directions_rad[:, None] - directions_rad)


def inertia_ratio(mass: Floats) -> float:
    """M4 / M3 [46]: the head joint's acceleration that turns the head at 1 rad/s²."""
    return float(mass.sum() / mass[1:].sum())


class Loads(NamedTuple):
    """All that acts on the chain but its joints: M θ̈ = `torques_nm` + Dᵀu [22] and N m p̈ = `force_n` [23]."""

    torques_nm: Floats
    force_n: complex


def viscous_loads(
    chain: Chain,
    along: float,
    across: float,
    directions_rad: Floats,
    spins_rad_s: Floats,
    velocity_m_s: complex,
) -> Loads:
    """The ground's friction [17, 18] at the links' speeds [10], less the centrifugal term W θ̇² [24]."""
    pointing = np.exp(1j * directions_rad)
    links = pointing[chain.segment_of]
    slides = (velocity_m_s + 1j * (chain.arms_m @ (pointing * spins_rad_s))) * links.conj()
    forces = -(along * slides.real + 1j * across * slides.imag) * links
    pulls = forces @ chain.arms_m + chain.coupling_kg_m2 @ (pointing * spins_rad_s**2)
    return Loads((pulls * pointing.conj()).imag, complex(forces.sum()))


def head_acceleration(chain: Chain, mass: Floats, loads: Loads, joint_accelerations: Floats) -> float:
    """θ̈N of the reduced model [46, 49]: summing [22] over the links removes the joints' torques."""
    sums = mass.sum(axis=0)
    return float((loads.torques_nm.sum() - sums @ chain.spread @ joint_accelerations) / sums.sum())


def joint_law(
    kp: float, kd: float, error_rad: Floats, error_rate: Floats, wanted_acceleration: Floats
) -> Floats:
    """ū [37]: the joints' accelerations. The errors are the reference less the joint."""
    return wanted_acceleration + kd * error_rate + kp * error_rad


def torque_law(chain: Chain, mass: Floats, loads: Loads, joint_accelerations: Floats) -> Floats:
    """u [41]: the torques that give the joints exactly these accelerations."""
    response = np.linalg.solve(mass, chain.difference.T).T
    unforced = response @ loads.torques_nm
    return np.asarray(np.linalg.solve(response @ chain.difference.T, joint_accelerations - unforced))


def link_accelerations(chain: Chain, mass: Floats, loads: Loads, joint_torques_nm: Floats) -> Floats:
    """θ̈ of the full model [22]."""
    return np.asarray(np.linalg.solve(mass, loads.torques_nm + joint_torques_nm @ chain.difference))
