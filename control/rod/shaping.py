"""Energy shaping: cancel the rod's own potential, and put a spring from its tip to a target in its place."""

from dataclasses import dataclass

import numpy as np

from control.body import Floats
from control.rod.model import Rod, Shape
from control.rod.screws import logarithm


def damped_inverse(jacobian: Floats, damping: float) -> Floats:
    """Jᵀ (J Jᵀ + damping × I)⁻¹, which stays bounded where the tip cannot move."""
    square = jacobian.dot(jacobian.T)
    square.flat[:: len(square) + 1] += damping
    return np.asarray(np.linalg.solve(square, jacobian).T, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class EnergyShaping:
    """G u = G G⁺ [K q + N + λ1 Jᵀ (J Jᵀ + λ2 I)⁻¹ kp e], with e = log(g(L)⁻¹ g_target) and J at the tip.

    The paper's equations 34 and 35 take e the other way round, which repels; a negative `gain` shows that.
    """

    rod: Rod
    target: Floats  # a pose
    actuated_modes: int  # G selects this many of the lowest modes of each strain
    gain: float  # λ1
    damping: float  # λ2
    spring: Floats  # the diagonal of kp

    def __call__(self, q: Floats, shape: Shape) -> Floats:
        error = logarithm(shape.inverse_poses[-1] @ self.target)
        pull = self.gain * damped_inverse(shape.jacobians[-1], self.damping) @ (self.spring * error)
        return np.where(
            self.rod.degrees < self.actuated_modes, self.rod.restoring_force(q, shape) + pull, 0.0
        )
