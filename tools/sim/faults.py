"""What each injected fault does to the mock devices, and when."""

import math
from collections.abc import Iterator, Sequence

from drivers.mock.i2c import I2cWires
from drivers.mock.st3035.servo import MockServo
from drivers.mock.st3035.wire import Wire
from drivers.st3035 import registers as reg
from robot.errors import InputError
from tools.sim.injection import KINDS, Injection, parse_injection

MOST_FAULTS = 1000

_Change = tuple[object, str, object]  # a device, one of its attributes, and a value for it
# What each lasting fault sets, on which device. A word stands for the fault's value of that name.
# The camera and the lamp look at `in_force` for themselves.
_EFFECTS: dict[str, tuple[str, dict[str, str | bool | None]]] = {
    "drop": ("wire", {"drop_rate": "rate"}),
    "corrupt": ("wire", {"corrupt_rate": "rate"}),
    "bursts": ("wire", {"burst_rate": "rate", "burst_s": "length"}),
    "late": ("wire", {"late_rate": "rate", "late_s": "delay"}),
    "echo": ("wire", {"echo": True}),
    "unplug": ("wire", {"plugged": False}),
    "power-off": ("bank", {"powered": False}),
    "supply": ("bank", {"supply_v": "volts", "battery": None}),
    "detach": ("servo", {"plugged": False}),
    "mute": ("servo", {"mute": True}),
    "deaf": ("servo", {"deaf": True}),
    "jam": ("servo", {"jammed": True}),
    "stuck-on": ("servo", {"ignores_torque_off": True}),
    "bad-sync": ("servo", {"sync_read_broken": True}),
    "flags": ("servo", {"latched_flags": "bits"}),
    "voltage": ("servo", {"forced_v": "volts"}),
    "imu-errors": ("i2c", {"error_rate": "rate"}),
    "imu-glitch": ("i2c", {"glitch_rate": "rate"}),
    "imu-slow": ("i2c", {"stall_s": "delay"}),
    "imu-freeze": ("imu", {"frozen": True}),
}
_PRESETS = {
    "id": {reg.ID: "id"},
    "baud": {reg.BAUD: "code"},
    "mode": {reg.MODE: "mode"},
    "limits": {reg.MIN_POSITION: "min", reg.MAX_POSITION: "max"},
    "firmware": {reg.FIRMWARE_MINOR: "minor"},
}


class Injector:
    """Lasting faults are laid over the devices in the order they began, so that they may overlap."""

    def __init__(self, ids: Sequence[int], wire: Wire, i2c: I2cWires) -> None:
        self.next_change_s = math.inf
        self._ids, self._wire, self._i2c = list(ids), wire, i2c
        self._waiting: list[tuple[float, Injection]] = []  # with when each begins
        self._lasting: list[tuple[float, Injection]] = []  # with when each ends
        self._undo: list[_Change] = []

    @property
    def in_force(self) -> list[str]:
        return [fault.kind for _, fault in self._lasting]

    def parse(self, text: str) -> Injection:
        """Raises InputError, also for a servo or an IMU that this robot lacks."""
        fault = parse_injection(text)
        if fault.values.get("servo", self._ids[0]) not in self._ids:
            raise InputError(f"Cannot inject {text!r}: the servos' ids are {', '.join(map(str, self._ids))}.")
        if fault.kind.startswith("imu-") and self._i2c.chip is None:
            raise InputError(f"Cannot inject {text!r}: `imu.model` is none.")
        return fault

    def schedule(self, faults: Sequence[Injection], now_s: float) -> None:
        added = sum(fault.kind != "clear" or fault.time_s > 0 for fault in faults)
        if len(self._waiting) + len(self._lasting) + added > MOST_FAULTS:
            raise InputError(f"At most {MOST_FAULTS} faults may be waiting or in force.")
        self._waiting += [(now_s + max(fault.time_s, 0.0), fault) for fault in faults]
        self._waiting.sort(key=lambda entry: entry[0])
        self.update(now_s)

    def update(self, now_s: float) -> None:
        while self._undo:
            setattr(*self._undo.pop())
        while self._waiting and self._waiting[0][0] <= now_s:
            begins_s, fault = self._waiting.pop(0)
            if KINDS[fault.kind].lasts:
                self._lasting.append((begins_s + fault.duration_s, fault))
            else:
                self._strike(fault, now_s)
        self._lasting = [entry for entry in self._lasting if entry[0] > now_s]
        for _, fault in self._lasting:
            for device, name, value in self._changes(fault):
                self._undo.append((device, name, getattr(device, name)))
                setattr(device, name, value)
        self._i2c.plug("imu-unplug" not in self.in_force, now_s)
        self.next_change_s = min((time_s for time_s, _ in self._waiting + self._lasting), default=math.inf)

    def _servos(self, fault: Injection) -> list[MockServo]:
        """`servo=` is the id in the settings, whatever id that servo has now."""
        servos = self._wire.bank.servos
        return [servos[self._ids.index(int(fault.values["servo"]))]] if "servo" in fault.values else servos

    def _strike(self, fault: Injection, now_s: float) -> None:
        kind, values = fault.kind, fault.values
        if kind == "clear":
            self._lasting.clear()
        elif kind == "imu-reset" and self._i2c.chip:
            self._i2c.chip.power_up(now_s)
        for servo in self._servos(fault):
            if kind == "heat":
                servo.temperature_c = values["celsius"]
            elif kind == "brownout":
                servo.brown_out(values["silent"])
            elif kind == "multi-turn":
                servo.set_multi_turn(int(values["turns"]))
            elif kind in _PRESETS:
                for register, key in _PRESETS[kind].items():
                    servo.preset(register, int(values[key]))

    def _changes(self, fault: Injection) -> Iterator[_Change]:
        if fault.kind == "break":
            yield self._wire.bank, "reach", self._ids.index(int(fault.values["servo"])) + 1
        elif fault.kind in _EFFECTS:
            part, attributes = _EFFECTS[fault.kind]
            single = {"wire": self._wire, "bank": self._wire.bank, "i2c": self._i2c, "imu": self._i2c.chip}
            for device in self._servos(fault) if part == "servo" else [single[part]]:
                for name, value in attributes.items():
                    yield device, name, fault.values[value] if isinstance(value, str) else value
