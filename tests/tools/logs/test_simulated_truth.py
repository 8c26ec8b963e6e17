"""The truth that the log of a simulated robot holds beside its estimates."""

import csv
import math

import numpy as np
import pytest

from robot.settings.configuration import load as load_settings
from tests.support.logs import log_command, log_json
from tests.support.service import wait_for
from tests.support.simulated import QUICK
from tools.client import Robot
from tools.lab.trial import run_trial
from tools.logs.arrays import load
from tools.logs.plot import plot
from tools.logs.reader import Log
from tools.sim.client import SimulatedRobot
from tools.sim.log_writer import LogWriter
from tools.sim.remote import RemoteRobot
from tools.sim.simulation import Simulation

pytestmark = pytest.mark.slow

MISJUDGED = (*QUICK, "loop.rate_hz=25", "ground.along=0.1", "ground.across=1", "sim.across=0.4")
TRUE = ["true_x_m", "true_y_m", "true_heading_rad", "true_speed_m_s"]


def recorded(path, work, *sets):
    configuration = load_settings(None, [*MISJUDGED, f"paths.state={path.parent}", *sets])
    with LogWriter(path, configuration) as log:
        return work(Simulation(configuration, log.write, log.witness))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The log and the trial of a drive whose gyro drifts, on ground that it misjudges."""
    path = tmp_path_factory.mktemp("truth") / "run.mcap"
    fields = {"heading_deg": 30, "speed_m_s": 0.1, "duration_s": 24, "label": "drifting"}
    return path, recorded(path, lambda one: run_trial(one, **fields), "sim.gyro_drift_deg_s=0.8")


def test_the_summary_gives_the_figures_of_sim_and_what_the_robot_believed(run):
    path, trial = run
    (drive,) = log_json("summary", path)["drives"]
    for key in (key for key in trial.figures.__struct_fields__ if not key.startswith("settle")):
        share = 0.15 if key == "energy_j_m" else 0.05  # the servos' readings, against the world's
        assert drive[key] == pytest.approx(getattr(trial.figures, key), rel=share, abs=0.002), key
        assert drive["sources"][key] == ("measured" if key == "steering_effort_deg" else "truth")
    assert drive["estimates"]["speed_m_s"] > 1.3 * drive["speed_m_s"]
    assert drive["estimates"]["heading_error_deg"] < 3 < 10 < drive["heading_error_deg"]


def test_a_miss_that_only_the_truth_shows_fails_the_trial_and_is_told_from_the_log(run):
    path, trial = run
    assert (trial.outcome, trial.reason.endswith("the robot itself did not notice")) == ("failed", True)
    shown = log_command("summary", path).stdout
    assert "done: Drove for 24 s.\nMissed the heading of 30° by 1" in shown
    assert "truth; estimated 0." in shown


def test_the_truth_is_exported_and_drawn_and_leaves_the_replay_exact(run, tmp_path):
    (path, trial), table, page = run, tmp_path / "run.csv", tmp_path / "run.html"
    log_command("export", path, "-o", table)
    with table.open() as file:
        last = list(csv.DictReader(file))[-1]
    assert [float(last[name]) for name in TRUE[:2]] == pytest.approx(trial.figures.displacement_m, abs=0.01)
    ticks = load(path, TRUE).ticks
    assert ticks["true_speed_m_s"][-200:].mean() == pytest.approx(trial.figures.forward_speed_m_s, rel=0.05)

    figure = plot([Log(path)], ["path", "true_heading"], [], 6.5)
    assert [text.get_text().strip() for text in figure.legends[0].get_texts()] == [
        "drifting",
        "truth",
        "estimated",
    ]
    true, estimated = (line.get_xydata()[-1] for line in figure.axes[0].lines)
    assert math.dist(true, trial.figures.displacement_m) < 0.01 < 0.3 < math.dist(true, estimated)
    log_command("report", path, "-o", page)
    assert page.read_text().count("&quot;label&quot;:&quot;truth&quot;") == 4
    assert log_json("replay", path)["largest_difference_counts"] == 0


def test_the_truth_counts_from_where_the_robot_does(tmp_path):
    def work(simulation):
        robot, times_s = SimulatedRobot(simulation), []
        robot.drive(heading_deg=60, speed_m_s=0.1, duration_s=10)
        robot.wait()
        from_start_m = math.hypot(*robot.truth().centre_m)
        robot.zero()
        times_s.append(robot.status().time_s)
        robot.drive(fresh=True, duration_s=0.1)
        times_s.append(robot.wait().time_s)
        return from_start_m, times_s

    from_start_m, times_s = recorded(tmp_path / "run.mcap", work, "imu.fresh_rest_s=0.5")
    ticks = load(tmp_path / "run.mcap", TRUE).ticks
    zeroed, fresh = (
        [np.interp(time_s, ticks["time_s"], ticks[name]) for name in TRUE[:3]] for time_s in times_s
    )
    assert ticks["true_heading_rad"].max() > 0.9
    assert (math.hypot(*zeroed[:2]), zeroed[2]) == pytest.approx((from_start_m, 0), abs=0.005)
    assert zeroed[1] < 0  # the place has turned with the heading
    assert fresh == pytest.approx([0, 0, 0], abs=0.02)


def test_the_service_logs_the_truth_of_its_mock_robot(start_service):
    service = start_service(*(f"--set={each}" for each in MISJUDGED))
    with Robot() as robot, RemoteRobot(service.paths) as world:
        robot.drive(speed_m_s=0.1, duration_s=4)
        robot.wait()
        robot.relax()
        began_s = robot.status().time_s
        wait_for(lambda: robot.status().time_s > began_s + 1)
        truth = world.truth()
    service.close()
    (path,) = service.paths.logs.glob("*.mcap")
    ticks = load(path, TRUE).ticks
    x_m, y_m, heading_rad = (ticks[name][np.isfinite(ticks[name])][-1] for name in TRUE[:3])
    assert x_m > 0.03
    assert (x_m, y_m, heading_rad) == pytest.approx(
        (*truth.centre_m, math.radians(truth.heading_deg)), abs=0.02
    )
    assert log_json("summary", path)["drives"][0]["sources"]["speed_m_s"] == "truth"
