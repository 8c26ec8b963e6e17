"""Learning the ground while driving: which of many bellies would have turned as the gyro saw.

Each belly is moved by the joints' measured swing, and is left free to turn. Two things tell them apart. In a
turn, geometry ties the angle to the distance covered. And on a straight course, the body's direction wobbles
within each cycle in a way that depends on its grip. docs/reference/navigation.md gives the accuracy.
"""

import math

import msgspec
import numpy as np

from control.body import Floats
from control.model.balance import Balance
from control.model.bearing import with_stiff
from control.model.chain import Chain
from control.model.ground import FLAT_BEARING, USUAL_BELLY, Ground

# By the ratio of the friction across to that along: flat scales, short ones, wheels, and the papers' ground.
BELLIES = (
    *(Ground(1, each, None, "elliptic", FLAT_BEARING) for each in (2.5, 3, 3.6, 4.4, 5.5, 7, 10, 16)),
    *(Ground(1, each, None, "elliptic") for each in (4, 6, 10, 20)),
    *(Ground(1, each, None, "coulomb") for each in (3.4, 4, 5, 6.5, 9, 13, 20, 40)),
    *(Ground(1, each, None, "viscous") for each in (5, 10, 20)),
)

# All is counted by the joints' RMS swing, so that it holds at any speed.
SAMPLE_RAD = 0.1
LONGEST_SAMPLE_RAD = 0.4  # more is a jump after lost frames
CYCLE_RAD = 2.7
WOBBLE_RAD = 0.5  # an error that builds up more slowly than this is drift
WOBBLE_MEMORY_RAD, TURN_MEMORY_RAD = 4 * CYCLE_RAD, 20 * CYCLE_RAD
PASSES, CREEP_M = 4, 2e-4

# A model is always a little wrong in the same way, so more cycles do not make the wobble weigh more.
WOBBLE_WEIGHT, WOBBLE_DOUBT_RAD = 2.5, math.radians(0.15)
HASTY_RAD_S = 1.1  # a swing this fast halves that weight, since inertia then wobbles the body too
# A belly that hardly grips answers weakly to every error, and so seems to fit. This power of the travel evens that.
GRIP_POWER = 5.0
TURN_DOUBT, TURN_DOUBT_RAD = 0.1, math.radians(2.5)  # a share of each cycle's turn, and the least
LEAST_UNCERTAINTY = 0.06  # even on the right belly, the model errs by about this much
UNCERTAINTY_A_DEGREE = 0.08  # of wobble that no belly explains
FIRST_UNCERTAINTY = 0.3
MOST_SCALE = 4.0


def _zeros() -> Floats:
    return np.zeros(1)  # for any number of bellies


class Footing(msgspec.Struct):
    """The arrays have an entry for each belly. An overturn is how much further it turned than the robot."""

    scale: float = 1.0  # of the distance, against that on the usual belly
    uncertainty: float = FIRST_UNCERTAINTY  # as a share of the distance
    directions_rad: Floats | None = None  # of each segment, at the last sample
    sampled_s: float = 0.0
    motions: Floats | None = None  # for each radian of the last sample's swing, row by row
    travels_m: Floats = msgspec.field(default_factory=lambda: np.full(1, 1e-6))  # lately
    wobbles_rad: Floats = msgspec.field(default_factory=_zeros)
    wobble_squares: Floats = msgspec.field(default_factory=_zeros)  # summed over the calm swing
    calm_rad: float = 0.0
    remembered_rad: float = 0.0  # all the swing
    turn_costs: Floats = msgspec.field(default_factory=_zeros)
    # The cycle under way.
    overturns_rad: Floats = msgspec.field(default_factory=_zeros)
    turned_rad: float = 0.0
    swung_rad: float = 0.0


