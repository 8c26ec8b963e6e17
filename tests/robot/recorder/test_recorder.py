"""The recorder: idle time, rolling over, the budget, and disks and clocks that misbehave."""

import errno
import gc
import os
import signal
import socket
import threading
import time

import msgspec
import numpy as np
import pytest

from robot.core.records import Snapshot
from robot.link.messages import Drive
from robot.recorder import archive as archive_module
from robot.recorder import layout, thinning
from robot.recorder import process as recorder
from robot.recorder.archive import Archive
from robot.recorder.folder import apply_budget, open_next
from robot.recorder.writer import describe
from robot.service.launch import Launch, spawn
from robot.settings.sections import LogSettings
from tests.support.logs import RATE_HZ, eventful, log_command, log_json, ticks_of
from tests.support.service import wait_for
from tests.support.simulated import ready
from tools.logs.arrays import load
from tools.logs.reader import Log
from tools.sim.devices import MockDevices


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "logs"


def open_archive(folder, **settings):
    return Archive(folder, LogSettings(**settings), describe(eventful().configuration, simulated=True))


def record(archive, records):
    for one in records:
        archive.write(one)
        if isinstance(one, Snapshot):
            archive.sync()


def record_all(folder, records=None, **settings):
    archive = open_archive(folder, **settings)
    record(archive, records or eventful().records)
    archive.close()
    return logs_in(folder)


def logs_in(folder):
    return sorted(folder.glob("*.mcap"))


def recorded_numbers(folder):
    return [number for path in logs_in(folder) for number in load(path, ["tick"]).ticks["tick"].tolist()]


@pytest.mark.slow
def test_short_idle_spells_are_kept_whole(folder):
    record_all(folder)
    assert recorded_numbers(folder) == [tick.number for tick in ticks_of(eventful().records)]


def test_long_ones_cost_little_yet_every_command_is_kept_and_every_drive_replays(folder, monkeypatch):
    monkeypatch.setattr(thinning, "WHOLE_S", 0.5)
    (path,) = record_all(folder)
    ticks, summary = ticks_of(eventful().records), log_json("summary", path)
    assert summary["idle_ticks"] >= 8 * RATE_HZ
    assert (summary["ticks"] + summary["idle_ticks"], summary["dropped_ticks"]) == (len(ticks), 0)
    assert summary["duration_s"] == pytest.approx(ticks[-1].inputs.time_s - ticks[0].inputs.time_s)
    assert {tick.number for tick in ticks if tick.outputs.goal_counts} <= set(recorded_numbers(folder))
    log = Log(path)
    assert [one for _, one in log.read(layout.COMMAND)] == [
        one for tick in ticks for one in tick.inputs.commands
    ]
    assert [one for _, one in log.read(layout.EVENT)] == [
        one for tick in ticks for one in tick.outputs.events
    ]
    replay = log_json("replay", path)
    assert (replay["ticks"], replay["first_difference"]) == (summary["ticks"], None)


def test_each_file_of_a_long_run_stands_alone(folder):
    paths = record_all(folder, file_mb=0.08)
    assert len(paths) >= 4
    assert recorded_numbers(folder) == [tick.number for tick in ticks_of(eventful().records)]
    for path in paths:
        assert Log(path).context.settings["loop"]["rate_hz"] == RATE_HZ
        replay = log_json("replay", path)
        assert (replay["skipped_ticks"], replay["first_difference"]) == (0, None)
    carried = log_json("summary", paths[1])["drives"][0]
    assert (carried["gait"], carried["whole"], carried["heading_goal_deg"]) == ("serpentine", False, 30)


def test_files_that_are_closed_leave_nothing_for_the_garbage_collector(folder):
    """It may not come for hours, and until then the recorder would grow."""
    record_all(folder / "first")
    gc.collect()
    gc.disable()
    try:
        assert len(record_all(folder, file_mb=0.08)) >= 4
        assert gc.collect() < 100  # a file's schemas alone are hundreds
    finally:
        gc.enable()


def test_a_restarted_loop_or_a_removed_file_begins_a_new_one(folder):
    archive, records = open_archive(folder), eventful().records
    record(archive, records[:70] + records[:30])
    first, second = logs_in(folder)
    second.unlink()
    record(archive, records[30:120])
    archive.close()
    assert [log_json("summary", path)["complete"] for path in logs_in(folder)] == [True, True]
    assert logs_in(folder)[0] == first


