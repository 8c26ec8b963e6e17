"""Choosing how much to read and write on each tick, from how long the bus was measured to take."""

import math
from typing import NamedTuple

from drivers.st3035 import registers as reg
from drivers.st3035.protocol import OVERHEAD, wire_time_s
from drivers.st3035.registers import Register

READ_SHARE = 0.85  # of a period, by which the read must have ended: the rest is for the step and the write
VARIANTS = 3

_JITTER = 1.15  # a slow read, over the median
_BUSY_SHARE = 0.9  # of a period, that a read and a write may fill
_TURNAROUND_S = 0.00008


class Block(NamedTuple):
    address: int
    length: int

    @classmethod
    def spanning(cls, first: Register, last: Register) -> "Block":
        return cls(first.address, last.end - first.address)

    def holds(self, register: Register) -> bool:
        return self.address <= register.address and register.end <= self.address + self.length

    def variant(self, number: int) -> "Block":
        """The same registers in a reply of another length, by which late replies can be told apart."""
        return Block(self.address - number, self.length + number)


class Plan(NamedTuple):
    """A reply does not name its registers, so no two of these blocks, or their variants, are equally long."""

    feedback: Block
    marker: Block  # covers the torque limit, which shows a restart
    torque: Block
    full_writes: bool  # speed and acceleration go with every goal, and not only the first

    @property
    def longest(self) -> int:
        return max(self.feedback.length, self.marker.length, self.torque.length) + VARIANTS - 1

    @property
    def record_length(self) -> int:
        return reg.SPEED_LIMIT.end - reg.ACCELERATION.address if self.full_writes else reg.GOAL.size


FEEDBACK = Block.spanning(reg.POSITION, reg.CURRENT)
_SHORT_MARKER = Block(reg.TORQUE_LIMIT.address, 11)
_TORQUE_ALONE = Block.spanning(reg.TORQUE, reg.TORQUE)

PLANS = (  # the best first
    Plan(
        FEEDBACK, Block.spanning(reg.TORQUE_LIMIT, reg.CURRENT), Block.spanning(reg.TORQUE, reg.CURRENT), True
    ),
    Plan(FEEDBACK, _SHORT_MARKER, _TORQUE_ALONE, True),
    Plan(FEEDBACK, _SHORT_MARKER, _TORQUE_ALONE, False),
    Plan(Block.spanning(reg.POSITION, reg.TEMPERATURE), _SHORT_MARKER, _TORQUE_ALONE, False),
)


class Timing(NamedTuple):
    feedback_s: float  # the median time to read FEEDBACK from every servo
    servo_count: int
    baud: int
    single: bool  # one request for each servo

    def extended_to(self, servo_count: int) -> "Timing":
        """An estimate for when the missing servos have come."""
        if self.single:
            each_s = self.feedback_s / self.servo_count
        else:
            each_s = _TURNAROUND_S + wire_time_s(FEEDBACK.length + OVERHEAD + 1, self.baud)
        feedback_s = self.feedback_s + (servo_count - self.servo_count) * each_s
        return self._replace(feedback_s=feedback_s, servo_count=servo_count)

    def read_s(self, length: int) -> float:
        read_s = self.feedback_s + wire_time_s(self.servo_count * (length - FEEDBACK.length), self.baud)
        return read_s if read_s > 0 else 0.0  # a pseudo-terminal can outrun the wire

    def cycle_s(self, plan: Plan) -> float:
        write_bytes = OVERHEAD + 2 + self.servo_count * (plan.record_length + 1)
        return self.read_s(plan.longest) + wire_time_s(write_bytes, self.baud)

    def shortest_period_s(self, plan: Plan) -> float:
        return max(self.read_s(plan.longest) * _JITTER / READ_SHARE, self.cycle_s(plan) / _BUSY_SHARE)

    def plan_for(self, period_s: float) -> Plan | None:
        return next((plan for plan in PLANS if self.shortest_period_s(plan) <= period_s), None)

    def holdable_hz(self) -> int:
        """A round rate, with enough in hand that the next measurement will accept it too."""
        rate_hz = 0.95 / self.shortest_period_s(PLANS[-1])
        step = 5 if rate_hz >= 20 else 1
        return max(math.floor(rate_hz / step) * step, 1)
