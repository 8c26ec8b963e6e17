"""The host's own watch on the servos and the battery.

The servos' protections are not enough: a stream of goals may clear their overload trip, a load just under
it never trips, and their lowest voltage is far below an empty battery's.
"""

import math
from collections.abc import Iterator

import msgspec

from drivers.reports import BusReport
from drivers.st3035.protocol import CURRENT_FLAG, ENCODER_FLAG, HEAT_FLAG, OVERLOAD_FLAG, VOLTAGE_FLAG
from drivers.trouble import Fault, Trouble
from robot.core.readings import Readings
from robot.settings.sections import Settings

CHECK_EVERY_S = 0.1
STALLED_BELOW_RAD_S = 0.15
AT_THE_LIMIT = 0.9
HOT_FOR_S = 0.5  # one bad reading is not a fault, and the warning comes first
EMPTY_FOR_S = 2.0  # a battery sags under a burst of load
RECOVERS_BY_V_A_CELL = 0.1
FLAG_GRACE_S = 0.3  # an old overload flag may need a goal to clear it
OVERLOAD_FLAGS = OVERLOAD_FLAG | CURRENT_FLAG


class GuardState(msgspec.Struct):
    checked_s: float = 0.0
    angles_rad: list[float] = []  # at the last check
    flags: list[int] = []  # seen since the last check
    torque_since_s: float | None = None
    since_s: dict[str, float] = {}  # when each condition began
    troubles: list[Trouble] = []


# A condition that holds now: the trouble, and how long it must last to count.
Finding = tuple[Trouble, float]


