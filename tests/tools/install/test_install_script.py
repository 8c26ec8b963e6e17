"""install-pi.sh, with nothing on its PATH that could change this machine."""

import shutil
import subprocess

import pytest

from tests.support.folders import ROOT
from tests.support.programs import Programs

SCRIPT = ROOT / "install-pi.sh"
REMOVAL = "apt-get remove --yes brltty"


@pytest.fixture
def pi(tmp_path):
    programs = Programs(tmp_path / "bin", "apt-get", "raspi-config", "systemctl", "venv/bin/python")
    programs.add("venv/bin/snakebot", 'printf "<%s>" "$@"')
    programs.add("id", "echo 0")
    programs.add("python3", 'case "$*" in *numpy*) echo 1.24.2 ;; esac')
    programs.add("dpkg-query", "echo install ok installed")
    for harmless in ("dirname", "readlink", "grep"):
        (programs.folder / harmless).symlink_to(shutil.which(harmless))
    return programs


def run_script(pi, *arguments):
    environment = {"PATH": pi.folder, "SNAKEBOT_VENV": pi.folder / "venv", "SNAKEBOT_PYTHON": "python3"}
    done = subprocess.run([SCRIPT, *arguments], env=environment, capture_output=True, text=True)
    questions = ("id ", "dpkg-query", "python3 -c", "python3 -I", "systemctl --quiet is-active")
    return done, [call for call in pi.take_calls() if not call.startswith(questions)]


def test_it_goes_from_apt_to_the_service_and_keeps_apts_numpy(pi):
    done, changes = run_script(pi, "--config", "my robot.yaml", "--set=imu.model=none")
    assert done.returncode == 0, done.stderr
    assert changes[0] == "apt-get update"
    assert {"python3-picamera2", "python3-numpy", "python3-lgpio"} <= set(changes[1].split())
    assert changes[2:-1] == [
        REMOVAL,
        "raspi-config nonint do_i2c 0",
        "systemctl stop snakebot",
        f"python3 -m venv --system-site-packages {pi.folder}/venv",
        f"venv/bin/python -m pip install {SCRIPT.parent} numpy==1.24.2",
    ]
    assert done.stdout.endswith("<install><--config><my robot.yaml><--set=imu.model=none>")


def test_brltty_stays_when_asked_and_is_left_alone_when_absent(pi):
    assert REMOVAL not in run_script(pi, "--keep-brltty")[1]
    pi.add("dpkg-query", "echo unknown ok not-installed")
    assert REMOVAL not in run_script(pi)[1]


def test_a_dry_run_needs_no_sudo_and_changes_nothing(pi):
    pi.add("id", "echo 1000")
    done, changes = run_script(pi, "--dry-run")
    assert (done.returncode, changes) == (0, [])
    assert "+ apt-get update" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "program", "cause"),
    [
        ((), ("id", "echo 1000"), "sudo"),
        ((), ("python3", "exit 1"), "older than 3.11"),
        ((), ("python3", 'case "$*" in *maxsize*) exit 1 ;; esac'), "64-bit Raspberry Pi OS"),
        (("--uninstall",), None, "Unknown option --uninstall"),
        (("--dry-run", "--set"), None, "--set needs a value"),
    ],
)
def test_it_refuses_before_changing_anything(pi, arguments, program, cause):
    if program:
        pi.add(*program)
    done, changes = run_script(pi, *arguments)
    assert (done.returncode, changes) == (2, [])
    assert cause in done.stderr


def test_it_ends_at_the_first_step_that_fails(pi):
    pi.add("apt-get", "exit 100")
    done, changes = run_script(pi)
    assert (done.returncode, changes) == (1, ["apt-get update"])
    assert "run this script again" in done.stderr
