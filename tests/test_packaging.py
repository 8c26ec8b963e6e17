"""The installed program, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.skipif(not (ROOT / ".git").exists() or not shutil.which("git"), reason="needs a git checkout")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_sim_runs_when_installed_elsewhere(tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
        shipped = zipfile.ZipFile(package).namelist()
        assert {"config/planar.yaml", "systemd/snakebot.service", "robot/web/page/index.html"} <= set(shipped)
    home = tmp_path / "environment"
    venv.create(home)
    run(*pip, "--python", home / "bin/python", "install", "--no-deps", package)
    # The libraries are borrowed. A folder named in a .pth file has its own .pth files, such as the checkout's, ignored.
    (next(home.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    outside = {
        "cwd": tmp_path,
        "env": {name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
    }
    assert str(home) in run(home / "bin/python", "-c", "import robot; print(robot.__file__)", **outside)
    figures = json.loads(
        run(home / "bin/snakebot", "sim", "--config=orthogonal", "--for=4", "--json", **outside)
    )
    assert figures["displacement_m"][0] > 0.03


@pytest.mark.parametrize("command", ["status", "estop"])
def test_the_quick_commands_import_no_numpy(tmp_path, command):
    arguments = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "tools",
        command,
        f"--set=bus.port={tmp_path}/absent",
    ]
    imported = subprocess.run(arguments, capture_output=True, text=True, cwd=ROOT).stderr
    assert "robot.link.connection" in imported
    assert "numpy" not in imported
