"""The loop's end of its two lines: commands and news with the supervisor, and records to the recorder."""

import select
import socket
from collections import deque

import msgspec

from robot.core.records import Record, Tick
from robot.link.hub import RESTING_RATE_HZ
from robot.link.line import Line
from robot.link.messages import (
    MOST_MESSAGE_BYTES,
    CoreCommand,
    Drive,
    Fix,
    Gaits,
    Steer,
    Subscribe,
    Tune,
    halts,
)
from robot.service.loop import Loop

MOST_QUEUED_BYTES = 2_000_000
RECORDS_EVERY_S = 0.05  # a batch wakes the recorder less often than every tick would
MOST_COMMANDS_A_TICK = 20

_decoder: msgspec.json.Decoder[CoreCommand | Subscribe] = msgspec.json.Decoder(CoreCommand | Subscribe)


class LineOperator:
    """Raises LineClosedError when the supervisor has gone."""

    def __init__(self, commands: socket.socket, records: socket.socket | None) -> None:
        # Written out again by the hub, a message can be longer than it came.
        self._supervisor = Line(commands, MOST_QUEUED_BYTES, longest=8 * MOST_MESSAGE_BYTES)
        self._mail = select.poll()  # asking costs a third of a read that finds nothing
        self._mail.register(commands, select.POLLIN)
        self._records = Line(records, MOST_QUEUED_BYTES) if records else None
        if self._records:
            self._records.put(msgspec.Raw(b""))  # ends any line that an earlier loop left unfinished
        self._waiting: deque[CoreCommand] = deque()
        self._interjected: list[CoreCommand] = []
        self._status_every_s = 1 / RESTING_RATE_HZ
        self._status_due_s = self._records_due_s = 0.0

    def commands(self) -> list[CoreCommand]:
        """In order, but few enough for one tick, unless a stop is waiting behind them."""
        for line in self._supervisor.take() if self._mail.poll(0) else ():
            command = _decoder.decode(line)
            if isinstance(command, Subscribe):
                self._status_every_s = 1 / command.rate_hz
            else:
                self._waiting.append(command)
        while self._interjected:
            self._waiting.append(self._interjected.pop(0))
        taken: list[CoreCommand] = []
        if not self._waiting:
            return taken
        urgent = any(map(halts, self._waiting))
        while self._waiting:
            taken.append(self._waiting.popleft())
            if not urgent and (
                isinstance(taken[-1], Drive | Tune | Gaits) or len(taken) >= MOST_COMMANDS_A_TICK
            ):
                break
        return taken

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
        if changed or now_s >= self._status_due_s:
            self._status_due_s = now_s + self._status_every_s - 0.002
            if not self._supervisor.queued:
                self._supervisor.put(loop.status(tick))
        for notice in (*outputs.replies, *outputs.events):
            self._supervisor.put(notice)
        self._supervisor.flush()
        if now_s >= self._records_due_s:
            self._records_due_s = now_s + RECORDS_EVERY_S
            self.flush_records()

    def flush_records(self) -> None:
        if self._records:
            self._records.flush()
