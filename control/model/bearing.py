"""Where a stiff body's weight bears on the floor.

With no joint that gives up and down, a heavy head does not carry itself. The body lies like a plate on a mat:
the load is even, but for the slope that keeps it in balance, and that changes as it bends.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from control.body import Floats
from control.model.chain import Chain, Points
from control.model.ground import Ground

HALF_TRACK_M = 0.016  # from a link's middle to each of its wheels or edges
PASSES = 2  # a point that would have to pull lifts off, and the others are balanced again
EVEN_MASSES = 1.2  # links that differ by less bear much the same either way


def with_stiff(bellies: Sequence[Ground], chain: Chain) -> list[Ground]:
    """With the stiff twin of each dry one, if this body has no pitch joints and its links differ."""
    masses_kg = chain.masses_kg
    if chain.segment_count < len(masses_kg) or masses_kg.max() < EVEN_MASSES * masses_kg.min():
        return list(bellies)
    return [
        *bellies,
        *(msgspec.structs.replace(each, stiff=True) for each in bellies if each.friction != "viscous"),
    ]


def stiff_shares(points_m: Points) -> Floats:
    """The share of the weight on each point of the last axis. They are measured from the centre of mass."""
    shares: Floats = np.full(points_m.shape, 1 / points_m.shape[-1])
    for _ in range(PASSES):
        middle = (shares * points_m).sum(axis=-1, keepdims=True)
        apart = points_m - middle
        # The points' second moments, as their round part and their lopsided part.
        even = (shares * np.abs(apart) ** 2).sum(axis=-1, keepdims=True) + HALF_TRACK_M**2
        lopsided = (shares * apart**2).sum(axis=-1, keepdims=True)
        slope = 2 * (even * middle - lopsided * middle.conj()) / (even**2 - np.abs(lopsided) ** 2)
        shares = shares * np.maximum(1 - (apart * slope.conj()).real, 0.0)
        shares /= shares.sum(axis=-1, keepdims=True)
    return shares
