"""A law's own settings and signals, and the files that a plugin's settings name."""

import csv
import json

import pytest

from robot.errors import InputError
from robot.link.messages import Tune
from tests.support.simulated import driving, ready, run_beside_a_twin

PLUGIN = """
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from snakebot.plugin import Action, Default, Gait, Section, about, within

class Gains(Section, frozen=True):
    offset_rad: Annotated[float, within(-1, 1, "The steady offset")] = 0.05
    table: Annotated[Path, about("More of it")] = Path("usual.txt")

class Steady(Default):
    name, settings_type = "steady", Gains

    def __init__(self, settings, model):
        super().__init__(settings, model)
        self._more_rad = float(self.files["table"])

    def body(self, crawl, now):
        now.signals["asked_rad"] = self.own_settings.offset_rad + self._more_rad
        return now.signals["asked_rad"]

class Shape(Section, frozen=True):
    angle: Path | None = None

class Nothing(msgspec.Struct):
    pass

class Held(Gait):
    name, settings_type, state_type = "held", Shape, Nothing

    def start(self, senses, goal):
        return Nothing()

    def step(self, state, senses, goal):
        return Action(np.full(9, float(self.files.get("angle", 0))))
"""


@pytest.fixture
def config(tmp_path):
    """A settings file, whose plugin and whose own table are each in a folder of their own."""
    for name, text in {
        "plugins/mine.py": PLUGIN,
        "plugins/usual.txt": "0.01",
        "robot/own.txt": "0.02",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def write(more=""):
        (path := tmp_path / "robot/robot.yaml").write_text(
            f"plugins: [../plugins/mine.py]\nloop: {{rate_hz: 25}}\n{more}"
        )
        return str(path)

    return write


def test_a_law_is_tuned_as_it_steers_and_its_signal_is_logged_and_replayed(config):
    simulation = driving(config=config("laws: {steady: {offset_rad: 0.1}}"), law="steady", seconds=3)
    assert simulation.status().signals["asked_rad"] == pytest.approx(0.11)
    assert simulation.send(Tune(settings={"laws.steady.offset_rad": -0.1})).refusal is None
    run_beside_a_twin(simulation, 3)
    assert simulation.status().signals["steer_rad"] == pytest.approx(-0.09, abs=0.002)


def test_a_file_is_found_from_where_it_was_named(config, tmp_path, monkeypatch):
    named = config("laws: {steady: {table: own.txt}}\ngaits: {held: {angle: own.txt}}")
    monkeypatch.chdir(tmp_path)
    assert driving(config=named, law="steady", seconds=0.2).status().signals["asked_rad"] == pytest.approx(
        0.07
    )
    assert driving(config=named, gait="held").last_tick.outputs.goals_rad == pytest.approx([0.02] * 9)
    simulation = driving("laws.steady.table=plugins/usual.txt", config=named, law="steady", seconds=0.2)
    assert simulation.status().signals["asked_rad"] == pytest.approx(0.06)


def test_the_loop_never_goes_to_the_disk_for_it(config, tmp_path):
    simulation = ready(config=config())
    (tmp_path / "plugins/usual.txt").unlink()
    assert simulation.drive(law="steady", settings={"laws.steady.offset_rad": 0.2}).refusal is None
    simulation.run(0.2)
    assert simulation.status().signals["asked_rad"] == pytest.approx(0.21)
    refusal = simulation.send(Tune(settings={"laws.steady.table": str(tmp_path / "robot/own.txt")})).refusal
    assert "laws.steady.table" in refusal and "only at start-up" in refusal


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("laws: {steady: {offset_rad: 2}}", "robot.yaml: laws.steady.offset_rad: 2 is not allowed"),
        ("laws: {steady: {ofset_rad: 0}}", "did you mean `offset_rad`"),
        ("laws: {stedy: {offset_rad: 0}}", "laws.stedy: there is no such law"),
        ("laws: {default: {up1: 3}}", "its gains are under `gaits.serpentine`"),
        (
            "laws: {steady: {table: lost.txt}}",
            r"robot.yaml: laws.steady.table: there is no file .*robot/lost.txt",
        ),
        ("laws: {steady: {table: 3}}", "3 is not allowed; give a file's name"),
    ],
)
def test_a_wrong_setting_is_named(config, more, said):
    with pytest.raises(InputError, match=said):
        ready(config=config(more))


def test_gaits_lists_them_and_an_experiment_sweeps_them(config, snakebot, tmp_path):
    assert "laws.steady.offset_rad: 0.05" in snakebot("gaits", "--config", config()).stdout
    (tmp_path / "none.txt").write_text("0")
    (plan := tmp_path / "sweep.yaml").write_text(
        "drive: {law: steady, for: 6, speed: 0.1}\nsettings: {laws.steady.table: none.txt, imu.fresh_rest_s: 1}\n"
        "grid: {laws.steady.offset_rad: [-0.15, 0.15]}\n"
    )
    results = json.loads(snakebot("experiment", plan, "--config", config(), "--json").stdout)["results"]
    with open(results) as file:  # noqa: PTH123
        sideways_m = {row["laws.steady.offset_rad"]: float(row["y_m"]) for row in csv.DictReader(file)}
    assert sideways_m["0.15"] > 0.02 > -0.02 > sideways_m["-0.15"]


@pytest.mark.slow
def test_a_running_service_takes_them_from_tune_and_from_drive(config, start_service, snakebot):
    named = config("laws: {steady: {table: own.txt}}\nimu: {model: mpu6050, rest_s: 0.5}")
    service = start_service("--config", named)
    assert snakebot("tune", "set", "offset_rad=0.1", "--config", named).returncode == 0
    assert snakebot("drive", "--law=steady", "--detach", "--for=60", "--config", named).returncode == 0
    assert service.wait_for_status(lambda status: status.signals).signals["asked_rad"] == pytest.approx(0.12)
    assert snakebot("tune", "save", "--config", named).returncode == 0
    saved = (service.paths.state / "tuning.yaml").read_text()
    assert "offset_rad" in saved and "table" not in saved
