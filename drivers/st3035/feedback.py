"""Turning the replies to a tick's read into measurements."""

import struct
from collections.abc import Mapping, Sequence

from drivers.reports import BusReport
from drivers.st3035 import registers as reg
from drivers.st3035.plan import Block
from drivers.st3035.protocol import HEADER, OVERHEAD, Frame, encode, sync_read_request
from drivers.st3035.registers import AMPS_PER_COUNT

_FIELDS = (reg.TORQUE, reg.TORQUE_LIMIT, reg.POSITION, reg.LOAD, reg.VOLTAGE, reg.TEMPERATURE, reg.CURRENT)

# The report, then each servo's torque switch and torque limit. Those lists are empty if they were not read.
Decoded = tuple[BusReport, list[int], list[int]]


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
        self._stride = block.length + OVERHEAD
        self.size = self._stride * len(ids)
        self._heads = [int.from_bytes(HEADER + bytes((each, block.length + 2)), "little") for each in ids]
        self._held = [block.holds(register) for register in _FIELDS]

        fields, address = "", block.address
        for register, held in zip(_FIELDS, self._held, strict=True):
            if held:
                fields += f"{register.address - address}x{'H' if register.size == 2 else 'B'}"
                address = register.end
            else:
                fields += "0s"  # keeps its place, and takes no bytes
        self._unpack = struct.Struct("<IB" + fields).unpack_from

    def decode(self, data: bytes) -> Decoded | None:
        """None unless `data` ends in a sound reply from every servo in order, as on nearly every tick.

        This runs with cold caches, where one plain loop costs half as much as slicing out each column.
        """
        start = len(data) - self.size
        if start < 0:
            return None
        counts, loads, voltages_v, temperatures_c, currents_a, errors = [], [], [], [], [], []
        switches, limits = [], []
        unpack, stride = self._unpack, self._stride
        has_switch, has_limit, has_count, has_load, has_volts, has_heat, has_current = self._held
        for expected_head in self._heads:
            head, flags, switch, limit, count, load, volts, heat, current = unpack(data, start)
            end = start + stride
            if head != expected_head or sum(data[start + 2 : end]) & 0xFF != 0xFF:
                return None
            start = end
            errors.append(flags)
            counts.append((count if count < 0x8000 else 0x8000 - count) if has_count else None)
            loads.append((load if load < 0x400 else 0x400 - load) / 1000 if has_load else None)
            voltages_v.append(volts / 10 if has_volts else None)
            temperatures_c.append(heat + 0.0 if has_heat else None)
            currents_a.append((current & 0x7FFF) * AMPS_PER_COUNT if has_current else None)
            if has_switch:
                switches.append(switch)
            if has_limit:
                limits.append(limit)
        report = BusReport(
            ready=False,
            counts=counts,
            loads=loads,
            voltages_v=voltages_v,
            temperatures_c=temperatures_c,
            currents_a=currents_a,
            flags=errors,
        )
        return report, switches, limits

    def decode_some(self, replies: Mapping[int, Frame]) -> Decoded:
        """With None in the report for those that did not answer. Their switch and limit mean nothing."""
        nothing = bytes(self.block.length)
        frames = (replies.get(each) or Frame(each, 0, nothing) for each in self._ids)
        decoded = self.decode(b"".join(encode(*frame) for frame in frames))
        assert decoded is not None
        report = decoded[0]
        for place, servo_id in enumerate(self._ids):
            if servo_id not in replies:
                report.counts[place] = report.loads[place] = report.voltages_v[place] = None
                report.temperatures_c[place] = report.currents_a[place] = report.flags[place] = None
        return decoded
