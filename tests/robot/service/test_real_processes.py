"""What the service's processes load, and what they need of Python."""

import os
import re

import pytest

from tests.support.folders import ROOT
from tests.support.web import get, link_of

SIMULATOR = r"tools\.sim\S*|drivers\.mock\S*"


def imported(text, pattern):
    """From what `python -v` writes, which unlike `-X importtime` covers modules that are loaded by name."""
    return set(re.findall(rf"import '({pattern})'", text))


@pytest.mark.slow
def test_no_process_of_a_real_robot_loads_the_simulator(start_service, snakebot, monkeypatch, tmp_path):
    """Its devices are missing, which the service waits out."""
    config = tmp_path / "robot.yaml"
    config.write_text(
        f"bus: {{port: {tmp_path}/absent}}\nimu: {{bus: 250}}\nplugins: [{ROOT}/docs/examples/wiggle.py]\n"
        "sim: {across: 2, faults: ['1:mute']}\n"
    )
    monkeypatch.setenv("PYTHONVERBOSE", "1")
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")  # so that no pin of this machine is driven
    service = start_service("--config", config, mock=False, web=True, camera=True, light=True)
    service.wait_for_status(lambda status: set(status.parts) == {"recorder", "web", "camera", "lamp"})
    output = service.output + snakebot("estop", "--config", config).stderr
    processes = {
        "robot.service.loop_process",
        "robot.recorder.process",
        "robot.web.server",
        "robot.head.lamp",
    }
    assert imported(output, r"robot\S*") >= processes
    assert imported(output, SIMULATOR) == set()
    commands = {
        "tools.cli",
        *(f"tools.cli.{name}" for name in ("lazy", "options", "printing", "run", "halt")),
    }
    assert imported(output, r"tools\.\S*") == commands | {"tools.common", "tools.common.warning"}


@pytest.mark.slow
def test_the_service_runs_on_python_as_conda_builds_it(start_service, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, socket\nvars(os).pop('memfd_create', 0)\nvars(socket).pop('TCP_NOTSENT_LOWAT', 0)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    service = start_service(web=True)
    assert get(link_of(service), "/").status == 200
