"""The runs behind docs/reference/gaits.md: run this file with `pytest -m 'slow or study' -s`."""

import math

import numpy as np
import pytest

from robot.settings.configuration import load
from tests.support.spatial import COURSES_DEG, GAITS, apart_deg, floor, joints
from tests.support.stepped import SteppedSimulation
from tools.lab.trial import run_trial

pytestmark = pytest.mark.slow


def judged(gait, *sets, heading_deg=45, duration_s=30, **fields):
    """Run and print one trial, which must go the gait's way with no trouble and within the rated torque."""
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
    figures, rms_nm = trial.figures, np.sqrt(np.square(torques).mean(axis=0)).max()
    hottest_c = max(simulation.core.state.readings.temperatures_c)
    print(
        f"\n{gait}, {len(torques[0])} joints, {[text for text in sets if text.startswith('sim.')][1:]}, {fields}: "
        f"{figures.speed_m_s:.3f} m/s (nominal {trial.signals['nominal_speed_m_s']:.3f}), "
        f"{figures.turn_rate_deg_s:.1f}°/s, error {figures.heading_error_deg or 0:.1f}°, "
        f"moved {math.hypot(*figures.displacement_m):.2f} m, {rms_nm:.2f} N·m RMS, {hottest_c:.0f} °C"
    )
    assert (trial.outcome, trial.faults) == ("done", [])
    assert [text for text in trial.warnings if "cannot reach" not in text] == []
    assert rms_nm < simulation.configuration.settings.servo.rated_torque_nm
    if heading_deg is not None:
        assert figures.heading_error_deg < 5
    if gait in COURSES_DEG:
        x, y = trial.track.positions_m[-1] - trial.track.positions_m[len(trial.track.times_s) * 2 // 3]
        assert apart_deg(math.degrees(math.atan2(y, x)), heading_deg + COURSES_DEG[gait]) < 20
    return trial


@pytest.mark.parametrize(
    "friction",
    [(0.5, 0.5), (0.1, 1.0), *(pytest.param((grip, grip), marks=pytest.mark.study) for grip in (0.3, 1.0))],
)
@pytest.mark.parametrize("gait", GAITS)
def test_on_each_floor(gait, friction):
    if gait in COURSES_DEG:
        assert judged(gait, *floor(*friction)).figures.speed_m_s > 0.04
    else:
        figures = judged(gait, *floor(*friction), heading_deg=None).figures
        assert figures.turn_rate_deg_s > 8
        assert math.hypot(*figures.displacement_m) < 0.3


@pytest.mark.study
@pytest.mark.parametrize(
    ("seed", "friction", "speed"),
    [(2, 0.5, 0.1), (3, 0.3, 0.1), (4, 1.0, 0.1), (5, 0.5, 0.05), (6, 0.8, 0.05)],
)
def test_sidewinding_on_other_seeds(seed, friction, speed):
    trial = judged("sidewinding", *floor(friction), f"sim.seed={seed}", speed_m_s=speed)
    assert trial.figures.heading_error_deg < 2.5


@pytest.mark.study
@pytest.mark.parametrize("gait", GAITS)
def test_five_minutes_flat_out_on_a_grippy_floor_after_turning_about(gait):
    judged(gait, *floor(1.0), heading_deg=-170 if gait in COURSES_DEG else None, duration_s=300, speed_m_s=1)


@pytest.mark.parametrize("size", [0, 1], ids=["shortest", "longest"])
@pytest.mark.parametrize("gait", GAITS)
def test_on_other_builds_that_begin_with_a_pitch_joint(gait, size):
    count = {"slither": (12, 19), "rolling": (16, 24)}.get(gait, (8, 24))[size]  # those that promise to steer
    judged(gait, *floor(0.5), joints(count, ("pitch", "yaw")), "sim.seed=7", heading_deg=-45)


def test_rolling_steers_in_reverse_too():
    simulation = SteppedSimulation(load("orthogonal", floor(0.5)))
    trial = run_trial(simulation, gait="rolling", heading_deg=25, duration_s=15, speed_m_s=-0.12)
    assert trial.figures.heading_error_deg < 5


def test_a_body_too_short_to_steer_by_rolling_is_warned_first():
    simulation = SteppedSimulation(
        load("orthogonal", [*floor(0.5), joints(8, ("pitch", "yaw")), "sim.seed=7"])
    )
    trial = run_trial(simulation, gait="rolling", heading_deg=-45, duration_s=30, speed_m_s=0.1)
    assert any("may not hold the heading" in text for text in trial.warnings)
    assert trial.figures.heading_error_deg > 5  # once it does steer, the caveat must go
