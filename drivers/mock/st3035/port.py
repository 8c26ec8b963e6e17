"""The mock bus as a Port inside the process, on the simulated clock."""

import math
from collections.abc import Callable

from drivers.mock.clock import SimulatedClock
from drivers.mock.st3035.wire import Wire
from drivers.st3035.port import adapter_lost, adapter_missing
from drivers.st3035.registers import BAUD_RATES


class SimulatedPort:
    """Making one opens it, which raises DeviceError while the adapter is unplugged.

    `catch_up(time_s)` must bring the world up to that time. It may be a few milliseconds ahead of the
    clock, because a write returns before its bytes have arrived.
    """

    name = "mock"

    def __init__(
        self, wire: Wire, clock: SimulatedClock, catch_up: Callable[[float], None], baud: int = BAUD_RATES[0]
    ) -> None:
        if not wire.plugged:
            raise adapter_missing(self.name)
        self.baud = baud
        self._wire, self._clock, self._catch_up = wire, clock, catch_up
        self._open = True
        wire.receive(math.inf)

    def write(self, data: bytes) -> None:
        self._check()
        self._wire.send(data, self._clock.now_s, self.baud, self._catch_up)

    def read(self, size: int, deadline_s: float) -> bytes:
        self._check()
        clock = self._clock
        if size > 0:
            clock.now_s = max(clock.now_s, min(self._wire.arrival_s(size), deadline_s))
        return self._wire.receive(clock.now_s)

    def set_baud(self, baud: int) -> None:
        self._check()
        self.baud = baud

    def close(self) -> None:
        self._open = False

    def _check(self) -> None:
        if not (self._open and self._wire.plugged):
            self._open = False  # as with a real descriptor, plugging in again does not revive it
            raise adapter_lost(self.name, "the adapter has gone; servos keep their last goal")
