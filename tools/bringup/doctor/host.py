"""The computer itself: its clock, its supply, its folders, and who else wants the serial port."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

from serial.tools.list_ports import comports

from drivers.st3035.adapters import SerialAdapter
from drivers.st3035.port import explain_missing
from robot.service.port_holders import PROCESSES, open_files
from robot.service.torque_off import LOOP_MODULE
from robot.settings.paths import Paths
from tools.bringup.doctor.check import Check, from_trouble

UDEV_RECORDS = Path("/run/udev/data")

_PROGRAM_PATIENCE_S = 5.0
_UNDER_VOLTAGE, _SLOWED, _SINCE_BOOT = 0x1, 0xE, 16  # bits of `vcgencmd get_throttled`, and their shift


def check_clock() -> Check:
    synchronised = _output_of("timedatectl", "show", "--property=NTPSynchronized", "--value")
    if synchronised is None:
        return Check("clock", "skipped", "`timedatectl` does not say whether the date is set")
    if synchronised == "yes":
        return Check("clock", "ok", "the date is set from the network")
    seen = "the date is not set from the network, so logs may be misdated; control does not use it"
    return Check("clock", "warning", seen, "Connect to a network, and run `sudo timedatectl set-ntp true`")


def check_pi_supply() -> Check:
    check = partial(Check, "under-voltage")
    found = re.fullmatch(r"throttled=(0x[0-9a-fA-F]+)", _output_of("vcgencmd", "get_throttled") or "")
    if not found:
        return check("skipped", "`vcgencmd` does not answer: no Pi, or not in the group video")
    bits = int(found[1], 16)
    remedy = "Give the Pi a 5.1 V regulator of its own, on short thick leads"
    if bits & _UNDER_VOLTAGE:
        return check("failed", "the Pi's supply is too low now", remedy)
    if bits >> _SINCE_BOOT & _UNDER_VOLTAGE:
        return check("warning", "the Pi's supply has dipped since it booted", remedy)
    if (bits | bits >> _SINCE_BOOT) & _SLOWED:
        return check("warning", "the Pi has slowed down from heat", "Fit a heat sink or a vent")
    return check("ok", "the Pi's supply has not dipped since it booted")


def check_port(name: str) -> Check:
    if os.path.exists(name):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return Check("port", "ok", name)
    check = from_trouble("port", "failed", explain_missing(name).trouble)
    unnamed = (port for port in comports() if port.vid and port.device not in check.seen)
    if others := ", ".join(f"{port.device} ({port.description})" for port in unnamed):
        return Check("port", "failed", f"{check.seen}, but there is {others}", check.remedy)
    return check


def check_adapter(port: str, baud: int) -> list[Check]:
    """Ask once the port has been opened, which shortens an FTDI chip's latency timer if it can."""
    adapter = SerialAdapter(port)
    causes = adapter.obstacle(baud), adapter.slowness() if adapter.latency_timer_ms else None
    checks = [Check("adapter", "warning", *cause) for cause in causes if cause]
    return checks or ([Check("adapter", "ok", adapter.kind)] if adapter.kind else [])


def check_permissions(port: str, paths: Paths) -> list[Check]:
    checks = []
    if os.access(port, os.F_OK) and not os.access(port, os.R_OK | os.W_OK):
        remedy = "Run `sudo usermod -aG dialout $USER`, then log in again"
        checks.append(Check("permissions", "failed", f"you may not open {port}", remedy))
    for key, folder in (("state", paths.state), ("logs", paths.logs)):
        nearest = next(
            each for each in (folder.absolute(), *folder.absolute().parents) if os.access(each, os.F_OK)
        )
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            remedy = f"Run `sudo snakebot install --user $USER` and log in again, or set `paths.{key}`"
            checks.append(Check("permissions", "failed", f"you cannot write in {folder}", remedy))
    return checks or [Check("permissions", "ok", "nothing that is there is closed to you")]


def check_thieves(port: str, *, service_runs: bool) -> list[Check]:
    check = partial(Check, "port thieves")
    names, holders, hidden = _processes(os.path.realpath(port), service_runs)
    checks = []
    if "brltty" in names or shutil.which("brltty"):
        seen = "brltty is installed, and takes a URT-1 for a braille display"
        checks.append(check("warning", seen, "Run `sudo apt remove brltty`, then replug it"))
    if "ModemManager" in names and not _is_hidden_from_modem_manager(port):
        seen = "ModemManager is running, and sends modem commands to new ports"
        remedy = (
            "Run `sudo snakebot install`, whose udev rule keeps it off a CH340 or a CH343, then replug that. "
            "For another adapter, run `sudo systemctl disable --now ModemManager`"
        )
        checks.append(check("warning", seen, remedy))
    if holders:
        beside = " beside the service, and may take the servos' replies" if service_runs else ""
        checks.append(
            check("failed", f"{', '.join(holders)} has the port open{beside}", "Close that program")
        )
    elif hidden:
        seen = "could not look whether another user's program has the port open; none of yours has"
        checks.append(check("skipped", seen, "To look, run it again with sudo" if os.geteuid() else None))
    return checks or [check("ok", "no brltty, ModemManager or other program is after the port")]


def _output_of(*command: str) -> str | None:
    """None if the program is missing, fails or hangs."""
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PROGRAM_PATIENCE_S, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()


def _processes(device: str, service_runs: bool) -> tuple[set[str], list[str], bool]:
    """The names of all processes, those that should not have the device open, and whether any is hidden."""
    names, holders = set(), []
    hidden = not (PROCESSES / "1").exists()  # as under the mount option hidepid
    for folder in PROCESSES.glob("[0-9]*"):
        with suppress(OSError):
            name = (folder / "comm").read_text(errors="replace").strip()
            names.add(name)
            command = (folder / "cmdline").read_bytes()  # empty for the kernel's threads
            if not command or (service_runs and command.endswith(f"\0{LOOP_MODULE}\0".encode())):
                continue
            try:
                opened = open_files(folder)
            except PermissionError:
                hidden = True
                continue
            # Whoever plays the servos behind a pseudo-terminal keeps both of its ends open.
            plays_servos = device.startswith("/dev/pts/") and any(each.endswith("/ptmx") for each in opened)
            if device in opened and not plays_servos and int(folder.name) != os.getpid():
                holders.append(f"{name} (process {folder.name})")
    return names, holders, hidden


def _is_hidden_from_modem_manager(port: str) -> bool:
    try:
        number = Path(port).stat().st_rdev
        record = (UDEV_RECORDS / f"c{os.major(number)}:{os.minor(number)}").read_text(errors="replace")
    except OSError:
        return True  # it looks only at what udev knows
    return "E:ID_MM_DEVICE_IGNORE=1" in record
