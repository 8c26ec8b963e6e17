"""Whose command goes to the loop next. The loop gets only a tick's worth at a time, and a stop at once."""

from collections import deque
from collections.abc import Callable, Hashable

from robot.link.messages import Command, Drive, Estop, Reset, Stop, halts, is_slow

MOST_AT_THE_LOOP = 20


class Turns:
    """Each client's commands stay in order, and the clients take turns, so that one cannot starve another."""

    def __init__(self, send: Callable[[Command], None], refuse: Callable[[int, str], None]) -> None:
        self._send, self._refuse = send, refuse
        self._waiting: dict[Hashable, deque[Command]] = {}
        self._at_the_loop: dict[int, bool] = {}  # whether each is slow, by id

    def add(self, client: Hashable, command: Command) -> None:
        if not halts(command):
            self._waiting.setdefault(client, deque()).append(command)
            self._advance()
            return
        overtaken = [each for queue in self._waiting.values() for each in queue if _cancels(command, each)]
        for queue in self._waiting.values():
            kept = [each for each in queue if not _cancels(command, each)]
            queue.clear()
            queue += kept
        self._send(command)
        for each in overtaken:
            self._refuse(
                each.id, "A stop came while this command was waiting. Give it again if it still stands."
            )

    def answered(self, number: int) -> None:
        self._at_the_loop.pop(number, None)
        self._advance()

    def clear(self) -> None:
        self._waiting, self._at_the_loop = {}, {}

    def _advance(self) -> None:
        while len(self._at_the_loop) < MOST_AT_THE_LOOP:
            busy = any(self._at_the_loop.values())
            ready = (
                client
                for client, queue in self._waiting.items()
                if not (queue and busy and is_slow(queue[0]))
            )
            if (client := next(ready, None)) is None:
                return
            if queue := self._waiting.pop(client):
                command = queue.popleft()
                self._waiting[client] = queue  # to the back of the line
                self._at_the_loop[command.id] = is_slow(command)
                self._send(command)


def _cancels(halt: Command, earlier: Command) -> bool:
    """Whether the earlier command would undo the stop, if it came after it."""
    if isinstance(earlier, Drive):
        return not isinstance(halt, Stop) or halt.holder in (None, earlier.holder)
    return isinstance(earlier, Reset) and isinstance(halt, Estop)
