"""What the rod does under a load: where it rests, how it rings, and how it moves."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from control.body import Floats
from control.rod.model import STRETCH, Rod, Shape

Load = Callable[[Floats, Shape], Floats]  # the generalised force G u, from q and its shape

_MOST_ITERATIONS = 12
_CONVERGED = 1e-9  # like the other tolerances here, a change of shape in radians, or in rod lengths
_STEP_ERROR = 1e-3
_FIRST_STEP_S, _SHORTEST_STEP_S = 1e-6, 1e-10
_LARGEST_BEND = 0.3  # of one iteration towards rest
_MOST_RESTING_ITERATIONS = 500


class NoSolution(ArithmeticError):
    """The iteration did not converge."""


class RodState(NamedTuple):
    time_s: float
    q: Floats
    rates: Floats


def unloaded(q: Floats, shape: Shape) -> Floats:
    return np.zeros_like(q)


def _units(rod: Rod) -> Floats:
    """Multiplies q to make it free of units."""
    return np.where(rod.strains >= STRETCH, 1.0, rod.length_m)


def _net_force(rod: Rod, load: Load, q: Floats, shape: Shape) -> Floats:
    return load(q, shape) - rod.restoring_force(q, shape)


def _tangent_stiffness(rod: Rod, load: Load, q: Floats, force: Floats) -> Floats:
    """By differences, and with the load in it: without that, a high gain defeats the iteration."""
    nudges = 1e-7 / _units(rod)
    forces = [_net_force(rod, load, nudged, rod.shape(nudged)) for nudged in q + np.diag(nudges)]
    tangent: Floats = (force - np.array(forces)).T / nudges
    return tangent


def rest(rod: Rod, load: Load = unloaded) -> Floats:
    """The q at which K q + N equals the load: Newton's method from straight, a little at a time."""
    q = np.zeros(rod.size)
    for _ in range(_MOST_RESTING_ITERATIONS):
        force = _net_force(rod, load, q, rod.shape(q))
        change = np.linalg.solve(_tangent_stiffness(rod, load, q, force), force)
        size = np.abs(change * _units(rod)).max()
        q += change * _LARGEST_BEND / max(size, _LARGEST_BEND)
        if size < _CONVERGED:
            return q
    raise NoSolution("the rod found no shape to rest in")


def natural_frequencies_hz(rod: Rod) -> Floats:
    """Of the straight rod, without damping or gravity, lowest first."""
    compliance = rod.stiffness**-0.5
    periods_squared = np.linalg.eigvalsh(
        rod.mass(rod.shape(np.zeros(rod.size))) * np.outer(compliance, compliance)
    )
    frequencies: Floats = periods_squared[::-1] ** -0.5 / (2 * np.pi)
    return frequencies


def advance(rod: Rod, start: RodState, step_s: float, load: Load = unloaded) -> RodState:
    """One implicit trapezoid step of the port-Hamiltonian form.

    p = M q̇ and ṗ = −∂H/∂q − D q̇ + G u, where ∂H/∂q = −Cᵀ q̇ + K q + N.
    """

    def momentum_rate(shape: Shape, rates: Floats, force: Floats) -> Floats:
        total: Floats = force + rates @ rod.coriolis(shape, rates) - rod.damping * rates
        return total

    half_s = step_s / 2
    shape = rod.shape(start.q)
    mass, force = rod.mass(shape), _net_force(rod, load, start.q, shape)
    known = mass @ start.rates + half_s * momentum_rate(shape, start.rates, force)
    slope = mass + half_s * np.diag(rod.damping) + half_s**2 * _tangent_stiffness(rod, load, start.q, force)
    rates = -start.rates  # the guess that q stays put is safe however long the step
    q = start.q
    for _ in range(_MOST_ITERATIONS):
        change = np.linalg.solve(slope, known + half_s * momentum_rate(shape, rates, force) - mass @ rates)
        rates = rates + change
        q = start.q + half_s * (start.rates + rates)
        size = half_s * np.abs(change * _units(rod)).max()
        if size < _CONVERGED * min(1.0, 1e3 * step_s):
            return RodState(start.time_s + step_s, q, rates)
        if not size < 10:
            break
        shape = rod.shape(q)
        mass, force = rod.mass(shape), _net_force(rod, load, q, shape)
    raise NoSolution(f"a step of {step_s:g} s did not converge")


def simulate(rod: Rod, load: Load, duration_s: float) -> Iterator[RodState]:
    """The motion from straight and at rest, in steps as long as keep it accurate.

    Stops early if no step is short enough, as when a controller drives the rod into a singularity.
    """
    motion = RodState(0.0, np.zeros(rod.size), np.zeros(rod.size))
    step_s, drift = _FIRST_STEP_S, motion.rates
    yield motion
    while motion.time_s < duration_s and step_s > _SHORTEST_STEP_S:
        taken_s = min(step_s, max(duration_s - motion.time_s, _SHORTEST_STEP_S))
        try:
            after = advance(rod, motion, taken_s, load)
        except NoSolution:
            step_s = taken_s / 4
            continue
        # Judged on q alone, since the trapezoid's q̇ rings about the truth on a heavily damped rod.
        error = np.abs((after.q - motion.q - taken_s * drift) * _units(rod)).max() / _STEP_ERROR
        step_s = taken_s * min(2.0, max(0.2, 0.9 / np.sqrt(error + 1e-12)))
        if error < 2:
            motion, drift = after, (after.q - motion.q) / taken_s
            yield motion
