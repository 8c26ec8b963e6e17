"""Watch a serpentine drive: `drive.py SOCKET SECONDS`. It speaks the messages itself, to suit any release."""

import json
import os
import socket
import sys
import time
from collections import namedtuple
from pathlib import Path

SETTLE_S, LOOK_EVERY_S, PATIENCE_S = 2, 2, 60

Look = namedtuple("Look", "status used_s time_s")


def request(**command):
    """The last message of each type, up to the reply."""
    line.write(json.dumps(command) + "\n")
    line.flush()
    heard = {}
    while "reply" not in heard:
        message = json.loads(line.readline())
        heard[message["type"]] = message
    return heard


def wait_for(condition):
    give_up_s = time.monotonic() + PATIENCE_S
    while not condition(status := request(type="ask")["status"]) and time.monotonic() < give_up_s:
        time.sleep(0.5)
    return status


def is_moving(status):
    return bool(status["drive"]) and status["drive"]["stage"] == "moving"


def look():
    heard = request(type="ask")
    fields = Path(f"/proc/{heard['reply']['data']['processes']['loop']}/stat").read_text().rpartition(")")[2]
    used_s = sum(map(int, fields.split()[11:13])) / os.sysconf("SC_CLK_TCK")  # in user space and the kernel
    return Look(heard["status"], used_s, time.monotonic())


def figures(first, last):
    ticks, missed = (
        last.status["loop"][key] - first.status["loop"][key] for key in ("ticks", "missed_ticks")
    )
    if not ticks:
        return {"trouble": "The loop stands still."}
    # A status is older than the look that fetched it, so each count goes with its own clock.
    busy_share = (last.used_s - first.used_s) / (last.time_s - first.time_s)
    period_s = (last.status["time_s"] - first.status["time_s"]) / ticks
    return {"missed_share": missed / (ticks + missed), "tick_s": busy_share * period_s}


def watch(seconds):
    wait_for(lambda status: status["state"] != "starting")
    time.sleep(SETTLE_S)
    request(type="reset")  # the other processes' start may have made it late
    goals = {"gait": "serpentine", "heading_deg": 45, "speed_m_s": 0.05}
    reply = request(type="drive", holder="speed", issued_s=time.monotonic(), detach=True, **goals)["reply"]
    if reply.get("refusal"):
        return {"trouble": reply["refusal"]}
    time.sleep(SETTLE_S)  # the status that is asked for may be older than the drive
    wait_for(lambda status: is_moving(status) or not status["drive"])
    time.sleep(SETTLE_S)  # its first tick sets the gait up
    first = latest = look()
    seen = {}
    while is_moving(latest.status) and latest.time_s - first.time_s < seconds:
        time.sleep(LOOK_EVERY_S)
        if is_moving((latest := look()).status):  # so that a drive that fails still gives its figures
            seen = figures(first, latest)
    if latest.status["faults"] or not is_moving(latest.status):
        seen["trouble"] = " ".join(latest.status["faults"]) or "The drive ended."
    return seen


with socket.socket(socket.AF_UNIX) as service:
    try:
        service.connect(sys.argv[1])
        line = service.makefile("rw")
        seen = watch(float(sys.argv[2]))
    except (OSError, json.JSONDecodeError):
        seen = {"trouble": "The service ended."}
    print(json.dumps(seen))
