"""The web server's parts that need no robot: the gate, the outbox and the token."""

import asyncio
import json
import re
import stat
from typing import get_args

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from robot.errors import InputError
from robot.link import messages
from robot.link.messages import LEASE_S, MOST_MESSAGE_BYTES, Event, Reply
from robot.web.gate import BURST_S, MOST_MESSAGES_A_SECOND, Gate
from robot.web.link import load_token, make_link
from robot.web.outbox import MOST_WAITING_BYTES, Outbox
from tests.support.folders import ROOT

STOPS = [b'{"type":"stop"}', b'{"type":"relax"}', b'{"type":"estop"}']
ASK = b'{"type":"ask"}'


def drive(issued_s):
    return json.dumps({"type": "drive", "id": 3, "holder": "a", "issued_s": issued_s}).encode()


def test_a_flood_is_refused_but_its_stops_pass_and_it_is_forgiven():
    gate = Gate(0.0)
    passed = sum(isinstance(gate.judge(ASK, 0.0), bytes) for _ in range(3000))
    assert passed == MOST_MESSAGES_A_SECOND * BURST_S
    assert "messages a second" in gate.judge(ASK, 0.0).refusal
    assert [gate.judge(stop, 0.0) for stop in STOPS] == [stop + b"\n" for stop in STOPS]
    assert gate.judge(ASK, 0.1) == ASK + b"\n"


def test_a_fast_tracker_and_a_joint_stream_together_are_within_the_rate():
    gate = Gate(0.0)
    assert all(isinstance(gate.judge(ASK, count / 460), bytes) for count in range(20_000))


def test_large_messages_are_limited_by_size_and_by_rate_but_a_stop_is_not():
    gate = Gate(0.0)
    assert "larger than" in gate.judge(ASK + b" " * MOST_MESSAGE_BYTES, 0.0).refusal
    verdicts = [gate.judge(ASK + b" " * 900_000, 0.0) for _ in range(3)]
    assert "bytes a second" in verdicts[2].refusal
    assert gate.judge(STOPS[2] + b" " * MOST_MESSAGE_BYTES, 0.0) == STOPS[2] + b"\n"


def test_the_longest_path_passes():
    path = [[-12345.678901234567, 12345.678901234567]] * messages.MOST_WAYPOINTS
    message = json.dumps({"type": "drive", "holder": "a", "issued_s": 0, "path_m": path}).encode()
    assert isinstance(Gate(0.0).judge(message, 0.0), bytes)


def test_a_drive_that_was_held_up_is_refused():
    assert isinstance(Gate(0.0).judge(drive(100), 100 + LEASE_S - 0.01), bytes)
    late = Gate(0.0).judge(drive(100), 102.0)
    assert (late.id, late.bad_input) == (3, False)
    assert "2.0 s ago" in late.refusal


@pytest.mark.parametrize(
    ("message", "number", "words"),
    [
        (b"", 0, "not a command"),
        (b"\xff\xfe", 0, "not a command"),
        (b'{"type":"stop","holder":"\xff"}', 0, "not a command"),
        (b'{"type":"report","id":5,"part":"camera"}', 5, "report"),
        (b'{"type":"status","id":5}', 5, "status"),
        (b'{"type":"lamp","id":6,"level":2}', 6, "level"),
        (b'{"type":"lamp","level":NaN}', 0, "not a command"),
        (b'{"type":"ask","id":7,"extra":1}', 7, "extra"),
        (b'{"type":"ask","id":8,"version":2}', 8, "version"),
        (b'{"type":"ask"}\n{"type":"report","part":"lamp"}', 0, "not a command"),
        pytest.param(b'{"type":"tune","settings":{"a":' + b"[" * 100_000, 0, "nested", id="deep"),
    ],
)
def test_what_is_not_a_clients_command_is_refused_with_its_cause(message, number, words):
    reply = Gate(0.0).judge(message, 0.0)
    assert (reply.id, reply.bad_input) == (number, True)
    assert words in reply.refusal


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(st.text(max_size=50), st.binary(max_size=4), st.integers(0, 60))
def test_any_bytes_give_one_line_or_one_refusal(holder, noise, where):
    message = json.dumps({"type": "steer", "holder": holder}, indent=1).encode()
    assert json.loads(Gate(0.0).judge(message, 0.0))["holder"] == holder
    verdict = Gate(0.0).judge(message[:where] + noise + message[where:], 0.0)
    assert isinstance(verdict, Reply) or verdict.index(b"\n") == len(verdict) - 1


def test_the_outbox_keeps_the_newest_status_and_a_bounded_queue():
    outbox = Outbox()
    for number in range(20_000):
        outbox.add(b'{"type":"status","time_s":%d}' % number)
        outbox.add(msgspec.json.encode(Event(time_s=number, kind="note", text="x")))
    notices = asyncio.run(outbox.take())
    status, apology, *events = map(json.loads, notices)
    assert status == {"type": "status", "time_s": 19_999}
    assert apology["text"].startswith(f"{20_000 - len(events)} replies and events were dropped")
    assert [event["time_s"] for event in events] == list(range(20_000 - len(events), 20_000))
    assert sum(map(len, notices[2:])) <= MOST_WAITING_BYTES


def test_the_token_is_private_lasting_and_different_on_each_robot(tmp_path):
    token = load_token(tmp_path / "a")
    assert len(token) >= 22
    assert token == load_token(tmp_path / "a") != load_token(tmp_path / "b")
    assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in (tmp_path / "a").iterdir()] == [
        ("token", 0o600)
    ]


def test_a_token_saved_by_an_editor_is_read_and_made_private(tmp_path):
    path = tmp_path / "token"
    path.write_bytes(b"\xef\xbb\xbfthe-lab_robots-2nd-token \r\n")
    path.chmod(0o644)
    assert load_token(tmp_path) == "the-lab_robots-2nd-token"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "content", [b"", b"short", b"has spaces and & in the middle", ("a" * 20).encode("utf-16")]
)
def test_a_weak_or_unreadable_token_opens_nothing(tmp_path, content):
    (tmp_path / "token").write_bytes(content)
    with pytest.raises(InputError, match="delete it"):
        load_token(tmp_path)


def test_the_link_names_an_address_that_can_be_visited():
    assert make_link("127.0.0.1", 80, "t") == "http://127.0.0.1:80/?token=t"
    assert make_link("::1", 80, "t") == "http://[::1]:80/?token=t"
    for everywhere in ("0.0.0.0", "::"):
        host = re.fullmatch(r"http://(.+):80/\?token=t", make_link(everywhere, 80, "t"))[1]
        assert re.fullmatch(r"(?!127\.|0\.)[\d.]+|[\w-]+\.local", host)


def test_the_manual_names_every_message_and_field():
    manual = (ROOT / "docs/reference/telemetry.md").read_text()
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    kinds = [*get_args(messages.ClientCommand), *get_args(messages.AnyNotice)]
    parts = [messages.DriveStatus, messages.JointStatus, messages.LoopStatus]
    wanted = {kind.__name__.lower() for kind in kinds}
    wanted |= {field for kind in kinds + parts for field in kind.__struct_fields__}
    wanted |= {*get_args(messages.State), *get_args(messages.Outcome), *get_args(messages.EventKind)}
    assert wanted - named == set()
