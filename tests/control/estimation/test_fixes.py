import cmath
import math

import msgspec
import numpy as np
import pytest

from robot.core.core import Core
from robot.core.records import Snapshot, Tick
from robot.link.messages import Fix, Stop, Zero
from tests.support.figures import spread
from tests.support.navigation import PATHS, Observer, calibrated, dry, errors, rms_off_path
from tests.support.simulated import driving, ready, said
from tools.lab.trial import run_trial

# Without fixes, this robot ends a metre from the end of BEND: its odometry is short, and its gyro drifts.
ASTRAY = ("sim.across=2", "sim.gyro_drift_deg_s=0.4", "loop.rate_hz=50")
BEND = [(1.2, 0), (2, 1)]
ARENA = (3.0, -2.0, 130.0)


def watched(*sets, **habits):
    simulation = ready(*sets)
    observer = Observer(simulation, **habits)
    simulation.run(10, observer)
    return simulation, observer


@pytest.mark.slow
@pytest.mark.parametrize(
    ("habits", "within_m"),
    [
        ({}, 0.05),
        ({"frame": ARENA, "link": 0, "wild": 0.15, "late_s": (0.1, 1.5)}, 0.1),
        ({"frame": ARENA, "link": 7, "gives": ["position_m"], "noise": (0.005, 0), "rate_hz": 100}, 0.1),
        ({"gives": ["position_m"], "noise": (0.01, 0)}, 0.05),
        ({"rate_hz": 0.4, "late_s": (3, 3), "noise": (0.005, 0.5)}, 0.15),
    ],
    ids=["usual", "head marker, wild and out of order", "fast positions", "positions", "rare and very late"],
)
def test_fixes_bring_a_robot_that_would_stray_to_the_end_of_its_path(habits, within_m):
    simulation, observer = watched(*ASTRAY, **habits)
    trial = run_trial(simulation, observer, path_m=BEND, speed_m_s=0.06)
    assert trial.path.path_end_m < within_m
    assert (simulation.status().fixes, trial.outcome) == ("live", "done")


@pytest.mark.slow
def test_fixes_that_are_only_recorded_leave_it_astray():
    simulation, observer = watched(*ASTRAY, use=False)
    assert run_trial(simulation, observer, path_m=BEND, speed_m_s=0.06).path.path_end_m > 0.7
    assert simulation.status().fixes == "none"


@pytest.mark.slow
def test_when_headings_stop_it_says_so_and_carries_on_with_the_drift_that_it_learnt():
    simulation, observer = watched(*ASTRAY, frame=ARENA, gives=["heading_deg"])
    simulation.drive(heading_deg=0)
    simulation.run(25, observer)
    simulation.run(15)
    status = simulation.status()
    assert (status.state, status.fixes) == ("driving", "lost")
    assert status.warnings[0].startswith("fixes_lost")
    assert len(said(simulation, "warning")) == 1
    assert errors(simulation)[1] < 2.5  # the gyro has drifted by 16°, and by 6° since the last fix
    simulation.run(3, observer)
    assert (simulation.status().fixes, simulation.status().warnings) == ("live", [])


@pytest.mark.slow
def test_a_lasting_jump_is_first_doubted_and_then_followed_with_no_jerk():
    simulation, observer = watched("loop.rate_hz=50", noise=(0.005, 0.5))
    simulation.drive(path_m=[(9, 0)])
    ticks = []
    simulation.run(6, observer)
    observer.frame = (0.0, 0.5, 20.0)
    simulation.run(4, observer)
    assert np.less(errors(simulation), (0.03, 1)).all()
    assert simulation.status().counters["rejected_fixes"] > 15
    simulation.run(9, lambda tick: (observer(tick), ticks.append((tick.outputs, simulation.rig.truth()))))
    seen = 0.5j + complex(*simulation.rig.truth().centre_m) * cmath.rect(1, math.radians(20))
    assert abs(complex(*simulation.status().position_m) - seen) < 0.03
    assert (
        np.abs(np.diff([one.estimates.head_yaw_rad - truth.head_yaw_rad for one, truth in ticks])).max()
        < 0.01
    )
    assert np.abs(np.diff([one.goals_rad for one, _ in ticks], 2, axis=0)).max() < math.radians(1)


