"""`log pull` and `log list`, with the real rsync and an `ssh` that runs its command on this machine."""

import os
import shutil

import pytest

from robot.errors import InputError, RunError
from tests.support.logs import ODD_LABEL, eventful, log_command, log_json, write_log
from tools.logs import pull

pytestmark = pytest.mark.skipif(not shutil.which("rsync"), reason="rsync is not installed")

SSH = """#!/bin/sh
[ "$1" = -l ] && shift 2
[ "$1" = snake ] || { echo "ssh: Could not resolve hostname $1" >&2; exit 255; }
shift
cd "$(dirname "$0")/home" && exec sh -c "$*"
"""


@pytest.fixture
def robot_logs(tmp_path, monkeypatch):
    robot = tmp_path / "robot"
    logs = robot / "home" / pull.USUAL_FOLDERS[1]
    logs.mkdir(parents=True)
    (robot / "ssh").write_text(SSH)
    (robot / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{robot}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("RSYNC_RSH", raising=False)
    monkeypatch.setattr(pull, "USUAL_FOLDERS", (str(robot / "not-installed"), pull.USUAL_FOLDERS[1]))
    monkeypatch.chdir(tmp_path)
    return logs


def test_pull_fetches_what_is_new_and_removes_nothing(robot_logs):
    log = write_log(robot_logs / "000001-aaaa.mcap", eventful())
    for name in ("000001-aaaa.keep", "000002-bbbb.jpg", ".last-number"):
        (robot_logs / name).write_text("2")
    assert "3 new" in log_command("pull", "pi@snake", "--to", "trials").stdout
    log.rename(robot_logs / "000003-cccc.mcap")
    assert log_command("pull", f"snake:{robot_logs}", "--to", "trials").stdout.startswith(
        "000003-cccc.mcap\n1 new"
    )
    first, still, third = log_json("list", "trials")["files"]
    assert (first["kept"], first["complete"], first["labels"]) == (True, True, [ODD_LABEL, "wave"])
    assert first["duration_s"] == pytest.approx(
        log_json("summary", "trials/000001-aaaa.mcap")["duration_s"], abs=0.1
    )
    assert (still["name"], third["kept"]) == ("000002-bbbb.jpg", False)
    assert "wave" in log_command("list", "trials").stdout


def test_a_failure_shows_what_ssh_or_rsync_said(robot_logs):
    with pytest.raises(RunError, match="Could not resolve hostname lizard"):
        log_command("pull", "lizard")
    with pytest.raises(RunError, match="No such file"):
        log_command("pull", "snake:nowhere")


@pytest.mark.parametrize(
    "host", ["-oProxyCommand=true", "snake:logs;true", "snake::module", "a b", "snake:$(true)", ""]
)
def test_a_host_that_could_be_taken_for_more_is_refused(robot_logs, host):
    with pytest.raises(InputError, match="is not HOST"):
        log_command("pull", "--", host)
