"""A robot as it comes from the shop goes through the commands of docs/guide/getting-started.md, read from that page."""

import os
import pty
import re
import shlex
import subprocess

import pytest

from drivers.st3035 import registers as reg
from robot.settings.configuration import load
from tests.support.folders import ROOT
from tests.support.service import SNAKEBOT
from tests.support.stepped import SteppedSimulation
from tools.lab.trial import run_trial
from tools.sim import simulation
from tools.sim.remote import RemoteRobot
from tools.sim.rig import Rig

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs/guide/getting-started.md").read_text()
ENTER = "\n" * 20


def documented(heading):
    """The `snakebot` commands under the headings that match, without that word."""
    sections = re.findall(rf"^## {heading}.*?(?=^## |\Z)", PAGE, re.MULTILINE | re.DOTALL)
    lines = re.findall(r"^snakebot (.*)", "".join(sections), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def test_from_the_shop_to_a_heading_held(snakebot, start_service, monkeypatch):
    def run(*words):
        if words[:2] == ("calibrate", "servos"):  # it takes its answer only from a terminal
            keyboard, terminal = pty.openpty()
            os.write(keyboard, b"\n")
            done = snakebot(*words, stdin=terminal)
            os.close(keyboard)
            os.close(terminal)
        else:
            done = snakebot(*words, input=ENTER)
        assert done.returncode == 0, (words, done.stdout, done.stderr)
        return done

    (serve,) = documented("Rehearse")
    with subprocess.Popen([*SNAKEBOT, *serve], stdout=subprocess.PIPE) as mockbus:
        try:
            mockbus.stdout.readline()
            with RemoteRobot(load().paths) as robot:
                bought = robot.truth()
                assert {servo.id for servo in bought.servos} == {1}
                assert {servo.sign for servo in bought.servos} == {1, -1}
                assert bought.imu_mounting_deg[0] == 180

                for words in documented("[3-7]"):
                    run(*words, "--mock")
                start_service()
                for words in documented("8"):
                    run(*words)
                crawled = robot.truth()
        finally:
            mockbus.terminate()
    assert not any(servo.torque_on for servo in crawled.servos)

    # The same robot, with what its servos have saved. Its lag and the rest stay the shop's, not those measured.
    true_servos = [f"sim.servo.{key}" for key in ("lag_s=0.04", "play_deg=1", "top_speed_deg_s=270")]
    configuration = load(None, ["sim.from_shop=true", "sim.servo.acceleration_deg_s2=2230", *true_servos])

    def as_left(*arguments):
        rig = Rig(*arguments)
        for servo, truth in zip(rig.servos.servos, crawled.servos, strict=True):
            servo.preset(reg.ID, truth.id)
            servo.preset(reg.OFFSET, round(servo.mounting.straight - truth.zero + 2048) % 4096 - 2048)
        return rig

    monkeypatch.setattr(simulation, "Rig", as_left)
    assert documented("9") == [["drive", "--fresh", "--heading", "45", "--speed", "0.05", "--for", "60"]]
    firmware = SteppedSimulation(configuration)
    trial = run_trial(firmware, fresh=True, heading_deg=45, speed_m_s=0.05, duration_s=60)
    figures = trial.figures
    print(figures, configuration.calibration.servo)
    assert (trial.outcome, trial.faults, trial.warnings) == ("done", [], [])
    assert figures.settle_3pct_s <= 15
    assert figures.heading_error_deg <= 1
    assert figures.speed_m_s == pytest.approx(0.05, rel=0.03)
    assert figures.head_sway_deg <= 0.6
    assert min(figures.displacement_m) > 1.5
