"""Finding the friction with which the embedded model does what a recorded drive did.

On an arc, geometry ties how fast the body turns to how fast it travels, almost whatever the friction. So a
model that turns as far as the gyro saw also travels as far as the robot did. Which law of friction holds
shows in the wobble of the body's direction within each cycle.
"""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from control.body import Floats
from control.model.chain import Chain, Points
from control.model.ground import Friction, Ground
from control.model.sliding import Slide, SlidingModel
from robot.core.model import build_model
from robot.errors import InputError, RunError
from robot.settings.calibration import Surface
from robot.settings.sections import Settings
from tools.lab.ground.drives import LEG_CYCLES, SAMPLE_HZ, GroundDrive, record
from tools.sim.client import SimulatedRobot
from tools.sim.simulation import Simulation

RATIOS = (1.2, 2.2, 3.4, 5.2, 8.5, 18.0, 80.0)  # of the friction across to that along
REFINEMENTS = 6
STRAIGHT_OVER, CLOSE_ENOUGH = 0.25, 0.01  # differences of the ratio's logarithm
WOBBLE_CYCLES = 1 / 8
WOBBLE_WEIGHT = 8.0  # of its logarithm, against the square of the mismatch over its scale
TURN_SCALE, TAPE_SCALE = 0.05, 0.005
# Separate friction along and across is a narrow case, such as wheels, and is chosen only if clearly better.
WOBBLE_HANDICAPS: dict[Friction, float] = {"viscous": 1.0, "elliptic": 1.0, "coulomb": 1.5}
# Once links barely slip, the drive cannot tell ratios apart, and the one nearest to the usual is taken.
USUAL_RATIO = 5.0
RATIO_SPREADS: dict[Friction, float] = {"viscous": 2.0, "elliptic": 1.0, "coulomb": 0.6}  # of its logarithm

# The uncertainty of the speed. These were set so that it covers the true errors in both simulated worlds.
LEAST_UNCERTAINTY = 0.02
UNCERTAINTY_A_DEGREE = 0.08  # of wobble that the model does not explain
RATIO_UNCERTAINTY = 0.03  # it counts for much on ground where the gait nearly stalls
TAPE_ERROR_M = 0.01
MOST_UNCERTAINTY = 0.15
LEAST_GRIP = 0.15  # the distance, as a share of that with no slip
MOST_TAPE_MISMATCH = 0.08


@dataclass(frozen=True)
class Prediction:
    """What the model made of a drive, on one ground."""

    ground: Ground
    distance_m: float  # cycle by cycle
    nose_m: float  # in a straight line, from where the nose began to where it ended
    overturns_rad: Floats  # in each whole cycle: how much further it turned than the gyro saw
    wobbles_rad: Floats  # the same over each fraction of a cycle


class _Predictor:
    def __init__(self, run: GroundDrive) -> None:
        self._believed = run.ground
        body = build_model(Settings(body=run.body)).body
        chain = self._chain = Chain.of(body)
        yaws = np.unwrap(np.radians(run.head_yaws_deg))
        directions = np.radians(run.angles_deg)[:, body.yaw_joints] @ chain.spread.T + yaws[:, None]
        times_s = np.arange(run.times_s[0], run.times_s[-1], 1 / SAMPLE_HZ)
        self._directions = np.column_stack([np.interp(times_s, run.times_s, one) for one in directions.T])
        self._cycles = np.interp(times_s, run.times_s, run.cycles)
        self._whole = np.arange(int(run.cycles[-1]) + 1, dtype=float)
        self.turns_rad = np.diff(self._at(self._whole, self._directions @ chain.link_shares))
        to_nose = chain.arms_m[0] + chain.membership[0] * chain.lengths_m[0] / 2
        self._nose_shift = complex(to_nose @ (np.exp(1j * directions[-1]) - np.exp(1j * directions[0])))

    def replay(self, friction: Friction, ratio: float) -> Prediction:
        # Only the ratio shows in a slow gait, so the friction along is held.
        along = self._believed.along if friction == self._believed.friction else Ground().along
        ground = Ground(friction=friction, along=along, across=min(float(f"{along * ratio:.4g}"), 1e3))
        model = SlidingModel(self._chain, ground, 1 / SAMPLE_HZ)
        slide = Slide(self._directions[0], np.zeros(self._chain.segment_count))
        rates = []
        for directions in self._directions:
            model.step(slide, directions)
            rates.append((*slide.velocity_m_s, slide.overturn_rad_s))
        x, y, overturn = np.cumsum(rates, axis=0).T / SAMPLE_HZ
        places: Points = self._at(self._whole, x) + 1j * self._at(self._whole, y)
        finely = self._at(np.arange(1, self._whole[-1], WOBBLE_CYCLES / 4), overturn)
        return Prediction(
            ground,
            distance_m=float(np.abs(np.diff(places)).sum()),
            nose_m=abs(complex(x[-1], y[-1]) + self._nose_shift),
            overturns_rad=np.diff(self._at(self._whole, overturn)),
            wobbles_rad=finely[4:] - finely[:-4],
        )

    def _at(self, cycles: Floats, values: Floats) -> Floats:
        return np.interp(cycles, self._cycles, values)


