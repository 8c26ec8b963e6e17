"""What an installation consists of, and the order in which it is made and undone."""

from pathlib import Path

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

import tools
from robot.settings.paths import INSTALLED_CONFIG, INSTALLED_LOGS, INSTALLED_STATE
from tools.install.system import System

SHIPPED = Path(tools.__file__).parent.parent / "systemd"
UNIT = Path("/etc/systemd/system/snakebot.service")
AT_BOOT = Path("/etc/systemd/system/multi-user.target.wants/snakebot.service")
USERS = Path("/etc/sysusers.d/snakebot.conf")
FOLDERS = Path("/etc/tmpfiles.d/snakebot.conf")
ON_PATH = Path("/usr/local/bin/snakebot")  # the unit starts this
COPIES = {
    UNIT: "snakebot.service",
    Path("/usr/local/lib/snakebot/torque-off.sh"): "torque-off.sh",
    USERS: "sysusers.conf",
    FOLDERS: "tmpfiles.conf",
    Path("/etc/udev/rules.d/99-snakebot.rules"): "99-snakebot.rules",
    Path("/etc/NetworkManager/conf.d/snakebot-wifi-power.conf"): "wifi-power.conf",
}
COMPLETIONS = {
    Path("/usr/local/share/bash-completion/completions/snakebot"): BashComplete,
    Path("/usr/local/share/zsh/site-functions/_snakebot"): ZshComplete,
    Path("/usr/local/share/fish/vendor_completions.d/snakebot.fish"): FishComplete,
}
GROUPS = "snakebot,dialout,i2c,gpio,video"
KEPT = (INSTALLED_CONFIG, INSTALLED_STATE, INSTALLED_LOGS)


def install(system: System, program: Path, config: str, owner: str | None, commands: click.Command) -> None:
    """`program` is the `snakebot` to start at boot, and `config` is written only if there is none yet."""
    changed = [system.write(place, (SHIPPED / name).read_text("utf-8")) for place, name in COPIES.items()]
    if program != ON_PATH:
        changed.append(system.link(ON_PATH, program))
    if not system.has(INSTALLED_CONFIG):
        changed.append(system.write(INSTALLED_CONFIG, config))
    for place, shell in COMPLETIONS.items():
        system.write(place, shell(commands, {}, "snakebot", "_SNAKEBOT_COMPLETE").source())
    for folder in (INSTALLED_STATE, INSTALLED_LOGS):
        system.make_folder(folder)
    system.link(AT_BOOT, UNIT)

    system.run("systemd-sysusers", str(USERS))
    system.run("systemd-tmpfiles", "--create", str(FOLDERS))
    if owner:
        system.run("usermod", "--append", "--groups", GROUPS, "--", owner)
    replug = "Plug the adapter in again, or reboot."
    system.run("udevadm", "control", "--reload", otherwise=replug)
    system.run("udevadm", "trigger", "--subsystem-match=tty", "--settle", otherwise=replug)
    # At once and through iw, since NetworkManager would have to drop the link that we may be using.
    for radio in sorted(system.locate(Path("/sys/class/net")).glob("*/wireless")):
        later = "Wi-Fi power saving will be off after a reboot."
        system.run("iw", "dev", radio.parent.name, "set", "power_save", "off", otherwise=later)
    system.run("systemctl", "daemon-reload")
    # With nothing changed, a robot that is at work is left alone.
    system.run("systemctl", "restart" if any(changed) else "start", UNIT.name)


def uninstall(system: System) -> None:
    """Leaves the owner's settings, calibration and logs, and the user that those belong to."""
    if system.has(UNIT):
        system.run("systemctl", "stop", UNIT.name)  # while the unit is still there to take torque off
    for place in (AT_BOOT, *COPIES, *COMPLETIONS):
        system.remove(place)
    if system.locate(ON_PATH).is_symlink():
        system.remove(ON_PATH)
    system.run("systemctl", "daemon-reload")
    system.run("udevadm", "control", "--reload", otherwise="The rule will be gone after a reboot.")
