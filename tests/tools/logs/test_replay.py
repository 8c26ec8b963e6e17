import csv
import json

import msgspec
import pytest
from msgspec.structs import replace

from robot.core.records import Snapshot
from robot.errors import InputError
from robot.recorder import writer
from tests.support.logs import eventful, log_command, log_json, simulate, ticks_of, write_log

PLUGIN = """
from pathlib import Path
from control.gaits.open_loop import OpenLoop

Path(__file__).with_suffix(".ran").touch()

class Mine(OpenLoop):
    name = "mine"
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_log(tmp_path_factory.mktemp("replay") / "run.mcap", eventful())


def test_a_run_with_faults_retuning_and_gait_changes_replays_exactly_in_another_process(path, snakebot):
    done = snakebot("log", "replay", path, "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert (result["first_difference"], result["tolerance_counts"]) == (None, 0)
    assert result["ticks"] == len(ticks_of(eventful().records))


def test_it_replays_exactly_from_the_snapshot_after_each_gap(tmp_path):
    records = eventful().records
    snapshots = [record.number for record in records if isinstance(record, Snapshot)]
    lost = {number - back for number in snapshots[1:] for back in range(1, 6)}
    kept = [record for record in records if record.number not in lost]
    path = write_log(tmp_path / "gaps.mcap", eventful(), kept)
    result = log_json("replay", path)
    assert (result["first_difference"], result["ticks"]) == (None, len(ticks_of(kept)))
    summary = log_json("summary", path)
    assert summary["dropped_ticks"] == len(lost)
    assert [drive["gait"] for drive in summary["drives"]] == ["serpentine", "open-loop", "open-loop"]


def test_one_count_is_a_difference_on_the_same_machine_but_not_on_another(tmp_path, monkeypatch):
    records = eventful().records[:400]
    tick = ticks_of(records)[-20]
    counts = [tick.outputs.goal_counts[0] + 1, *tick.outputs.goal_counts[1:]]
    records[records.index(tick)] = replace(tick, outputs=replace(tick.outputs, goal_counts=counts))
    result = log_command("replay", write_log(tmp_path / "here.mcap", eventful(), records))
    assert result.exit_code == 1
    assert f"The first is tick {tick.number}," in result.stdout
    monkeypatch.setattr(writer, "platform_in_use", lambda: {"machine": "elsewhere"})
    assert log_command("replay", write_log(tmp_path / "there.mcap", eventful(), records)).exit_code == 0


def test_set_shows_what_other_gains_would_have_commanded(path, tmp_path):
    result = log_json(
        "replay", path, "--set", "gaits.open-loop.amplitude_deg=20", "-o", tmp_path / "goals.csv"
    )
    third = log_json("summary", path)["drives"][2]  # the second already had that amplitude
    assert third["began_s"] <= result["first_difference"]["time_s"] < third["began_s"] + 1
    with (tmp_path / "goals.csv").open() as file:
        last = list(csv.DictReader(file))[-1]
    widest = [
        max(abs(float(last[f"{side}_goal_rad.{at}"])) for at in range(1, 10))
        for side in ("recorded", "replayed")
    ]
    assert widest[1] / widest[0] == pytest.approx(20 / 35, abs=0.03)


def test_set_holds_against_the_settings_of_a_recorded_drive(path):
    result = log_json("replay", path, "--set", "gaits.open-loop.amplitude_deg=35")
    second = log_json("summary", path)["drives"][1]
    assert second["began_s"] <= result["first_difference"]["time_s"] < second["began_s"] + 1


def test_a_settings_file_counts_only_when_it_is_named_on_the_command_line(tmp_path, monkeypatch):
    path = write_log(tmp_path / "short.mcap", eventful(), eventful().records[:350])
    (tmp_path / "gains.yaml").write_text("servo: {lag_s: 0.1}\nloop: {rate_hz: 200}\n")
    monkeypatch.setenv("SNAKEBOT_CONFIG", str(tmp_path / "gains.yaml"))
    assert log_command("replay", path).exit_code == 0
    assert log_json("replay", path, "--config", tmp_path / "gains.yaml")["changes"] == {"servo.lag_s": 0.1}
    with pytest.raises(InputError, match="no world"):
        log_command("replay", path, "--set", "sim.seed=2")


def test_only_plugins_that_the_user_names_are_run(tmp_path, snakebot):
    theirs, mine = tmp_path / "theirs.py", tmp_path / "mine.py"
    for plugin in (theirs, mine):
        plugin.write_text(PLUGIN)
    simulation, records = simulate(f"plugins=[{theirs}]")
    assert not simulation.drive(gait="mine").refusal
    simulation.run(1)
    core = msgspec.json.decode(records[0].core)
    core["state"]["tuned"] = {"plugins": [str(theirs)], "plugins.0": str(theirs)}
    records[0] = replace(records[0], core=msgspec.Raw(msgspec.json.encode(core)))
    path = write_log(tmp_path / "run.mcap", simulation, records)
    theirs.with_suffix(".ran").unlink()

    refused = snakebot("log", "replay", path)
    assert refused.returncode == 2
    assert "theirs.py" in refused.stderr
    assert snakebot("log", "replay", path, "--set", f"plugins=[{mine}]").returncode == 0
    assert mine.with_suffix(".ran").exists()
    assert not theirs.with_suffix(".ran").exists()
