"""The file itself: what other tools see in it, and what is left of it after harm."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer
from msgspec.structs import replace

from robot.core.records import Tick
from robot.errors import InputError
from robot.recorder import layout
from robot.recorder.writer import TopicWriter
from tests.support.folders import ROOT
from tests.support.logs import RATE_HZ, eventful, log_command, log_json, ticks_of, write_log
from tools.logs.arrays import load
from tools.logs.reader import Log

KEPT = sorted((ROOT / "tests/data").glob("format*.mcap"))


@pytest.fixture
def path(tmp_path):
    return write_log(tmp_path / "run.mcap", eventful())


def chunks_of(path):
    with path.open("rb") as file:
        return make_reader(file).get_summary().chunk_indexes


def assert_foxglove_takes(node):
    assert not node.keys() & {"$ref", "anyOf", "oneOf"}
    assert node["type"] in ("object", "array", "string", "number", "integer", "boolean")
    if node["type"] == "array":
        assert node["items"]["type"] != "array"
        assert_foxglove_takes(node["items"])
    for field in node["properties"].values() if node["type"] == "object" else ():
        assert_foxglove_takes(field)


def test_the_mcap_library_finds_every_tick_command_and_fault_with_its_schema(path):
    ticks = ticks_of(eventful().records)
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        topics, schemas = {}, {}
        for schema, channel, message in reader.iter_messages():
            assert (schema.encoding, channel.message_encoding) == ("jsonschema", "json")
            topics.setdefault(channel.topic, []).append(json.loads(message.data))
            schemas[channel.topic] = schema
        for schema in reader.get_summary().schemas.values():
            assert_foxglove_takes(json.loads(schema.data))
    assert {chunk.compression for chunk in chunks_of(path)} == {"zstd"}
    assert len(topics["/tick"]) == len(ticks)
    assert len(topics["/command"]) == sum(len(tick.inputs.commands) for tick in ticks)
    assert any(event["kind"] == "fault" and "servo 3" in event["text"] for event in topics["/event"])
    assert len(topics["/refusal"]) == len(topics["/snapshot"]) == 1
    estimates = json.loads(schemas["/tick"].data)["properties"]["outputs"]["properties"]["estimates"]
    assert estimates["properties"]["heading_rad"] == {"type": "number"}
    (context,) = topics["/context"]
    assert context["format"] == layout.FORMAT
    assert context["settings"]["loop"]["rate_hz"] == RATE_HZ
    assert context["software"]["snakebot"]
    assert context["calibration"]


def signals_in(schema):
    aims = json.loads(schema.data)["properties"]["outputs"]["properties"]["aims"]
    return aims["properties"]["signals"]["properties"]


def with_signals(signals_at):
    """The eventful run, with these signals at each tick's number."""

    def changed(tick):
        aims = replace(tick.outputs.aims, signals=signals_at(tick.number))
        return replace(tick, outputs=replace(tick.outputs, aims=aims))

    return [changed(one) if isinstance(one, Tick) and one.outputs.aims else one for one in eventful().records]


def test_each_ticks_schema_names_its_signals_and_the_last_names_all(path):
    seen = set()
    with path.open("rb") as file:
        reader = make_reader(file)
        for schema, _, message in reader.iter_messages(topics=["/tick"]):
            names = (json.loads(message.data)["outputs"]["aims"] or {"signals": {}})["signals"].keys()
            assert names <= signals_in(schema).keys()
            seen |= names
        summary = reader.get_summary()
    *_, last = (one for one in summary.channels.values() if one.topic == "/tick")
    assert "steer_rad" in seen
    assert signals_in(summary.schemas[last.schema_id]) == {name: {"type": "number"} for name in seen}


def test_ticks_outlast_the_chunk_that_named_their_signals(tmp_path):
    path = write_log(tmp_path / "run.mcap", eventful(), with_signals(lambda _: {"own_m": 1.5}))
    first_s = next(tick.inputs.time_s for tick in ticks_of(eventful().records) if tick.outputs.aims)
    chunk = next(one for one in chunks_of(path) if one.message_end_time / 1e9 > first_s - 1e-6)
    data, at = path.read_bytes(), chunk.chunk_start_offset + 100
    path.write_bytes(data[:at] + bytes(100) + data[at + 100 :])
    assert 0 < log_json("summary", path)["dropped_ticks"] <= RATE_HZ + 1
    log_command("repair", path, "-o", copy := tmp_path / "whole.mcap")
    with copy.open("rb") as file:
        *_, (schema, _, _) = make_reader(file).iter_messages(topics=["/tick"])
    assert list(signals_in(schema)) == ["own_m"]


def test_a_gait_that_keeps_making_up_names_cannot_swell_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr("robot.recorder.writer.MOST_SIGNALS", 5)
    path = write_log(tmp_path / "run.mcap", eventful(), with_signals(lambda number: {f"s{number}": 1.0}))
    with path.open("rb") as file:
        assert len(make_reader(file).get_summary().schemas) == len(layout.TOPICS) + 5


