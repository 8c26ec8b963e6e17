"""An experiment's table by group, reading it back, and scoring it again."""

import csv
import io
import json

import pytest
from click.testing import CliRunner
from scipy import stats

from robot.errors import InputError, RunError
from robot.settings.configuration import load
from tools.analysis.confidence import half_width
from tools.analysis.figures import Figures
from tools.cli import snakebot
from tools.lab.experiment.groups import group_trials
from tools.lab.experiment.plan import read_experiment
from tools.lab.experiment.rescoring import rescore
from tools.lab.experiment.results import Result, Results
from tools.lab.trial import run_trial
from tools.sim.log_writer import LogWriter
from tools.sim.simulation import Simulation

PLAN = "drive: {for: 40, heading: 45}\ngrid: {speed: [0.125, 0.05, -0.05]}\nrepeats: 3"


def command(*arguments):
    return CliRunner().invoke(snakebot, list(map(str, arguments)), catch_exceptions=False)


def planned(folder, text):
    (folder / "plan.yaml").write_text(text)
    plan = read_experiment(folder / "plan.yaml", {})
    return plan, Results.resume(folder, plan)


def turn(settle_s, error_deg, failure=None):
    return Result(failure, Figures(heading_error_deg=error_deg, settle_3pct_s=settle_s), "truth")


@pytest.fixture
def plan(tmp_path):
    """With its results: all settle at one speed, most at the next, and at the last one trial alone ends well."""
    plan, results = planned(tmp_path, PLAN)
    outcomes = {
        0.125: [turn(9.0, 0.1), turn(10.0, 0.2), turn(11.0, 0.6)],
        0.05: [turn(5.0, 0.25), turn(7.0, 0.5), turn(None, 30.0, "Missed the heading of 45°")],
        -0.05: [turn(4.0, 1.0), turn(0.0, 3.0, "servo_silent"), Result("=refused", Figures(), "truth")],
    }
    for trial in plan.trials:
        results.add(trial, outcomes[trial.condition.values["speed"]][trial.repeat - 1])
    return plan


@pytest.mark.parametrize("count", [2, 3, 10, 10_000])
def test_the_interval_is_students(count):
    values = [index**0.5 for index in range(count)]
    assert half_width(values) == pytest.approx(stats.t.ppf(0.975, count - 1) * stats.sem(values), rel=1e-6)


def test_no_mean_skips_a_trial_that_never_settled_or_that_failed(plan, tmp_path):
    reverse, slow, quick = groups = json.loads(command("results", tmp_path, "--json").stdout)["groups"]
    assert [(each["trials"], each["failed"], each["settled"]) for each in groups] == [
        (3, 2, 1),
        (3, 1, 2),
        (3, 0, 3),
    ]
    assert quick["figures"]["settle_3pct_s"] == pytest.approx(
        {"count": 3, "mean": 10, "low": 7.5159, "high": 12.4841, "median": 10}, abs=1e-4
    )
    assert slow["figures"]["settle_3pct_s"] == {
        "count": 2,
        "mean": None,
        "low": None,
        "high": None,
        "median": 7,
    }
    assert slow["figures"]["heading_error_deg"]["mean"] == 10.25
    assert reverse["figures"]["settle_3pct_s"]["median"] is None

    shown = [" ".join(line.split()) for line in command("results", tmp_path).stdout.splitlines()]
    assert shown[1:4] == [
        "speed=-0.05 3 2 1 of 3 never in 2 2 ± 13 (2 of 3) truth",
        "speed=0.05 3 1 2 of 3 median 7.0 10 ± 42 truth",
        "speed=0.125 3 0 3 of 3 10.0 ± 2.5 0.30 ± 0.66 truth",
    ]
    with (tmp_path / "groups.csv").open(newline="") as file:
        means = {
            row["speed"]: row["mean"] for row in csv.DictReader(file) if row["figure"] == "settle_3pct_s"
        }
    assert means == {"-0.05": "", "0.05": "", "0.125": "10"}
    assert ",'=refused," in (tmp_path / "results.csv").read_text()


@pytest.mark.parametrize("repeats", [1, 3])
def test_one_trial_or_copies_of_it_give_no_interval(tmp_path, repeats):
    plan, results = planned(tmp_path, f"drive: {{for: 1}}\nsettings: {{sim.seed: 4}}\nrepeats: {repeats}")
    for trial in plan.trials:
        results.add(trial, turn(9.1, 0.1))
    figure = group_trials(results)[0].figures["settle_3pct_s"]
    assert (figure.mean, figure.low, figure.high) == (pytest.approx(9.1), None, None)


def test_over_the_fleet_the_robots_are_the_sample_and_not_their_repeats(tmp_path):
    plan, results = planned(tmp_path, "drive: {for: 1}\nfleet: {robots: 3, first_seed: 9}\nrepeats: 4")
    for trial in plan.trials:
        results.add(trial, turn(trial.robot + (trial.repeat - 2.5) / 10, 0.1))
    (group,) = group_trials(Results.read(results.path))
    assert (group.trials, group.robots, len({trial.seed for trial in plan.trials})) == (12, 3, 12)
    assert group.figures["settle_3pct_s"].high == pytest.approx(12.4841, abs=1e-4)


