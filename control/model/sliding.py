"""How a body slides and turns on its ground, from its changing shape alone: [22] and [23] for any friction.

Dry friction depends on which links stick, and an error of a degree in the gyro or in a joint's zero would
unstick them all. So this model leaves the body free to turn otherwise than it was seen to. How much it does
is the measure of a wrong friction, which `calibrate ground` makes least.
"""

import math

import msgspec
import numpy as np

from control.body import GRAVITY_M_S2, Floats, Vector
from control.model.bearing import stiff_shares
from control.model.chain import Chain
from control.model.ground import Ground

CREEP_M_S = 5e-4  # dry friction is rounded off below this speed
LONG_STEP_S, PASSES = 0.03, 4  # in a longer step Coulomb drags are refined, or the speed is up to 3 % low
# The encoders' steps are smoothed over a fixed swing of the links, so they matter equally at every speed.
SMOOTH_OVER_RAD = 0.04
SLOWEST_FILTER_RAD_S = 2.5
RETUNE_SHARE = 0.25  # of the cutoff, as the rate at which it follows; a filter retuned at once would ring
KEEP_UP_SHARE = 0.8  # but one left far behind at the start of a drive would lose travel


class Slide(msgspec.Struct):
    """The model's state. It runs a little behind the measurements, by the smoothing."""

    directions_rad: Floats  # of each segment, smoothed
    rates_rad_s: Floats
    velocity_m_s: tuple[float, float] = (0.0, 0.0)  # of the centre of mass
    overturn_rad_s: float = 0.0  # how much faster the model turns than the body was seen to
    momentum_kg_m2_s: float = 0.0
    cutoff_rad_s: float = SLOWEST_FILTER_RAD_S


class SlidingModel:
    """Backward Euler, in which dry friction is a drag of force / |speed| at the last step's velocity."""

    def __init__(self, chain: Chain, ground: Ground, step_s: float) -> None:
        self._step_s, self._mass_kg, self._friction = step_s, chain.mass_kg, ground.friction
        self._coupling, ratio = chain.coupling_kg_m2.astype(np.complex128), ground.across / ground.along
        offsets = (-ground.bearing_share, ground.bearing_share) if ground.friction == "elliptic" else (0.0,)
        along_link = chain.lengths_m[:, None] * chain.membership
        arms = np.vstack([chain.arms_m + offset * along_link for offset in offsets])
        self._arms = arms.astype(np.complex128)
        self._segment_of = np.tile(chain.segment_of, len(offsets))
        loads = np.tile(chain.masses_kg, len(offsets)) * GRAVITY_M_S2 / len(offsets)
        loads = np.ones_like(loads) if ground.friction == "viscous" else loads
        self._passes = PASSES if ground.friction == "coulomb" and step_s > LONG_STEP_S else 1
        self._stiff = ground.spreads_weight
        self._whole_strengths = loads.sum() * np.array([ground.along, ground.across])
        # Along and across each contact in turn, so that speeds of this layout view as complex.
        self._strengths = np.outer(loads, (ground.along, ground.across)).ravel()
        self._ellipse = np.array([[1, ratio**-2], [ratio**2, 1]])
        self._creeps = np.array([1, ratio**-2]) * CREEP_M_S**2

    def step(self, slide: Slide, directions_rad: Floats) -> None:
        step, mass = self._step_s, self._mass_kg
        rates = self._smooth(slide, directions_rad)
        pointing = np.exp(1j * (slide.directions_rad - step / 2 * rates))
        swinging = pointing * rates
        # Each contact's speed in its link's frame: for a unit of vx, vy and overturn, and from the shape.
        speeds = np.empty((4, len(self._arms)), np.complex128)
        speeds[0], speeds[1] = -1j, 1
        speeds[2], speeds[3] = self._arms.dot(pointing), self._arms.dot(swinging)
        strengths = self._strengths
        if self._stiff:
            strengths = np.outer(stiff_shares(speeds[2]), self._whole_strengths).ravel()
        speeds *= 1j * pointing.conj()[self._segment_of]
        parts = speeds.view(np.float64)

        coupled = self._coupling.dot(pointing)
        inertia, momentum = float(np.vdot(coupled, pointing).real), float(np.vdot(coupled, swinging).real)
        (x, y), turn = slide.velocity_m_s, slide.overturn_rad_s
        push_x, push_y, push_turn = (
            mass * x / step,
            mass * y / step,
            (slide.momentum_kg_m2_s - momentum) / step,
        )
        for _ in range(self._passes):
            drags = self._drags(strengths, np.dot((x, y, turn, 1.0), parts))
            (xx, xy, xt, xs), (_, yy, yt, ys), (_, _, tt, ts), _ = (parts * drags).dot(parts.T).tolist()
            x, y, turn = _solve_symmetric(
                (xx + mass / step, yy + mass / step, tt + inertia / step),
                (xy, xt, yt),
                (push_x - xs, push_y - ys, push_turn - ts),
            )
        slide.velocity_m_s, slide.overturn_rad_s = (x, y), turn
        slide.momentum_kg_m2_s = momentum + inertia * turn

    def _smooth(self, slide: Slide, directions_rad: Floats) -> Floats:
        """A Butterworth filter: one that shrank the wave would lose thrust. Returns the new rates."""
        step, rates = self._step_s, slide.rates_rad_s
        wanted = max(math.sqrt(rates.dot(rates) / len(rates)) / SMOOTH_OVER_RAD, SLOWEST_FILTER_RAD_S)
        turn = min(slide.cutoff_rad_s * step, 1.0)
        retuned = slide.cutoff_rad_s + RETUNE_SHARE * turn * (wanted - slide.cutoff_rad_s)
        slide.cutoff_rad_s = max(retuned, KEEP_UP_SHARE * wanted)
        damping = 1 + math.sqrt(2) * turn
        rates = slide.rates_rad_s = rates * ((1 - turn**2 / 2) / damping) + (
            directions_rad - slide.directions_rad
        ) * (turn**2 / step / damping)
        slide.directions_rad = slide.directions_rad + step * rates
        return rates

    def _drags(self, strengths: Floats, speeds_m_s: Floats) -> Floats:
        if self._friction == "viscous":
            return strengths
        squares = speeds_m_s * speeds_m_s
        if self._friction == "elliptic":
            squares = (squares.reshape(-1, 2).dot(self._ellipse) + self._creeps).ravel()
        else:
            squares += CREEP_M_S**2
        drags: Floats = strengths / np.sqrt(squares)
        return drags


def _solve_symmetric(diagonal: Vector, above: Vector, right: Vector) -> Vector:
    """Three equations, by elimination. numpy's solver takes several times as long at this size."""
    (a, d, f), (b, c, e), (p, q, r) = diagonal, above, right
    d, e, f, q, r = d - b * b / a, e - b * c / a, f - c * c / a, q - b * p / a, r - c * p / a
    z = (r - e * q / d) / (f - e * e / d)
    y = (q - e * z) / d
    return (p - b * y - c * z) / a, y, z
