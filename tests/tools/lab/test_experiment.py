import csv
import json
import signal
import subprocess

import pytest

from robot.errors import InputError
from robot.settings.configuration import load as load_settings
from tests.support.folders import ROOT
from tests.support.service import SNAKEBOT, wait_for
from tests.support.simulated import WITH_STUBBORN_LAW
from tools.lab.experiment.plan import read_experiment
from tools.lab.experiment.settings import check_plan
from tools.lab.fleet.robots import fleet_robot
from tools.logs.arrays import load
from tools.logs.reader import Log
from tools.logs.summary import summarise

QUICK = ("--set=imu.model=mpu6050", "--set=loop.rate_hz=50")
PLAN = """
drive: {gait: open-loop, for: 4}
grid:
  gaits.open-loop.amplitude_deg: [10, 35]
  sim.faults: [[], ["1:mute:servo=2"]]
repeats: 2
"""


def rows(folder):
    with (folder / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def plan(tmp_path):
    def write(text):
        (tmp_path / "plan.yaml").write_text(text)
        return tmp_path / "plan.yaml"

    return write


@pytest.mark.slow
def test_a_simulated_grid_resumes_after_an_interruption_and_flags_failures(snakebot, plan, tmp_path):
    arguments, out = ["experiment", plan(PLAN), *QUICK], tmp_path / "plan-sim"
    with subprocess.Popen([*SNAKEBOT, *arguments, "--jobs=1"], stderr=subprocess.DEVNULL) as first:
        wait_for((out / "results.csv").exists)
        first.send_signal(signal.SIGTERM)  # a shell makes its background jobs ignore SIGINT
    before = rows(out)
    assert 0 < len(before) < 8
    done = snakebot(*arguments, "--json")
    after = rows(out)
    assert (done.returncode, len(json.loads(done.stdout)["failed"])) == (1, 4)
    assert f"of which {8 - len(before)} are" in done.stderr
    assert (after[: len(before)], len({row["trial"] for row in after})) == (before, 8)
    assert all(
        (row["failed"] == "true") == ("servo_silent" in row["reason"]) == ("mute" in row["label"])
        for row in after
    )
    travelled = {
        row["gaits.open-loop.amplitude_deg"]: float(row["x_m"]) for row in after if row["failed"] == "false"
    }
    assert travelled["35"] > 2 * travelled["10"] > 0
    summary = json.loads(snakebot("log", "summary", out / after[0]["log"], "--json").stdout)
    assert (summary["complete"], summary["drives"][0]["label"]) == (True, after[0]["label"])

    other = snakebot("experiment", plan(PLAN.replace("for: 4", "for: 5")), *QUICK)
    assert (other.returncode, "another experiment" in other.stderr, rows(out)) == (2, True, after)


@pytest.mark.slow
def test_on_the_robot_it_waits_for_its_owner_before_each_trial(start_service, snakebot, plan, tmp_path):
    service = start_service(*QUICK, "--set=imu.fresh_rest_s=0.5")
    path = plan("drive: {heading: 0, for: 2}\ngrid: {speed: [0.03, 0.08]}")
    assert (
        snakebot("experiment", path, "--robot", input="\n").returncode == 1
    )  # nobody answers the second pause
    assert (len(rows(tmp_path / "plan-robot")), service.status().state) == (1, "idle")
    assert snakebot("experiment", path, "--robot", input="\n").returncode == 0
    results = {row["label"]: row for row in rows(tmp_path / "plan-robot")}
    assert float(results["speed=0.08"]["x_m"]) > float(results["speed=0.03"]["x_m"])
    assert all(
        (service.paths.logs / row["log"]).exists() and row["source"] == "estimated"
        for row in results.values()
    )
    logged = {each.label: each.began_s for each in summarise(Log(*service.paths.logs.glob("*.mcap"))).drives}
    assert logged == pytest.approx({label: float(row["began_s"]) for label, row in results.items()}, abs=0.01)


def test_the_example_is_shuffled_the_same_way_each_time():
    example = ROOT / "docs/examples/amplitudes.yaml"
    first, second = (read_experiment(example, {}) for _ in range(2))
    order = [first.conditions.index(trial.condition) for trial in first.trials]
    assert (first, sorted(order)) == (second, sorted([*range(6)] * 3))
    assert order != sorted(order)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "must hold"),
        ("grid: {speed: [0.1]}", "drive.for: is missing"),
        ("drive: {for: 1, sped: 1}", "did you mean `speed`"),
        ("drive: {duration: 1}", "drive.duration: unknown option; did you mean `for`"),
        ("grid: {duration_s: [1]}", "grid.duration_s: unknown option; did you mean `for`"),
        ("grid: {for: [1, -1]}", "grid.for: -1 is not allowed"),
        ("drive: {for: 1}\ngrid: {sped: [1]}", "grid.sped: unknown option; did you mean `speed`"),
        ("drive: {for: 1}\ncalibrate: true", "calibrate: belongs under `drive:`"),
        ("drive: {for: 1}\nfleet: 0", "fleet.robots: 0 is not allowed"),
        ("drive: {for: 1}\nfleet: 1000\nrepeats: 11", "11,000 trials with its repeats and robots"),
        ("drive: {for: 1}\ngrid: {speed: 0.1}", "grid.speed: give a list"),
        ("drive: {for: 1}\ngrid: {speed: [1, 1]}", "repeats a value"),
        (
            "drive: {for: 1}\nrepeats: 101\ngrid: {heading: " + str([*range(100)]) + "}",
            "over the limit of 10,000",
        ),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(plan, text, words):
    with pytest.raises(InputError, match=rf"plan\.yaml.*{words}"):
        read_experiment(plan(text), {})


