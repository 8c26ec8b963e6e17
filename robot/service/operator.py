"""The loop's end of its two lines: commands and news with the supervisor, and records to the recorder."""

import select
import socket
from collections import deque
from collections.abc import Iterator

import msgspec

from robot.core.commands import prepare
from robot.core.records import Record, Tick
from robot.link.direct import DirectListener
from robot.link.hub import RESTING_RATE_HZ
from robot.link.line import Line
from robot.link.messages import (
    MOST_MESSAGE_BYTES,
    CoreCommand,
    Fix,
    Gaits,
    Steer,
    Subscribe,
    Tune,
    halts,
    is_slow,
    takes_torque_off,
)
from robot.service.loop import Loop

MOST_QUEUED_BYTES = 2_000_000
RECORDS_EVERY_S = 0.05  # a batch wakes the recorder less often than every tick would
ROOM_FOR_MORE_S = 0.008  # with less than this before the next tick, the rest of the slow work waits

_decoder: msgspec.json.Decoder[CoreCommand | Subscribe] = msgspec.json.Decoder(CoreCommand | Subscribe)


class LineOperator:
    """Raises LineClosedError when the supervisor has gone. The hub bounds how many commands can be waiting."""

    def __init__(
        self, commands: socket.socket, records: socket.socket | None, direct: DirectListener
    ) -> None:
        # Written out again by the hub, a message can be longer than it came.
        self._supervisor = Line(commands, MOST_QUEUED_BYTES, longest=8 * MOST_MESSAGE_BYTES)
        self._direct = direct
        self._mail = select.poll()  # asking costs a third of a read that finds nothing
        for line in (commands, direct.socket):
            self._mail.register(line, select.POLLIN)
        self._records = Line(records, MOST_QUEUED_BYTES) if records else None
        if self._records:
            self._records.put(msgspec.Raw(b""))  # ends any line that an earlier loop left unfinished
        self._waiting: deque[CoreCommand] = deque()
        self._interjected: list[CoreCommand] = []
        self._preparing: tuple[CoreCommand, Iterator[None]] | None = None
        self._prepared: CoreCommand | None = None
        self._status_every_s = 1 / RESTING_RATE_HZ
        self._status_due_s = self._records_due_s = 0.0

    def commands(self) -> list[CoreCommand]:
        """In order, as far as the first whose slow work is still to be done. A stop waits for none."""
        self._collect()
        waiting = self._waiting
        if waiting and any(map(halts, waiting)):
            # What comes before it keeps its place, or a drive or a reset would outlive the stop.
            self._waiting = deque(each for each in waiting if isinstance(each, Tune | Gaits))
            return [each for each in waiting if not isinstance(each, Tune | Gaits)]
        taken = []
        while waiting and (waiting[0] is self._prepared or not is_slow(waiting[0])):
            taken.append(waiting.popleft())
        return taken

    def halt_is_waiting(self) -> bool:
        self._collect()
        return any(map(takes_torque_off, self._waiting))

    def interject(self, command: CoreCommand) -> None:
        """Take a command that did not come by the line. A signal handler may call this."""
        self._interjected.append(command)

    def record(self, record: Record) -> bool:
        return self._records is None or self._records.put(record)

    def tell(self, loop: Loop, tick: Tick) -> None:
        """Send the tick's news. The status goes first, so that whoever reads a reply finds it up to date."""
        outputs, now_s = tick.outputs, tick.inputs.time_s
        commands = tick.inputs.commands
        changed = outputs.events or (commands and any(not isinstance(each, Steer | Fix) for each in commands))
        if changed or now_s >= self._status_due_s or self._direct.askers:
            self._status_due_s = now_s + self._status_every_s - 0.002
            status = loop.status(tick)
            # An asker must not get a status from before its stop.
            if not self._waiting or not any(map(halts, self._waiting)):
                self._direct.answer(status)
            if not self._supervisor.queued:
                self._supervisor.put(status)
        for notice in (*outputs.replies, *outputs.events):
            self._supervisor.put(notice)
        self._supervisor.flush()
        if now_s >= self._records_due_s:
            self._records_due_s = now_s + RECORDS_EVERY_S
            self.flush_records()
        if self._waiting:
            self._prepare(loop)

    def flush_records(self) -> None:
        if self._records:
            self._records.flush()

    def _collect(self) -> None:
        if self._mail.poll(0):
            for command in map(_decoder.decode, self._supervisor.take()):
                if isinstance(command, Subscribe):
                    self._status_every_s = 1 / command.rate_hz
                else:
                    self._waiting.append(command)
            self._waiting += self._direct.take()
        while self._interjected:
            self._waiting.append(self._interjected.pop(0))

    def _prepare(self, loop: Loop) -> None:
        """Between two ticks, once the goals are written."""
        command = self._waiting[0]
        if not self._preparing or self._preparing[0] is not command:
            self._preparing = command, prepare(loop.core.motion, command)
        for _ in self._preparing[1]:
            if loop.spare_s < ROOM_FOR_MORE_S:
                return
        self._preparing, self._prepared = None, command