def resaved(path, cell=str, separator=",", arrange=list):
    with path.open(newline="") as file:
        rows = arrange([list(map(cell, row)) for row in csv.reader(file)])
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    path.write_text(text.getvalue(), encoding="utf-8-sig", newline="")


def in_german(cell):
    is_number = cell.lstrip("-").replace(".", "").isdecimal()
    return (
        cell.replace(".", ",")
        if is_number
        else {"true": "WAHR", "false": "FALSCH"}.get(cell, cell.lstrip("'"))
    )


def test_a_table_that_a_spreadsheet_has_sorted_and_saved_resumes_with_its_owners_notes(plan, tmp_path):
    path, before = tmp_path / "results.csv", command("results", tmp_path, "--json").stdout
    original = path.read_text().splitlines()

    def arrange(rows):
        return [[*rows[0], "notes", ""], *([*row, "007", ""] for row in sorted(rows[1:])), [""] * 9]

    resaved(path, in_german, ";", arrange)
    after = command("results", tmp_path, "--json").stdout
    assert json.loads(after)["groups"] == json.loads(before)["groups"]
    Results.resume(tmp_path, plan).save()
    assert path.read_text().splitlines() == [
        f"{original[0]},notes",
        *(f"{each},007" for each in sorted(original[1:])),
    ]


@pytest.mark.parametrize(
    ("arrange", "words"),
    [
        (lambda rows: [["My results"], *rows], "line 1 begins with 'My results'"),
        (lambda rows: [*rows, ["Mean", "", "", "3"]], "line 11: 'Mean' is not a trial's name"),
        (lambda rows: [*rows, rows[1]], "line 11: the trial .* is there twice"),
        (lambda rows: [*rows[:-1], rows[-1][:8]], "line 10: it is cut short"),
        (lambda rows: [row[:5] + row[6:] for row in rows], "no column `reason`"),
        (
            lambda rows: [[*row[:6], row[6].replace("11", "#REF!"), *row[7:]] for row in rows],
            "settle_3pct_s: '#REF!'",
        ),
        (lambda rows: [rows[0], [*rows[1][:14], "2", *rows[1][15:]]], "has format 2.*upgrade"),
        (lambda rows: [], "is empty"),
    ],
)
def test_a_table_that_cannot_be_read_for_certain_is_refused_with_its_cause(plan, tmp_path, arrange, words):
    resaved(tmp_path / "results.csv", arrange=arrange)
    with pytest.raises(InputError, match=words):
        Results.resume(tmp_path, plan)


def test_a_simulation_is_not_scored_again(plan, tmp_path):
    with pytest.raises(InputError, match="the truth already"):
        rescore(Results.read(tmp_path / "results.csv"), [])


@pytest.mark.slow
def test_fixes_score_each_repeat_again_and_a_trial_without_any_keeps_its_estimates(tmp_path):
    plan, results = planned(tmp_path, "drive: {for: 4, heading: 0, speed: 0.1}\nrepeats: 3")
    small = {"loop.rate_hz": 20, "imu.model": "mpu6050", "body.joints": [{"id": id} for id in range(1, 6)]}
    log, configuration = tmp_path / "000001-abcd.mcap", load(None, small)
    with LogWriter(log, configuration) as writer:  # shown no truth, as a real robot's is not
        simulation = Simulation(configuration, writer.write)
        for trial in plan.trials:
            ended = run_trial(simulation, **trial.condition.fields)
            results.add(trial, Result(None, ended.figures, "estimated", log.name, ended.began_s))
    first, second, third = before = [dict(row) for row in Results.read(results.path).rows.values()]
    with pytest.raises(RunError, match="nothing is changed"):
        command("results", tmp_path, "--rescore", log)

    # The tracker was started anew for each trial. It saw a heading in the first, and missed the third.
    (tracked := tmp_path / "tracked").mkdir()
    for row, speed_m_s, heading in ((first, 0.07, ",0"), (second, 0.09, "")):
        lines = (f"{tenth / 10},{speed_m_s * tenth / 10:.4f},0{heading}" for tenth in range(41))
        (table := tmp_path / "tracker.csv").write_text(
            "\n".join(["time,x,y" + ",heading" * bool(heading), *lines])
        )
        copy = tracked / f"{row['trial']}.mcap"
        command("log", "add-fixes", log, table, "--offset", row["began_s"], "-o", copy)
    done = command("results", tmp_path, "--rescore", tracked, "--json")
    after = list(Results.read(results.path).rows.values())
    assert [row["source"] for row in after] == ["measured", "measured travel", "estimated"]
    assert [row["speed_m_s"] for row in after[:2]] == pytest.approx([0.07, 0.09], rel=0.01)
    assert after[0]["heading_error_deg"] != first["heading_error_deg"]
    assert (after[1]["heading_error_deg"], after[2]) == (second["heading_error_deg"], third)
    assert f"{third['trial']} (plan) keeps its estimates: no fixes" in done.stderr
    assert json.loads(done.stdout)["groups"][0]["sources"] == {
        "estimated": 1,
        "measured": 1,
        "measured travel": 1,
    }
    assert list(Results.read(tmp_path / "results.csv.bak").rows.values()) == before

    # Without the times, as in an older table, repeats in one log are not guessed at.
    resaved(results.path, arrange=lambda rows: [row[:-1] for row in rows])
    with pytest.raises(RunError, match="nothing is changed"):
        command("results", tmp_path, "--rescore", tracked)
