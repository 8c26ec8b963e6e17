"""One cycle of the serpentine wave with the head held steady: how far the body goes, turns and swings."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from control.body import Floats
from control.model.balance import Balance
from control.model.chain import Chain
from control.model.ground import Ground

PHASES = 16
VISCOUS_PASSES, DRY_PASSES = 4, 10
# Straight on, with the body curved, with the head turned, and while a tight curve grows and shrinks.
TIGHT = 3
CASES = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (TIGHT, 0, 1), (TIGHT, 0, -1)])
LEAST_TRAVEL_M_RAD = 0.005  # on a ground that gives no grip, gains that are worked out from it stay finite
NUDGE_RAD = 0.05
CREEP_M_RAD = 1e-3


class Stride(NamedTuple):
    """Of the mean link direction, which is the heading. Ripples are coefficients for `harmonics`."""

    amplitude_rad: float
    travel_m_rad: float  # for each radian of phase
    turning: float  # radians of heading, for each radian of steering and each of phase
    following: float  # the same, for each radian that the head points aside
    on_arc: float  # `turning`, with the head along the curve too
    shove: float  # radians of heading that a radian's change of steering gives at once
    coasting_s: float  # how long inertia keeps the body going; a dry floor stops it at once
    kick: list[float]  # what each radian of steering adds to that: its first harmonic in the phase
    ripple_rad: list[float]
    steered_ripple: list[float]  # what each radian of steering adds to it


def harmonics(phase_rad: float) -> list[float]:
    cosine, sine = math.cos(phase_rad), math.sin(phase_rad)
    twice_cosine, twice_sine = cosine * cosine - sine * sine, 2 * cosine * sine
    return [
        cosine,
        sine,
        twice_cosine,
        twice_sine,
        twice_cosine * cosine - twice_sine * sine,
        twice_sine * cosine + twice_cosine * sine,
    ]


def stride(chain: Chain, ground: Ground, amplitude_rad: float, lag_rad: float) -> Stride:
    """It takes milliseconds, so the answer is kept for a retuning that changes none of these."""
    links = tuple(tuple(each.tolist()) for each in (chain.lengths_m, chain.masses_kg, chain.segment_of))
    return _stride(links, ground, amplitude_rad, lag_rad)


@functools.lru_cache(maxsize=8)
def _stride(
    links: tuple[tuple[Any, ...], ...], ground: Ground, amplitude_rad: float, lag_rad: float
) -> Stride:
    chain, phases = Chain(*map(np.array, links)), np.arange(PHASES) * (math.tau / PHASES)
    along_body = phases[:, None] - lag_rad * np.arange(chain.segment_count - 1)
    steers, leads, steer_slopes = NUDGE_RAD * CASES.T[..., None, None]
    shapes = (amplitude_rad * np.sin(along_body) + steers) @ chain.spread.T
    slopes = (amplitude_rad * np.cos(along_body) + steer_slopes) @ chain.spread.T
    behind = np.append(0.0, chain.link_shares[1:]) / chain.link_shares[1:].sum()
    shapes -= (shapes @ behind)[..., None]
    slopes -= (slopes @ behind)[..., None]
    motions, swings = _balance(chain, ground, shapes, slopes, leads[..., 0])

    waves = np.array([harmonics(phase) for phase in phases]) * (2 / PHASES)
    straight, steered = (1 - chain.link_shares[0]) * swings[:2] @ waves
    _, turning, following, rising, falling = (motions[..., 2].mean(axis=1) / NUDGE_RAD).tolist()
    travels = motions[0, :, 0] * np.cos(swings[0]) - motions[0, :, 1] * np.sin(swings[0])
    drag = ground.along + (ground.across - ground.along) * float(np.mean(np.sin(shapes[0]) ** 2))
    return Stride(
        amplitude_rad=max(amplitude_rad, 1e-6),
        travel_m_rad=max(float(travels.mean()), LEAST_TRAVEL_M_RAD),
        turning=turning,
        following=following,
        on_arc=turning + following * (chain.segment_count - 1) / 2,
        shove=(rising - falling) / 2,
        coasting_s=float(chain.masses_kg.mean()) / drag if ground.friction == "viscous" else 0.0,
        kick=((motions[3, :, 2] - motions[4, :, 2]) @ waves[:, :2] / (2 * TIGHT * NUDGE_RAD**2)).tolist(),
        ripple_rad=straight.tolist(),
        steered_ripple=((steered - straight) / NUDGE_RAD).tolist(),
    )


def _balance(
    chain: Chain, ground: Ground, shapes: Floats, slopes: Floats, leads: Floats
) -> tuple[Floats, Floats]:
    """By case and phase: vx, vy, the turn rate and 1, and how far the links behind the head have swung."""
    balance, motions = Balance(chain, [ground], CREEP_M_RAD), None
    swings = uneven = np.zeros(shapes.shape[:2])
    for _ in range(VISCOUS_PASSES if ground.friction == "viscous" else DRY_PASSES):
        shapes[..., 0], slopes[..., 0] = leads - swings, -uneven  # the head's joint undoes the swing
        motions = balance.motions(balance.slides(shapes, slopes), motions)
        uneven = motions[..., 2] - motions[..., 2].mean(axis=1, keepdims=True)
        swings = (np.cumsum(uneven, axis=1) - uneven / 2) * (math.tau / PHASES)
        swings -= swings.mean(axis=1, keepdims=True)
    assert motions is not None
    return motions, swings
