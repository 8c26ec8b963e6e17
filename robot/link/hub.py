"""The command socket: many clients on one side, the loop's line on the other. It runs outside the loop."""

import itertools
import selectors
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from drivers.trouble import Trouble
from robot.link.line import Line, LineClosedError, LineTooLongError
from robot.link.messages import (
    MOST_MESSAGE_BYTES,
    VERSION,
    Ask,
    Camera,
    ClientCommand,
    Command,
    Event,
    Lamp,
    Reply,
    Report,
    Status,
    Subscribe,
    TroubleStatus,
    halts,
    id_of,
)
from robot.link.turns import Turns

MOST_CLIENTS = 200
MOST_UNANSWERED = 100  # commands of one client
MOST_QUEUED_BYTES = 1_000_000
MOST_NESTING, MOST_VALUES = 20, 1000  # of the settings in a command
RESTING_RATE_HZ = 10.0  # of the loop's statuses, unless a client asks for more

_decoder: msgspec.json.Decoder[ClientCommand | Report | Reply] = msgspec.json.Decoder(
    ClientCommand | Report | Reply
)


@dataclass(eq=False)
class _Client:
    line: Line
    surplus: bool  # over the limit: it may still stop the robot
    rate_hz: float = 0.0
    status_due_s: float = 0.0
    unanswered: int = 0
    lateness_s: float = 0.0  # these two are the worst in the statuses that it was not sent
    busy_s: float = 0.0


@dataclass
class _Pending:
    client: _Client
    id: int  # the client's own
    server: _Client | None  # None for the loop


