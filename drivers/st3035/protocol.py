"""Frames of the STS protocol: FF FF, id, length, instruction or error byte, parameters, checksum."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

HEADER = b"\xff\xff"
BROADCAST = 0xFE
HIGHEST_ID = 253
OVERHEAD = 6  # the bytes of a frame that are not parameters
BITS_PER_BYTE = 10

VOLTAGE_FLAG, ENCODER_FLAG, HEAT_FLAG, CURRENT_FLAG, OVERLOAD_FLAG = 0x01, 0x02, 0x04, 0x08, 0x20
_FLAG_NAMES = {
    VOLTAGE_FLAG: "voltage",
    ENCODER_FLAG: "encoder",
    HEAT_FLAG: "heat",
    CURRENT_FLAG: "current",
    OVERLOAD_FLAG: "overload",
}


class Instruction(IntEnum):
    PING = 0x01
    READ = 0x02
    WRITE = 0x03
    HELD_WRITE = 0x04
    ACTION = 0x05
    RESTORE = 0x06
    REBOOT = 0x08
    BACK_UP = 0x09
    CLEAR_TURNS = 0x0A
    CALIBRATE = 0x0B
    SYNC_READ = 0x82
    SYNC_WRITE = 0x83


class Frame(NamedTuple):
    servo_id: int
    code: int  # a request's instruction, or a reply's error byte
    data: bytes


def checksum(body: bytes) -> int:
    """Of everything between the header and the checksum."""
    return ~sum(body) & 0xFF


def encode(servo_id: int, code: int, data: bytes | bytearray = b"") -> bytes:
    body = b"%c%c%c" % (servo_id, len(data) + 2, code) + data
    return b"\xff\xff%b%c" % (body, checksum(body))


def read_request(servo_id: int, address: int, length: int) -> bytes:
    return encode(servo_id, Instruction.READ, bytes((address, length)))


def write_request(servo_id: int, address: int, data: bytes) -> bytes:
    return encode(servo_id, Instruction.WRITE, bytes((address,)) + data)


def sync_read_request(ids: Iterable[int], address: int, length: int) -> bytes:
    return encode(BROADCAST, Instruction.SYNC_READ, bytes((address, length, *ids)))


def sync_write_request(address: int, records: Mapping[int, bytes]) -> bytes:
    """`records` gives each servo's bytes, by id. All must be equally long."""
    (length,) = {len(record) for record in records.values()}
    entries = b"".join(bytes((servo_id,)) + record for servo_id, record in records.items())
    return encode(BROADCAST, Instruction.SYNC_WRITE, bytes((address, length)) + entries)


def split_frames(stream: bytes) -> tuple[list[Frame], bytes, int]:
    """Return the sound frames, the tail that more bytes may complete, and how many bytes were neither.

    Nothing is escaped, so FF FF may be data and a damaged length may claim the frames behind it. The
    search therefore moves on by one byte from anything that is not a whole frame with a right checksum.
    """
    frames = []
    framed = 0
    size = len(stream)
    tail = size - 1 if stream.endswith(b"\xff") else size
    unfinished = None
    start = stream.find(HEADER)
    while start >= 0:
        following = start + 1
        if start + 4 > size or (end := start + 4 + stream[start + 3]) > size:
            if unfinished is None and stream[start + 2 : start + 3] != b"\xff":
                unfinished = start
        elif (
            end - start >= OVERHEAD
            and stream[start + 2] != 0xFF
            and checksum(stream[start + 2 : end - 1]) == stream[end - 1]
        ):
            frames.append(Frame(stream[start + 2], stream[start + 4], stream[start + 5 : end - 1]))
            framed += end - start
            following, unfinished, tail = end, None, max(tail, end)
        start = stream.find(HEADER, following)
    if unfinished is not None:
        tail = unfinished
    return frames, stream[tail:], tail - framed


def to_signed(raw: int, sign_bit: int) -> int:
    """Servos store a sign and a magnitude, never two's complement."""
    magnitude = raw & ((1 << sign_bit) - 1)
    return -magnitude if raw >> sign_bit & 1 else magnitude


def from_signed(value: int, sign_bit: int) -> int:
    if abs(value) >> sign_bit:
        raise ValueError(f"{value} does not fit in {sign_bit} bits and a sign")
    return -value | 1 << sign_bit if value < 0 else value


def flag_names(flags: int) -> list[str]:
    """The error byte in words. Bits that the maker leaves undefined are given in hexadecimal."""
    masks = (1 << bit for bit in range(8))
    return [_FLAG_NAMES.get(mask, f"{mask:#04x}") for mask in masks if flags & mask]


def wire_time_s(byte_count: int, baud: int) -> float:
    return byte_count * BITS_PER_BYTE / baud
