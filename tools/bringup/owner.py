"""Asking the owner to handle the robot while its sensors go on being read. Under --mock, mock hands oblige."""

import os
import select
import sys
import termios
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from robot.errors import InputError
from robot.settings.configuration import Configuration
from tools.sim.remote import RemoteRobot
from tools.sim.requests import AnyRequest, BendJoints, HoldHead, MockState, Release, TurnRound

Gestures = Callable[[MockState], list[AnyRequest]]  # what the mock's hands do, having looked at the robot

_MOCK_STOP_DEG = 95.0  # the mock has no brackets, so its hands stop here
_LONGEST_LINE = 200
_HOW_TO_ANSWER = "Use a terminal (`ssh -t`), or give --no-prompt."


class Owner:
    def __init__(self, hands: RemoteRobot | None) -> None:
        self._hands = hands
        self._gestures: list[AnyRequest] = []

    def tell(self, text: str) -> None:
        click.echo(text, err=True)

    def request(self, text: str, gestures: Gestures | None = None) -> None:
        """Follow it with calls of `handle`, which never waits."""
        if sys.stdin.isatty():
            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # an Enter pressed twice must not skip a step
        self.tell(text)
        if self._hands and gestures:
            self._gestures += gestures(self._hands.truth())

    def handle(self) -> bool:
        """Keep the mock's hands going. False once they have done all that was asked."""
        if not self._hands:
            return False
        if self._hands.truth().hands_busy:
            return True
        if self._gestures:
            self._hands.ask(self._gestures.pop(0))
            return True
        return False

    def ask(self, text: str, gestures: Gestures | None, meanwhile: Callable[[], None]) -> str:
        """The line that is typed in answer to a request. `meanwhile` is called over and over until then."""
        self.request(text, gestures)
        while self.handle() or (answer := typed_line()) is None:
            meanwhile()
        return answer


@contextmanager
def attending(configuration: Configuration, mock: bool) -> Iterator[Owner]:
    if not mock:
        yield Owner(None)
        return
    with RemoteRobot(configuration.paths) as hands:
        try:
            yield Owner(hands)
        finally:
            hands.ask(Release())


def refuse_unless_at_terminal() -> None:
    """For a command that asks before it moves a servo. A stray line in a pipe must not pass for a yes."""
    if not sys.stdin.isatty():
        raise InputError(f"This moves a servo, so it asks first. {_HOW_TO_ANSWER}")


def typed_line() -> str | None:
    """None if nothing has been typed yet. It reads past Python's buffer, which `select` cannot see into."""
    descriptor = sys.stdin.fileno()
    if not select.select([descriptor], [], [], 0)[0]:
        return None
    line = b""
    while not line.endswith(b"\n") and len(line) < _LONGEST_LINE and (byte := os.read(descriptor, 1)):
        line += byte
    if not line:
        raise InputError(f"Nobody is there to answer. {_HOW_TO_ANSWER}")
    return line.decode(errors="replace").strip().lower()


def straightening(_: MockState) -> list[AnyRequest]:
    return [BendJoints(None)]


def bending(joint: int, angle_deg: float) -> Gestures:
    return lambda _: [BendJoints({joint: angle_deg})]


def working(axis: str) -> Gestures:
    """Every joint of this axis goes to both stops, in a zigzag so that the body does not cross itself."""

    def gestures(state: MockState) -> list[AnyRequest]:
        joints = [joint for joint, servo in enumerate(state.servos, 1) if servo.axis == axis]
        return [
            BendJoints({joint: side * (-1) ** turn * _MOCK_STOP_DEG for turn, joint in enumerate(joints)})
            for side in (1, -1)
        ]

    return gestures


def holding_head(roll_deg: float, pitch_deg: float) -> Gestures:
    return lambda _: [HoldHead((roll_deg, pitch_deg, 0.0))]


def turning(turns: float) -> Gestures:
    return lambda _: [TurnRound(turns)]