def test_the_budget_takes_the_oldest_and_never_what_is_kept_open_or_anothers(folder):
    def make(suffix):
        file = open_next(folder, suffix)
        file.write(bytes(1000))
        file.flush()
        return file

    kept, filming, video, old, still, new = files = [
        make(f".{end}") for end in ("mcap", "mkv", "mkv", "mcap", "jpg", "mcap")
    ]
    for file in files:
        if file is not filming:
            file.close()
    times, export = (
        folder / file.name.replace(file.name[file.name.rindex(".") :], ".csv") for file in (video, old)
    )
    for path in (times, export, folder / "mine.mcap"):
        path.write_bytes(bytes(500))
    log_command("keep", "1")
    assert apply_budget(folder, 4000)
    left = {str(path) for path in folder.iterdir() if path.stat().st_size >= 500}
    assert left == {kept.name, filming.name, still.name, new.name, str(export), str(folder / "mine.mcap")}
    assert not apply_budget(folder, 10)
    filming.close()
    log_command("keep", "--undo", kept.name)
    assert apply_budget(folder, 10)


def test_the_recorder_keeps_to_its_budget_and_warns_when_it_cannot(folder):
    paths = record_all(folder, budget_mb=0.2)
    assert 100_000 < sum(path.stat().st_size for path in paths) <= 200_000
    assert recorded_numbers(folder)[-1] == eventful().records[-1].number
    log_command("keep", *paths)
    archive = open_archive(folder, budget_mb=0.05)
    record(archive, eventful().records[:5])
    assert "log.budget_mb" in archive.warning.seen
    assert all(path.exists() for path in paths)


def test_names_stay_unique_and_in_order_whatever_the_wall_clock_does(folder, monkeypatch):
    names = []
    for wall_s in (2e9, 1e3, 1.5e9, 1e3):
        monkeypatch.setattr(time, "time", lambda wall_s=wall_s: wall_s)
        path = record_all(folder, eventful().records[:5])[-1]
        os.utime(path, (wall_s, wall_s))
        names.append(path.name)
        if len(names) == 2:
            for path in logs_in(folder):
                path.unlink()
    assert [name[:6] for name in names] == ["000001", "000002", "000003", "000004"]
    assert [entry["name"] for entry in log_json("list")["files"]] == names[2:]
    assert log_json("summary", "last")["file"] == str(folder / names[3])


def test_a_folder_that_cannot_be_written_is_a_warning_until_it_can(folder):
    folder.touch()
    archive, records = open_archive(folder), eventful().records
    record(archive, records[:100])
    assert "cannot write logs" in archive.warning.seen
    folder.unlink()
    record(archive, records[100:500])
    archive.close()
    assert archive.warning is None
    assert archive.dropped_ticks + len(recorded_numbers(folder)) == len(ticks_of(records[:500]))
    assert log_command("replay", *logs_in(folder)).exit_code == 0


class Piped:
    """A recorder on a pipe, whose disk can be made to stall or fill."""

    def __init__(self, folder, monkeypatch):
        monkeypatch.setattr(recorder, "SYNC_S", 0.01)
        monkeypatch.setattr(recorder, "STALL_S", 0.05)
        monkeypatch.setattr(archive_module, "FULL_RETRY_S", 0.01)
        self.flowing, self.room = threading.Event(), float("inf")
        self.flowing.set()
        self._write = os.write
        monkeypatch.setattr(os, "write", self._write_to_disk)
        self._out, into = os.pipe()
        self._pipe = os.fdopen(into, "wb")
        self.archive = open_archive(folder)
        self.recorder = recorder.Recorder(self._out, self.archive)
        self._pipe.write(b'ready":true}}\n')  # a restarted recorder joins in the middle of a line

    def _write_to_disk(self, descriptor, data):
        self.flowing.wait()
        if self.room <= 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        written = self._write(descriptor, data[: min(len(data), self.room)])
        self.room -= written
        return written

    def feed(self, records):
        """Would hang if the recorder let the disk hold up the pipe."""
        self._pipe.write(msgspec.json.Encoder().encode_lines(records))
        self._pipe.flush()

    def wait_for_warning(self, words):
        wait_for(lambda: words in str(self.recorder.report().trouble or "all is well"), words)

    def close(self):
        self._pipe.close()
        wait_for(lambda: not self.recorder.wait(0.1))
        self.recorder.close()
        os.close(self._out)


