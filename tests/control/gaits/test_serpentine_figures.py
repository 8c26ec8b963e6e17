"""The figures in docs/reference/control.md, on the world's truth. `pytest -m study -s` on this file prints them."""

import math
from typing import NamedTuple

import numpy as np
import pytest

from robot.settings.configuration import load
from tests.support.simulated import LEARNT_GROUND, STATED_GROUND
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


def joints(count):
    return (f"body.joints={[{'id': number + 1} for number in range(count)]}",)


def coulomb(along, across):
    sets = ("sim.friction=coulomb", f"sim.along={along}", f"sim.across={across}")
    return Case((*sets, LEARNT_GROUND), settle_s=30, speed_share=0.1)


UNEVEN = (
    f"body.joints={[{'id': 90 - 7 * n, 'sign': (-1) ** (n // 2), 'zero': 1700 + 80 * n} for n in range(9)]}",
    "body.link_length_m=[0.18, 0.12, 0.14, 0.11, 0.16, 0.14, 0.13, 0.15, 0.12, 0.17]",
    "body.link_mass_kg=[0.45, 0.15, 0.2, 0.25, 0.15, 0.2, 0.3, 0.18, 0.2, 0.35]",
)
SLOW_SERVOS = ("sim.servo.acceleration_limit=50", "sim.servo.acceleration_limit_writable=false")
CASES = {
    "bno055": Case(),
    "mpu6050": Case(("imu.model=mpu6050",)),
    "icm20948": Case(("imu.model=icm20948",)),
    "orthogonal": Case(config="orthogonal"),
    "4 joints": Case(joints(4), settle_s=18),
    "24 joints": Case(joints(24), settle_s=30),
    "-175": Case(heading_deg=-175, settle_s=35, error_deg=1.5),
    "0.02 m/s": Case(speed_m_s=0.02, duration_s=120, settle_s=60, error_deg=1.5, sway_deg=1.2),
    "0.10 m/s": Case(speed_m_s=0.1, settle_s=12, error_deg=1.5, sway_deg=1.2),
    "ground not stated": Case((LEARNT_GROUND,), speed_share=0.1),
    "coulomb 0.1/0.4": coulomb(0.1, 0.4),
    "coulomb 0.05/0.5": coulomb(0.05, 0.5),
    "uneven links": Case(UNEVEN, heading_deg=-45, duration_s=30),
    "slow servos on a urt1": Case((*SLOW_SERVOS, "sim.adapter=urt1"), duration_s=30),
}
LEFT_TO_THE_STUDY = {"mpu6050", "icm20948", "0.02 m/s", "coulomb 0.05/0.5"}


def figures_of(case, seed=1, outcome="done"):
    simulation = SteppedSimulation(load(case.config, [STATED_GROUND, *case.sets, f"sim.seed={seed}"]))
    trial = run_trial(
        simulation,
        heading_deg=case.heading_deg,
        speed_m_s=case.speed_m_s,
        duration_s=case.duration_s,
    )
    assert (trial.outcome, trial.faults) == (outcome, [])
    return trial.figures


def check(case, figures):
    assert figures.settle_3pct_s <= case.settle_s
    assert figures.heading_error_deg <= case.error_deg
    assert figures.head_sway_deg <= case.sway_deg
    assert figures.speed_m_s == pytest.approx(case.speed_m_s, rel=case.speed_share)


def show(name, runs):
    speeds = [run.speed_m_s for run in runs]
    print(
        f"\n{name}: settles in {max(run.settle_3pct_s or math.inf for run in runs):.1f} s, "
        f"error {max(run.heading_error_deg for run in runs):.2f}°, {min(speeds):.4f} to {max(speeds):.4f} m/s, "
        f"sway {max(run.head_sway_deg for run in runs):.2f}°"
    )


@pytest.mark.parametrize("name", sorted(CASES.keys() - LEFT_TO_THE_STUDY))
def test_it_holds_its_heading_and_speed(name):
    check(CASES[name], figures_of(CASES[name]))


@pytest.mark.study
@pytest.mark.parametrize("name", CASES)
def test_it_does_so_on_five_seeds(name):
    runs = [figures_of(CASES[name], seed) for seed in range(1, 6)]
    show(name, runs)
    for figures in runs:
        check(CASES[name], figures)


@pytest.mark.study
def test_the_three_laws_compared():
    runs = {
        law: drive_net_of_gyro(
            SteppedSimulation(load(None, [STATED_GROUND])), 0, 300, heading_deg=45, law=law
        )[1]
        for law in ("default", "published", "2016")
    }
    for law, figures in runs.items():
        show(law, [figures])
    assert runs["default"].heading_error_deg < 1 < runs["published"].heading_error_deg < 10
    assert np.all(np.diff([figures.speed_m_s for figures in runs.values()]) < 0)


@pytest.mark.study
@pytest.mark.parametrize(("duration_s", "outcome"), [(60, "done"), (300, "failed")])
def test_a_drifting_gyro_costs_its_own_integral(duration_s, outcome):
    figures = figures_of(Case(("sim.gyro_drift_deg_s=0.05",), duration_s=duration_s), outcome=outcome)
    show(f"drift for {duration_s} s", [figures])
    assert figures.heading_error_deg == pytest.approx(0.05 * duration_s * 5 / 6, rel=0.15)


def test_it_holds_its_heading_in_contact_physics():
    figures = figures_of(
        Case(("sim.world=mujoco", "sim.along=0.1", "sim.across=0.8", LEARNT_GROUND), duration_s=40)
    )
    assert figures.heading_error_deg < 1
    assert figures.speed_m_s == pytest.approx(0.05, rel=0.15)
