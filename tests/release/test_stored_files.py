"""The files that a release wrote or read still mean the same."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.release.facts import DATA, RELEASES, SAMPLES, SETTINGS, answer, by_dotted_key, run, serving
from tools.logs.arrays import load

EXPERIMENT = f"experiment {DATA}/experiment.yaml --set sim.across=0.8 --out results"

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def settings_in_force(options):
    answer(f"sim --for 0.1 --log settings.mcap {options}")
    context = load("settings.mcap").context
    return by_dotted_key(context.settings | {"sim": context.sim})


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def holds(now, before):
    """Equal, but for keys that were added."""
    if isinstance(before, dict):
        return all(key in now and holds(now[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before


@each_release
def test_a_file_with_every_settings_key_is_taken_up(release):
    before = yaml.safe_load((release / "every_setting.yaml").read_text())
    now = settings_in_force(f"--config {release}/every_setting.yaml")
    assert [key for key, value in before.items() if not holds(now, {key: value})] == []


def test_an_owners_settings_file_lies_over_its_profile():
    now = settings_in_force(f"--config {DATA}/robot.yaml --gait wiggle --set body.joints.2.sign=-1")
    assert [joint["axis"] for joint in now["body.joints"]] == ["yaw", "pitch"] * 8
    assert (now["body.joints"][2]["sign"], now["imu.address"], now["loop.rate_hz"]) == (-1, 0x68, 20)
    assert (now["gaits.serpentine.amplitude_deg"], now["gaits.wiggle.amplitude_deg"]) == (40, 30)


def test_a_service_takes_up_the_calibration_tuning_latch_and_token():
    shutil.copytree(SAMPLES / "state1", ".", dirs_exist_ok=True)
    saved = json.loads(Path("calibration.json").read_text())
    body = {"body.joints": [{"id": joint["id"]} for joint in saved["joints"]]}
    Path("settings.yaml").write_text(yaml.safe_dump(yaml.safe_load(SETTINGS) | body))
    Path("estop").touch()
    Path("token").write_text("the-owners-own-token\n")
    with serving(web=True) as service:
        service.wait_for_status(lambda status: status.parts.get("web", {}).get("link"), "the link")
        now, status = answer("tune get"), answer("status")
    expected = by_dotted_key({"servo": saved["servo"], "ground": saved["surfaces"]["carpet"]["ground"]})
    expected |= {"body.joints": saved["joints"], "imu.mounting_deg": [180, 0, 90], "ground.surface": "carpet"}
    expected |= {"gaits.serpentine.steer_gain": 1.5, "safety.hold_s": 20}
    assert [key for key, value in expected.items() if not holds(now, {key: value})] == []
    assert status["state"] == "estop"
    assert status["parts"]["web"]["link"].endswith("/?token=the-owners-own-token")


def test_the_kept_log_loads_with_its_values():
    facts = json.loads((SAMPLES / "format1.json").read_text())
    log = load(SAMPLES / "format1.mcap", ["goal_count"])
    assert log.complete
    assert (len(log.ticks["time_s"]), len(log.events["text"])) == (facts["ticks"], facts["events"])
    assert np.nansum(log.ticks["goal_count"]) == facts["sum_of_goal_counts"]
    assert (log.fixes["x_m"].tolist(), log.context.settings["loop"]["rate_hz"]) == ([0.5], 25)


@each_release
def test_the_kept_ground_drive_gives_the_same_friction(release):
    before = yaml.safe_load((release / "ground_fit.yaml").read_text())
    shutil.copy(release / "ground_drive.json", ".")
    now = answer(f"calibrate ground --distance {before.pop('distance_m')}")
    assert {key: now[key] for key in before} == pytest.approx(before, rel=0.05)


@each_release
def test_a_half_finished_experiment_resumes_with_the_same_trials(release):
    header, *lines = (release / "results.csv").read_bytes().splitlines(keepends=True)
    half = len(lines) // 2
    Path("results").mkdir()
    Path("results/results.csv").write_bytes(b"".join([header, *lines[:half]]))
    done = run(EXPERIMENT)
    assert done.returncode == 0, done.stderr
    before, now = rows_of(release / "results.csv"), rows_of("results/results.csv")
    assert holds(now[:half], before[:half])
    assert sorted(row["trial"] for row in now) == sorted(row["trial"] for row in before)
    assert len(list(Path("results").rglob("*.mcap"))) == len(lines) - half  # no trial ran twice
