"""What each named fault does, and the book that tells each one once. docs/faults.md is the owner's table."""

from enum import IntEnum

import msgspec

from drivers.trouble import Trouble
from robot.link.messages import Event

WARNING_LINGERS_S = 2.0  # so that a reading at its threshold is not announced again and again


class Response(IntEnum):
    WARN = 0
    HOLD_IF_STEERING = 1  # as HOLD for a gait that needs the IMU; any other carries on
    HOLD = 2
    LIMP = 3  # but a robot anchored in a channel keeps its grip
    LET_GO = 4  # limp even then


# Any other name is a warning.
RESPONSES = {
    "imu_missing": Response.HOLD_IF_STEERING,
    "imu_stale": Response.HOLD_IF_STEERING,
    "gait_failed": Response.HOLD,
    "gait_overran": Response.HOLD,
    "loop_overloaded": Response.HOLD,
    "servo_silent": Response.LIMP,  # held, it would jump to its last goal on coming back
    "adapter_lost": Response.LIMP,
    "bus_in_use": Response.LIMP,
    "brown_out": Response.LIMP,
    "duplicate_id": Response.LIMP,
    "rate_too_high": Response.LIMP,
    "servo_setup": Response.LIMP,
    "torque_stuck": Response.LIMP,
    "stalled": Response.LIMP,
    "tracking": Response.LIMP,
    "servo_overload": Response.LIMP,
    "encoder": Response.LIMP,
    "overheated": Response.LET_GO,
    "battery_empty": Response.LET_GO,
    "loop_stalled": Response.LET_GO,  # someone may have taken torque off meanwhile, past the loop
}


def response_to(trouble: Trouble) -> Response:
    return RESPONSES.get(trouble.name, Response.WARN)


def _key(trouble: Trouble) -> str:
    return f"{trouble.name} {trouble.part}"


class FaultBook(msgspec.Struct):
    present: dict[str, Trouble] = {}
    last_seen_s: dict[str, float] = {}
    latched: dict[str, Trouble] = {}  # those that cut a motion short; they stay until `reset`

    def update(self, now_s: float, troubles: list[Trouble], events: list[Event]) -> None:
        """Take in all that is wrong now, and announce what came or went."""
        for trouble in troubles:
            self.note(now_s, trouble, events)
        for key, trouble in list(self.present.items()):
            warning = response_to(trouble) is Response.WARN
            if now_s - self.last_seen_s[key] > (WARNING_LINGERS_S if warning else 0.0):
                del self.present[key], self.last_seen_s[key]
                if key not in self.latched:
                    events.append(Event(time_s=now_s, kind="cleared", text=f"{trouble.name}: {trouble.part}"))

    def note(self, now_s: float, trouble: Trouble, events: list[Event]) -> None:
        key = _key(trouble)
        if key not in self.present and key not in self.latched:
            warning = response_to(trouble) is Response.WARN
            events.append(Event(time_s=now_s, kind="warning" if warning else "fault", text=str(trouble)))
        self.present[key] = trouble
        self.last_seen_s[key] = now_s

    def latch(self, trouble: Trouble) -> None:
        self.latched.setdefault(_key(trouble), trouble)

    def at_least(self, response: Response) -> list[Trouble]:
        """The present faults that call for this response or a graver one, the gravest first."""
        found = [trouble for trouble in self.present.values() if response_to(trouble) >= response]
        return sorted(found, key=response_to, reverse=True)

    def latched_and_present(self) -> list[Trouble]:
        return [trouble for key, trouble in self.present.items() if key in self.latched]

    def faults(self) -> list[str]:
        troubles = (self.latched | self.present).values()  # the first cause first, in its latest words
        return [str(trouble) for trouble in troubles if response_to(trouble) is not Response.WARN]

    def warnings(self) -> list[str]:
        return [str(trouble) for trouble in self.present.values() if response_to(trouble) is Response.WARN]
