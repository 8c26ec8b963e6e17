"""The drives by which one robot of the fleet is judged, all by the world's truth."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from control.body import Floats
from robot.core.records import Tick
from robot.errors import InputError, RunError
from robot.link.messages import Stop
from robot.settings.configuration import Configuration
from robot.settings.dotted_keys import flatten
from tools.analysis.figures import Figures, Track, cycle_means, judge
from tools.analysis.path_figures import distances_from_path
from tools.lab.fleet.jobs import attempts
from tools.lab.ground.fit import calibrate_simulation
from tools.lab.gyro_drift import GyroDrift
from tools.lab.imu_calibration import calibrate_imu_simulation
from tools.lab.trial import Trial, run_trial
from tools.sim.simulation import Simulation

SPEED_M_S, TURN_DEG, SIDE_M = 0.05, 45.0, 4.0
TURN_CYCLES = 7.5  # so that the last third holds two whole cycles, and begins after the fifth
STRAIGHT_CYCLES = 3.0
MINUTE_S, LONGEST_S = 60.0, 600.0
SQUARE_M = [(SIDE_M, 0.0), (SIDE_M, SIDE_M), (0.0, SIDE_M), (0.0, 0.0)]
FROZEN = {f"gaits.serpentine.{gain}": 0 for gain in ("steer_gain", "steer_far_gain", "steer_trim_gain")}


class Scorecard(msgspec.Struct):
    """A figure is missing if its drive was not asked for, or if one of the `problems` prevented it."""

    seed: int
    figures: dict[str, float] = {}
    problems: list[str] = []


def score(robot: tuple[int, Configuration], drives: tuple[str, ...]) -> Scorecard:
    """The robot is given with its seed. `drives` are keys of DRIVES."""
    seed, configuration = robot
    card = Scorecard(seed)
    try:
        configuration = configuration.changed(calibrate_imu_simulation(configuration))
    except RunError as error:
        return Scorecard(seed, problems=[f"calibrate imu: {error}"])
    for name in drives:
        try:
            DRIVES[name](configuration, card.figures)
        except (InputError, RunError) as error:
            card.problems.append(f"{name}: {error}")
    return card


def _turn(configuration: Configuration, found: dict[str, float]) -> None:
    simulation = Simulation(configuration)
    track, turn = drive_net_of_gyro(simulation, TURN_CYCLES, MINUTE_S, heading_deg=TURN_DEG)
    first_percent, uncertainty = (
        _percent_off(_speed_late_in_first_minute(track)),
        simulation.status().speed_uncertainty,
    )
    found |= _known(
        settle_cycles=turn.settle_3pct_cycles,
        heading_error_deg=turn.heading_error_deg,
        steering_deg=turn.steering_effort_deg,
        head_sway_deg=turn.head_sway_deg,
        first_speed_percent=first_percent,
        first_speed_uncertainties=first_percent / 100 / uncertainty if uncertainty else None,
    )
    frozen = drive_net_of_gyro(Simulation(configuration.changed(FROZEN)), STRAIGHT_CYCLES)[1]
    if turn.heading_ripple_deg and frozen.heading_ripple_deg:
        found["ripple_ratio"] = turn.heading_ripple_deg / frozen.heading_ripple_deg


def _published(configuration: Configuration, found: dict[str, float]) -> None:
    turn = drive_net_of_gyro(Simulation(configuration), TURN_CYCLES, heading_deg=TURN_DEG, law="published")[1]
    found |= _known(
        published_settle_cycles=turn.settle_3pct_cycles, published_error_deg=turn.heading_error_deg
    )


def _calibrated(configuration: Configuration, found: dict[str, float], *, square: bool = False) -> None:
    simulation = Simulation(configuration)
    surface = calibrate_simulation(simulation)
    straight = drive_net_of_gyro(simulation, STRAIGHT_CYCLES, fresh=True)[1]
    error_percent = _percent_off(straight.forward_speed_m_s or 0.0)
    found |= {
        "speed_percent": error_percent,
        "speed_uncertainties": error_percent / 100 / surface.uncertainty,
    }
    if square:
        trial = _unfaulted(run_trial(simulation, speed_m_s=SPEED_M_S, path_m=SQUARE_M, fresh=True))
        (crawl,) = (each for each in simulation.core.motion.setup.listing if each["name"] == "serpentine")
        found |= _square_figures(trial, crawl["turning_radius_m"])


def _square(configuration: Configuration, found: dict[str, float]) -> None:
    _calibrated(configuration, found, square=True)


def _gaits(configuration: Configuration, found: dict[str, float]) -> None:
    """After `calibrate ground` if that succeeds, since nothing else tells the robot that it has wheels."""
    with suppress(RunError):
        ground = calibrate_simulation(Simulation(configuration)).ground
        configuration = configuration.changed(flatten(ground, "ground."))
    tried = list(attempts(configuration))
    untold = [
        f"{each.gait} missed unforeseen: {each.miss}" for each in tried if each.miss and not each.caveat
    ]
    found |= {
        "gaits_tried": len(tried),
        "gaits_with_caveats": sum(bool(each.caveat) for each in tried),
        "gaits_missed": sum(bool(each.miss) for each in tried),
        "gaits_missed_unforeseen": len(untold),
    }
    if untold:
        raise RunError("; ".join(untold))


DRIVES: dict[str, Callable[[Configuration, dict[str, float]], None]] = {
    "turn": _turn,
    "published": _published,
    "speed": _calibrated,
    "square": _square,
    "gaits": _gaits,
}


def drive_net_of_gyro(
    simulation: Simulation, cycles: float, least_s: float = 0.0, **fields: Any
) -> tuple[Track, Figures]:
    drift = GyroDrift(simulation)

    def watch(tick: Tick) -> None:
        drift.watch(tick)
        if drift.has_watched(cycles, least_s):
            simulation.post(Stop())

    trial = _unfaulted(run_trial(simulation, watch, speed_m_s=SPEED_M_S, duration_s=LONGEST_S, **fields))
    track = drift.taken_from(trial.track)
    return track, judge(track, trial.orders)


def _unfaulted(trial: Trial) -> Trial:
    if trial.outcome == "fault" or len(trial.track.times_s) < 2:
        raise RunError(trial.reason)
    return trial


def _speed_late_in_first_minute(track: Track) -> float:
    """Along the path of the centre of mass, with the wriggle averaged out."""
    assert track.positions_m is not None
    marks_s = np.linspace(MINUTE_S / 2, MINUTE_S, 4)
    x, y = (
        np.interp(marks_s, track.times_s, cycle_means(track.times_s, track.phases_rad, along))
        for along in track.positions_m.T
    )
    return float(np.hypot(np.diff(x), np.diff(y)).sum() / (MINUTE_S / 2))


def _square_figures(trial: Trial, radius_m: float) -> dict[str, float]:
    assert trial.track.positions_m is not None and trial.path
    places_m: Floats = trial.track.positions_m[::10]
    on_sides = np.linalg.norm(places_m[:, None] - np.array(SQUARE_M), axis=2).min(axis=1) > radius_m
    stated_m = re.search(r"give or take ([\d.]+) m", trial.reason)
    return _known(
        square_rms_m=math.sqrt(np.mean(distances_from_path(SQUARE_M, places_m[on_sides]) ** 2))
        if on_sides.any()
        else None,
        square_end_percent=100 * trial.path.path_end_m / (4 * SIDE_M),
        square_end_doubts=trial.path.path_end_m / float(stated_m[1]) if stated_m else None,
    )


def _percent_off(speed_m_s: float) -> float:
    return 100 * abs(speed_m_s / SPEED_M_S - 1)


def _known(**figures: float | None) -> dict[str, float]:
    return {name: value for name, value in figures.items() if value is not None}
