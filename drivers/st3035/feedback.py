"""Turning the replies to a tick's read into measurements."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

from drivers.reports import BusReport
from drivers.st3035 import registers as reg
from drivers.st3035.plan import Block
from drivers.st3035.protocol import HEADER, OVERHEAD, Frame, encode, sync_read_request
from drivers.st3035.registers import AMPS_PER_COUNT

_WANTED = (reg.TORQUE, reg.TORQUE_LIMIT, reg.POSITION, reg.LOAD, reg.VOLTAGE, reg.TEMPERATURE, reg.CURRENT)
_HEAD, _FLAGS = 0, 1  # the first two columns of every frame

Values = Sequence[Any]  # all frames' fields in a row


def blank_report(servo_count: int) -> BusReport:
    return BusReport(
        ready=False,
        counts=[None] * servo_count,
        loads=[None] * servo_count,
        voltages_v=[None] * servo_count,
        temperatures_c=[None] * servo_count,
        currents_a=[None] * servo_count,
        flags=[None] * servo_count,
    )


class Layout:
    """The request for one block from every servo, and the shape of the replies, worked out once."""

    def __init__(self, ids: Sequence[int], block: Block) -> None:
        self.block = block
        self.request = sync_read_request(ids, *block)
        self._ids = ids
        stride = block.length + OVERHEAD
        self.size = stride * len(ids)
        self._heads = tuple(HEADER + bytes((servo_id, block.length + 2)) for servo_id in ids)
        self._bodies = [slice(start + 2, start + stride) for start in range(0, self.size, stride)]

        held = [register for register in _WANTED if block.holds(register)]
        frame, address = "4sB", block.address
        for register in held:
            frame += f"{register.address - address}x{'H' if register.size == 2 else 'B'}"
            address = register.end
        frame += f"{block.address + block.length - address + 1}x"
        self._struct = struct.Struct("<" + frame * len(ids))
        self._width = len(held) + 2
        columns = {register: slice(column, None, self._width) for column, register in enumerate(held, 2)}
        self.torque, self.marker, self._position, self._load, self._voltage, self._heat, self._current = (
            columns.get(register) for register in _WANTED
        )

    def unpack(self, data: bytes) -> Values | None:
        """The fields, if `data` ends in a sound reply from every servo in order. Nearly every tick does."""
        if len(data) < self.size:
            return None
        data = data[-self.size :]
        values = self._struct.unpack(data)
        if values[_HEAD :: self._width] != self._heads:
            return None
        for body in self._bodies:
            if sum(data[body]) & 0xFF != 0xFF:
                return None
        return values

    def unpack_some(self, replies: Mapping[int, Frame]) -> Values:
        """The fields of those that answered, and zeros for the others."""
        nothing = bytes(self.block.length + OVERHEAD)
        frames = (encode(*replies[each]) if each in replies else nothing for each in self._ids)
        return self._struct.unpack(b"".join(frames))

    def report(self, values: Values, missing: Sequence[int]) -> BusReport:
        """`missing` lists the places of the servos that did not answer."""
        position, load, voltage, heat, current = (
            self._position,
            self._load,
            self._voltage,
            self._heat,
            self._current,
        )
        count = len(self._ids)
        # Sign and magnitude are decoded in line, since a call for each value would double the cost.
        report = BusReport(
            ready=False,
            counts=[raw if raw < 0x8000 else 0x8000 - raw for raw in values[position]]
            if position
            else [None] * count,
            loads=[(raw if raw < 0x400 else 0x400 - raw) / 1000 for raw in values[load]]
            if load
            else [None] * count,
            voltages_v=[raw / 10 for raw in values[voltage]] if voltage else [None] * count,
            temperatures_c=list(map(float, values[heat])) if heat else [None] * count,
            currents_a=[(raw & 0x7FFF) * AMPS_PER_COUNT for raw in values[current]]
            if current
            else [None] * count,
            flags=list(values[_FLAGS :: self._width]),
        )
        for place in missing:
            report.counts[place] = report.loads[place] = report.voltages_v[place] = None
            report.temperatures_c[place] = report.currents_a[place] = report.flags[place] = None
        return report
