"""The figures in docs/reference/control.md, on the world's truth."""

from typing import NamedTuple

import numpy as np
import pytest

from robot.settings.configuration import load
from tests.support.figures import spread
from tests.support.simulated import LEARNT_GROUND, STATED_GROUND, joints
from tests.support.stepped import SteppedSimulation
from tools.lab.fleet.drives import drive_net_of_gyro
from tools.lab.trial import run_trial

pytestmark = pytest.mark.slow


class Case(NamedTuple):
    """A drive, and the worst that its figures may be."""

    sets: tuple[str, ...] = ()
    config: str | None = None
    heading_deg: float = 45
    speed_m_s: float = 0.05
    duration_s: float = 60
    settle_s: float = 15
    error_deg: float = 1
    sway_deg: float = 0.6
    speed_share: float = 0.03
    only_studied: bool = False


def coulomb(along, across):
    sets = ("sim.friction=coulomb", f"sim.along={along}", f"sim.across={across}")
    return Case((*sets, LEARNT_GROUND), settle_s=30, speed_share=0.1)


UNEVEN = (
    f"body.joints={[{'id': 90 - 7 * n, 'sign': (-1) ** (n // 2), 'zero': 1700 + 80 * n} for n in range(9)]}",
    "body.link_length_m=[0.18, 0.12, 0.14, 0.11, 0.16, 0.14, 0.13, 0.15, 0.12, 0.17]",
    "body.link_mass_kg=[0.45, 0.15, 0.2, 0.25, 0.15, 0.2, 0.3, 0.18, 0.2, 0.35]",
)
SLOW_SERVOS = ("sim.servo.acceleration_limit=50", "sim.servo.acceleration_limit_writable=false")
# By its row in the manual.
CASES = {
    "As above (BNO055)": Case(),
    "`imu.model=mpu6050`": Case(("imu.model=mpu6050",), only_studied=True),
    "`imu.model=icm20948`": Case(("imu.model=icm20948",), only_studied=True),
    "`--config orthogonal`": Case(config="orthogonal"),
    "4 joints": Case((joints(4),), settle_s=18),
    "24 joints": Case((joints(24),), settle_s=30),
    "`--heading -175`": Case(heading_deg=-175, settle_s=35, error_deg=1.5),
    "`--speed 0.02`, 120 s": Case(
        speed_m_s=0.02, duration_s=120, settle_s=60, error_deg=1.5, sway_deg=1.2, only_studied=True
    ),
    "`--speed 0.10`": Case(speed_m_s=0.1, settle_s=12, error_deg=1.5, sway_deg=1.2),
    "The ground learnt, not stated": Case((LEARNT_GROUND,), speed_share=0.1),
    "Coulomb ground, 0.1 along and 0.4 across, learnt": coulomb(0.1, 0.4),
    "Coulomb ground, 0.05 and 0.5, learnt": coulomb(0.05, 0.5)._replace(only_studied=True),
    "Uneven links, mixed ids, signs and zeros, −45°, 30 s": Case(UNEVEN, heading_deg=-45, duration_s=30),
    "Servos limited to 7.7 rad/s², on a URT-1, 30 s": Case((*SLOW_SERVOS, "sim.adapter=urt1"), duration_s=30),
}


def trial_of(case, seed=1):
    simulation = SteppedSimulation(load(case.config, [STATED_GROUND, *case.sets, f"sim.seed={seed}"]))
    return run_trial(
        simulation,
        heading_deg=case.heading_deg,
        speed_m_s=case.speed_m_s,
        duration_s=case.duration_s,
    )


def check(case, trial):
    figures = trial.figures
    assert (trial.outcome, trial.faults) == ("done", [])
    assert figures.settle_3pct_s <= case.settle_s
    assert figures.heading_error_deg <= case.error_deg
    assert figures.head_sway_deg <= case.sway_deg
    assert figures.speed_m_s == pytest.approx(case.speed_m_s, rel=case.speed_share)


def cells(*runs):
    settling_s = [run.settle_3pct_s for run in runs]
    return {
        "Settles, s": "never" if None in settling_s else spread(settling_s, digits=1),
        "Heading error, °": spread([run.heading_error_deg for run in runs], digits=2),
        "Speed, mm/s": spread([1000 * run.speed_m_s for run in runs], digits=1),
        "Head sway, ° RMS": spread([run.head_sway_deg for run in runs], digits=2),
    }


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.only_studied])
def test_it_holds_its_heading_and_speed(name):
    check(CASES[name], trial_of(CASES[name]))


@pytest.mark.study
@pytest.mark.parametrize("name", CASES)
def test_it_does_so_on_five_seeds(name, publish):
    trials = [trial_of(CASES[name], seed) for seed in range(1, 6)]
    publish("control.md", name, cells(*(trial.figures for trial in trials)))
    for trial in trials:
        check(CASES[name], trial)


def under_law(law, *sets):
    simulation = SteppedSimulation(load(None, [STATED_GROUND, *sets]))
    return drive_net_of_gyro(simulation, 0, 300, heading_deg=45, law=law)[1]


@pytest.mark.study
def test_the_three_laws_compared(publish):
    runs = {law: under_law(law) for law in ("default", "published", "2016")}
    for law, figures in runs.items():
        publish("control.md", f"`{law}`", cells(figures))
    assert runs["default"].heading_error_deg < 1 < runs["published"].heading_error_deg < 10
    assert np.all(np.diff([figures.speed_m_s for figures in runs.values()]) < 0)


@pytest.mark.study
def test_the_published_law_settles_when_the_zeros_are_true(publish):
    figures = under_law("published", "sim.zero_error_deg=0")
    publish("control.md", "`published`, with `sim.zero_error_deg=0`", cells(figures))
    assert figures.settle_3pct_s is not None


@pytest.mark.study
@pytest.mark.parametrize(("duration_s", "outcome"), [(60, "done"), (300, "failed")])
def test_a_drifting_gyro_costs_its_own_integral(duration_s, outcome, publish):
    trial = trial_of(Case(("sim.gyro_drift_deg_s=0.05",), duration_s=duration_s))
    publish("control.md", f"{duration_s} s", cells(trial.figures))
    assert (trial.outcome, trial.faults) == (outcome, [])
    assert trial.figures.heading_error_deg == pytest.approx(0.05 * duration_s * 5 / 6, rel=0.15)


def test_it_holds_its_heading_in_contact_physics():
    trial = trial_of(
        Case(("sim.world=mujoco", "sim.along=0.1", "sim.across=0.8", LEARNT_GROUND), duration_s=40)
    )
    assert (trial.outcome, trial.faults) == ("done", [])
    assert trial.figures.heading_error_deg < 1
    assert trial.figures.speed_m_s == pytest.approx(0.05, rel=0.15)
