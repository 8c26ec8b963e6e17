"""What each named fault does, and the book that tells each one once. docs/reference/faults.md is the owner's table."""

from enum import IntEnum
from typing import Literal

import msgspec

from drivers.trouble import Fault, Trouble
from robot.core.events import TickEvents
from robot.errors import RunError
from robot.link.messages import TroubleStatus

WARNING_LINGERS_S = 2.0  # so that a reading at its threshold is not announced again and again


class Response(IntEnum):
    WARN = 0
    HOLD_IF_STEERING = 1  # as HOLD for a gait that needs the IMU; any other carries on
    HOLD = 2
    LIMP = 3  # but a robot anchored in a channel keeps its grip
    LET_GO = 4  # limp even then


# Any other is a warning. A test holds both lists to the manual's tables.
RESPONSES = {
    Fault.IMU_MISSING: Response.HOLD_IF_STEERING,
    Fault.IMU_STALE: Response.HOLD_IF_STEERING,
    Fault.GAIT_FAILED: Response.HOLD,
    Fault.GAIT_OVERRAN: Response.HOLD,
    Fault.LOOP_OVERLOADED: Response.HOLD,
    Fault.SERVO_SILENT: Response.LIMP,  # held, it would jump to its last goal on coming back
    Fault.ADAPTER_LOST: Response.LIMP,
    Fault.BUS_IN_USE: Response.LIMP,
    Fault.BROWN_OUT: Response.LIMP,
    Fault.DUPLICATE_ID: Response.LIMP,
    Fault.RATE_TOO_HIGH: Response.LIMP,
    Fault.SERVO_SETUP: Response.LIMP,
    Fault.TORQUE_STUCK: Response.LIMP,
    Fault.STALLED: Response.LIMP,
    Fault.TRACKING: Response.LIMP,
    Fault.SERVO_OVERLOAD: Response.LIMP,
    Fault.ENCODER: Response.LIMP,
    Fault.OVERHEATED: Response.LET_GO,
    Fault.BATTERY_EMPTY: Response.LET_GO,
    Fault.LOOP_STALLED: Response.LET_GO,  # someone may have taken torque off meanwhile, past the loop
}


def response_to(trouble: Trouble) -> Response:
    return RESPONSES.get(trouble.name, Response.WARN)


def severity(trouble: Trouble) -> Literal["fault", "warning"]:
    return "warning" if response_to(trouble) is Response.WARN else "fault"


class FaultBook(msgspec.Struct):
    present: dict[str, Trouble] = {}
    last_seen_s: dict[str, float] = {}
    latched: dict[str, Trouble] = {}  # those that cut a motion short; they stay until `reset`

    def update(self, troubles: list[Trouble], events: TickEvents) -> None:
        """Take in all that is wrong now, and announce what came or went."""
        for trouble in troubles:
            self.note(trouble, events)
        for key, trouble in list(self.present.items()):
            lingers_s = WARNING_LINGERS_S if response_to(trouble) is Response.WARN else 0.0
            if events.now_s - self.last_seen_s[key] > lingers_s:
                del self.present[key], self.last_seen_s[key]
                if key not in self.latched:
                    events.say(
                        "cleared", f"{trouble.name}: {trouble.part}", name=trouble.name, part=trouble.part
                    )

    def note(self, trouble: Trouble, events: TickEvents) -> None:
        key = trouble.key
        if key not in self.present and key not in self.latched:
            events.say(severity(trouble), str(trouble), name=trouble.name, part=trouble.part)
        self.present[key] = trouble
        self.last_seen_s[key] = events.now_s

    def latch(self, trouble: Trouble) -> None:
        self.latched.setdefault(trouble.key, trouble)

    def unlatch(self) -> None:
        """Refused while a cause remains."""
        remaining = [trouble for key, trouble in self.present.items() if key in self.latched]
        if present := self.at_least(Response.HOLD) or remaining:
            raise RunError(f"A fault is still there. {present[0]}")
        self.latched = {}

    def at_least(self, response: Response) -> list[Trouble]:
        """The present faults that call for this response or a graver one, the gravest first."""
        found = [trouble for trouble in self.present.values() if response_to(trouble) >= response]
        return sorted(found, key=response_to, reverse=True)

    def listed(self, now_s: float) -> list[TroubleStatus]:
        """The first cause first, each in its latest words."""
        return [
            TroubleStatus.of(
                trouble,
                severity=severity(trouble),
                present=self.last_seen_s.get(key) == now_s,
                latched=key in self.latched,
            )
            for key, trouble in (self.latched | self.present).items()
        ]
