"""Telling which drive each tick belongs to."""

from dataclasses import dataclass

import msgspec

from robot.core.records import Snapshot, Tick
from robot.link.messages import Drive, Outcome


@dataclass
class DriveSpan:
    """From when a gait began until its drive ended."""

    number: int  # from 1 in each file
    command: Drive
    began_s: float
    outcome: Outcome | None = None  # None if the log does not hold its end
    ending: str = ""


# As much of a snapshot as names its drive. The rest of the core's state is free to change.
class _SavedLease(msgspec.Struct):
    command: Drive
    stage: str
    stage_began_s: float


class _SavedState(msgspec.Struct):
    lease: _SavedLease | None


class _SavedCore(msgspec.Struct):
    state: _SavedState


class DriveTracker:
    def __init__(self) -> None:
        self._accepted: Drive | None = None
        self._current: DriveSpan | None = None
        self._count = 0

    def resume(self, snapshot: Snapshot) -> None:
        """Catch up on what happened in a gap, or before the file began."""
        try:
            lease = msgspec.json.decode(snapshot.core, type=_SavedCore).state.lease
        except msgspec.DecodeError:
            lease = None
        self._accepted = lease.command if lease else None
        if lease is None or lease.stage != "moving":
            self._current = None
        elif self._current is None or self._current.began_s != lease.stage_began_s:
            self._begin(lease.command, lease.stage_began_s)

    def see(self, tick: Tick) -> DriveSpan | None:
        """Take in the next tick, and return its drive."""
        for event in tick.outputs.events:
            if event.kind == "accepted":
                self._accepted = _accepted_command(tick, event.holder)
            elif event.kind == "began" and self._accepted:
                self._begin(self._accepted, event.time_s)
            elif event.kind == "ended" and self._current:
                self._current.outcome, self._current.ending = event.outcome, event.text
                self._current = None
        if tick.outputs.state != "driving":  # its end may have been in a damaged part
            self._current = None
        return self._current

    def _begin(self, command: Drive, time_s: float) -> None:
        self._count += 1
        self._current = DriveSpan(self._count, command, time_s)


def _accepted_command(tick: Tick, holder: str | None) -> Drive | None:
    answered = zip(tick.inputs.commands, tick.outputs.replies, strict=False)
    drives = [command for command, reply in answered if isinstance(command, Drive) and reply.refusal is None]
    return next((drive for drive in reversed(drives) if drive.holder == holder), None)
