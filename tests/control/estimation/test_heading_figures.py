"""The figures in docs/reference/imu.md."""

import math

import numpy as np
import pytest

from robot.settings.configuration import load
from tests.support.figures import spread
from tests.support.gyro import DATASHEETS, Follower, SwayedHead, faulty_imu
from tests.support.stepped import SteppedSimulation
from tools.lab.imu_calibration import calibrate_imu_simulation
from tools.lab.trial import run_trial

pytestmark = [pytest.mark.study, pytest.mark.timeout(3600)]

SEEDS = range(101, 111)


@pytest.mark.parametrize("model", DATASHEETS)
def test_the_scale_error_that_is_left(model, publish):
    errors = []
    for seed in range(101, 121):
        sets = [*faulty_imu(model, seed), "sim.imu.bias_deg_s_per_c=0"]
        plain = load(None, sets)
        found = calibrate_imu_simulation(load(None, faulty_imu(model, seed)))
        del found["imu.gyro_bias_deg_s_per_c"]
        head = SwayedHead(sets, Follower(plain), Follower(plain.changed(found)))
        head.rest(10)
        errors.append(head.drive(20, turn_deg=720) / 7.2)
    before, after = np.abs(errors).T
    cells = {"Error in a turn, not calibrated": spread(before, " %", 1), "Calibrated": spread(after, " %", 2)}
    publish("imu.md", f"`{model}`", cells)
    assert after.max() < 0.3


@pytest.mark.parametrize("has_rested", [False, True])
@pytest.mark.parametrize("model", DATASHEETS)
def test_drift_in_five_minutes_of_warm_up(model, has_rested, publish):
    drifts = []
    for seed in SEEDS:
        sets = faulty_imu(model, seed)
        plain = load(None, sets)
        calibrated = plain.changed(calibrate_imu_simulation(plain))
        head = SwayedHead(
            sets, Follower(plain, reads_temperature=False), Follower(plain), Follower(calibrated)
        )
        head.rest(10 if has_rested else 3)
        if has_rested:
            head.drive(60)
            head.rest(10)
        drifts.append(head.drive(300))
    blind, learnt, known = np.abs(drifts).T
    cells = {
        "If the temperature were ignored": spread(blind, "°"),
        "Not calibrated": spread(learnt, "°", 1),
        "Calibrated": spread(known, "°", 1),
    }
    publish("imu.md", f"`{model}`, {'rested' if has_rested else 'from cold'}", cells)
    assert known.max() < blind.max() / 2


@pytest.mark.parametrize(
    ("row", "world"), [("Planar", "sim.friction=coulomb"), ("MuJoCo", "sim.world=mujoco")]
)
def test_what_a_hold_on_a_dry_floor_does_to_the_bias(row, world, publish):
    shifts = []
    for seed, model in zip(range(101, 110), 3 * list(DATASHEETS), strict=True):
        along, across = ((0.05, 0.5), (0.1, 0.4), (0.3, 1.0))[(seed - 101) // 3]
        sets = [world, f"sim.along={along}", f"sim.across={across}", f"imu.model={model}", f"sim.seed={seed}"]
        simulation = SteppedSimulation(load(None, [*sets, "loop.rate_hz=50"]))
        simulation.run(6)
        simulation.drive(heading_deg=60, speed_m_s=0.05, duration_s=5 + seed % 7 / 2)
        simulation.run(4)
        watch, biases = simulation.core.state.estimator.attitude.watch, []
        for _ in range(45):
            biases.append(math.degrees(watch.bias_rad_s[2]))
            simulation.run(1)
        shifts.append(60 * np.abs(np.subtract(biases, biases[0])).max())
    publish("imu.md", row, {"The bias moves by, ° a minute": spread(shifts, digits=2)})
    assert max(shifts) < 0.4


@pytest.mark.parametrize(
    ("row", "faults", "most_deg"),
    [
        ("None", [], 1),
        ("`--inject start:imu-glitch` (1 % of bytes)", ["start:imu-glitch"], 1),
        ("`--inject 5:imu-errors:for=0.3` (in mid-turn)", ["5:imu-errors:for=0.3"], 3),
    ],
    ids=["none", "glitches", "gap"],
)
def test_what_bad_samples_cost_in_heading(row, faults, most_deg, publish):
    trials = []
    for seed in SEEDS[:5]:
        simulation = SteppedSimulation(load(None, [f"sim.seed={seed}", f"sim.faults={faults}"]))
        trials.append(run_trial(simulation, heading_deg=45, speed_m_s=0.05, duration_s=60))
    errors_deg = [trial.figures.heading_error_deg for trial in trials]
    publish("imu.md", row, {"Heading error": spread(errors_deg, "°", 2)})
    assert {trial.outcome for trial in trials} == {"done"}
    assert max(errors_deg) < most_deg


@pytest.mark.parametrize("loop_hz", [50, 25, 15, 10])
@pytest.mark.parametrize(
    ("row", "world"), [("Planar", "sim.friction=coulomb"), ("MuJoCo", "sim.world=mujoco")]
)
def test_what_fewer_samples_cost_a_slow_loop_in_heading(row, world, loop_hz, publish):
    cells = {}
    for imu_hz in (100, 50):
        trials = []
        for seed, model in zip(SEEDS[:6], 2 * list(DATASHEETS), strict=True):
            rates = [f"loop.rate_hz={loop_hz}", f"imu.rate_hz={imu_hz}"]
            simulation = SteppedSimulation(
                load(None, [world, f"imu.model={model}", f"sim.seed={seed}", *rates])
            )
            trials.append(run_trial(simulation, heading_deg=45, speed_m_s=0.05, duration_s=60))
        errors_deg = [trial.figures.heading_error_deg for trial in trials]
        cells[f"IMU at {imu_hz} Hz"] = spread(errors_deg, "°", 1)
        publish("performance.md", f"{row}, loop at {loop_hz} Hz", cells)
        assert {trial.outcome for trial in trials} == {"done"}
        assert max(errors_deg) < 3
