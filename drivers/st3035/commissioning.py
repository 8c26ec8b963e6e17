"""Finding, checking and setting up servos, and timing the bus, without ever holding the loop up.

The work is written as generators. Each yields bytes to be sent, or an Exchange to be carried out, and the
chain resumes it when that is done, on whichever tick that may be. It runs only while torque is to be off.
"""

from collections.abc import Generator, Sequence
from statistics import median
from typing import Literal, TypeVar

from drivers.clock import Clock
from drivers.st3035 import registers as reg
from drivers.st3035 import troubles
from drivers.st3035.exchange import Exchange
from drivers.st3035.inspection import IDENTITY, inspect
from drivers.st3035.plan import FEEDBACK, Block, Timing
from drivers.st3035.protocol import read_request, sync_read_request, sync_write_request
from drivers.st3035.registers import Register
from drivers.st3035.release import TORQUE_OFF
from drivers.st3035.roster import Member
from drivers.st3035.twins import looks_like_twins, sample_twins
from drivers.trouble import Trouble

T = TypeVar("T")
Steps = Generator[Exchange | bytes, None, T]
Reads = Literal["auto", "sync", "single"]

PATIENCE_S = 0.025

# Their lengths differ from each other's and from those of every block in plan.py.
_FACTORY = Block.spanning(reg.ACCELERATION_LIMIT, reg.ACCELERATION_LIMIT).variant(5)
_CONTROLS = Block.spanning(reg.TORQUE, reg.LOCK).variant(2)

_TRIES = 4
_TIMED_READS = 9


class Commissioner:
    def __init__(self, clock: Clock, baud: int, reads: Reads, torque_limit: float) -> None:
        self._clock, self._baud, self._reads = clock, baud, reads
        self._torque_limit = torque_limit

    def set_up(self, member: Member) -> Steps[bool]:
        """Leaves `member` usable, with a fault, or missed. True if it answered at all."""
        asked_s = self._clock.monotonic()
        first = _read(member.id, IDENTITY)
        yield first
        if not (first.answered or first.garbled or first.strays):
            member.miss(asked_s)
            member.fault = None
            return False
        member.hear()
        if member.marker is not None and (controls := (yield from _fetch(member.id, _CONTROLS))):
            member.see_marker(reg.TORQUE_LIMIT.decode(controls, _CONTROLS.address))
            if member.restarted:
                return True  # so that it is reported before it is mended
        member.marker = None

        samples = []
        for sample in sample_twins(member.id):
            yield sample
            samples.append(sample)
        if looks_like_twins(samples):
            member.fault = troubles.duplicate_id(member.id)
            return True
        table = first.replies[member.id].data if first.answered else (yield from _fetch(member.id, IDENTITY))
        if table is not None:
            member.firmware, member.phase = reg.firmware_version(table), reg.PHASE.decode(table)
            if fault := inspect(member.id, table, member.offset):
                member.fault = fault
            else:
                yield from self._configure(member, reg.MAX_TORQUE.decode(table))
        return True

    def time_bus(self, ids: Sequence[int]) -> Steps[Timing | Trouble | None]:
        """The median of several reads, since a busy host delays a few. None if too few were answered."""
        if self._reads == "single":
            return (yield from self._time_single_reads(ids))
        times_s, _ = yield from _time_sync_reads(ids)
        if not times_s:
            # Believe that sync reads fail only if they still do after single reads have worked.
            singly = yield from self._time_single_reads(ids)
            if singly is None:
                return None
            times_s, unheard = yield from _time_sync_reads(ids)
            if not times_s:
                seen = "it answers single reads, but not sync reads"
                refusal = troubles.servo_setup(min(unheard), seen, "Set `bus.reads` to auto")
                return singly if self._reads == "auto" else refusal
        return Timing(median(times_s), len(ids), self._baud, single=False)

    def _time_single_reads(self, ids: Sequence[int]) -> Steps[Timing | None]:
        times_s = []
        for servo_id in ids:
            for _ in range(_TRIES):
                exchange = _read(servo_id, FEEDBACK)
                yield exchange
                if exchange.answered:
                    times_s.append(exchange.took_s)
                    break
            else:
                return None
        return Timing(median(times_s) * len(ids), len(ids), self._baud, single=True)

    def _configure(self, member: Member, max_torque: int) -> Steps[None]:
        # A restart copies max_torque into the limit, so a limit that differs from it shows any restart.
        marker = min(round(self._torque_limit * reg.FULL_TORQUE), max_torque - 1)
        for _ in range(_TRIES):
            yield TORQUE_OFF + _put(member.id, reg.LOCK, 1) + _put(member.id, reg.TORQUE_LIMIT, marker)
            controls = yield from _fetch(member.id, _CONTROLS)
            if controls is None:
                return
            torque, limit, lock = (
                register.decode(controls, _CONTROLS.address)
                for register in (reg.TORQUE, reg.TORQUE_LIMIT, reg.LOCK)
            )
            member.see_torque(bool(torque), wanted=False)
            if (torque, limit, lock) == (0, marker, 1):
                if (yield from _lift_acceleration_limit(member)):
                    member.marker, member.fault = marker, None
                    member.in_doubt = member.restarted = False
                return
        if not torque:
            seen = "its torque limit and lock do not take what is written to them"
            member.fault = troubles.servo_setup(member.id, seen, "Check that it is a servo of the STS family")


def _lift_acceleration_limit(member: Member) -> Steps[bool]:
    """A low factory limit would flatten a gait. It is lifted unsaved. False if set-up must start again."""
    for attempt in range(_TRIES):
        if attempt:
            # Some firmware starts unlocked, and the servo may have restarted since it was locked.
            controls = yield from _fetch(member.id, _CONTROLS)
            if not (controls and reg.LOCK.decode(controls, _CONTROLS.address)):
                return False
            yield _put(member.id, reg.LOCK, 1) + _put(member.id, reg.ACCELERATION_LIMIT, reg.TOP_ACCELERATION)
        factory = yield from _fetch(member.id, _FACTORY)
        # Some firmware may not show its factory registers at all.
        limit = reg.ACCELERATION_LIMIT.decode(factory, _FACTORY.address) if factory else 0
        if not 0 < limit < reg.TOP_ACCELERATION:
            member.acceleration_limit = None
            return True
    member.acceleration_limit = limit
    return True


def _time_sync_reads(ids: Sequence[int]) -> Steps[tuple[list[float], set[int]]]:
    """The times taken, or none and the ids that hardly ever answered."""
    times_s = []
    answers = dict.fromkeys(ids, 0)
    for attempt in range(1, _TIMED_READS + 1):
        exchange = Exchange(sync_read_request(ids, *FEEDBACK), ids, FEEDBACK.length)
        yield exchange
        for servo_id in exchange.replies:
            answers[servo_id] += 1
        if exchange.answered:
            times_s.append(exchange.took_s)
        if unheard := {servo_id for servo_id in ids if attempt - answers[servo_id] > _TIMED_READS // 2}:
            return [], unheard
    return times_s, set()


def _read(servo_id: int, block: Block) -> Exchange:
    return Exchange(read_request(servo_id, *block), (servo_id,), block.length)


def _fetch(servo_id: int, block: Block) -> Steps[bytes | None]:
    for _ in range(_TRIES):
        exchange = _read(servo_id, block)
        yield exchange
        if exchange.answered:
            return exchange.replies[servo_id].data
    return None


def _put(servo_id: int, register: Register, value: int) -> bytes:
    """A sync write, because it is never answered, whatever the servo's response level."""
    return sync_write_request(register.address, {servo_id: register.encode(value)})
