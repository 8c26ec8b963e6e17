"""Finding the friction with which the embedded model does what a recorded drive did.

On an arc, geometry ties how fast the body turns to how fast it travels, almost whatever the friction. So a
model that turns as far as the gyro saw also travels as far as the robot did. Which law of friction holds
shows in the wobble of the body's direction within each cycle.
"""

import bisect
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from control.body import Floats
from control.model.bearing import with_stiff
from control.model.ground import FLAT_BEARING, Ground
from robot.errors import InputError, RunError
from robot.settings.calibration import Surface
from tools.lab.ground.drives import LEG_CYCLES, SAMPLE_HZ, GroundDrive, record
from tools.lab.ground.replay import Prediction, Predictor
from tools.sim.client import SimulatedRobot
from tools.sim.simulation import Simulation

BELLIES = (
    Ground(friction="viscous"),
    Ground(friction="coulomb"),
    Ground(friction="elliptic"),
    Ground(friction="elliptic", bearing_share=FLAT_BEARING),
)
RATIOS = (1.2, 2.2, 3.0, 3.9, 5.2, 7.0, 10.0, 16.0, 30.0, 80.0)  # of the friction across to that along
NEARBY = (0.7, 0.85, 1.0, 1.2, 1.5)  # of the ratio that the quick search found
# A quick search that leaves this much wobble has met a short body, whose inertia counts. It is done again in full.
POOR_SKETCH_RAD, LIKELY_BELLIES = math.radians(1), 3
REFINEMENTS = 6
STRAIGHT_OVER, CLOSE_ENOUGH = 0.1, 0.01  # differences of the ratio's logarithm
WOBBLE_WEIGHT = 8.0  # of its logarithm, against the square of the mismatch over its scale
TURN_SCALE, TAPE_SCALE = 0.05, 0.005
SCRUB = 0.06  # on scales, a body in MuJoCo turns by this share less than the model with its true friction
# Once links barely slip, the drive cannot tell ratios apart, and the one nearest to the usual is taken.
USUAL_RATIO, RATIO_SPREAD = 12.0, 2.0  # of its logarithm
VISCOUS_COST = 4.0  # real floors are dry, and a viscous model of one is wrong at other speeds

# The uncertainty of the speed. docs/reference/fleet.md checks it on robots that these were not chosen on.
LEAST_UNCERTAINTY = 0.02
UNCERTAINTY_A_DEGREE = 0.08  # of wobble that the model does not explain
TAPE_ERROR_M = 0.01
MOST_UNCERTAINTY = 0.2  # any more is worse than what is learnt while driving
LEAST_GRIP = 0.15  # the distance, as a share of that with no slip
MOST_TAPE_MISMATCH = 0.08


class _BellyFit(NamedTuple):
    best: Prediction
    cost: float
    costs: Floats  # over the whole range of ratios
    distances_m: Floats


class _Fit(NamedTuple):
    best: Prediction
    grip: float
    spread: float  # of the distance, as a share of it, among the grounds that fit nearly as well

    def uncertainty(self, *others: float) -> float:
        wobble = UNCERTAINTY_A_DEGREE * math.degrees(self.best.wobbles_rad.std())
        return round(min(math.hypot(LEAST_UNCERTAINTY, wobble, self.spread, *others), 1.0), 3)


def fit_slalom(run: GroundDrive) -> Surface:
    predictor = Predictor(run)

    def left_less_right(by_cycle: Floats) -> Floats:
        """The difference cancels the gyro's bias and the joints' zero errors."""
        return by_cycle[1:LEG_CYCLES] - by_cycle[LEG_CYCLES + 1 : 2 * LEG_CYCLES]

    turned_rad = max(float(left_less_right(predictor.turns_rad).mean()), 1e-3)

    def mismatches(one: Prediction) -> Floats:
        return left_less_right(one.overturns_rad) / turned_rad - SCRUB * (one.ground.friction == "elliptic")

    fit = _best_fit(predictor, run.ground, lambda one: float(mismatches(one).mean()) / TURN_SCALE)
    uncertainty = fit.uncertainty(math.sqrt(np.mean(mismatches(fit.best) ** 2)))
    if fit.grip < LEAST_GRIP:
        raise RunError(
            f"The ground is too slippery to tell: the robot turned {math.degrees(turned_rad) / 2:.0f}° a cycle and "
            f"made about {fit.grip:.0%} of the way that it would with no slip. Nothing was changed. Give the belly "
            "more grip across than along, or measure with `snakebot calibrate ground --tape`."
        )
    if uncertainty > MOST_UNCERTAINTY:
        raise RunError(
            f"The slalom tells the speed only to ±{uncertainty:.0%}: the ground is too slippery to tell or too uneven, "
            "or the body rocks. Nothing was changed. Measure with `snakebot calibrate ground --tape`."
        )
    return Surface(fit.best.ground, uncertainty, "slalom")