@pytest.mark.parametrize("trouble", ["stalled", "full"])
def test_a_disk_that_is_stalled_or_full_for_seven_seconds_is_a_warning_and_loses_nothing(
    folder, monkeypatch, trouble
):
    piped, records = Piped(folder, monkeypatch), eventful().records[:600]
    if trouble == "stalled":
        piped.flowing.clear()
    else:
        piped.room = 9000
    piped.feed(records[: 8 * RATE_HZ])
    piped.wait_for_warning(trouble)
    assert piped.recorder.report().trouble.key == "log_disk recorder"
    piped.room = float("inf")
    piped.flowing.set()
    piped.feed(records[8 * RATE_HZ :])
    piped.wait_for_warning("all is well")
    piped.close()
    (path,) = logs_in(folder)
    assert log_json("summary", path)["complete"]
    assert recorded_numbers(folder) == [tick.number for tick in ticks_of(records)]


def test_past_its_queue_it_drops_and_counts_and_the_rest_still_replays(folder, monkeypatch):
    monkeypatch.setattr(recorder, "QUEUE_BYTES", 600_000)
    piped, records = Piped(folder, monkeypatch), eventful().records[:1000]
    piped.flowing.clear()
    piped.feed(records[:20])
    piped.wait_for_warning("stalled")
    piped.feed(records[20:800])
    piped.wait_for_warning("ticks are being lost")
    assert piped.recorder.report().data["queued_bytes"] <= 600_000
    piped.flowing.set()
    piped.wait_for_warning("all is well")
    piped.feed(records[800:])
    piped.close()
    (path,) = logs_in(folder)
    summary = log_json("summary", path)
    assert (
        summary["dropped_ticks"]
        == piped.archive.dropped_ticks
        == len(ticks_of(records)) - summary["ticks"]
        > 0
    )
    replay = log_json("replay", path)
    assert (replay["ticks"], replay["first_difference"]) == (summary["ticks"], None)


@pytest.mark.slow
def test_the_robot_drives_on_when_the_recorder_is_killed_and_both_logs_replay(start_service, folder):
    service = start_service("--set", "loop.rate_hz=25")

    def recording_file():
        return service.status().parts.get("recorder", {}).get("file")

    def has_a_drive(name):
        return (folder / name).stat().st_size and log_json("summary", name)["drives"]

    with service.connect() as connection:
        drive = Drive(
            holder="test", issued_s=connection.status().time_s, gait="open-loop", label="on", detach=True
        )
        assert not connection.request(drive).refusal
    first = wait_for(recording_file)
    wait_for(lambda: has_a_drive(first))
    os.kill(service.process_ids()["recorder"], signal.SIGKILL)
    second = wait_for(lambda: (name := recording_file()) != first and name)
    wait_for(lambda: has_a_drive(second))
    assert service.status().state == "driving"
    assert [entry["recording"] for entry in log_json("list")["files"]] == [False, True]
    service.close()
    assert [entry["complete"] for entry in log_json("list")["files"]] == [False, True]
    for name in (first, second):
        assert log_json("summary", name)["drives"][0]["label"] == "on"
        assert log_command("replay", name).exit_code == 0


@pytest.mark.slow
def test_a_service_with_fewer_imu_samples_logs_them_and_replays(start_service, snakebot, folder):
    service = start_service("--set=loop.rate_hz=25", "--set=imu.rate_hz=50", "--set=imu.rest_s=1")
    assert snakebot("drive", "--heading", "10", "--speed", "0.05", "--for", "3").returncode == 0
    service.close()
    (path,) = logs_in(folder)
    times_s = [sample.time_s for _, tick in Log(path).read(layout.TICK) for sample in tick.inputs.imu.samples]
    assert np.median(np.diff(times_s)) == pytest.approx(0.02, rel=0.1)
    assert log_command("replay", path).exit_code == 0


@pytest.mark.parametrize("delay_s", [0.002, 0.02])
def test_a_signal_just_after_the_streams_end_still_leaves_a_whole_log(folder, delay_s):
    lines = []
    simulation = ready(on_record=lambda each: lines.append(msgspec.json.encode(each) + b"\n"))
    ours, theirs = socket.socketpair()
    with ours, theirs:
        process = spawn(
            "robot.recorder.process", Launch(simulation.configuration, MockDevices(), theirs.fileno())
        )
        ours.sendall(b"".join(lines))
        wait_for(lambda: folder.exists() and logs_in(folder))
        lines.clear()
        simulation.drive(gait="open-loop")
        simulation.run(1)
        ours.sendall(b"".join(lines) * 10)  # enough to keep it busy while it closes
    time.sleep(delay_s)
    process.terminate()
    assert process.wait(30) == 0
    assert [entry["complete"] for entry in log_json("list")["files"]][-1]
