"""The sync writes that carry goals, prebuilt so that a tick only fills in the counts."""

import struct
from collections.abc import Sequence

from drivers.st3035 import registers as reg
from drivers.st3035.protocol import sync_write_request
from drivers.st3035.registers import Register
from drivers.st3035.roster import Member

_FIRST_RECORD = 8  # header, id, length, instruction, address, record length, and the first servo's id
_HIGHEST = reg.STEPS_PER_TURN - 1


class GoalWrite:
    """For the servos at `places`. Each record is the goal alone, or runs from `first` to the speed limit."""

    def __init__(
        self, members: Sequence[Member], places: Sequence[int], first: Register, steps_s: float
    ) -> None:
        start = first.address - reg.TORQUE.address
        end = (reg.GOAL.end if first is reg.GOAL else reg.SPEED_LIMIT.end) - reg.TORQUE.address
        records = {}
        for member in (members[place] for place in places):
            speed = reg.speed_setting(steps_s, member.phase)
            records[member.id] = struct.pack("<BBHHH", 1, reg.TOP_ACCELERATION, 0, 0, speed)[start:end]
        self._frame = bytearray(sync_write_request(first.address, records))
        goal, stride = _FIRST_RECORD + reg.GOAL.address - first.address, end - start + 1
        self._slots = [(place, goal + number * stride) for number, place in enumerate(places)]
        self._checksum = self._frame[-1]  # with every goal at 0

    def request(self, counts: Sequence[int]) -> bytes:
        frame, checksum = self._frame, self._checksum
        for place, slot in self._slots:
            count = counts[place]
            if not 0 <= count <= _HIGHEST:
                count = 0 if count < 0 else _HIGHEST  # wrapping would send the joint through the body
            frame[slot] = low = count & 0xFF
            frame[slot + 1] = high = count >> 8
            checksum -= low + high
        frame[-1] = checksum & 0xFF
        return bytes(frame)


class GoalWriter:
    """Brings torque on safely, whether or not a goal does so by itself.

    The first write holds goal, speed and acceleration. Until a servo has been seen with torque on, the next
    ones hold the torque switch too, in the same frame as the goal: a lost frame cannot leave a stale one.
    """

    def __init__(self, members: Sequence[Member], speed_steps_s: float) -> None:
        self._members, self._speed_steps_s = members, speed_steps_s
        self._write: GoalWrite | None = None
        self._shape: object = None

    def prepare(self, first_tick: bool, full_writes: bool) -> None:
        """Call whenever a member may have changed."""
        members = self._members
        places = [place for place, member in enumerate(members) if member.usable and not member.left_out]
        for place in places:
            members[place].may_pull = True
        if first_tick:
            first = reg.ACCELERATION
        elif not all(members[place].confirmed for place in places):
            first = reg.TORQUE
        else:
            first = reg.ACCELERATION if full_writes else reg.GOAL
        shape = places, first, [member.phase for member in members]
        if shape != self._shape:
            self._shape = shape
            self._write = GoalWrite(members, places, first, self._speed_steps_s) if places else None

    def request(self, counts: Sequence[int]) -> bytes:
        return self._write.request(counts) if self._write else b""
