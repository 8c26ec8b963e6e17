import csv
import json
import signal
import subprocess

import pytest

from robot.errors import InputError
from tests.support.folders import ROOT
from tests.support.service import SNAKEBOT, wait_for
from tests.support.simulated import WITH_STUBBORN_LAW
from tools.lab.experiment.plan import read_experiment
from tools.logs.arrays import load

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