class Hub:
    """Each of the selector's keys holds a function to call when it is ready."""

    def __init__(
        self,
        listener: socket.socket,
        selector: selectors.BaseSelector,
        to_loop: Callable[[Command], None],
        status: Status,
        facts: Callable[[], dict[str, Any]],
    ) -> None:
        self.status = status
        self._listener, self._selector, self._to_loop, self._facts = listener, selector, to_loop, facts
        self._clients: set[_Client] = set()
        self._pending: dict[int, _Pending] = {}
        self._turns = Turns(to_loop, self._refuse_pending)
        self._numbers = itertools.count(1)
        self._providers: dict[str, _Client] = {}
        self._reports: dict[str, Report] = {}
        self.own_warnings: dict[str, TroubleStatus] = {}  # the supervisor's, by name
        self.on_warning: Callable[[str], None] = lambda _text: None
        listener.setblocking(False)
        selector.register(listener, selectors.EVENT_READ, self._accept)

    def publish(self, notice: Reply | Event | Status) -> None:
        """Pass on what the loop said."""
        if isinstance(notice, Reply):
            if pending := self._pending.pop(notice.id, None):
                pending.client.unanswered -= 1
                self._send(pending.client, msgspec.structs.replace(notice, id=pending.id))
                self._turns.answered(notice.id)
            return
        if isinstance(notice, Status):
            self.status = notice
        for client in [client for client in self._clients if client.rate_hz]:
            if isinstance(notice, Event):
                self._send(client, notice)
            else:
                self._offer_status(client)

    def refuse_pending(self, reason: str, server: _Client | None = None) -> None:
        """Refuse all that the loop, or another server, will now never answer."""
        if server is None:
            self._turns.clear()
        for number in [number for number, pending in self._pending.items() if pending.server is server]:
            self._refuse_pending(number, reason)

    def note(self, report: Report) -> None:
        before, trouble = self._reports.get(report.part), report.trouble
        self._reports[report.part] = report
        if _subject(report) not in (None, before and _subject(before)):
            self.announce(str(trouble or report.warning), trouble)

    def announce(self, text: str, trouble: Trouble | None) -> None:
        name, part = (trouble.name, trouble.part) if trouble else (None, None)
        self.on_warning(text)
        self.publish(Event(time_s=time.monotonic(), kind="warning", text=text, name=name, part=part))

    def ask_for_statuses(self) -> None:
        self._to_loop(
            Subscribe(rate_hz=max([RESTING_RATE_HZ, *(client.rate_hz for client in self._clients)]))
        )

    def close(self) -> None:
        for client in self._clients:
            client.line.socket.close()
        self._listener.close()

    def _refuse_pending(self, number: int, reason: str) -> None:
        self.publish(Reply(time_s=time.monotonic(), id=number, refusal=reason))

    def _offer_status(self, client: _Client) -> None:
        """Send it if it is due. A client that is behind with its reading gets none, rather than stale ones."""
        now_s, loop = self.status.time_s, self.status.loop
        client.lateness_s, client.busy_s = (
            max(client.lateness_s, loop.lateness_s),
            max(client.busy_s, loop.busy_s),
        )
        if now_s >= client.status_due_s - 0.002 and not client.line.queued:
            status = self._whole_status()
            status.loop = msgspec.structs.replace(loop, lateness_s=client.lateness_s, busy_s=client.busy_s)
            client.status_due_s = max(client.status_due_s + 1 / client.rate_hz, now_s)
            client.lateness_s = client.busy_s = 0.0
            self._send(client, status)

    def _whole_status(self) -> Status:
        reports = self._reports.values()
        added = list(self.own_warnings.values()) + [
            TroubleStatus.of(each.trouble) for each in reports if each.trouble
        ]
        unnamed = [each.warning for each in reports if each.warning]
        return msgspec.structs.replace(
            self.status,
            warnings=[*self.status.warnings, *map(str, added), *unnamed],
            troubles=self.status.troubles + added,
            parts={report.part: report.data for report in reports},
        )

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
        except OSError:
            return
        for client in [client for client in self._clients if client.surplus][:-10]:
            self._drop(client)
        client = _Client(Line(connection, MOST_QUEUED_BYTES), surplus=len(self._clients) >= MOST_CLIENTS)
        self._clients.add(client)
        self._selector.register(connection, selectors.EVENT_READ, lambda: self._serve(client))

    def _serve(self, client: _Client) -> None:
        if client not in self._clients:
            return
        try:
            lines = client.line.take()
        except LineTooLongError:
            self._refuse(
                client, 0, f"A message may have at most {MOST_MESSAGE_BYTES:,} bytes.", bad_input=True
            )
            self._drop(client)
        except LineClosedError:
            self._drop(client)
        else:
            for line in filter(bytes.strip, lines):
                self._read(client, line)
            self._flush(client)

    def _read(self, client: _Client, line: bytes) -> None:
        try:
            message = _decoder.decode(line)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            reason = f"This is no message of version {VERSION}: {str(error)[:200]}."
            self._refuse(client, id_of(line), reason, bad_input=True)
            return
        if isinstance(message, Reply):
            if message.id in self._pending and self._pending[message.id].server is client:
                self.publish(message)
        elif halts(message):
            self._forward(client, message, None)
        elif client.surplus:
            self._refuse(client, message.id, f"The service has {MOST_CLIENTS} clients already.")
        elif client.unanswered >= MOST_UNANSWERED:
            self._refuse(client, message.id, f"Too fast: {MOST_UNANSWERED} commands are still unanswered.")
        elif _too_big(getattr(message, "settings", None) or getattr(message, "data", None)):
            self._refuse(
                client,
                message.id,
                f"It may hold {MOST_VALUES} values, nested {MOST_NESTING} deep.",
                bad_input=True,
            )
        else:
            self._route(client, message)

    def _route(self, client: _Client, command: ClientCommand | Report) -> None:
        data = {}
        match command:
            case Ask():
                self._send(client, self._whole_status())
                data = self._facts()
            case Subscribe():
                client.rate_hz = command.rate_hz
                self.ask_for_statuses()
            case Report():
                self._providers[command.part] = client
                self.note(command)
            case Lamp() | Camera():
                part = "lamp" if isinstance(command, Lamp) else "camera"
                if part in self._providers:
                    self._forward(client, command, self._providers[part])
                else:
                    self._refuse(
                        client, command.id, f"The {part} is switched off in the settings, or is starting."
                    )
                return
            case _:
                self._forward(client, command, None)
                return
        self._send(client, Reply(time_s=time.monotonic(), id=command.id, data=data))

    def _forward(self, client: _Client, command: Command, server: _Client | None) -> None:
        number = next(self._numbers)
        self._pending[number] = _Pending(client, command.id, server)
        client.unanswered += 1
        command = msgspec.structs.replace(command, id=number)
        if server:
            self._send(server, command)
        else:
            self._turns.add(client, command)

    def _refuse(self, client: _Client, number: int, reason: str, *, bad_input: bool = False) -> None:
        self._send(client, Reply(time_s=time.monotonic(), id=number, refusal=reason, bad_input=bad_input))

    def _send(self, client: _Client, message: object) -> None:
        if client in self._clients:
            if client.line.put(message):
                self._flush(client)
            else:
                self._drop(client)  # it has stopped reading

    def _flush(self, client: _Client) -> None:
        if client not in self._clients:
            return
        with suppress(LineClosedError):  # it is dropped once all that it sent has been read
            client.line.flush()
        key = self._selector.get_key(client.line.socket)
        events = selectors.EVENT_READ | (selectors.EVENT_WRITE if client.line.queued else 0)
        if events != key.events:
            self._selector.modify(key.fileobj, events, key.data)

    def _drop(self, client: _Client) -> None:
        if client not in self._clients:
            return
        self._clients.remove(client)
        self._selector.unregister(client.line.socket)
        client.line.socket.close()
        self._providers = {part: one for part, one in self._providers.items() if one is not client}
        self.refuse_pending("The process that serves this command has ended.", client)
        if client.rate_hz > RESTING_RATE_HZ:
            self.ask_for_statuses()


def _subject(report: Report) -> str | None:
    """A warning is announced when this changes, and not when only its figures do."""
    return report.trouble.key if report.trouble else report.warning or None


def _too_big(value: Any) -> bool:
    """The loop checks every value of a command's settings, which must not cost it many ticks."""
    level, count = [value], 0
    for _ in range(MOST_NESTING):
        level = [
            item
            for each in level
            if isinstance(each, dict | list)
            for item in (each.values() if isinstance(each, dict) else each)
        ]
        count += len(level)
        if not level or count > MOST_VALUES:
            break
    return bool(level)