@pytest.mark.slow
@pytest.mark.parametrize("fresh", [False, True])
def test_the_frame_outlasts_a_new_zero(fresh):
    simulation, observer = watched("loop.rate_hz=50", "imu.fresh_rest_s=1", frame=ARENA, link=0)
    simulation.drive(heading_deg=60, speed_m_s=0.08, duration_s=8)
    simulation.run(10, observer)
    reply = simulation.drive(fresh=True, duration_s=0.1) if fresh else simulation.send(Zero())
    simulation.run(6, observer)
    assert (reply.refusal, len(said(simulation, "zeroed"))) == (None, 1)
    trial = run_trial(simulation, observer, path_m=[(1, 0)], speed_m_s=0.08)
    assert trial.path.path_end_m < 0.05
    assert simulation.status().counters["rejected_fixes"] < 10


@pytest.mark.slow
def test_a_drive_begun_after_fixes_were_lost_finds_the_frame_anew():
    simulation, observer = watched("loop.rate_hz=50")
    simulation.drive(duration_s=3)
    simulation.run(4, observer)
    simulation.run(3)
    observer.frame = ARENA  # to the robot, the same as being carried there
    trial = run_trial(simulation, observer, path_m=[(1, 0)], speed_m_s=0.08)
    assert (trial.path.path_end_m < 0.06, simulation.status().fixes) == (True, "live")


@pytest.mark.parametrize(
    ("fix", "cause"),
    [
        (Fix(), "position"),
        (Fix(heading_deg=0, link=10), "no link 10"),
        (Fix(heading_deg=0, time_s=1.7e9), "robot's clock"),
    ],
)
def test_a_senseless_fix_is_refused(fix, cause):
    reply = ready().send(fix)
    assert (reply.bad_input, cause in reply.refusal) == (True, True)


def test_a_stuck_tracker_and_stale_fixes_leave_every_estimate_finite():
    simulation = driving("loop.rate_hz=50", speed_m_s=0.1)
    for count in range(600):
        assert simulation.send(Fix(position_m=(1e5, 0), age_s=3600 * (count % 5 == 1))).refusal is None
    simulation.send(Stop())
    assert np.isfinite([*simulation.status().position_m, simulation.status().heading_deg]).all()
    assert len(simulation.core.snapshot()) < 30_000


def test_a_restored_core_carries_on_exactly_with_fixes_on_dry_ground():
    records = []
    believed = ("ground.friction=elliptic", "ground.across=0.5", "loop.rate_hz=50")
    simulation = ready(*believed, on_record=lambda record: records.append(msgspec.json.encode(record)))
    simulation.drive(path_m=BEND)
    simulation.run(7, Observer(simulation, link=2, wild=0.1))
    cores = []
    for record in (msgspec.json.decode(line, type=Tick | Snapshot) for line in records):
        if isinstance(record, Snapshot):
            cores = [*cores[-1:], Core.restore(record.core)]
        for core in cores if isinstance(record, Tick) else ():
            assert msgspec.json.encode(core.step(record.inputs)) == msgspec.json.encode(record.outputs)
    assert cores[0].state.estimator.tracker.turn_rad != 0


@pytest.mark.study
@pytest.mark.parametrize("name", PATHS)
def test_the_example_paths_on_dry_ground_with_a_drifting_gyro(name, publish):
    outcomes, rms_m, ends_m = set(), [], []
    for seed in (1, 2, 3):
        ground = (*dry(0.1, 0.4), f"sim.seed={seed}", "sim.gyro_drift_deg_s=0.1", "loop.rate_hz=50")
        _, surface = calibrated(*ground)
        simulation = ready(
            *ground, *(f"{key}={value}" for key, value in surface.changes("").items() if value)
        )
        trial = run_trial(simulation, Observer(simulation), path_m=PATHS[name])
        outcomes.add(trial.outcome)
        rms_m.append(rms_off_path(PATHS[name], trial.track.positions_m, 0.7 if name == "square" else 0.0))
        ends_m.append(trial.path.path_end_m)
    cell = f"{spread(rms_m, ' m', 2)}; {spread(ends_m, ' m', 2)}"
    publish("navigation.md", "The same, with fixes", {f"`{name}`": cell})
    assert (outcomes, max(rms_m) < 0.15, max(ends_m) < 0.1) == ({"done"}, True, True)