def fit_tape(run: GroundDrive, distance_m: float) -> Surface:
    """`distance_m` is the straight line from where the tip of the nose began to where it ended."""
    fit = _best_fit(Predictor(run), run.ground, lambda one: (one.nose_m / distance_m - 1) / TAPE_SCALE)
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


def _best_fit(predictor: Predictor, believed: Ground, mismatch: Callable[[Prediction], float]) -> _Fit:
    # Only the ratio shows in a slow gait, so the friction along is held.
    bellies = [
        msgspec.structs.replace(each, along=believed.along) if each.friction == believed.friction else each
        for each in BELLIES
    ]
    bellies = with_stiff(bellies, predictor.chain)
    fits = sorted(
        (_fit(predictor.sketch, each, RATIOS, mismatch) for each in bellies), key=lambda fit: fit.cost
    )
    sketched = fits[0].best
    if sketched.wobbles_rad.std() > POOR_SKETCH_RAD:
        fits = [_fit(predictor.replay, fit.best.ground, RATIOS, mismatch) for fit in fits[:LIKELY_BELLIES]]
        best = min(fits, key=lambda fit: fit.cost).best
    else:
        nearby = [share * sketched.ground.across / sketched.ground.along for share in NEARBY]
        best = _fit(predictor.replay, sketched.ground, nearby, mismatch).best
    costs, distances_m = np.array([fit.costs for fit in fits]), np.array([fit.distances_m for fit in fits])
    squares = np.average(
        np.log(distances_m / best.distance_m) ** 2, weights=np.exp((costs.min() - costs) / 2)
    )
    return _Fit(best, best.distance_m / float(distances_m.max()), math.sqrt(squares))


def _fit(
    predict: Callable[[Ground], Prediction],
    belly: Ground,
    ratios: Sequence[float],
    mismatch: Callable[[Prediction], float],
) -> _BellyFit:
    """Try a range of ratios, then again and again where the trials so far promise the least cost."""
    trials: dict[float, Prediction] = {}

    def attempt(log: float) -> None:
        across = min(float(f"{belly.along * math.exp(log):.4g}"), 1e3)
        trials[log] = predict(msgspec.structs.replace(belly, across=across))

    def between(logs: Floats, figure: Callable[[Prediction], float]) -> Floats:
        return np.interp(logs, sorted(trials), [figure(trials[log]) for log in sorted(trials)])

    def costs(logs: Floats) -> Floats:
        known = sorted(trials)
        by_moment = np.array([trials[log].wobbles_rad for log in known]).T
        wobbles: Floats = np.std([np.interp(logs, known, moment) for moment in by_moment], axis=0) + 1e-9
        unusual = (logs - math.log(USUAL_RATIO)) / RATIO_SPREAD
        return (
            between(logs, mismatch) ** 2
            + WOBBLE_WEIGHT * np.log(wobbles)
            + unusual**2
            + VISCOUS_COST * (belly.friction == "viscous")
        )

    for ratio in ratios:
        attempt(math.log(ratio))
    logs = np.linspace(min(trials), max(trials), 1000)
    for _ in range(REFINEMENTS):
        log = float(logs[costs(logs).argmin()])
        lower, upper = sorted(trials)[min(bisect.bisect(sorted(trials), log), len(trials) - 1) - 1 :][:2]
        if upper - lower > STRAIGHT_OVER:  # too far apart to trust the line between them
            log = (lower + upper) / 2
        elif min(log - lower, upper - log) < CLOSE_ENOUGH:
            break
        attempt(log)
    cost, log = min(zip(costs(np.array(list(trials))).tolist(), trials, strict=True))
    return _BellyFit(trials[log], cost, costs(logs), between(logs, lambda one: one.distance_m))
