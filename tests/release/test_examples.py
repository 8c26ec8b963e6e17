"""Plugins and scripts that were written for the first release still run, unchanged."""

import contextlib
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.release.facts import ATTEMPTS, DATA, answer, recorded, run, serving
from tests.support.service import wait_for
from tools.client import CutShort, InputError, Robot, RunError
from tools.logs.arrays import load

WIGGLE = f"--set plugins={DATA}/wiggle.py"


def test_the_example_gait_wags_the_tail_and_replays():
    answer(f"sim {WIGGLE} --gait wiggle --set gaits.wiggle.amplitude_deg=30 --for 4 --log wiggle.mcap")
    ticks = load("wiggle.mcap", ["goal_rad", "gait.tail_load"]).ticks
    assert np.nanmax(ticks["goal_rad"][:, -1]) == pytest.approx(math.radians(30), rel=0.05)
    assert answer(f"log replay wiggle.mcap {WIGGLE}")["differing_ticks"] == 0


def test_the_example_law_steers():
    _, left_m = answer(f"sim {WIGGLE} --law gentle --heading 45 --for 12")["displacement_m"]
    assert left_m > 0.05


def test_an_installed_package_adds_a_gait_and_a_law(monkeypatch):
    shutil.copy(DATA / "packaged.py", ".")
    package = Path("packaged-1.dist-info")
    package.mkdir()
    (package / "METADATA").write_text("Name: packaged\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[snakebot.plugins]\npackaged = packaged\n")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    assert "counting" in answer("sim --gait stiff")["reason"]
    assert answer("sim --law counting --for 1")["outcome"] == "done"


@pytest.mark.slow
def test_the_example_script_and_the_clients_results():
    with serving(web=True) as service:
        service.wait_for_status(lambda status: status.parts.get("web", {}).get("link"), "the link")
        link = answer("status")["parts"]["web"]["link"]
        for options in ([], ["--link", link]):
            script = [sys.executable, DATA / "steer.py", "--seconds", "0.3", *options]
            for _ in range(ATTEMPTS):
                if (done := subprocess.run(script, capture_output=True, text=True)).returncode == 0:
                    break
                run("reset")
            assert "Done: the robot is" in done.stdout, done.stderr

        with Robot(socket=service.paths.socket) as robot:
            with pytest.raises(InputError):
                robot.drive(no_such_goal=1)
            status = wait_for(lambda: _driving(robot), "a drive")
            robot.stop()
            with pytest.raises(CutShort) as cut:
                robot.wait()
            assert cut.value.outcome in ("stopped", "fault")  # a busy machine can stall the loop first
            facts = recorded("messages")
            assert _absent(status, facts["socket status"]) == []
            assert _absent(robot.events()[-1], facts["socket event"]) == []
            assert robot.tune({"servo.lag_s": 0.05})["servo.lag_s"] == 0.05
            assert "serpentine" in [gait["name"] for gait in robot.gaits()]
            assert next(robot.telemetry()).time_s >= status.time_s


def _driving(robot):
    with contextlib.suppress(RunError):
        robot.reset()
        robot.drive("open-loop", detach=True)
    status = robot.status()
    return status if status.drive else None


def _absent(message, keys):
    """The client gives a message's fields as attributes. `parts` and `counters` are plain mappings."""

    def has(key):
        name, _, inner = key.partition(".")
        return hasattr(getattr(message, name), inner) if inner else hasattr(message, name)

    return sorted(
        key for key in keys - {"type"} if not key.startswith(("parts.", "counters.")) and not has(key)
    )
