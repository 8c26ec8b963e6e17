"""`snakebot install`, only ever into a scratch folder, and with stand-ins for the programs that it calls."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner

from robot.errors import InputError, RunError
from robot.settings.configuration import load
from tests.support.programs import Programs
from tests.support.service import SNAKEBOT, run_snakebot, wait_for
from tools.cli import snakebot as commands
from tools.cli.install import _why_unreachable
from tools.install import steps
from tools.install.system import System
from tools.sim.remote import RemoteRobot

CONFIG = "etc/snakebot/config.yaml"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "the pi"


@pytest.fixture
def programs(tmp_path, monkeypatch):
    names = ("systemctl", "systemd-sysusers", "systemd-tmpfiles", "udevadm", "usermod", "iw")
    programs = Programs(tmp_path / "bin", *names)
    programs.add("bash", "echo 5.2.15")  # click asks for its version
    monkeypatch.setenv("PATH", str(programs.folder))
    return programs


def install(root, *arguments):
    result = CliRunner().invoke(
        commands, ["install", "--root", str(root), *arguments], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.output


def install_as_if_running(root, programs, said=None):
    system = System(root, running=True, dry_run=False, say=(said if said is not None else []).append)
    steps.install(system, Path("/opt/snakebot/bin/snakebot"), "{}\n", "ada", commands)
    return [call for call in programs.take_calls() if not call.startswith("bash")]


def contents(root):
    return {
        path: (path.lstat().st_mtime_ns, path.readlink() if path.is_symlink() else path.read_bytes())
        for path in root.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def test_the_first_settings_open_the_page_and_use_the_rules_port(root, snakebot):
    assert snakebot("install", "--root", root).returncode == 0
    settings = load(str(root / CONFIG)).settings
    assert settings.web.host == "0.0.0.0"
    name = Path(settings.bus.port).relative_to("/dev")
    assert f'SYMLINK+="{name}"' in (root / "etc/udev/rules.d/99-snakebot.rules").read_text()


@pytest.mark.parametrize("config", ["orthogonal", "mine.yaml"])
def test_config_and_set_go_into_the_first_settings(root, tmp_path, monkeypatch, config):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text("profile: orthogonal\nloop: {rate_hz: 40}\nsim: {seed: 7}\n")
    sets = ["imu.model=mpu6050", "body.joints.2.sign=-1", "bus.port=/dev/ttyAMA0"]
    install(root, "--config", config, *(f"--set={one}" for one in sets))
    written, asked = load(str(root / CONFIG)), load(config, [*sets, "web.host=0.0.0.0"])
    assert (written.settings, written.sim) == (asked.settings, asked.sim)


def test_bad_settings_are_refused_before_anything_is_written(root):
    with pytest.raises(InputError, match=r"loop\.rate"):
        install(root, "--set", "loop.rate=5")
    assert not root.exists()


def test_a_dry_run_names_every_step_and_takes_none(root):
    planned = install(root, "--dry-run").splitlines()
    assert not root.exists()
    done = install(root).splitlines()
    steps_taken = [f"would {line}" for line in done if str(root) in line]
    assert [line for line in planned if str(root) in line] == steps_taken != []


def test_repeating_it_changes_nothing_and_the_owners_settings_are_never_touched(root):
    install(root)
    (root / CONFIG).write_bytes(b"half: [edited\xff")
    before = contents(root)
    assert "not applied" in install(root, "--set", "imu.model=none")
    assert contents(root) == before


def test_files_are_readable_by_the_service_whatever_roots_umask(root):
    umask = os.umask(0o077)
    try:
        install(root)
    finally:
        os.umask(umask)
    assert all(path.lstat().st_mode & stat.S_IROTH for path in root.rglob("*"))


def test_uninstall_leaves_only_what_is_the_owners(root):
    install(root)
    (root / "var/lib/snakebot/calibration.json").write_text("{}")
    for _ in range(2):
        assert "Yours to keep" in install(root, "--uninstall")
        assert {path.name for path in contents(root)} == {"config.yaml", "calibration.json"}


def test_under_another_root_no_system_program_runs(root, programs):
    install(root, "--user", "ada")
    install(root, "--uninstall")
    assert [call for call in programs.take_calls() if not call.startswith("bash")] == []


def test_a_root_that_cannot_be_written_is_named(root):
    root.mkdir()
    (root / "etc").write_text("a file in the way")
    with pytest.raises(RunError, match=r"Cannot .*the pi/etc"):
        install(root)


def test_on_a_running_system_users_come_first_and_the_service_last(root, programs):
    (root / "sys/class/net/wlan0/wireless").mkdir(parents=True)
    (root / "sys/class/net/eth0").mkdir()
    assert install_as_if_running(root, programs) == [
        "systemd-sysusers /etc/sysusers.d/snakebot.conf",
        "systemd-tmpfiles --create /etc/tmpfiles.d/snakebot.conf",
        "usermod --append --groups snakebot,dialout,i2c,gpio,video -- ada",
        "udevadm control --reload",
        "udevadm trigger --subsystem-match=tty --settle",
        "iw dev wlan0 set power_save off",
        "systemctl daemon-reload",
        "systemctl restart snakebot.service",
    ]
    assert install_as_if_running(root, programs)[-1] == "systemctl start snakebot.service"


def test_a_missing_iw_is_a_note_but_a_service_that_fails_is_an_error(root, programs):
    (root / "sys/class/net/wlan0/wireless").mkdir(parents=True)
    (programs.folder / "iw").unlink()
    programs.add(
        "systemctl", '[ "$1" = daemon-reload ] || { echo "Job failed. See journalctl." >&2; exit 1; }'
    )
    said = []
    with pytest.raises(RunError, match=r"systemctl restart.*See journalctl"):
        install_as_if_running(root, programs, said)
    assert any("off after a reboot" in line for line in said)


def test_uninstall_keeps_the_unit_if_the_service_will_not_stop(root, programs):
    install_as_if_running(root, programs)
    programs.add("systemctl", "exit 1")
    with pytest.raises(RunError, match="systemctl stop"):
        steps.uninstall(System(root, running=True, dry_run=False, say=print))
    assert (root / "etc/systemd/system/snakebot.service").exists()


def test_a_program_in_a_private_home_is_not_fit_for_the_service(tmp_path):
    home = tmp_path / "home"
    home.mkdir(mode=0o700)
    (home / "snakebot").touch()
    assert f"{home} is private" in _why_unreachable(home / "snakebot")


@needs("bash")
def test_bash_completes_a_subcommand(root):
    install(root)
    script = 'source "$1"; COMP_WORDS=(snakebot camera re); COMP_CWORD=2; _snakebot_completion snakebot; '
    done = subprocess.run(
        ["bash", "-c", script + 'echo "${COMPREPLY[@]}"', "bash", *root.rglob("completions/snakebot")],
        env=os.environ | {"PATH": f"{root}/usr/local/bin:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["record"], done.stderr


@needs("systemd-analyze")
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    def verify(text):
        unit = tmp_path / "snakebot.service"
        unit.write_text(text.replace(str(steps.ON_PATH), sys.executable))
        done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
        return done.returncode, [line for line in done.stderr.splitlines() if "snakebot" in line]

    shipped = (steps.SHIPPED / "snakebot.service").read_text()
    assert verify(shipped) == (0, [])
    assert verify(shipped.replace("WatchdogSec", "WatchdogSecs"))[1]  # a slip would be noticed


def test_the_unit_hides_no_device_and_always_takes_torque_off():
    lines = (steps.SHIPPED / "snakebot.service").read_text().splitlines()
    unit = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
    hiding = {
        "PrivateDevices",
        "ProtectClock",
        "RestrictRealtime",
        "DevicePolicy",
        "DeviceAllow",
        "PrivateUsers",
    }
    assert not hiding & set(unit)
    assert unit["ExecStopPost"].endswith("snakebot relax --direct")
    assert unit["Type"] == "notify"
    assert max(float(unit["WatchdogSec"]), float(unit["TimeoutAbortSec"])) <= 2
    assert unit["WorkingDirectory"] == f"/run/{unit['RuntimeDirectory']}"  # writable, for lgpio's pipe
    assert {unit["Group"], *unit["SupplementaryGroups"].split()} == set(steps.GROUPS.split(","))


@pytest.mark.slow
def test_the_units_script_takes_torque_off_after_the_whole_service_is_killed(
    start_service, tmp_path, monkeypatch
):
    (runtime := tmp_path / "run").mkdir()
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(runtime))
    monkeypatch.setenv("NOTIFY_SOCKET", str(runtime / "systemd"))
    with subprocess.Popen([*SNAKEBOT, "mockbus"], stdout=subprocess.PIPE) as bus, ExitStack() as stack:
        stack.callback(bus.terminate)
        bus.stdout.readline()
        service = start_service("--set=imu.model=none", "--set=loop.rate_hz=20")
        robot = stack.enter_context(RemoteRobot(service.paths))

        def torques():
            return {servo.torque_on for servo in robot.truth().servos}

        assert run_snakebot("drive", "--gait=open-loop", "--detach", "--for=600").returncode == 0
        wait_for(lambda: torques() == {True})
        pids = [pid for part, pid in service.process_ids().items() if part != "mock"]
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in reversed(pids):  # the supervisor last, or its orphans would wake and let go
                os.kill(pid, number)
        service.process.wait()
        assert torques() == {True}
        subprocess.run(["sh", steps.SHIPPED / "torque-off.sh"], check=True)
        wait_for(lambda: torques() == {False}, "torque off", 10)


@needs("systemd-sysusers")
@needs("systemd-tmpfiles")
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files to another user")
def test_systemd_makes_the_user_the_groups_and_folders_that_the_group_shares(root):
    install(root)
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    subprocess.run(["systemd-sysusers", f"--root={root}"], check=True, capture_output=True)
    groups = {
        line.split(":")[0]: int(line.split(":")[2]) for line in (root / "etc/group").read_text().split()
    }
    assert set(steps.GROUPS.split(",")) <= set(groups)

    subprocess.run(["systemd-tmpfiles", f"--root={root}", "--create"], check=True, capture_output=True)
    for folder in ("var/lib/snakebot", "var/log/snakebot", "run/snakebot"):
        assert stat.S_IMODE((root / folder).stat().st_mode) == 0o2770
        (root / folder / "new").touch()
        assert (root / folder / "new").stat().st_gid == groups["snakebot"]
    assert (root / CONFIG).stat().st_gid == groups["snakebot"]
    assert (root / CONFIG).stat().st_mode & stat.S_IWGRP
