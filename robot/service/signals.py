"""The signals that end a process, handled alike by every command and by the service."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

ENDING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGABRT)
# For whatever may have torque on: suspended, it would leave that on and unwatched.
ENDING_OR_SUSPENDING = (*ENDING, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)

Handler = Callable[[int, FrameType | None], object] | signal.Handlers


def handle(numbers: Iterable[int], handler: Handler) -> dict[int, Any]:
    """Returns the handlers that it replaces."""
    return {number: signal.signal(number, handler) for number in numbers}


@contextmanager
def handling(numbers: Iterable[int], handler: Handler) -> Iterator[None]:
    previous = handle(numbers, handler)
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


@contextmanager
def interruptible(*, may_have_torque_on: bool = False) -> Iterator[None]:
    """Each ending signal raises KeyboardInterrupt, as Ctrl-C does, so that `finally` blocks run."""
    numbers = list(ENDING_OR_SUSPENDING if may_have_torque_on else ENDING)
    if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:  # under nohup
        numbers.remove(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        if may_have_torque_on:
            handle(numbers, signal.SIG_IGN)  # a second one must not cut the torque-off short
        raise KeyboardInterrupt

    with handling(numbers, interrupt):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put signals off until the end of the block, for a save or a torque-off that must not be cut short."""
    caught: list[int] = []
    with handling(ENDING_OR_SUSPENDING, lambda number, _: caught.append(number)):
        yield
    if caught:
        raise KeyboardInterrupt