class FootingLearner:
    def __init__(self, chain: Chain) -> None:
        self._shares, self._to_joints = chain.link_shares, chain.difference[1:]
        bellies = with_stiff(BELLIES, chain)
        self._balance = Balance(chain, (*bellies, USUAL_BELLY), CREEP_M)
        # Floors are dry.
        self._prior_costs = np.array([float(each.friction == "viscous") for each in bellies])

    def follow(self, footing: Footing, time_s: float, directions_rad: Floats | None) -> None:
        """A chore: take in the directions at `time_s`, or None unless the robot is crawling."""
        before = footing.directions_rad
        if directions_rad is None or before is None:
            footing.directions_rad, footing.sampled_s, footing.motions = directions_rad, time_s, None
            return
        swings = directions_rad - before
        joints = self._to_joints.dot(swings)
        swing_rad = math.sqrt(joints.dot(joints) / max(len(joints), 1))
        if swing_rad < SAMPLE_RAD:
            return
        calm = 1 / (1 + (swing_rad / max(time_s - footing.sampled_s, 1e-3) / HASTY_RAD_S) ** 4)
        footing.directions_rad, footing.sampled_s = directions_rad, time_s
        if swing_rad < LONGEST_SAMPLE_RAD:
            middle = before + swings / 2
            # In the body's frame, where the last sample's motions are a good first guess.
            motions = self._move(footing, middle - self._shares.dot(middle), swings, swing_rad)
            footing.travels_m = footing.travels_m * math.exp(-swing_rad / CYCLE_RAD) + np.abs(motions[:, 0])
            _compare_wobbles(footing, motions[:-1, 2], swing_rad, calm)
            _compare_turns(footing, motions[:-1, 2], float(self._shares.dot(swings)), swing_rad)
            _weigh(footing, self._prior_costs)

    def _move(self, footing: Footing, directions_rad: Floats, swings_rad: Floats, swing_rad: float) -> Floats:
        slides, sizes = self._balance.slides(directions_rad, swings_rad), np.array([*[swing_rad] * 3, 1])
        motions = None if footing.motions is None else footing.motions.reshape(-1, 4) * sizes
        motions = self._balance.motions(slides, motions)
        for _ in range(PASSES - 1):
            motions = self._balance.motions(slides, motions)
        footing.motions = (motions / sizes).ravel()
        return motions


def _compare_wobbles(footing: Footing, overturns_rad: Floats, swing_rad: float, calm: float) -> None:
    kept = math.exp(-swing_rad / WOBBLE_MEMORY_RAD)
    footing.wobbles_rad = footing.wobbles_rad * math.exp(-swing_rad / WOBBLE_RAD) + overturns_rad
    footing.wobble_squares = footing.wobble_squares * kept + footing.wobbles_rad**2 * (calm * swing_rad)
    footing.calm_rad = footing.calm_rad * kept + calm * swing_rad
    footing.remembered_rad = footing.remembered_rad * kept + swing_rad


def _compare_turns(footing: Footing, overturns_rad: Floats, turned_rad: float, swing_rad: float) -> None:
    footing.overturns_rad = footing.overturns_rad + overturns_rad
    footing.turned_rad += turned_rad
    footing.swung_rad += swing_rad
    if footing.swung_rad >= CYCLE_RAD:
        misses = footing.overturns_rad / math.hypot(TURN_DOUBT_RAD, TURN_DOUBT * footing.turned_rad)
        footing.turn_costs = footing.turn_costs * math.exp(-CYCLE_RAD / TURN_MEMORY_RAD) + misses**2 / 2
        footing.overturns_rad, footing.turned_rad, footing.swung_rad = _zeros(), 0.0, 0.0


def _weigh(footing: Footing, prior_costs: Floats) -> None:
    seen = min(footing.remembered_rad / CYCLE_RAD, 1.0)
    squares, trust = (
        footing.wobble_squares / footing.calm_rad,
        seen * footing.calm_rad / footing.remembered_rad,
    )
    logs = np.log(footing.travels_m[:-1] / footing.travels_m[-1]).clip(
        -math.log(MOST_SCALE), math.log(MOST_SCALE)
    )
    wobble_costs = WOBBLE_WEIGHT * np.log(squares + WOBBLE_DOUBT_RAD**2) - GRIP_POWER * logs
    costs = (
        prior_costs
        + footing.turn_costs
        + trust * wobble_costs
        + (1 - trust) * (logs / FIRST_UNCERTAINTY) ** 2 / 2
    )
    weights = np.exp(costs.min() - costs)
    weights /= weights.sum()
    mean = float(weights.dot(logs))
    footing.scale = math.exp(seen * mean)
    footing.uncertainty = math.hypot(
        LEAST_UNCERTAINTY,
        math.sqrt(weights.dot((logs - mean) ** 2)),
        UNCERTAINTY_A_DEGREE * math.degrees(math.sqrt(squares.min())),
        (1 - seen) * FIRST_UNCERTAINTY,
    )
