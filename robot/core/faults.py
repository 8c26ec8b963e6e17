"""The book of faults and warnings, which tells each one once. docs/reference/faults.md is the owner's table."""

from typing import Literal

import msgspec

from drivers.trouble import Response, Trouble
from robot.core.events import TickEvents
from robot.errors import RunError
from robot.link.messages import TroubleStatus

WARNING_LINGERS_S = 2.0  # so that a reading at its threshold is not announced again and again


def severity(trouble: Trouble) -> Literal["fault", "warning"]:
    return "warning" if trouble.name.response is Response.WARN else "fault"


class FaultBook(msgspec.Struct):
    present: dict[str, Trouble] = {}
    last_seen_s: dict[str, float] = {}
    latched: dict[str, Trouble] = {}  # those that cut a motion short; they stay until `reset`

    def update(self, troubles: list[Trouble], events: TickEvents) -> None:
        """Take in all that is wrong now, and announce what came or went."""
        for trouble in troubles:
            self.note(trouble, events)
        for key, trouble in list(self.present.items()):
            lingers_s = WARNING_LINGERS_S if trouble.name.response is Response.WARN else 0.0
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

    def causes_left(self) -> list[Trouble]:
        """What stands in the way of `unlatch`."""
        remaining = [trouble for key, trouble in self.present.items() if key in self.latched]
        return self.at_least(Response.HOLD) or remaining

    def unlatch(self) -> None:
        if present := self.causes_left():
            raise RunError(f"A fault is still there. {present[0]}")
        self.latched = {}

    def at_least(self, response: Response) -> list[Trouble]:
        """The present faults that call for this response or a graver one, the gravest first."""
        found = [trouble for trouble in self.present.values() if trouble.name.response >= response]
        return sorted(found, key=lambda trouble: trouble.name.response, reverse=True)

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
