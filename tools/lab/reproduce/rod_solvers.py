"""What the rod does under a load: where it rests, how it rings, and how it moves."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from control.body import Floats
from control.rod.model import STRETCH, Rod, Shape
from tools.lab.reproduce.study import integrators

Load = Callable[[Floats, Shape], Floats]  # the generalised force G u, from q and its shape

_CONVERGED = 1e-9  # like the other tolerances here, a change of shape in radians, or in rod lengths
_SHAPE_ERROR, _RATE_ERROR = 1e-5, 1e-3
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


def simulate(rod: Rod, load: Load, duration_s: float, start: Floats | None = None) -> Iterator[RodState]:
    """The motion from rest, and from straight unless `start` is given: M q̈ = G u − (C + D) q̇ − K q − N.

    Stops early if no step is short enough, as when a controller drives the rod into a singularity.
    """

    def derivative(_time_s: float, state: Floats) -> Floats:
        q, rates = np.split(state, 2)
        shape = rod.shape(q)
        force = _net_force(rod, load, q, shape) - rod.coriolis(shape, rates) @ rates - rod.damping * rates
        return np.concatenate([rates, np.linalg.solve(rod.mass(shape), force)])

    state = np.concatenate([np.zeros(rod.size) if start is None else start, np.zeros(rod.size)])
    allowed = np.concatenate([_SHAPE_ERROR / _units(rod), _RATE_ERROR / _units(rod)])
    solver = integrators().LSODA(derivative, 0.0, state, duration_s, rtol=_SHAPE_ERROR, atol=allowed)
    while solver.status != "failed" and np.isfinite(solver.y).all():
        yield RodState(solver.t, *np.split(solver.y, 2))
        if solver.status == "finished":
            return
        solver.step()
