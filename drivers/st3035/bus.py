"""Single transactions that wait for their answer, for tools. The loop uses chain.py."""

from collections.abc import Sequence

from drivers.clock import Clock
from drivers.st3035 import registers as reg
from drivers.st3035.exchange import Exchange
from drivers.st3035.port import Port
from drivers.st3035.protocol import (
    BROADCAST,
    Frame,
    Instruction,
    encode,
    read_request,
    sync_read_request,
    sync_write_request,
    write_request,
)
from drivers.st3035.registers import Register
from drivers.st3035.troubles import duplicate_id, no_answer
from drivers.st3035.twins import looks_like_twins, sample_twins
from drivers.trouble import DeviceError

PATIENCE_S = 0.03
TRIES = 4

# A sync write whose only entry is for an id that no servo can have.
_UNANSWERED = sync_write_request(reg.TORQUE.address, {BROADCAST: b"\0"})


class Bus:
    """Error flags in a reply are data. Only silence, garble or a lost adapter raises DeviceError."""

    def __init__(self, port: Port, clock: Clock) -> None:
        self.port, self.clock = port, clock
        self._echoes: bool | None = None

    def echoes(self) -> bool:
        """Whether the adapter returns what is sent. Found out once, with a request that nobody answers."""
        if self._echoes is None:
            probes = (self.run(Exchange(_UNANSWERED, (), 0), PATIENCE_S) for _ in range(2))
            self._echoes = any(probe.echoed for probe in probes)
        return self._echoes

    def run(self, exchange: Exchange, patience_s: float = PATIENCE_S) -> Exchange:
        exchange.send(self.port, self.clock, patience_s)
        exchange.wait(self.port, self.clock)
        return exchange

    def ping(self, servo_id: int) -> int | None:
        """The servo's error flags, or None if it does not answer."""
        for _ in range(TRIES):
            ping = Exchange(encode(servo_id, Instruction.PING), (servo_id,), 0, self.echoes())
            if self.run(ping).answered:
                return ping.replies[servo_id].code
        return None

    def try_read(self, servo_id: int, address: int, length: int, patience_s: float = PATIENCE_S) -> Exchange:
        """One attempt, which may have ended in silence or garble."""
        return self.run(Exchange(read_request(servo_id, address, length), (servo_id,), length), patience_s)

    def read_block(self, servo_id: int, address: int, length: int) -> Frame:
        garbled = 0
        for tried in range(TRIES):
            exchange = self.try_read(servo_id, address, length)
            if exchange.answered:
                if tried:
                    # A reply does not name its register, so a second one must not meet the next read.
                    self.clock.sleep((tried + 1) * PATIENCE_S)
                return exchange.replies[servo_id]
            garbled += exchange.garbled
        raise DeviceError(duplicate_id(servo_id) if garbled == TRIES else no_answer(servo_id, self.port.baud))

    def read(self, servo_id: int, register: Register) -> int:
        block = self.read_block(servo_id, register.address, register.size).data
        return register.decode(block, register.address)

    def sync_read(self, ids: Sequence[int], address: int, length: int) -> dict[int, Frame]:
        """The replies of those that answered."""
        return self.run(Exchange(sync_read_request(ids, address, length), ids, length)).replies

    def write_block(self, servo_id: int, address: int, data: bytes, patience_s: float = PATIENCE_S) -> bool:
        """True if acknowledged. A servo can be set not to acknowledge, so only a read proves a write."""
        return self.run(Exchange(write_request(servo_id, address, data), (servo_id,), 0), patience_s).answered

    def write(self, servo_id: int, register: Register, value: int, patience_s: float = PATIENCE_S) -> bool:
        """Write until the value reads back. False if it never does."""
        for _ in range(TRIES):
            self.write_block(servo_id, register.address, register.encode(value), patience_s)
            if self.read(servo_id, register) == value:
                return True
        return False

    def forwarded_baud(self, servo_id: int) -> int | None:
        """The servo's own bit rate if it is not the port's, which shows a board that forwards between them."""
        baud = reg.BAUD_RATES[self.read(servo_id, reg.BAUD) % len(reg.BAUD_RATES)]
        return None if baud == self.port.baud else baud

    def has_twins(self, servo_id: int) -> bool:
        """Whether several servos seem to share this id."""
        samples = []
        for exchange in sample_twins(servo_id):
            samples.append(self.run(exchange))
        return looks_like_twins(samples)
