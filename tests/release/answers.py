"""What command lines answer: the exit status, and with --json every key."""

import json
import shutil
import subprocess
from pathlib import Path

from tests.release.facts import ATTEMPTS, RELEASES, SAMPLES, keys_of, run, serving
from tests.release.options import options
from tests.support.service import SNAKEBOT

# The keys inside these depend on what is installed, or on what a search finds.
UNSTEADY = {"bench": "machine.software.", "tune auto": "settings."}


def ask(*lines):
    return {line: _facts(line, run(line)) for line in lines}


def ask_in_real_time(*lines, mend=None):
    """Each line should succeed. `mend` is the command that makes ready for another attempt."""
    facts = {}
    for line in lines:
        for _ in range(ATTEMPTS):
            if (done := run(line)).returncode == 0:
                break
            print(line, done.stdout, done.stderr)
            if mend:
                run(mend)
        facts[line] = _facts(line, done)
    return facts


def _facts(line, done):
    keys = keys_of(json.loads(done.stdout)) if "--json" in line and done.stdout else set()
    unsteady = tuple(prefix for command, prefix in UNSTEADY.items() if line.startswith(command))
    return {f"exit {done.returncode}", *(key for key in keys if not key.startswith(unsteady))}


def without_a_service():
    return ask(
        "--version",
        "gaits --json",
        "gaits --set no.such=1 --json",
        "no-such-command",
        "status --json",
        "drive --json",
        "stop",
        "relax",
        "install --dry-run --root card",
    )


def misused():
    commands = [name.removeprefix("snakebot ") for name, facts in options().items() if "--json" in facts]
    return ask(*(f"{command} --json --no-such-option" for command in commands))


def simulations():
    Path("path.csv").write_text("0.2,0\n")
    Path("failing.yaml").write_text("{drive: {for: 2}, settings: {sim.faults: [mute]}}")
    return ask(
        "sim --heading 20 --for 2 --json",
        "sim --path path.csv --json",
        "sim --for 3 --inject 1:mute:servo=3 --json",
        "sim --gait no-such-gait --json",
        "sim --gait cosserat --reach 0.45,0.3,0 --for 1 --json",
        "sim --gait concertina --set sim.channel_width_m=0.16 --for 1 --json",
        "sim --calibrate --for 1 --set gaits.serpentine.speed_m_s=0.09 --json",
        "tune step --sim --for 1 --json",
        "experiment failing.yaml --json",
        "bench soak --hours 0.001 --json",
    )


def studies():
    return ask(
        "reproduce concertina --json",
        "reproduce cosserat --set modes=1 --json",
        "reproduce vhc --set duration_s=0.1 --set links=3 --set up1=100 --set kz=5 --json",
    )


def search():
    Path("short.yaml").write_text("{loop.rate_hz: 10, body.joints: [{id: 1}, {id: 2}, {id: 3}, {id: 4}]}")
    return ask("tune auto --generations 1 --config short.yaml --json")


def logs():
    shutil.copy(SAMPLES / "format1.mcap", "000001-abcd.mcap")
    Path("seen.csv").write_text("time,x,y\n" + "".join(f"{step},{step / 20},0\n" for step in range(7)))
    return ask(
        "log list --json",
        "log summary last --json",
        "log summary absent.mcap --json",
        "log keep 1",
        "log export 1",
        "log report 1",
        "log plot 1",
        "log repair 1",
        "log add-fixes 1 seen.csv --offset 0",
        "sim --heading 20 --for 2 --log new.mcap",  # a log replays with the version that recorded it
        "log replay new.mcap --json",
        "log replay new.mcap --set gaits.serpentine.amplitude_deg=20 --json",
    )


def with_a_service():
    with serving(camera=True, light=True, web=True) as service:
        service.wait_for_status(lambda status: len(status.parts) >= 4, "every part")
        facts = ask_in_real_time(
            "lamp 40% --json",
            "camera still --json",
            "camera record --json",
            "camera stop --json",
            "mock truth --json",
            "monitor --once",
            "tune set steer_gain=1.2",
            "tune get loop --json",
            "tune diff --json",
            "tune save",
            "tune reset --saved",
            "pose straight",
            "drive --for 0.5 --json",
            "zero",
            "calibrate ground --tape --set gaits.serpentine.speed_m_s=0.15 --json",
            "stop",
            mend="reset",
        )
        facts |= _status_while_driving() | ask_in_real_time("relax", "estop")
        facts |= ask("drive --for 1 --json", "tune set loop.rate_hz=30") | ask_in_real_time("reset")
        facts["run --mock"] = {f"exit {service.close()}"}
    shutil.copy(RELEASES[0] / "ground_drive.json", ".")
    return facts | ask("calibrate ground --distance 1 --json")


def _status_while_driving():
    for _ in range(ATTEMPTS):
        facts = ask_in_real_time("drive --gait open-loop --detach --json", "status --json", mend="reset")
        if "drive.gait" in facts["status --json"]:
            break
    return facts


def with_a_mock_bus():
    with subprocess.Popen([*SNAKEBOT, "mockbus"], stdout=subprocess.PIPE) as bus:
        try:
            bus.stdout.readline()
            facts = ask_in_real_time(
                "servo scan --mock --baud 1000000 --json",
                "servo read 3 --mock --json",
                "servo write 3 gain_p 32 --mock",
                "calibrate joints --mock --no-prompt --json",
                "calibrate imu --mock --no-prompt --json",
                "calibrate servos --mock --no-prompt --json",
                "doctor --mock --json",
                "mock inject detach",
            )
            # The same, with no servo on the bus.
            facts |= ask("servo scan --baud 1000000 --mock --json", "doctor --json --mock")
        finally:
            bus.terminate()
    return facts | {"mockbus": {f"exit {bus.returncode}"}}
