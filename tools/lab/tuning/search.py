"""`tune auto`: CMA-ES over the serpentine gait's shape and gains."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from control.body import Floats
from control.crawl import SerpentineSettings
from control.gaits.serpentine import Serpentine
from control.steering.suiting import suited_wave_settings
from robot.core.model import build_model
from robot.errors import RunError
from robot.settings.configuration import Configuration, naming_sources
from robot.settings.dotted_keys import with_changes
from tools.lab.tuning.aim import Merit, Task, averaged, improves, score, try_out
from tools.lab.workers import Workers

# Each searched key, with its first spread as a natural logarithm, and its bounds.
SEARCHED = {
    "amplitude_deg": (0.15, 15.0, 70.0),
    "phase_lag_deg": (0.15, 20.0, 110.0),
    "phase_rate_rad_s": (0.25, 1.0, 12.0),
    "phase_acceleration_rad_s2": (0.3, 0.5, 6.0),
    "steer_gain": (0.3, 0.05, 5.0),
    "steer_far_gain": (0.3, 0.05, 12.0),
    "steer_limit_deg": (0.15, 5.0, 35.0),
    "curl_limit_deg": (0.2, 60.0, 260.0),  # a full circle would bring the head to the tail
    "kl1": (0.3, 1.0, 150.0),
    "ki": (0.3, 1.0, 150.0),
}
SPREADS, LOWEST, HIGHEST = np.array(list(SEARCHED.values())).T
BROOD = 8
FINALISTS = 3
FINAL_SEEDS = (101, 102)  # choose among the finalists
PROOF_SEEDS = (201, 202, 203)  # neither searched nor chosen on: these give the reported figures
LONGEST_TURN_S = 120.0
# A turn can pass through its band and leave it again, later than the search's short trials can see.
CLOSING_STRETCH = 2


@dataclass
class SearchResult:
    changes: dict[str, Any]  # empty if nothing beat the starting settings
    before: Merit
    after: Merit
    trials: int


class Search:
    def __init__(self, configuration: Configuration, speed_m_s: float, pool: Workers) -> None:
        self._task = Task(configuration, speed_m_s, LONGEST_TURN_S)
        self._pool = pool
        self._trials = 0

    def run(self, generations: int, budget_s: float, tell: Callable[[str], None]) -> SearchResult:
        """It stops early rather than pass `budget_s`, so only a machine that keeps up repeats its result."""
        from cmaes import CMA  # slow where SciPy is installed, and the help text does not need it

        deadline_s = time.monotonic() + budget_s
        tell("Measuring your own settings")
        start = self._measure_start()  # first, since it refuses a body that cannot crawl
        centre, seed = np.log(self._starting_values()), self._task.configuration.sim.seed
        strategy = CMA(centre, 1.0, cov=np.diag(SPREADS**2), population_size=BROOD, seed=seed)
        ranked: list[tuple[Floats, float]] = []
        closing_trials = CLOSING_STRETCH * (FINALISTS * len(FINAL_SEEDS) + 2 * len(PROOF_SEEDS))
        for generation in range(generations):
            began_s = time.monotonic()
            # Mirrored pairs on one seed, so that a difference is the settings' and not the noise's.
            asked = np.array([strategy.ask() for _ in range(BROOD // 2)])
            brood = np.clip([*asked, *(2 * strategy.mean - asked)], np.log(LOWEST), np.log(HIGHEST))
            merits = self._try([_changes(point) for point in brood], (generation + 1,))
            losses = [(point, -score(merit, start)) for point, merit in zip(brood, merits, strict=True)]
            strategy.tell(losses)
            ranked = sorted(ranked + losses, key=lambda entry: entry[1])
            # No score is told: the best of many trials is partly luck, and unseen seeds may not bear it out.
            tell(f"Generation {generation + 1} of at most {generations}: {self._trials} trials so far")
            took_s = time.monotonic() - began_s
            if time.monotonic() + 1.15 * took_s * (1 + closing_trials / BROOD) > deadline_s:
                break

        tell("Trying the best on unseen seeds")
        self._task.turn_s *= CLOSING_STRETCH
        finalists = [_changes(strategy.mean), *(_changes(point) for point, _ in ranked[: FINALISTS - 1])]
        scores = [score(merit, start) for merit in self._try(finalists, FINAL_SEEDS)]
        best = finalists[int(np.argmax(scores))]
        before, after = self._try([{}, best], PROOF_SEEDS)
        if not improves(after, before):
            best, after = {}, before
        return SearchResult(best, before, after, self._trials)

    def _starting_values(self) -> Floats:
        configuration = self._task.configuration
        with naming_sources(configuration.layers):
            given = configuration.settings.gaits.get("serpentine", {})
            settings = with_changes(SerpentineSettings(), given, "gaits.serpentine.")
        gait = Serpentine(settings, build_model(configuration.settings), {})
        chosen = suited_wave_settings(settings, gait.model)
        values = [chosen.get(key) or getattr(gait.settings, key) for key in SEARCHED]
        return np.array(values).clip(LOWEST, HIGHEST)

    def _measure_start(self) -> Merit:
        """Also fits the turn's length to this body, since it is most of the search's cost."""
        self._task.turn_s = min(LONGEST_TURN_S, 30 * max(1.0, 0.05 / self._task.speed_m_s))
        (start,) = self._try([{}], (1, 2))
        while start.unsettled_share and self._task.turn_s < LONGEST_TURN_S:  # a long body has long cycles
            self._task.turn_s = min(LONGEST_TURN_S, 2 * self._task.turn_s)
            (start,) = self._try([{}], (1, 2))
        if start.failed:
            raise RunError("The starting settings end in a fault in simulation; `snakebot sim` shows which.")
        self._task.turn_s = min(LONGEST_TURN_S, max(18.0, 1.6 * start.settle_s))
        (start,) = self._try([{}], (1, 2))
        return start

    def _try(self, candidates: list[dict[str, Any]], seeds: tuple[int, ...]) -> list[Merit]:
        runs = [(self._task, changes, seed) for changes in candidates for seed in seeds]
        self._trials += len(runs)
        merits = list(self._pool.imap(_try_out, runs))
        return [averaged(merits[first : first + len(seeds)]) for first in range(0, len(runs), len(seeds))]


def _try_out(run: tuple[Task, dict[str, Any], int]) -> Merit:
    return try_out(*run)


def _changes(point: Floats) -> dict[str, Any]:
    return {
        f"gaits.serpentine.{key}": float(f"{value:.3g}")
        for key, value in zip(SEARCHED, np.exp(point), strict=True)
    }
