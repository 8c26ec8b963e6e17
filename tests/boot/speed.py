"""The highest loop rate that emulated arm64 holds, and its time from boot to idle: `python -m tests.boot.speed`."""

import json
import re
import time
from pathlib import Path

import click

from robot.settings.paths import INSTALLED_CONFIG, INSTALLED_SOCKET
from tests.boot import image
from tests.boot.machine import PATIENCE_S, Machine
from tests.boot.parts import USE_VIRTUAL_I2C, VIRTUAL_BUS, virtual_ports
from tests.support.figures import write_row
from tests.support.folders import ROOT

RATES_HZ = (10, 15, 20, 25, 30, 40, 50, 75, 100)
LOWEST_HZ = RATES_HZ[0]
WATCHED_S, MOST_MISSED = 20, 0.01
SETTINGS = (
    f"bus.port={VIRTUAL_BUS}",
    f"loop.rate_hz={LOWEST_HZ}",
    "camera.enabled=false",
    "light.enabled=false",
)
# Each rate takes a restart, which this makes shorter and surer. The timed boot is without it.
QUICK_RESTARTS = "ExecStopPost=", "WatchdogSec=0", "TimeoutStartSec=infinity"


def set_rate(machine, rate_hz, imu_hz=None):
    """The IMU's is left out unless it is given, since older releases have no such setting."""
    edits = f"-e 's/rate_hz: .*/rate_hz: {rate_hz}/' -e '/^imu.rate_hz/d'"
    added = f" && echo imu.rate_hz: {imu_hz} >>{INSTALLED_CONFIG}" if imu_hz else ""
    machine.as_root(f"sed -i {edits} {INSTALLED_CONFIG}{added}")
    machine.as_root("sync")


def watch_drive(machine, rate_hz):
    """What `guest/drive.py` saw, and whether the rate `holds`."""
    seen = json.loads(machine.as_root(f"python3 -IS /opt/guest/drive.py {INSTALLED_SOCKET} {WATCHED_S}"))
    if "trouble" in seen:
        print(machine.as_root("journalctl -u snakebot -o cat -n 8 | cat"))
    seen["holds"] = "trouble" not in seen and seen["missed_share"] < MOST_MISSED
    print(f"{rate_hz} Hz: {seen}", flush=True)
    return seen


def try_rate(machine, rate_hz, imu_hz):
    set_rate(machine, rate_hz, imu_hz)
    machine.as_root("systemctl restart snakebot", None)  # it refuses a rate that the bus cannot carry
    return watch_drive(machine, rate_hz)


def doctors_rates_hz(machine):
    """The loop's lowest that any check names, or None if one says that no rate will do; and the IMU's, if any."""
    machine.as_root("systemctl stop snakebot")
    said = machine.as_root(f"snakebot doctor --json --set loop.rate_hz={RATES_HZ[-1]} 2>/dev/null | cat")
    rates_hz, imu_hz = [RATES_HZ[-1]], None
    for check in json.loads(said)["checks"]:
        if check["name"] in ("processor", "loop rate") and check["result"] != "ok":
            print(f"doctor: {check['seen']}. {check['remedy']}.", flush=True)
            named = re.search(r"`loop.rate_hz` to (\d+)", check["remedy"])
            rates_hz.append(int(named[1]) if named else 0)
            if named := re.search(r"`imu.rate_hz` to (\d+)", check["remedy"]):
                imu_hz = int(named[1])
    return min(rates_hz) if min(rates_hz) >= LOWEST_HZ else None, imu_hz


def search(try_at, tried, first_hz):
    """Adds to `tried` until a rate that holds is next to one that does not. Gives the former, or None."""
    rates_hz = sorted({*RATES_HZ, first_hz})
    while True:
        failed_hz = min((each for each in tried if not tried[each]["holds"]), default=float("inf"))
        held_hz = max((each for each in tried if each < failed_hz), default=None)
        between = [each for each in rates_hz if held_hz and held_hz < each < failed_hz]
        if not between:
            return held_hz
        # After a failure it halves the gap. Until then it climbs, since a slow machine fails soon.
        next_hz = between[(len(between) - 1) // 2 if failed_hz in tried else 0]
        next_hz = first_hz if first_hz in between else next_hz
        tried[next_hz] = try_at(next_hz)


def time_boot(machine):
    """From the emulator's start until idle, and from the service's. The journal's times spare it any polling."""
    began_s = time.monotonic()
    machine.boot()
    uptime_s = float(machine.as_root("read up _ </proc/uptime; echo $up"))
    before_kernel_s = time.monotonic() - began_s - uptime_s
    machine.as_root("systemctl start snakebot", None)  # only waits for the start that is under way
    while True:
        time.sleep(3)
        journal = machine.as_root("journalctl -b -u snakebot -o short-monotonic | cat")
        if found := re.search(r"(?s)\[ *([\d.]+)\].*?\[ *([\d.]+)\][^\n]*state: idle", journal):
            started_s, idle_s = map(float, found.groups())
            return before_kernel_s + idle_s, idle_s - started_s
        assert time.monotonic() - began_s < PATIENCE_S, f"The service is never idle:\n{journal}"


def measure(machine):
    """The table's cells."""
    machine.boot()
    machine.as_root(USE_VIRTUAL_I2C)
    machine.change_unit(*QUICK_RESTARTS)
    machine.install(SETTINGS, None)  # older releases give up waiting for a slow start
    machine.as_root("systemctl start snakebot")
    as_installed = watch_drive(machine, LOWEST_HZ)
    named_hz, imu_hz = doctors_rates_hz(machine)
    tried = {LOWEST_HZ: try_rate(machine, LOWEST_HZ, imu_hz) if imu_hz else as_installed}
    held_hz = search(lambda rate_hz: try_rate(machine, rate_hz, imu_hz), tried, named_hz or LOWEST_HZ)
    set_rate(machine, LOWEST_HZ)
    machine.cut_off()
    whole_s, service_s = time_boot(machine)

    def tick(seen):
        if "tick_s" not in seen:
            return "it did not drive"
        return f"{1000 * seen['tick_s']:.0f} ms" + ("" if seen["holds"] else ", not held")

    fewer = f", IMU at {imu_hz} Hz" if imu_hz else ""
    too_high = ", too high" if named_hz and named_hz > (held_hz or 0) else ""
    return {
        "Highest rate held": f"{held_hz} Hz{fewer}" if held_hz else "none",
        "A tick at that rate": tick(tried[held_hz]) if held_hz else "",
        f"A tick at {LOWEST_HZ} Hz": tick(as_installed),
        "`doctor` names": f"{named_hz} Hz{fewer}{too_high}" if named_hz else "none",
        "Boot to idle": f"{whole_s:.0f} s",
        "The service's share": f"{service_s:.0f} s",
    }


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option(
    "--checkout",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=ROOT,
    help="The firmware to measure. Left out: this one.",
)
@click.option("--row", help="Write the figures into this row of the table in service.md.")
def main(folder, checkout, row):
    image.build(folder, checkout)
    with virtual_ports(folder) as devices:
        machine = Machine(folder, devices)
        try:
            cells = measure(machine)
        finally:
            machine.cut_off()
    for column, cell in cells.items():
        print(f"{column}: {cell}")
    if row:
        write_row("service.md", row, cells)


if __name__ == "__main__":
    main()
