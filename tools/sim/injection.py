"""The syntax of `--inject` and `sim.faults`: [TIME:]KIND[:KEY=VALUE,...], as in 5:mute:servo=3,for=2."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from drivers.st3035.protocol import HIGHEST_ID, OVERLOAD_FLAG
from robot.errors import InputError

AT_START = -math.inf  # the time `start`: before the firmware has seen any device
LONGEST_TEXT = 200


class Kind(NamedTuple):
    meaning: str
    keys: Mapping[str, float | None] = {}  # with their defaults; None must be given
    lasts: bool = True  # so it takes `for`
    of_servos: bool = False  # so it takes `servo`, without which it strikes them all


KINDS = {
    "drop": Kind("Frames are lost, in either direction", {"rate": 0.05}),
    "corrupt": Kind("One bit of a frame flips", {"rate": 0.05}),
    "bursts": Kind("A request starts a burst in which every frame is lost", {"rate": 0.01, "length": 0.05}),
    "late": Kind("The adapter holds replies back", {"rate": 0.05, "delay": 0.012}),
    "echo": Kind("The adapter hands back what it is sent"),
    "unplug": Kind("The adapter's USB lead is out; the servos keep their power"),
    "power-off": Kind("The servos have no power"),
    "supply": Kind("The supply has this voltage", {"volts": None}),
    "break": Kind("The lead behind this servo is broken", {"servo": None}),
    "detach": Kind("A servo has neither data nor power", of_servos=True),
    "mute": Kind("A servo obeys but never answers", of_servos=True),
    "deaf": Kind("A servo keeps its goal, and neither obeys nor answers", of_servos=True),
    "jam": Kind("A joint cannot turn", of_servos=True),
    "stuck-on": Kind("A servo ignores torque-off", of_servos=True),
    "bad-sync": Kind("A servo's answers to sync reads are corrupt", of_servos=True),
    "flags": Kind("Every reply carries these error bits", {"bits": OVERLOAD_FLAG}, of_servos=True),
    "voltage": Kind("A servo gets this voltage", {"volts": None}, of_servos=True),
    "heat": Kind("A servo jumps to this temperature", {"celsius": 68}, lasts=False, of_servos=True),
    "brownout": Kind("A servo restarts, silent for a while", {"silent": 1.8}, lasts=False, of_servos=True),
    "multi-turn": Kind(
        "Multi-turn feedback is on, and wound round", {"turns": 1}, lasts=False, of_servos=True
    ),
    "id": Kind("A servo has this id, perhaps another's", {"id": None}, lasts=False, of_servos=True),
    "baud": Kind("A servo's baud register is not 0", {"code": 4}, lasts=False, of_servos=True),
    "mode": Kind("A servo is not in position mode", {"mode": 1}, lasts=False, of_servos=True),
    "limits": Kind(
        "A servo has saved position limits", {"min": 1400, "max": 2750}, lasts=False, of_servos=True
    ),
    "firmware": Kind("A servo has firmware 3.`minor`", {"minor": 9}, lasts=False, of_servos=True),
    "imu-errors": Kind("I2C transactions fail", {"rate": 1}),
    "imu-glitch": Kind("Bytes read over I2C get their top bit set", {"rate": 0.01}),
    "imu-slow": Kind("Each I2C transaction takes this much longer", {"delay": 0.03}),
    "imu-freeze": Kind("The IMU's data stands still"),
    "imu-unplug": Kind("The IMU is gone, and comes back reset"),
    "imu-reset": Kind("The IMU's supply dips", lasts=False),
    "camera-missing": Kind("There is no camera"),
    "camera-busy": Kind("Another program has the camera"),
    "camera-numpy": Kind("Importing picamera2 raises ValueError"),
    "camera-stall": Kind("Frames stop, and stopping the camera hangs"),
    "lamp-broken": Kind("Importing the GPIO library fails"),
    "clear": Kind("Every lasting fault ends", lasts=False),
}

# Each key's range. Those with whole bounds take whole numbers.
_RANGES: dict[str, tuple[float, float]] = {
    "time": (0.0, 1e7),
    "for": (0.001, 1e7),
    "rate": (0.0, 1.0),
    "length": (0.001, 60.0),
    "delay": (0.0, 3600.0),
    "silent": (0.0, 3600.0),
    "volts": (0.0, 25.0),
    "celsius": (0.0, 150.0),
    "servo": (0, HIGHEST_ID),
    "id": (0, HIGHEST_ID),
    "bits": (0, 255),
    "turns": (-7, 7),
    "code": (0, 7),
    "mode": (0, 3),
    "minor": (0, 255),
    "min": (0, 4094),
    "max": (0, 4095),
}


class Injection(NamedTuple):
    text: str
    time_s: float
    kind: str
    values: dict[str, float]

    @property
    def duration_s(self) -> float:
        return self.values.get("for", math.inf)


def parse_injection(text: str) -> Injection:
    """Raises InputError."""
    if len(text) > LONGEST_TEXT:
        raise InputError(f"A fault may be written in at most {LONGEST_TEXT} characters.")
    try:
        return _parse(text)
    except ValueError as error:
        raise InputError(f"Cannot inject {text!r}: {error}.") from None


def _parse(text: str) -> Injection:
    parts = [part.strip() for part in text.lower().split(":")]
    time_s = 0.0
    if parts[0] == "start" or (parts[0] and not parts[0][0].isalpha()):
        when = parts.pop(0)
        time_s = AT_START if when == "start" else _number("time", when)
    if not 1 <= len(parts) <= 2:
        raise ValueError("write [TIME:]KIND[:KEY=VALUE,...], as in 5:mute:servo=3,for=2")
    name = parts[0].replace("_", "-")
    if name not in KINDS:
        raise ValueError(
            f"there is no fault {name!r}; write [TIME:]KIND[:KEY=VALUE,...] with {', '.join(KINDS)}"
        )
    kind = KINDS[name]
    allowed = [*["servo"] * kind.of_servos, *kind.keys, *["for"] * kind.lasts]

    values: dict[str, float] = {}
    for pair in filter(str.strip, parts[1].split(",") if len(parts) == 2 else ()):
        key, _, value = (word.strip() for word in pair.partition("="))
        if key not in allowed:
            raise ValueError(
                f"{name} takes {', '.join(f'{each}=' for each in allowed) or 'nothing'}, not {key!r}"
            )
        if key in values:
            raise ValueError(f"{key} is given twice")
        values[key] = _number(key, value)
    for key, default in kind.keys.items():
        if default is not None:
            values.setdefault(key, default)
        elif key not in values:
            raise ValueError(f"{name} needs {key}=")
    return Injection(text, time_s, name, values)


def _number(key: str, text: str) -> float:
    lowest, highest = _RANGES[key]
    whole = isinstance(lowest, int)
    try:
        number = int(text, 16 if text.startswith("0x") else 10) if whole else float(text)
    except ValueError:
        number = math.nan
    if not lowest <= number <= highest:
        raise ValueError(
            f"{key} must be a {'whole ' * whole}number from {lowest:g} to {highest:.0f}, not {text!r}"
        )
    return number
