"""The sync writes that carry goals, prebuilt so that a tick only fills in the counts."""

import struct
from collections.abc import Sequence

from drivers.st3035 import registers as reg
from drivers.st3035.protocol import checksum, sync_write_request
from drivers.st3035.registers import Register
from drivers.st3035.roster import Member

_FIRST_RECORD = 8  # header, id, length, instruction, address, record length, and the first servo's id
_HIGHEST = reg.STEPS_PER_TURN - 1


class GoalWrite:
    """For the servos at `places`. Each record is the goal alone, or runs from `first` to the speed limit."""

    def __init__(
        self, members: Sequence[Member], places: Sequence[int], first: Register, steps_s: float
    ) -> None:
        self._places = None if len(places) == len(members) else places
        start = first.address - reg.TORQUE.address
        end = (reg.GOAL.end if first is reg.GOAL else reg.SPEED_LIMIT.end) - reg.TORQUE.address
        records = {}
        for member in (members[place] for place in places):
            speed = reg.speed_setting(steps_s, member.phase)
            records[member.id] = struct.pack("<BBHHH", 1, reg.TOP_ACCELERATION, 0, 0, speed)[start:end]
        self._frame = bytearray(sync_write_request(first.address, records))
        self._counts = struct.Struct(f"<{len(places)}H")
        goal, stride = _FIRST_RECORD + reg.GOAL.address - first.address, end - start + 1
        self._low, self._high = slice(goal, -1, stride), slice(goal + 1, -1, stride)

    def request(self, counts: Sequence[int]) -> bytes:
        if self._places is not None:
            counts = [counts[place] for place in self._places]
        if min(counts) < 0 or max(counts) > _HIGHEST:
            # Wrapping would send the joint the long way round, through the body.
            counts = [min(max(count, 0), _HIGHEST) for count in counts]
        frame, packed = self._frame, self._counts.pack(*counts)
        frame[self._low], frame[self._high] = packed[::2], packed[1::2]
        frame[-1] = checksum(frame[2:-1])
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
        places = [place for place, member in enumerate(members) if member.usable]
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
