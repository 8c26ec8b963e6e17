"""The present tick's time, and what has been said in it."""

from typing import Any

from robot.link.messages import Event, EventKind


class TickEvents:
    def __init__(self) -> None:
        self.begin(0.0)

    def begin(self, now_s: float) -> None:
        self.now_s = now_s
        self.said: list[Event] = []

    def say(self, kind: EventKind, text: str, **fields: Any) -> None:
        self.said.append(Event(time_s=self.now_s, kind=kind, text=text, **fields))
