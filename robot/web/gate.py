"""Which of a web client's messages go on to the robot. A stop passes every limit."""

import msgspec

from robot.link.messages import (
    LEASE_S,
    MOST_MESSAGE_BYTES,
    Ask,
    ClientCommand,
    Drive,
    Reply,
    halts,
    id_of,
)

MOST_MESSAGES_A_SECOND = 500
MOST_BYTES_A_SECOND = MOST_MESSAGE_BYTES
BURST_S = 2.0

_decoder: msgspec.json.Decoder[ClientCommand] = msgspec.json.Decoder(ClientCommand)


class Allowance:
    """A token bucket."""

    def __init__(self, per_second: float, now_s: float) -> None:
        self._per_second = per_second
        self._left = per_second * BURST_S
        self._filled_s = now_s

    def spend(self, amount: float, now_s: float) -> bool:
        earned = (now_s - self._filled_s) * self._per_second
        self._left = min(self._left + earned, self._per_second * BURST_S)
        self._filled_s = now_s
        if amount > self._left:
            return False
        self._left -= amount
        return True


class Gate:
    """One client's limits. With `stops_only`, all but a stop and asking how it went is refused with those words."""

    def __init__(self, now_s: float, stops_only: str | None = None) -> None:
        self._messages = Allowance(MOST_MESSAGES_A_SECOND, now_s)
        self._bytes = Allowance(MOST_BYTES_A_SECOND, now_s)
        self._stops_only = stops_only
        self._has_stopped = False

    def judge(self, message: bytes, now_s: float) -> bytes | Reply:
        """The line to pass on, or the refusal to send back."""
        try:
            command = _decoder.decode(message)
            # Written afresh, so that a line break inside one message cannot make it two.
            line = msgspec.json.encode(command) + b"\n"
        except RecursionError:
            return _bad_input(0, "the message is nested too deeply", now_s)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            return _bad_input(id_of(message), f"not a command: {str(error)[:300]}", now_s)
        if halts(command):
            self._has_stopped = True
            return line
        size = max(len(message), len(line))
        if size > MOST_MESSAGE_BYTES:
            return _bad_input(command.id, f"the message is larger than {MOST_MESSAGE_BYTES} bytes", now_s)
        barred = None if self._has_stopped and isinstance(command, Ask) else self._stops_only
        refusal = barred or self._excess(size, now_s) or _lateness(command, now_s)
        return Reply(time_s=now_s, id=command.id, refusal=refusal) if refusal else line

    def _excess(self, size: int, now_s: float) -> str | None:
        if not self._messages.spend(1, now_s):
            return f"more than {MOST_MESSAGES_A_SECOND} messages a second; send fewer"
        if not self._bytes.spend(size, now_s):
            return f"more than {MOST_BYTES_A_SECOND} bytes a second; send less"
        return None


def _lateness(command: ClientCommand, now_s: float) -> str | None:
    """TCP delivers what a stall held up. A late `Steer` finds its lease gone, but a `Drive` makes one."""
    if isinstance(command, Drive) and now_s - command.issued_s > LEASE_S:
        return (
            f"this drive was issued {now_s - command.issued_s:.1f} s ago, and {LEASE_S} s is the limit; "
            "the link may be stalling. Take `issued_s` from a fresh status and try again"
        )
    return None


def _bad_input(number: int, text: str, now_s: float) -> Reply:
    return Reply(time_s=now_s, id=number, refusal=text, bad_input=True)
