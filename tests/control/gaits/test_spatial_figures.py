"""The runs behind docs/reference/gaits.md."""

import json
import math
from typing import NamedTuple

import numpy as np
import pytest

from robot.settings.configuration import load
from tests.support.simulated import joints
from tests.support.spatial import COURSES_DEG, GAITS, apart_deg, floor
from tests.support.stepped import SteppedSimulation
from tools.lab.trial import Trial, run_trial

pytestmark = pytest.mark.slow

# By its column in the manual. The first two are in the slow tier as well.
FLOORS = {
    "0.5": (0.5, 0.5),
    "0.1 along, 1.0 across": (0.1, 1.0),
    "Friction 0.3": (0.3, 0.3),
    "1.0": (1.0, 1.0),
}


class Run(NamedTuple):
    gait: str
    heading_deg: float | None
    trial: Trial
    busiest_nm: float  # RMS
    rated_nm: float
    hottest_c: float

    @property
    def pace(self):
        figures = self.trial.figures
        return (
            f"{figures.speed_m_s:.3f} m/s"
            if self.gait in COURSES_DEG
            else f"{figures.turn_rate_deg_s:.1f}°/s"
        )

    @property
    def error(self):
        return "" if self.heading_deg is None else f"{self.trial.figures.heading_error_deg:.1f}°"


def drive(gait, *sets, heading_deg=45, duration_s=30, **fields):
    simulation, torques = SteppedSimulation(load("orthogonal", sets)), []
    if heading_deg is not None:
        fields["heading_deg"] = heading_deg
    trial = run_trial(
        simulation,
        lambda _: torques.append(simulation.rig.truth().torques_nm),
        gait=gait,
        duration_s=duration_s,
        **fields,
    )
    return Run(
        gait,
        heading_deg,
        trial,
        busiest_nm=np.sqrt(np.square(torques).mean(axis=0)).max(),
        rated_nm=simulation.configuration.settings.servo.rated_torque_nm,
        hottest_c=max(simulation.core.state.readings.temperatures_c),
    )


def check(run):
    """It must go the gait's way with no trouble, and within the rated torque."""
    trial = run.trial
    assert (trial.outcome, trial.faults) == ("done", [])
    assert [text for text in trial.warnings if "cannot reach" not in text] == []
    assert run.busiest_nm < run.rated_nm
    if run.heading_deg is not None:
        assert trial.figures.heading_error_deg < 5
    if run.gait in COURSES_DEG:
        x, y = trial.track.positions_m[-1] - trial.track.positions_m[len(trial.track.times_s) * 2 // 3]
        assert apart_deg(math.degrees(math.atan2(y, x)), run.heading_deg + COURSES_DEG[run.gait]) < 20


@pytest.mark.parametrize(
    "column", [*list(FLOORS)[:2], *(pytest.param(column, marks=pytest.mark.study) for column in FLOORS)]
)
@pytest.mark.parametrize("gait", GAITS)
def test_on_each_floor(gait, column, publish):
    run = drive(gait, *floor(*FLOORS[column]), heading_deg=45 if gait in COURSES_DEG else None)
    publish("gaits.md", f"`{gait}`", {column: ", ".join(filter(None, [run.pace, run.error]))})
    check(run)
    figures = run.trial.figures
    if gait in COURSES_DEG:
        assert figures.speed_m_s > 0.04
    else:
        assert figures.turn_rate_deg_s > 8
        assert math.hypot(*figures.displacement_m) < 0.3


@pytest.mark.study
@pytest.mark.parametrize(
    ("seed", "friction", "speed"),
    [(2, 0.5, 0.1), (3, 0.3, 0.1), (4, 1.0, 0.1), (5, 0.5, 0.05), (6, 0.8, 0.05)],
)
def test_sidewinding_on_other_seeds(seed, friction, speed):
    run = drive("sidewinding", *floor(friction), f"sim.seed={seed}", speed_m_s=speed)
    check(run)
    assert run.trial.figures.heading_error_deg < 2.5


@pytest.mark.study
@pytest.mark.parametrize("gait", GAITS)
def test_five_minutes_flat_out_on_a_grippy_floor_after_turning_about(gait, publish):
    heading_deg = -170 if gait in COURSES_DEG else None
    run = drive(gait, *floor(1.0), heading_deg=heading_deg, duration_s=300, speed_m_s=1)
    cells = {
        "Full pace": run.pace,
        "Heading error": run.error,
        "Busiest servo, N·m RMS": f"{run.busiest_nm:.2f}",
        "Hottest servo, °C": f"{run.hottest_c:.0f}",
    }
    publish("gaits.md", f"`{gait}`", cells)
    check(run)


@pytest.mark.study
@pytest.mark.parametrize(
    ("row", "options", "least_m_s"),
    [
        ("[`serpentine`](control.md)", "--gait serpentine --heading 45 --speed 0.1", 0.08),
        ("`open-loop`", "--gait open-loop", 0.15),
    ],
    ids=["serpentine", "open-loop"],
)
def test_the_flat_gaits_on_the_default_floor(row, options, least_m_s, snakebot, publish):
    done = snakebot("sim", "--world=mujoco", "--for=30", "--json", *options.split())
    speed_m_s = json.loads(done.stdout)["speed_m_s"]
    publish("gaits.md", row, {"Measured speed": f"{speed_m_s:.3f} m/s"})
    assert (done.returncode, speed_m_s > least_m_s) == (0, True)


@pytest.mark.parametrize("size", [0, 1], ids=["shortest", "longest"])
@pytest.mark.parametrize("gait", GAITS)
def test_on_other_builds_that_begin_with_a_pitch_joint(gait, size):
    count = {"slither": (12, 19), "rolling": (16, 24)}.get(gait, (8, 24))[size]  # those that promise to steer
    run = drive(gait, *floor(0.5), joints(count, "pitch", "yaw"), "sim.seed=7", heading_deg=-45)
    check(run)
    if (gait, count) == ("sidewinding", 8):  # the manual's warning about nominal speeds
        assert run.trial.figures.speed_m_s < run.trial.signals["nominal_speed_m_s"] / 2


def test_rolling_steers_in_reverse_too():
    simulation = SteppedSimulation(load("orthogonal", floor(0.5)))
    trial = run_trial(simulation, gait="rolling", heading_deg=25, duration_s=15, speed_m_s=-0.12)
    assert trial.figures.heading_error_deg < 5


def test_a_body_too_short_to_steer_by_rolling_is_warned_first():
    simulation = SteppedSimulation(load("orthogonal", [*floor(0.5), joints(8, "pitch", "yaw"), "sim.seed=7"]))
    trial = run_trial(simulation, gait="rolling", heading_deg=-45, duration_s=30, speed_m_s=0.1)
    assert any("may not hold the heading" in text for text in trial.warnings)
    assert trial.figures.heading_error_deg > 5  # once it does steer, the caveat must go
