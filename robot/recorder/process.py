"""The recorder process. One thread empties the loop's pipe, one waits for the disk, and one reports."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from robot.core.records import Record
from robot.errors import RunError
from robot.link.connection import Connection
from robot.link.messages import Report
from robot.recorder.archive import Archive, disk_trouble
from robot.recorder.witness import Witnessed
from robot.recorder.writer import describe
from robot.service.launch import Launch, ignore_ending_signals

QUEUE_BYTES = 8_000_000
SYNC_S = 0.9  # just under the writer's own limit on a chunk, so that each sync makes one chunk
STALL_S = 2.0
REPORT_S = 0.5
LAST_WORDS_S = 0.2  # the loop may be on its way out too
CLOSE_S = 10.0


class Backlog:
    """The bytes between the pipe and the disk. When it is full, what comes is dropped."""

    def __init__(self) -> None:
        self.size = 0
        self.overflowing = False
        self._pieces: list[bytes] = []
        self._lock = threading.Lock()

    def put(self, data: bytes) -> None:
        with self._lock:
            # Once it has begun to drop it goes on until emptied, which makes one gap instead of many.
            if not self.overflowing and self.size + len(data) > QUEUE_BYTES:
                self.overflowing = True
                self._pieces.append(b"\0\n")  # spoils the half line, so that it cannot join a later one
            if not self.overflowing:
                self._pieces.append(data)
                self.size += len(data)

    def take(self) -> list[bytes]:
        with self._lock:
            pieces, self._pieces, self.size, self.overflowing = self._pieces, [], 0, False
        return pieces


class Recorder:
    def __init__(self, records_fd: int, archive: Archive) -> None:
        self._archive = archive
        self._backlog = Backlog()
        self._closing = threading.Event()
        self._busy_since_s: float | None = None
        self._intake = _start(lambda: self._read(records_fd))
        self._disk = _start(self._write)

    def wait(self, seconds: float) -> bool:
        """Whether there is still a stream to record, after at most this long."""
        self._intake.join(seconds)
        if not self._disk.is_alive():
            raise RunError("The recorder's writing thread has failed.")
        return self._intake.is_alive()

    def report(self) -> Report:
        archive, file, busy_since_s = self._archive, self._archive.file, self._busy_since_s
        warning = archive.warning
        if (
            busy_since_s is not None
            and time.monotonic() - busy_since_s > STALL_S
            and not (file and file.full)
        ):
            warning = disk_trouble("the disk has stalled", "If it does so often, try another SD card")
        if warning and self._backlog.overflowing:
            warning = disk_trouble(f"{warning.seen}, and ticks are being lost", warning.remedy)
        data = {
            "file": file.path.name if file else None,
            "dropped_ticks": archive.dropped_ticks,
            "queued_bytes": self._backlog.size,
        }
        return Report(part="recorder", data=data, trouble=warning)

    def close(self) -> None:
        self._intake.join(LAST_WORDS_S)
        self._closing.set()
        file = self._archive.file
        self._disk.join(STALL_S if file and file.full else CLOSE_S)

    def _read(self, records_fd: int) -> None:
        while data := os.read(records_fd, 1 << 16):
            self._backlog.put(data)

    def _write(self) -> None:
        decoder: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)
        unfinished = b""
        closing = False
        began_s = time.monotonic()
        while not closing:
            closing = self._closing.wait(began_s + SYNC_S - time.monotonic())
            began_s = self._busy_since_s = time.monotonic()
            for piece in self._backlog.take():
                *lines, unfinished = (unfinished + piece).split(b"\n")
                for line in lines:
                    # A fragment is no record. The archive counts what is missing by the ticks' numbers.
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        self._archive.write(decoder.decode(line))
            self._archive.sync()
            self._busy_since_s = None
        self._archive.close(None if self._intake.is_alive() else time.monotonic())


def serve(launch: Launch) -> None:
    configuration = launch.configuration
    context = describe(configuration, simulated=launch.devices.simulated)
    witness = launch.devices.witness(configuration) if isinstance(launch.devices, Witnessed) else None
    recorder = Recorder(
        launch.records_fd, Archive(configuration.paths.logs, configuration.settings.log, context, witness)
    )
    try:
        while recorder.wait(0):
            _report_while_connected(recorder, configuration.paths.socket)
            recorder.wait(REPORT_S)
        ignore_ending_signals()  # the supervisor's follows the stream's end, and would leave the file unfinished
    finally:
        recorder.close()


def _report_while_connected(recorder: Recorder, socket: Path) -> None:
    # Recording goes on whether or not anyone listens.
    with suppress(RunError), Connection(socket) as connection:
        told = None
        while True:
            report = recorder.report()
            if report != told:
                connection.request(told := report)
            if not recorder.wait(REPORT_S):
                return


def _start(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)  # one stuck on the disk must not keep the process
    thread.start()
    return thread
