"""How a body must move for its friction to balance. At a crawl, inertia counts for nothing.

A motion is vx, vy and a turn, followed by a 1 that stands for the change of shape. Leading axes run over
shapes or over grounds, which are all solved at once. A dry friction is a drag of force / |speed|, so its
solution is repeated, each time with the drags of the last.
"""

from collections.abc import Sequence

import numpy as np

from control.body import Floats
from control.model.bearing import stiff_shares
from control.model.chain import Chain
from control.model.ground import Ground


class Balance:
    """Each link bears on two points, which coincide unless the friction is elliptic."""

    def __init__(self, chain: Chain, grounds: Sequence[Ground], creep_m: float) -> None:
        """Dry friction is rounded off where a point slides less than `creep_m` for the change of shape."""
        ratios = np.array([each.across / each.along for each in grounds])[:, None, None]
        laws = np.array([each.friction for each in grounds])[:, None, None]
        shares = np.array([each.bearing_share for each in grounds])[:, None, None]
        aside = shares * (laws == "elliptic") * chain.lengths_m[:, None] * chain.membership
        self._arms = np.hstack([chain.arms_m - aside, chain.arms_m + aside]).astype(np.complex128)
        self._segment_of = np.tile(chain.segment_of, 2)
        loads = np.where(laws == "viscous", 1.0, np.tile(chain.masses_kg, 2)[:, None])
        self._stiff = np.array([[each.spreads_weight] for each in grounds])
        self._own_shares = np.tile(chain.masses_kg, 2) / (2 * chain.mass_kg)
        # The last axis is along and across.
        self._strengths = loads * ratios ** np.array([0, 1])
        ellipses = ratios ** np.array([[0, -2], [2, 0]])
        self._mixes = np.where(laws == "elliptic", ellipses, np.eye(2) * (laws == "coulomb"))
        self._creeps = np.where(laws == "viscous", 1.0, creep_m**2 * ellipses[:, :1])

    def slides(self, directions_rad: Floats, swings_rad: Floats) -> Floats:
        """How far each point slides along and across its link, for a unit of each part of a motion."""
        pointing = np.exp(1j * directions_rad)
        levers, sweeps = (
            (self._arms @ each[..., None])[..., 0] for each in (pointing, pointing * swings_rad)
        )
        moves = np.stack(np.broadcast_arrays(-1j, 1, levers, sweeps), axis=-2)
        if self._stiff.any():  # dry friction does the same work under twice the load as over twice the slide
            moves = moves * np.where(self._stiff, stiff_shares(levers) / self._own_shares, 1.0)[..., None, :]
        return np.ascontiguousarray(moves * 1j * pointing.conj()[..., None, self._segment_of]).view(
            np.float64
        )

    def motions(self, slides: Floats, guesses: Floats | None) -> Floats:
        """One pass. With no guess, it solves as if the ground were viscous."""
        drags = self._strengths
        if guesses is not None:
            squares = (guesses[..., None, :] @ slides).reshape(*guesses.shape[:-1], -1, 2) ** 2
            drags = drags / np.sqrt(squares @ self._mixes + self._creeps)
        forces = (slides[..., :3, :] * drags.reshape(*drags.shape[:-2], 1, -1)) @ slides.swapaxes(-2, -1)
        motions = np.ones((*slides.shape[:-2], 4))
        motions[..., :3] = np.linalg.solve(forces[..., :3], -forces[..., 3:])[..., 0]
        return motions