@pytest.mark.parametrize(
    "grid", ["gaits.serpentine.amplitude: [1]", "law: [2016, 2017]", "ground.across: [1, -1]"]
)
def test_a_wrong_setting_is_found_before_any_trial(snakebot, plan, tmp_path, grid):
    done = snakebot("experiment", plan(f"drive: {{for: 1}}\ngrid: {{{grid}}}"))
    assert (done.returncode, "plan.yaml" in done.stderr, (tmp_path / "plan-sim").exists()) == (2, True, False)


@pytest.mark.slow
def test_a_trial_that_misses_its_heading_is_flagged_and_keeps_its_figures(snakebot, plan, tmp_path):
    text = "drive: {heading: -60, speed: 0.1, for: 18}\ngrid: {law: [default, stubborn]}"
    done = snakebot("experiment", plan(text), *(f"--set={each}" for each in WITH_STUBBORN_LAW), "--jobs=1")
    sound, stuck = sorted(rows(tmp_path / "plan-sim"), key=lambda row: row["label"])
    assert (done.returncode, stuck["failed"], sound["failed"]) == (1, "true", "false")
    assert stuck["reason"].startswith("Missed the heading")
    assert float(stuck["course_error_deg"]) > 40 > float(sound["course_error_deg"])
    assert float(sound["energy_j_m"]) > 0
    assert "true_x_m" in load(tmp_path / "plan-sim" / sound["log"]).ticks


def test_points_that_are_spelt_apart_keep_rows_of_their_own(plan):
    trials = read_experiment(plan("drive: {for: 1}\ngrid: {law: [2016, '2016']}"), {}).trials
    assert len({trial.name for trial in trials}) == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("drive: {for: 1}\nfleet: 2", "robots are simulated"),
        ("drive: {for: 1, calibrate: yes}", "ground.surface"),
        ("drive: {for: 1}\ngrid: {calibrate: [no, yes]}", "only in simulation; leave it out with --robot"),
    ],
)
def test_what_only_a_simulation_can_do_is_refused_on_the_robot(plan, text, words):
    with pytest.raises(InputError, match=words):
        check_plan(read_experiment(plan(text), {}), load_settings(), plan(text), on_robot=True)


@pytest.mark.slow
def test_a_grid_runs_over_the_fleet_with_the_users_law_but_not_their_body(snakebot, plan, tmp_path):
    (own := tmp_path / "own.yaml").write_text(
        f"profile: orthogonal\nplugins: [{ROOT}/tests/support/stubborn_law.py]"
    )
    path = plan("drive: {law: stubborn, for: 1}\nfleet: {robots: 1, first_seed: 18}")
    done = snakebot("experiment", path, "--config", own, "--set=loop.rate_hz=20", "--json")
    (row,) = rows(tmp_path / "plan-sim")
    assert (row["failed"], row["robot"], json.loads(done.stdout)["groups"][0]["robots"]) == ("false", "18", 1)
    context, robot = load(tmp_path / "plan-sim" / row["log"]).context, fleet_robot(18)
    assert context.settings["body"]["link_length_m"] == robot["body.link_length_m"]
    assert (context.sim["world"], context.sim["seed"], context.settings["loop"]["rate_hz"]) == (
        "mujoco",
        18,
        20,
    )
    assert context.settings["imu"]["gyro_scale"] != 1  # its builder has calibrated it


@pytest.mark.slow
def test_a_ground_is_calibrated_in_a_grid_or_saved_for_one(snakebot, plan, tmp_path):
    (own := tmp_path / "own.yaml").write_text(
        "{loop.rate_hz: 20, imu.model: mpu6050, imu.fresh_rest_s: 1, gaits.serpentine.speed_m_s: 0.09, "
        "sim.across: 3, body.joints: [{id: 1}, {id: 2}, {id: 3}, {id: 4}, {id: 5}]}"
    )
    saving = ("sim", "--config", own, "--calibrate", "--for=2", "--json", "--save")
    alone = json.loads(snakebot(*saving, "grippy").stdout)
    assert alone["calibration"]["across"] > 2
    assert load_settings().settings.ground.surface is None  # the real robot does not take it up
    assert (
        load_settings(None, ["ground.surface=grippy"]).settings.ground.across
        == alone["calibration"]["across"]
    )

    snakebot("experiment", plan("drive: {for: 2}\ngrid: {calibrate: [no, yes]}"), "--config", own, "--jobs=1")
    speeds_m_s = {row["calibrate"]: float(row["speed_m_s"]) for row in rows(tmp_path / "plan-sim")}
    assert speeds_m_s["true"] == pytest.approx(alone["speed_m_s"], rel=1e-6) != speeds_m_s["false"]

    saved = tmp_path / "state/calibration.json"
    saved.write_text(measured := saved.read_text().replace("simulated slalom", "slalom"))
    refused = snakebot(*saving, "grippy")
    assert (refused.returncode, "another name" in refused.stderr, saved.read_text()) == (2, True, measured)
