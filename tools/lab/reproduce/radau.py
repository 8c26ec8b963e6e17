"""A stiff integrator: three-stage Radau IIA, of order 5 (Hairer and Wanner, Solving ODEs II, IV.8)."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from control.body import Floats

Derivative = Callable[[Floats], Floats]

_ROOT = math.sqrt(6)
_NODES = np.array([(4 - _ROOT) / 10, (4 + _ROOT) / 10, 1.0])
_POWERS = np.arange(1, 4)
_TO_CUBIC = np.linalg.inv(_NODES[:, None] ** _POWERS)  # from the stages to the curve through them
_BUTCHER = np.linalg.inv((_POWERS * _NODES[:, None] ** (_POWERS - 1)) @ _TO_CUBIC)
_ERROR_WEIGHTS = np.array([-13 - 7 * _ROOT, -13 + 7 * _ROOT, -1]) / 3
_ERROR_SHIFT = 3 + 3 ** (2 / 3) - 3 ** (1 / 3)
_SAMPLES = np.arange(1, 7) / 6
_MOST_ITERATIONS = 7
_SHORTEST_STEP = 1e-13


class TooStiff(Exception):
    """The steps have become too short to get anywhere."""


def integrate(
    derivative: Derivative, state: Floats, stops: Sequence[float], tolerances: Floats
) -> Iterator[tuple[float, Floats]]:
    """Yield the time and state at the start and six times a step, landing on each of the rising `stops`.

    `tolerances` is the error allowed in each variable in one step.
    """
    time, step, last_step = 0.0, 1e-6, 1e-6
    cubic = np.zeros((3, len(state)))
    yield time, state
    for stop in stops:
        while time < stop:
            if step < _SHORTEST_STEP * max(1.0, time):
                raise TooStiff
            last = time + 1.01 * step >= stop
            step = stop - time if last else step
            guess = ((1 + _NODES[:, None] * step / last_step) ** _POWERS - 1) @ cubic
            jacobian = _jacobian(derivative, state + guess[1])  # at mid-step, it suits all three stages
            stages = _solve_stages(derivative, state, step, jacobian, guess, tolerances)
            if stages is None:
                step /= 2
                continue
            damping = _ERROR_SHIFT / step * np.eye(len(state)) - jacobian
            error = _size(
                np.linalg.solve(damping, derivative(state) + _ERROR_WEIGHTS @ stages / step), tolerances
            )
            if error <= 1:
                times, cubic = time + step * _SAMPLES, _TO_CUBIC @ stages
                time = times[-1] = stop if last else float(times[-1])
                yield from zip(times.tolist(), state + _SAMPLES[:, None] ** _POWERS @ cubic, strict=True)
                state, last_step = state + stages[-1], step
            step *= min(4.0, max(0.2, 0.85 * max(error, 1e-9) ** -0.25))


def _solve_stages(
    derivative: Derivative, state: Floats, step: float, jacobian: Floats, stages: Floats, tolerances: Floats
) -> Floats | None:
    """Newton's method for the stages, as changes from `state`; None if it does not converge."""
    inverse = np.linalg.inv(np.eye(stages.size) - step * np.kron(_BUTCHER, jacobian))
    previous = math.inf
    for _ in range(_MOST_ITERATIONS):
        slopes = np.array([derivative(state + stage) for stage in stages])
        correction = (inverse @ (step * _BUTCHER @ slopes - stages).ravel()).reshape(stages.shape)
        stages, size = stages + correction, _size(correction, tolerances)
        if size < 0.03:
            return stages
        if not size < previous:
            break
        previous = size
    return None


def _jacobian(derivative: Derivative, state: Floats) -> Floats:
    base, nudges = derivative(state), 1e-8 * np.maximum(np.abs(state), 1.0)
    return np.array([derivative(state + nudge) - base for nudge in np.diag(nudges)]).T / nudges


def _size(change: Floats, tolerances: Floats) -> float:
    return float(np.abs(change / tolerances).max())
