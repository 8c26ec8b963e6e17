"""What happened in a log, in order and in words: faults and their clearing, refusals, goals and shutdowns."""

import itertools
import re
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from drivers.trouble import Fault, Response
from robot.link.messages import Command, Drive, Estop, Event, Goals, Relax, Reply, Reset, Steer
from robot.recorder import layout
from tools.logs.reader import Log

MOST_HAPPENINGS = 2000  # and as many faults and shutdowns again
JOINED_S = 2.0  # a moving stick changes the goal many times a second, and a refused client keeps asking
GOAL_WORDS = {
    "heading_deg": "heading {:z.4g}°",
    "turn_deg_s": "turning {:z.3g}°/s",
    "speed_m_s": "speed {:z.3g} m/s",
}
DIRECTIONS = {"heading_deg", "turn_deg_s", "path_m"}  # each takes the place of the others
COMMAND_WORDS = {"steer": "Steering", "tune": "Tuning", "zero": "Zeroing", "fix": "A fix", "drive": "A drive"}
# These latch only if they end a drive. A reset is accepted while they last, and then does not clear them.
PASSING = {str(name) for name in Fault if name.response is Response.HOLD_IF_STEERING}

Kind = Literal["fault", "warning", "cleared", "refused", "drive", "goal", "stop", "shutdown", "note"]


@dataclass
class Happening:
    time_s: float  # on the robot's clock
    kind: Kind
    text: str
    joint: int | None = None  # from 1 at the head
    count: int = 1
    until_s: float = 0.0  # of the last, if it stands for several


class Timeline:
    def __init__(self, log: Log) -> None:
        self.happenings: list[Happening] = []
        self.left_out = 0
        joints = log.context.settings.get("body", {}).get("joints", [])
        self.servo_ids: list[int] = [joint["id"] for joint in joints]
        self._faults: dict[tuple[str | None, str | None], Event] = {}  # those that a reset would clear
        self._passing: Event | None = None
        self._goals: dict[str, str] = {}
        self._drive: Drive | None = None
        self._estopped = False
        notices = log.read(layout.COMMAND, layout.REFUSAL, layout.EVENT)
        for time_s, group in itertools.groupby(notices, key=lambda notice: notice[0]):
            self._tick(time_s, [message for _, message in group])

    def _tick(self, time_s: float, messages: list[Any]) -> None:
        refusals = [one for one in messages if isinstance(one, Reply)]
        commands = [one for one in messages if isinstance(one, Command)]
        for reply in refusals:
            command = next((one for one in commands if one.id == reply.id), None)
            commands = [one for one in commands if one is not command]
            name = type(command).__name__ if command else "A command"
            self._add(time_s, "refused", f"{COMMAND_WORDS.get(name.lower(), name)}: {reply.refusal}")
        for command in commands:
            self._command(time_s, command)
        for event in messages:
            if isinstance(event, Event):
                self._event(event)

    def _command(self, time_s: float, command: Command) -> None:
        match command:
            case Drive():
                self._drive, self._goals = command, _goal_words(command)
            case Steer():
                given = _goal_words(command)
                replaced = DIRECTIONS if given.keys() & DIRECTIONS else ()
                goals = {name: words for name, words in self._goals.items() if name not in replaced} | given
                if goals != self._goals or command.path_m:
                    self._goals = goals
                    self._add(
                        time_s, "goal", _sentence(", ".join(words for _, words in sorted(goals.items())))
                    )
            case Estop():
                self._estopped = True
                self._add(time_s, "stop", "Emergency stop")
            case Relax():
                self._add(time_s, "stop", "Told to relax")
            case Reset():
                for fault in self._faults.values():
                    self._add(time_s, "cleared", f"By a reset: {fault.name}: {fault.part}", fault.part)
                if self._estopped or not self._faults:
                    self._add(
                        time_s, "cleared", "By a reset: the emergency stop" if self._estopped else "Reset"
                    )
                self._faults, self._estopped = {}, False

    def _event(self, event: Event) -> None:
        time_s, text = event.time_s, event.text
        match event.kind:
            case "fault" | "warning" | "cleared":
                if event.kind == "fault" and event.name in PASSING:
                    self._passing = event
                elif event.kind == "fault":
                    self._faults[event.name, event.part] = event
                elif event.kind == "cleared":
                    self._faults.pop((event.name, event.part), None)
                self._add(time_s, event.kind, text, event.part)
            case "accepted":
                label = f' "{self._drive.label}"' if self._drive and self._drive.label else ""
                gait = "retrace" if self._drive and self._drive.retrace else text.partition(" ")[0]
                self._add(time_s, "drive", ", ".join([f"Accepted: {gait}{label}", *self._goals.values()]))
            case "began":
                last = self.happenings[-1] if self.happenings else None
                if last and last.time_s == time_s and last.text.startswith("Accepted"):
                    last.text = last.text.replace("Accepted", "Began", 1)
                else:
                    self._add(time_s, "drive", f"Began: {text}")
            case "ended":
                if self._passing and text.startswith(f"{self._passing.name}:"):
                    self._faults[self._passing.name, self._passing.part] = self._passing
                # A fault's own line has just said all of this.
                reason = "" if event.outcome == "fault" and self._faults else f": {text}"
                self._add(time_s, "drive", f"Ended ({event.outcome}){reason}")
            case "state":
                if text == "estop" and not self._estopped:
                    self._estopped = True
                    self._add(time_s, "stop", "The emergency stop is still latched")
            case "tuned":
                self._add(time_s, "note", f"Tuned: {text}")
            case _:
                self._add(time_s, "shutdown" if event.name == layout.SHUTDOWN else "note", text)

    def _add(self, time_s: float, kind: Kind, text: str, part: str | None = None) -> None:
        last = self.happenings[-1] if self.happenings else None
        if (
            last
            and last.kind == kind
            and time_s - last.until_s < JOINED_S
            and (kind == "goal" or text == last.text)
        ):
            last.text, last.count, last.until_s = text, last.count + 1, time_s
        elif len(self.happenings) < MOST_HAPPENINGS * (2 if kind in ("fault", "shutdown") else 1):
            self.happenings.append(Happening(time_s, kind, text, self._joint(part or ""), until_s=time_s))
        else:
            self.left_out += 1

    def _joint(self, part: str) -> int | None:
        servo = re.search(r"\bservo (\d{1,3})\b", part)
        return self.servo_ids.index(int(servo[1])) + 1 if servo and int(servo[1]) in self.servo_ids else None


def _goal_words(command: Goals) -> dict[str, str]:
    given = msgspec.structs.asdict(command)
    words = {name: form.format(given[name]) for name, form in GOAL_WORDS.items() if given[name] is not None}
    if command.path_m:
        words["path_m"] = f"a path of {len(command.path_m)} waypoint{'s' * (len(command.path_m) > 1)}"
    for name, verb, unit in (
        ("reach_m", "reach to", " m"),
        ("look_m", "look at", " m"),
        ("angles_deg", "joints at", "°"),
    ):
        if given[name] is not None:
            words[name] = f"{verb} ({', '.join(f'{value:z.3g}' for value in given[name])}){unit}"
    return words


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