@dataclass(frozen=True)
class _Fit:
    best: Prediction
    cost: float
    grip: float
    sensitivity: float  # the share by which the distance grows, for a share of the ratio

    def uncertainty(self, *others: float) -> float:
        wobble = UNCERTAINTY_A_DEGREE * math.degrees(self.best.wobbles_rad.std())
        return round(math.hypot(LEAST_UNCERTAINTY, wobble, RATIO_UNCERTAINTY * self.sensitivity, *others), 3)


def fit_slalom(run: GroundDrive) -> Surface:
    predictor = _Predictor(run)

    def left_less_right(by_cycle: Floats) -> Floats:
        """The difference cancels the gyro's bias and the joints' zero errors."""
        return by_cycle[1:LEG_CYCLES] - by_cycle[LEG_CYCLES + 1 : 2 * LEG_CYCLES]

    turned_rad = max(float(left_less_right(predictor.turns_rad).mean()), 1e-3)
    fit = _best_fit(
        predictor, lambda one: float(left_less_right(one.overturns_rad).mean()) / turned_rad / TURN_SCALE
    )
    mismatches = left_less_right(fit.best.overturns_rad) / turned_rad
    uncertainty = fit.uncertainty(math.sqrt(np.mean(mismatches**2)))
    if fit.grip < LEAST_GRIP or uncertainty > MOST_UNCERTAINTY:
        raise RunError(
            f"The ground is too slippery to tell, or too uneven: the robot turned {math.degrees(turned_rad) / 2:.0f}° "
            f"a cycle and made about {fit.grip:.0%} of the way that it would with no slip. "
            "Nothing was changed. Give the belly more grip across than "
            "along, or measure with `snakebot calibrate ground --tape`."
        )
    return Surface(fit.best.ground, uncertainty, "slalom")


def fit_tape(run: GroundDrive, distance_m: float) -> Surface:
    """`distance_m` is the straight line from where the tip of the nose began to where it ended."""
    predictor = _Predictor(run)
    fit = _best_fit(predictor, lambda one: (one.nose_m / distance_m - 1) / TAPE_SCALE)
    mismatch = fit.best.nose_m / distance_m - 1
    if abs(mismatch) > MOST_TAPE_MISMATCH:
        raise InputError(
            f"No friction makes that drive {distance_m:g} m long; the nearest is {fit.best.nose_m:.2f} m. "
            "Give metres, in a straight line from the nose's start to its end, on level ground."
        )
    return Surface(fit.best.ground, fit.uncertainty(mismatch, TAPE_ERROR_M / distance_m), "tape")


def calibrate_simulation(simulation: Simulation) -> Surface:
    """`sim --calibrate`: drive the slalom, and put the fitted ground in use. Nothing is saved."""
    with SimulatedRobot(simulation, SAMPLE_HZ) as robot:
        surface = fit_slalom(record(robot, slalom=True))
        robot.tune(surface.changes("simulated"))
    return surface


def _best_fit(predictor: _Predictor, mismatch: Callable[[Prediction], float]) -> _Fit:
    return min(
        (_fit(predictor, friction, mismatch) for friction in WOBBLE_HANDICAPS), key=lambda fit: fit.cost
    )


def _fit(predictor: _Predictor, friction: Friction, mismatch: Callable[[Prediction], float]) -> _Fit:
    """Try a range of ratios, then again and again where the trials so far promise the least cost."""
    trials = {math.log(ratio): predictor.replay(friction, ratio) for ratio in RATIOS}

    def between(logs: Floats, figure: Callable[[Prediction], float]) -> Floats:
        return np.interp(logs, sorted(trials), [figure(trials[log]) for log in sorted(trials)])

    def cheapest(logs: Floats) -> tuple[float, float]:
        known = sorted(trials)
        by_moment = np.array([trials[log].wobbles_rad for log in known]).T
        wobbles = np.std([np.interp(logs, known, moment) for moment in by_moment], axis=0) + 1e-9
        costs = between(logs, mismatch) ** 2 + WOBBLE_WEIGHT * np.log(wobbles * WOBBLE_HANDICAPS[friction])
        best = (costs + ((logs - math.log(USUAL_RATIO)) / RATIO_SPREADS[friction]) ** 2).argmin()
        return float(logs[best]), float(costs[best])

    for _ in range(REFINEMENTS):
        log, _cost = cheapest(np.linspace(min(trials), max(trials), 2000))
        lower, upper = sorted(trials)[min(bisect.bisect(sorted(trials), log), len(trials) - 1) - 1 :][:2]
        if upper - lower > STRAIGHT_OVER:  # too far apart to trust the line between them
            log = (lower + upper) / 2
        elif min(log - lower, upper - log) < CLOSE_ENOUGH:
            break
        trials[log] = predictor.replay(friction, math.exp(log))
    log, cost = cheapest(np.array(list(trials)))
    below, above = between(np.array([log - 0.2, log + 0.2]), lambda one: one.distance_m).tolist()
    distance_m = max(trials[log].distance_m, 1e-6)
    grip = distance_m / max(trials[max(trials)].distance_m, distance_m)
    return _Fit(trials[log], cost, grip, abs(above - below) / 0.4 / distance_m)
