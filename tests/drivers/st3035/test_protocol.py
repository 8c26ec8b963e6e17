"""Frames, against the maker's printed examples and against what the maker's SDK writes and accepts."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivers.st3035 import registers as reg
from drivers.st3035.exchange import Exchange
from drivers.st3035.feedback import Layout
from drivers.st3035.goals import GoalWrite
from drivers.st3035.plan import FEEDBACK, PLANS, VARIANTS, Block
from drivers.st3035.protocol import (
    BROADCAST,
    Frame,
    Instruction,
    encode,
    flag_names,
    read_request,
    split_frames,
    sync_read_request,
    sync_write_request,
    write_request,
)
from drivers.st3035.release import TORQUE_OFF
from drivers.st3035.roster import Member

hexes = bytes.fromhex
MOVE = hexes("32 00 08 00 00 E8 03")  # acceleration 50, goal 2048, speed 1000
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def write(register, value):
    return write_request(1, register.address, register.encode(value))


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (encode(1, Instruction.PING), "FF FF 01 02 01 FB"),
        (read_request(1, reg.MODEL.address, 2), "FF FF 01 04 02 03 02 F3"),
        (read_request(1, reg.POSITION.address, 2), "FF FF 01 04 02 38 02 BE"),
        (write(reg.TORQUE, 1), "FF FF 01 04 03 28 01 CE"),
        (TORQUE_OFF, "FF FF FE 04 03 28 00 D2"),
        (write(reg.LOCK, 0), "FF FF 01 04 03 37 00 C0"),
        (write(reg.LOCK, 1), "FF FF 01 04 03 37 01 BF"),
        (write(reg.TORQUE, reg.CALIBRATE_MIDDLE), "FF FF 01 04 03 28 80 4F"),
        (write(reg.OFFSET, -1022), "FF FF 01 05 03 1F FE 0B CE"),
        (write_request(1, 41, MOVE), "FF FF 01 0A 03 29 32 00 08 00 00 E8 03 A3"),
        (encode(1, Instruction.HELD_WRITE, b"\x29" + MOVE), "FF FF 01 0A 04 29 32 00 08 00 00 E8 03 A2"),
        (encode(BROADCAST, Instruction.ACTION), "FF FF FE 02 05 FA"),
        (
            GoalWrite([Member(1), Member(2), Member(3)], [0, 1, 2], reg.GOAL, 0).request([2048, 1024, 4095]),
            "FF FF FE 0D 83 2A 02 01 00 08 02 00 04 03 FF 0F 25",
        ),
        (
            sync_write_request(41, {1: MOVE, 2: hexes("00 00 04 00 00 00 00")}),
            "FF FF FE 14 83 29 07 01 32 00 08 00 00 E8 03 02 00 00 04 00 00 00 00 0E",
        ),
        (sync_read_request([1, 2, 3], 56, 4), "FF FF FE 07 82 38 04 01 02 03 36"),
        (Layout([1], FEEDBACK).request, "FF FF FE 05 82 38 0F 01 32"),
        (sync_read_request([1, 2], 56, 8), "FF FF FE 06 82 38 08 01 02 36"),
        (encode(1, Instruction.RESTORE), "FF FF 01 02 06 F6"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_requests(request_, expected):
    assert request_ == hexes(expected)


def test_an_acknowledgement():
    assert split_frames(hexes("FF FF 01 02 00 FC")) == ([Frame(1, 0, b"")], b"", 0)


@pytest.mark.parametrize(
    ("reply", "register", "value", "flags"),
    [
        ("FF FF 01 04 00 09 03 EE", reg.MODEL, 777, []),
        ("FF FF 01 04 00 00 08 F2", reg.POSITION, 2048, []),
        ("FF FF 01 04 20 00 08 D2", reg.POSITION, 2048, ["overload"]),
        ("FF FF 01 04 00 05 80 75", reg.POSITION, -5, []),
        ("FF FF 01 04 00 F3 08 FF", reg.POSITION, 2291, []),
    ],
)
def test_replies(reply, register, value, flags):
    frames, tail, garbled = split_frames(hexes(reply) * 2)
    assert (len(frames), tail, garbled) == (2, b"", 0)
    assert register.decode(frames[1].data, register.address) == value
    assert flag_names(frames[1].code) == flags


@pytest.mark.parametrize("present", [(1, 2, 3), (1, 3)])
def test_sync_read_replies(present):
    frames = {
        1: ("FF FF 01 06 00 00 08 00 00 F0", 2048, 0),
        2: ("FF FF 02 06 00 00 04 64 80 0F", 1024, -100),
        3: ("FF FF 03 06 00 FF 0F 32 00 B6", 4095, 50),
    }
    exchange = Exchange(sync_read_request([1, 2, 3], 56, 4), [1, 2, 3], 4)
    exchange.feed(b"".join(hexes(frames[each][0]) for each in present))
    assert {
        each: (reg.POSITION.decode(reply.data, 56), reg.SPEED.decode(reply.data, 56))
        for each, reply in exchange.replies.items()
    } == {each: frames[each][1:] for each in present}


def test_the_whole_feedback_block():
    reply = hexes("FF FF 01 11 00 00 08 64 80 10 04 78 23 00 00 01 00 00 14 00 3D")
    report, _, _ = Layout([1], FEEDBACK).decode(reply)
    assert (report.counts, report.loads, report.flags) == ([2048], [-0.016], [0])
    assert (report.voltages_v, report.temperatures_c) == ([12.0], [35.0])
    assert report.currents_a == [pytest.approx(0.13)]


def test_the_makers_short_block():
    reply = hexes("FF FF 01 0A 00 00 08 00 00 00 00 79 1E 55 FF FF 02 0A 00 FF 07 00 00 00 00 77 23 53")
    report, _, _ = Layout([1, 2], Block(56, 8)).decode(reply)
    assert (report.counts, report.voltages_v) == ([2048, 2047], [12.1, 11.9])
    assert (report.temperatures_c, report.currents_a) == ([30, 35], [None, None])


def test_signs_are_a_bit_beside_the_magnitude():
    assert reg.GOAL.encode(-100) == hexes("64 80")
    assert reg.LOAD.encode(-16) == hexes("10 04")
    with pytest.raises(ValueError, match="does not fit"):
        reg.OFFSET.encode(2048)


def test_undefined_error_bits_are_shown_raw():
    assert flag_names(0x51) == ["voltage", "0x10", "0x40"]


def test_a_slow_speed_never_becomes_the_zero_that_means_fastest():
    assert reg.speed_setting(0.2, reg.FINE_SPEED) == reg.speed_setting(10, 0) == 1


def test_a_late_reply_cannot_pass_for_other_registers():
    blocks = [[block.variant(number) for block in plan[:3] for number in range(VARIANTS)] for plan in PLANS]
    for first, second in (pair for variants in blocks for pair in combinations(variants, 2)):
        assert first.length != second.length


noise = st.lists(st.sampled_from([0xFF, 0xFF, 0, 1, 2, 6]) | st.integers(0, 255), max_size=12).map(bytes)


@seeded
@given(st.lists(noise, max_size=8).map(b"".join))
def test_any_bytes_give_only_frames_that_are_in_them(stream):
    frames, tail, garbled = split_frames(stream)
    assert all(encode(*frame) in stream for frame in frames)
    assert stream.endswith(tail)
    assert garbled >= 0
    assert sum(len(encode(*frame)) for frame in frames) + len(tail) + garbled == len(stream)


@pytest.mark.slow
@seeded
@given(st.data())
def test_no_reply_is_lost_to_its_neighbours_or_given_to_the_wrong_servo(data):
    ids = [1, 2, 3, 253]
    request = sync_read_request(ids, 56, 4)
    stream, intact = request * data.draw(st.booleans()), {}
    for servo_id in data.draw(st.permutations(ids)):
        payload = data.draw(noise).ljust(4, b"\xff")[:4]
        frame = encode(servo_id, data.draw(st.integers(0, 127)), payload)
        if data.draw(st.booleans()):
            intact[servo_id] = payload
        else:
            frame = (int.from_bytes(frame) ^ 1 << data.draw(st.integers(0, 79))).to_bytes(10)
        stream += data.draw(noise) + frame
    exchange = Exchange(request, ids, 4)
    size = data.draw(st.integers(1, len(stream)))
    for start in range(0, len(stream), size):
        exchange.feed(stream[start : start + size])
    assert {each: reply.data for each, reply in exchange.replies.items()} == intact


def test_the_quick_path_refuses_every_flipped_bit():
    layout = Layout([1, 2], FEEDBACK)
    sound = encode(1, 0, bytes(range(15))) + encode(2, 0, bytes(15))
    assert layout.decode(sound)
    for bit in range(8 * len(sound)):
        assert layout.decode((int.from_bytes(sound) ^ 1 << bit).to_bytes(len(sound))) is None
