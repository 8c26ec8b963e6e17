"""Finding servos at any id and bit rate, and describing them."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from drivers.st3035 import registers as reg
from drivers.st3035.bus import PATIENCE_S, Bus
from drivers.st3035.inspection import IDENTITY, PARAMETERS, inspect, oddities
from drivers.st3035.plan import FEEDBACK
from drivers.st3035.protocol import HIGHEST_ID, OVERHEAD, flag_names, read_request, wire_time_s
from drivers.st3035.troubles import duplicate_id
from drivers.trouble import DeviceError, Fault, Trouble
from tools.common.warning import warn

ALL_IDS = range(HIGHEST_ID + 1)

_ASKED_BYTES = 5  # not 2, so that an echo of the request cannot pass for a reply
_REPLY_HEAD = re.compile(rb"\xff\xff([\x00-\xfd])%c" % (_ASKED_BYTES + 2))
_GAP_S = 0.0015  # a servo's longest return delay, and a USB frame


class ScannedServo(msgspec.Struct):
    """None is what could not be read, as when twins garble it."""

    id: int
    baud: int
    model: int | None = None
    firmware: str | None = None
    position: int | None = None
    voltage_v: float | None = None
    voltage_limits_v: tuple[float, float] | None = None
    temperature_c: int | None = None
    flags: list[str] = []
    trouble: Trouble | None = None


def rates_to_try(configured: int) -> list[int]:
    """The likeliest first."""
    return list(dict.fromkeys((configured, *reg.BAUD_RATES)))


def sweep(bus: Bus, ids: Iterable[int]) -> list[int]:
    """The ids that answer at the port's present rate, even with a garbled reply.

    Each request waits only until the wire is free, not for the adapter's round trip.
    """
    port, clock = bus.port, bus.clock
    port.read(0, 0.0)
    stream = b""
    for servo_id in ids:
        request = read_request(servo_id, 0, _ASKED_BYTES)
        port.write(request)
        clock.sleep(wire_time_s(len(request) + OVERHEAD + _ASKED_BYTES, port.baud) + _GAP_S)
        stream += port.read(0, 0.0)
    clock.sleep(PATIENCE_S)
    stream += port.read(0, 0.0)
    return sorted({head[0] for head in _REPLY_HEAD.findall(stream)})


def scan(bus: Bus, baud: int, likely_ids: Sequence[int]) -> list[ScannedServo]:
    """Every servo at this rate. `likely_ids` are asked three times, in case frames are lost."""
    bus.port.set_baud(baud)
    found = (describe(bus, each) for each in sweep(bus, [*likely_ids, *ALL_IDS, *likely_ids]))
    return [each for each in found if each]


def describe(bus: Bus, servo_id: int) -> ScannedServo | None:
    """None if nothing answers to this id."""
    found = ScannedServo(servo_id, bus.port.baud)
    try:
        table = bus.read_block(servo_id, *IDENTITY).data
        found.model, found.firmware = reg.MODEL.decode(table), reg.firmware_version(table)
        found.voltage_limits_v = reg.MIN_VOLTAGE.decode(table) / 10, reg.MAX_VOLTAGE.decode(table) / 10
        if bus.has_twins(servo_id):
            raise DeviceError(duplicate_id(servo_id))
        found.trouble = inspect(servo_id, table)
        _, flags, block = bus.read_block(servo_id, *FEEDBACK)
    except DeviceError as error:
        if error.trouble.name == Fault.SERVO_SILENT:
            return None
        if error.trouble.name != Fault.DUPLICATE_ID:
            raise
        found.trouble = error.trouble
        return found
    found.position = reg.POSITION.decode(block, FEEDBACK.address)
    found.voltage_v = reg.VOLTAGE.decode(block, FEEDBACK.address) / 10
    found.temperature_c = reg.TEMPERATURE.decode(block, FEEDBACK.address)
    found.flags = flag_names(flags)
    return found


def read_sound_table(bus: Bus, servo_id: int, offset: int | None = None) -> bytes:
    """The servo's PARAMETERS. Raises DeviceError unless it is fit to work as a joint."""
    table = bus.read_block(servo_id, *PARAMETERS).data
    if trouble := duplicate_id(servo_id) if bus.has_twins(servo_id) else inspect(servo_id, table, offset):
        raise DeviceError(trouble)
    return table


def warn_of_oddities(servo_id: int, table: bytes) -> None:
    for oddity in oddities(table):
        warn(f"servo {servo_id}: {oddity.seen}. {oddity.remedy(servo_id)}.")
