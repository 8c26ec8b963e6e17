"""What `tune auto` aims for, and the simulated trial that scores one candidate."""

import math
from typing import Any

import msgspec
import numpy as np

from robot.core.records import Tick
from robot.settings.configuration import Configuration
from tools.analysis.figures import SETTLED_SHARE, Figures, cycle_means, judge, settling_time
from tools.lab.gyro_drift import GyroDrift
from tools.lab.trial import run_trial
from tools.sim.simulation import Simulation

TURN_DEG = 45.0
FLAT_OUT_M_S = 10.0
FLAT_OUT_S = 9.0
# The search aims at a band narrower than the 3 % that counts, or it would end on the edge of it.
SEARCH_BAND = 0.75
LEAST_GAIN = 1.03
MOST_EXCESS = 0.25


class Task(msgspec.Struct):
    configuration: Configuration
    speed_m_s: float
    turn_s: float


class Merit(msgspec.Struct):
    settle_s: float  # the turn's; the trial's whole length if it never did
    top_speed_m_s: float
    lenient_settle_s: float  # the same to the narrower band, plus a little for all error on the way
    heading_error_deg: float
    speed_error: float  # as a share of the speed asked for
    head_sway_deg: float
    torque_share: float  # the hardest-worked joint's RMS when flat out, over the rated torque
    veer_deg: float  # the heading error when flat out
    heading_ripple_deg: float
    steering_effort_deg: float
    overshoot_deg: float
    course_error_deg: float
    energy_j_m: float
    unsettled_share: float  # of the turns, those that never settled
    failed: bool  # by a fault; a turn that misses its heading still has figures to better


def try_out(task: Task, changes: dict[str, Any], seed: int) -> Merit:
    """A turn from rest at the cruising speed, then flat out."""
    configuration = task.configuration.changed(changes | {"sim.seed": seed})
    simulation = Simulation(configuration)
    drift = GyroDrift(simulation)
    turn = run_trial(
        simulation, drift.watch, heading_deg=TURN_DEG, speed_m_s=task.speed_m_s, duration_s=task.turn_s
    )
    torques = []

    def note_torque(tick: Tick) -> None:
        if tick.number % 5 == 0:
            torques.append(simulation.rig.truth().torques_nm.copy())

    dash = run_trial(
        simulation, note_torque, heading_deg=TURN_DEG, speed_m_s=FLAT_OUT_M_S, duration_s=FLAT_OUT_S
    )
    if {turn.outcome, dash.outcome} - {"done", "failed"}:
        unknown: dict[str, Any] = dict.fromkeys(Merit.__struct_fields__, 0.0)
        unknown.update(settle_s=task.turn_s, lenient_settle_s=task.turn_s, failed=True)
        return Merit(**unknown)
    track = drift.taken_from(turn.track)
    assert track.headings_rad is not None
    errors = cycle_means(track.times_s, track.phases_rad, track.headings_rad) / math.radians(TURN_DEG) - 1
    narrow_s = settling_time(track.times_s, errors, SEARCH_BAND * SETTLED_SHARE)
    figures = judge(track, turn.orders)
    return Merit(
        settle_s=figures.settle_3pct_s or task.turn_s,
        top_speed_m_s=_signed_speed_m_s(dash.figures),
        lenient_settle_s=(narrow_s or task.turn_s) + float(np.abs(errors).mean()) * task.turn_s,
        heading_error_deg=figures.heading_error_deg or 0.0,
        speed_error=abs(_signed_speed_m_s(figures) / task.speed_m_s - 1),
        head_sway_deg=figures.head_sway_deg or 0.0,
        torque_share=float(np.sqrt(np.square(torques).mean(axis=0)).max())
        / configuration.settings.servo.rated_torque_nm,
        veer_deg=dash.figures.heading_error_deg or 0.0,
        heading_ripple_deg=figures.heading_ripple_deg or 0.0,
        steering_effort_deg=figures.steering_effort_deg or 0.0,
        overshoot_deg=figures.overshoot_deg or 0.0,
        course_error_deg=figures.course_error_deg or 0.0,
        energy_j_m=figures.energy_j_m or 0.0,
        unsettled_share=float(figures.settle_3pct_s is None),
        failed=False,
    )


def _signed_speed_m_s(figures: Figures) -> float:
    return math.copysign(figures.speed_m_s or 0.0, figures.forward_speed_m_s or 0.0)


def averaged(merits: list[Merit]) -> Merit:
    *numbers, failed = np.mean([msgspec.structs.astuple(merit) for merit in merits], axis=0).tolist()
    return Merit(*numbers, failed=bool(failed))  # type: ignore[misc, call-arg, unused-ignore]


def aim(merit: Merit) -> float:
    """Top speed over settling time: the higher the better."""
    return merit.top_speed_m_s / merit.settle_s


def excess(merit: Merit, start: Merit) -> float:
    """How far it is past what is allowed. Where the starting settings are past it already, they set the bar."""
    bars = (
        (merit.heading_error_deg, max(0.7, start.heading_error_deg)),
        (merit.speed_error, max(0.02, start.speed_error + 0.01)),
        (merit.head_sway_deg, max(0.5, start.head_sway_deg)),
        (merit.heading_ripple_deg, max(3.0, 1.15 * start.heading_ripple_deg)),
        (merit.steering_effort_deg, max(4.0, start.steering_effort_deg)),
        (merit.torque_share, 1.0),
        (merit.veer_deg, max(3.0, start.veer_deg)),
    )
    return math.inf if merit.failed else sum(max(0.0, value / bar - 1) for value, bar in bars)


def improves(merit: Merit, start: Merit) -> bool:
    """By more than another seed would undo, and not at the cost of settling or of a limit."""
    gained = merit.top_speed_m_s > 0 and aim(merit) > LEAST_GAIN * aim(start)
    return gained and merit.unsettled_share <= start.unsettled_share and excess(merit, start) <= MOST_EXCESS


def score(merit: Merit, start: Merit) -> float:
    """The logarithm of the gain in the aim. Losing on one half counts thrice, so that both improve."""
    if merit.failed or merit.top_speed_m_s <= 0:
        return -math.inf
    gains = (
        math.log(merit.top_speed_m_s / max(start.top_speed_m_s, 1e-4)),
        math.log(start.lenient_settle_s / merit.lenient_settle_s),
    )
    return sum(gain if gain > 0 else 3 * gain for gain in gains) - excess(merit, start)