class Guards:
    def __init__(self, settings: Settings) -> None:
        self._safety = settings.safety
        # A servo's duty never passes its torque limit, so one that stands at that limit is stalled too.
        self.stall_load = min(settings.safety.stall_load, AT_THE_LIMIT * settings.servo.torque_limit)
        self._parts = [
            f"joint {n} (servo {servo_id})" for n, servo_id in enumerate(settings.body.ids, start=1)
        ]
        self._servos = {part: (each,) for part, each in zip(self._parts, settings.body.ids, strict=True)}

    def check(
        self, state: GuardState, now_s: float, readings: Readings, goals_rad: list[float] | None
    ) -> list[Trouble]:
        """All that is wrong. `goals_rad` is None while torque is off."""
        if goals_rad is None:
            state.torque_since_s = None
        elif state.torque_since_s is None:
            state.torque_since_s = now_s
        settling = state.torque_since_s is not None and now_s - state.torque_since_s < FLAG_GRACE_S
        if any(readings.flags) and not settling:
            # The next goal may clear a flag, so every tick's are gathered.
            seen = state.flags or [0] * len(self._parts)
            state.flags = [old | (new or 0) for old, new in zip(seen, readings.flags, strict=True)]
        if now_s - state.checked_s < CHECK_EVERY_S:
            return state.troubles

        tripped = {(trouble.name, trouble.part) for trouble in state.troubles}
        angles = readings.angles_rad
        findings = [*self._heat(readings, tripped), *self._battery(readings, tripped)]
        if state.flags:
            findings += self._flags(state.flags, readings, driven=goals_rad is not None and not settling)
        if goals_rad is not None and state.angles_rad:
            findings += self._motion(state, now_s, readings, angles, goals_rad)
        since_s = [state.since_s.get(trouble.key, now_s) for trouble, _ in findings]
        timed = list(zip(findings, since_s, strict=True))
        state.since_s = {trouble.key: began_s for (trouble, _), began_s in timed}
        state.troubles = [trouble for (trouble, lasting_s), began_s in timed if now_s - began_s >= lasting_s]
        state.checked_s, state.angles_rad, state.flags = now_s, angles, []
        return state.troubles

    def jam(self, joint: int, angle_rad: float) -> Trouble:
        return self._stall(
            self._parts[joint], f"stays at {math.degrees(angle_rad):.0f}° however it is pressed"
        )

    def _stall(self, part: str, seen: str) -> Trouble:
        return Trouble(
            Fault.STALLED, part, seen, "Free the joint, or lower its `limit_deg`", self._servos[part]
        )

    def _heat(self, readings: Readings, tripped: set[tuple[Fault, str]]) -> Iterator[Finding]:
        warm_c, hot_c = self._safety.warm_c, self._safety.hot_c
        for part, heat_c, flags in zip(self._parts, readings.temperatures_c, readings.flags, strict=True):
            flagged = flags and flags & HEAT_FLAG
            if heat_c is None or (heat_c < warm_c and not flagged):
                continue
            seen = f"{heat_c:.0f} °C"
            yield Trouble(Fault.SERVO_WARM, part, seen, f"Ease the load: it goes limp at {hot_c:.0f} °C"), 0.0
            if heat_c >= hot_c or flagged or (Fault.OVERHEATED, part) in tripped:
                remedy = f"Let it cool below {warm_c:.0f} °C, then run `snakebot reset`"
                yield Trouble(Fault.OVERHEATED, part, seen, remedy), HOT_FOR_S

    def _battery(self, readings: Readings, tripped: set[tuple[Fault, str]]) -> Iterator[Finding]:
        cells, volts = self._safety.battery_cells, readings.battery_v()
        if volts is None or not cells:
            return
        empty_v = cells * self._safety.cell_empty_v
        seen = f"{volts:.1f} V on {cells} cells"
        if volts < cells * self._safety.cell_low_v:
            yield (
                Trouble(
                    Fault.BATTERY_LOW, "battery", seen, f"Charge it soon: it goes limp at {empty_v:.1f} V"
                ),
                0.5,
            )
        if volts < empty_v + (
            cells * RECOVERS_BY_V_A_CELL if (Fault.BATTERY_EMPTY, "battery") in tripped else 0
        ):
            remedy = "Charge it, or correct `safety.battery_cells` (0 for a bench supply)"
            yield Trouble(Fault.BATTERY_EMPTY, "battery", seen, remedy), EMPTY_FOR_S

    def _flags(self, seen_flags: list[int], readings: Readings, *, driven: bool) -> Iterator[Finding]:
        for part, flags, volts in zip(self._parts, seen_flags, readings.voltages_v, strict=True):
            if flags & VOLTAGE_FLAG and volts is not None:
                seen = f"flags its supply, at {volts:.1f} V"
                yield (
                    Trouble(
                        Fault.SERVO_VOLTAGE, part, seen, "Measure the supply: an ST3035 takes 9 to 12.6 V"
                    ),
                    0.0,
                )
            if flags & ENCODER_FLAG:
                remedy = "Power it off and on, or replace it"
                yield Trouble(Fault.ENCODER, part, "flags its encoder", remedy, self._servos[part]), 0.15
            if flags & OVERLOAD_FLAGS:
                remedy = "Free the joint. If the flag stays, power the servos off and on"
                name = Fault.SERVO_OVERLOAD if driven else Fault.OVERLOAD_FLAG
                seen = f"flags overload or over-current ({flags:#04x})"
                yield Trouble(name, part, seen, remedy, self._servos[part]), 0.0
            if flags & ~(VOLTAGE_FLAG | ENCODER_FLAG | HEAT_FLAG | OVERLOAD_FLAGS):
                seen = f"sets undocumented error bits ({flags:#04x})"
                yield Trouble(Fault.SERVO_FLAG, part, seen, "Run `snakebot doctor`"), 0.0

    def _motion(
        self, state: GuardState, now_s: float, readings: Readings, angles: list[float], goals: list[float]
    ) -> Iterator[Finding]:
        safety = self._safety
        still_rad = STALLED_BELOW_RAD_S * (now_s - state.checked_s)
        far_rad = math.radians(safety.tracking_deg)
        rows = zip(self._parts, angles, state.angles_rad, goals, readings.loads, readings.flags, strict=True)
        for part, angle, earlier, goal, load, flags in rows:
            if flags is None:
                continue  # not heard, so nothing is known
            if abs(load) >= self.stall_load and abs(angle - earlier) < still_rad:
                seen = f"stands still at {math.degrees(angle):.0f}° under {abs(load):.0%} drive"
                yield self._stall(part, seen), safety.stall_s
            if abs(goal - angle) > far_rad:
                seen = f"is at {math.degrees(angle):.0f}° but was sent to {math.degrees(goal):.0f}°"
                remedy = "Free the joint, slow the gait, or check the supply"
                yield Trouble(Fault.TRACKING, part, seen, remedy, self._servos[part]), safety.tracking_s


def lost_grip(bus: BusReport) -> list[Trouble]:
    """A servo that restarts is limp. The others grip on without a few, but not without most."""
    restarted = sum(trouble.name == Fault.BROWN_OUT for trouble in bus.troubles)
    if 2 * restarted <= len(bus.counts):
        return []
    seen = f"{restarted} of {len(bus.counts)} servos lost power and went limp, so the robot may have slid or fallen"
    return [
        Trouble(
            Fault.GRIP_LOST, "grip", seen, "Look where it lies, check the supply, then run `snakebot reset`"
        )
    ]