def test_a_cut_at_any_byte_costs_less_than_two_seconds(tmp_path):
    whole = write_log(tmp_path / "short.mcap", eventful(), eventful().records[:160])
    data, chunks, cut = whole.read_bytes(), chunks_of(whole), tmp_path / "cut.mcap"
    edges = [chunk.chunk_start_offset + side * chunk.chunk_length for chunk in chunks for side in (0, 1)]
    sizes = {*range(1, 90), *range(1, len(data), 211), *range(len(data) - 50, len(data))}
    for size in sizes | {edge + near for edge in edges for near in range(-3, 52, 2)}:
        cut.write_bytes(data[:size])
        log = Log(cut)
        times_s = [time_s for topic, time_s, _ in log.messages() if topic == layout.TICK]
        written_s = max(
            (chunk.message_end_time for chunk in chunks if chunk.chunk_start_offset < size), default=0
        )
        assert max(times_s, default=0) > written_s / 1e9 - 1.1, size
        assert (log.complete, log.damaged) == (False, False), size


@pytest.mark.parametrize(("share", "tail"), [(0.00001, b""), (0.6, b""), (0.6, bytes(4096))])
def test_every_command_reads_a_cut_file_and_says_so(path, share, tail):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)] + tail)
    summary = log_json("summary", path)
    assert not summary["complete"]
    assert (summary["ticks"] > 10 * RATE_HZ) == (share > 0.5)
    for command in ("summary", "export", "report"):
        result = log_command(command, path)
        assert result.exit_code == 0
        assert "incomplete" in result.output
    assert len(path.with_suffix(".csv").read_text().splitlines()) == summary["ticks"] + 1
    assert "incomplete" in path.with_suffix(".html").read_text()


def test_repair_gives_an_indexed_copy_that_replays(path):
    path.write_bytes(cut := path.read_bytes()[:200_000])
    log_command("repair", path)
    copy = path.with_name("run-repaired.mcap")
    with copy.open("rb") as file:
        ticks = sum(1 for _ in make_reader(file).iter_messages(topics=["/tick"]))
    assert ticks == log_json("summary", path)["ticks"] == log_json("replay", copy)["ticks"]
    assert log_json("summary", copy)["complete"]
    assert path.read_bytes() == cut


def test_damage_in_the_middle_costs_only_the_chunks_that_it_touches(path):
    data, chunks, chance = path.read_bytes(), chunks_of(path), random.Random(1)
    total = len(ticks_of(eventful().records))
    places = [chunks[8].chunk_start_offset + at for at in (0, 1, 5, 30, 38, 45, 50, 300)]
    for place, rubbish in [(place, b"\xee") for place in places] + [
        (places[0] - 99, bytes(4096)),
        (places[0] - 99, chance.randbytes(4096)),
    ]:
        path.write_bytes(data[:place] + rubbish + data[place + len(rubbish) :])
        log = Log(path)
        ticks = sum(topic == layout.TICK for topic, _, _ in log.messages())
        assert total - 2.1 * RATE_HZ < ticks, place
        assert ticks == total or (log.complete, log.damaged) == (False, True), place
    assert log_json("summary", path)["dropped_ticks"] == total - ticks
    replay = log_json("replay", path)
    assert replay["skipped_ticks"] == ticks - replay["ticks"] > 0


def write_foreign(path):
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start()
        writer.add_message(writer.register_channel("/tick", "json", 0), 0, b"{}", 0)
        writer.finish()


def write_newer(path):
    with path.open("wb") as file:
        writer = TopicWriter(file)
        writer.add(layout.CONTEXT, 0, b'{"format": 99, "settings": "in a new shape"}')
        writer.finish()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "does not exist"),
        (Path.mkdir, "is not a file"),
        (Path.touch, "is empty"),
        (lambda path: path.write_text("time,x\n0,1\n"), "not an MCAP file"),
        (write_foreign, "not a log of snakebot's"),
        (write_newer, "format 99"),
    ],
)
def test_a_file_that_is_no_log_of_ours_gets_a_clear_error(tmp_path, make, cause):
    make(tmp_path / "other.mcap")
    before = sorted(tmp_path.iterdir())
    for command in ("summary", "export", "report", "plot", "replay", "repair"):
        with pytest.raises(InputError, match=cause):
            log_command(command, tmp_path / "other.mcap")
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize("command", ["export", "report", "replay", "repair"])
def test_no_command_overwrites_its_input(path, command):
    before, alias = path.read_bytes(), path.with_name("alias.csv")
    alias.symlink_to(path)
    with pytest.raises(InputError, match="never overwritten"):
        log_command(command, path, "-o", alias)
    with pytest.raises(InputError, match="Cannot write"):
        log_command(command, path, "-o", path.with_name("no folder") / "out.csv")
    assert path.read_bytes() == before


def test_there_is_a_kept_log_of_every_format():
    assert [path.stem for path in KEPT] == [f"format{number}" for number in range(1, layout.FORMAT + 1)]


@pytest.mark.parametrize("kept", KEPT, ids=lambda path: path.stem)
def test_a_kept_log_is_still_read_whole(kept, tmp_path):
    facts = json.loads(kept.with_suffix(".json").read_text())
    summary = log_json("summary", kept)
    assert (summary["complete"], summary["ticks"]) == (True, facts["ticks"])
    assert summary["duration_s"] == pytest.approx(facts["duration_s"])
    assert [(drive["label"], drive["outcome"]) for drive in summary["drives"]] == [("kept", "fault")]
    recording = load(kept)
    assert np.nansum(recording.ticks["goal_count"]) == facts["sum_of_goal_counts"]
    assert len(recording.events["text"]) == facts["events"]
    assert recording.fixes["x_m"].tolist() == [0.5]
    log_command("export", kept, "-o", tmp_path / "kept.csv")
    with (tmp_path / "kept.csv").open() as file:
        assert len(list(csv.DictReader(file))) == facts["ticks"]
