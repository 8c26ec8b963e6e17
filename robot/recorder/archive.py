"""The recorder's side of the disk: one file after another, within the budget. Any call here may block."""

import errno
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from drivers.trouble import Fault, Trouble
from robot.core.records import Record, Snapshot, Tick
from robot.recorder.folder import apply_budget, open_next
from robot.recorder.layout import Context
from robot.recorder.thinning import IdleThinner
from robot.recorder.witness import Witness
from robot.recorder.writer import RecordWriter
from robot.settings.sections import LogSettings
from robot.storage import sync_folder

IDLE_FILE_S = 3600.0  # the index stays in memory until a file is closed, so even a small one must end
FEWEST_FILES = 4  # the budget removes whole files, so each must be a small part of it
BUDGET_EVERY_S = 5.0
REOPEN_S = 5.0
FULL_RETRY_S = 0.2


def disk_trouble(seen: str, remedy: str) -> Trouble:
    return Trouble(Fault.LOG_DISK, "recorder", seen, remedy)


class PatientFile:
    """Waits while the disk is full. That makes a full disk a stall, and keeps the file whole."""

    def __init__(self, folder: Path) -> None:
        self._file = open_next(folder, ".mcap")
        self.path = Path(self._file.name)
        self.full = False
        self._size = 0
        self._entry_synced = False

    def write(self, data: bytes) -> None:
        while data:
            try:
                written = os.write(self._file.fileno(), data)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT) or self.removed():
                    raise
                self.full = True
                time.sleep(FULL_RETRY_S)
            else:
                self.full = False
                self._size += written
                data = data[written:]

    def tell(self) -> int:
        return self._size

    def flush(self) -> None:
        """Nothing is buffered."""

    def sync(self) -> None:
        os.fsync(self._file.fileno())
        if not self._entry_synced:
            sync_folder(self.path.parent)
            self._entry_synced = True

    def removed(self) -> bool:
        return os.fstat(self._file.fileno()).st_nlink == 0

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()
            if not self._size:
                self.path.unlink()


class Archive:
    """Takes every record, and never raises for the disk's sake: `warning` tells instead."""

    def __init__(
        self, folder: Path, settings: LogSettings, context: Context, witness: Witness | None = None
    ) -> None:
        self.file: PatientFile | None = None
        self.dropped_ticks = 0  # by the loop, by the queue or by the disk, since the recorder started
        self._folder = folder
        self._budget_bytes = settings.budget_mb * 1e6
        self._file_bytes = min(settings.file_mb * 1e6, self._budget_bytes / FEWEST_FILES)
        self._context, self._witness = context, witness
        self._thinner = IdleThinner()
        self._log: RecordWriter | None = None
        self._opened_s = self._budget_s = -float("inf")
        self._next_number: int | None = None
        self._after_gap = True
        self._loop_restarted = False  # its ticks count from 0 again, which takes a new file
        self._failure: Trouble | None = None
        self._over_budget = False

    @property
    def warning(self) -> Trouble | None:
        file = self.file
        if file and file.full:
            return disk_trouble(
                f"the disk of {self._folder} is full", "Free some space, or lower log.budget_mb"
            )
        if self._over_budget and not self._failure:
            seen = "logs that are kept or in use pass log.budget_mb"
            return disk_trouble(seen, "Raise it, or use `snakebot log keep --undo`")
        return self._failure

    def write(self, record: Record) -> None:
        if self._next_number is not None and record.number != self._next_number:
            self.dropped_ticks += max(0, record.number - self._next_number)
            self._after_gap = True
            self._loop_restarted |= record.number < self._next_number
        self._next_number = record.number + isinstance(record, Tick)
        try:
            if isinstance(record, Snapshot):
                self._write_snapshot(record)
            else:
                self._write_tick(record)
        except OSError as error:
            self._abandon(error)

    def sync(self) -> None:
        try:
            if self._log and self.file:
                self._log.flush()
                self.file.sync()
                self._failure = None
        except OSError as error:
            self._abandon(error)

    def close(self, shutdown_s: float | None = None) -> None:
        """Give the time if the service has ended, and not only this process."""
        try:
            if self._log and shutdown_s is not None:
                self._thinner.settle(self._log)
                self._log.write_shutdown(shutdown_s)
            self._finish_file()
        except OSError as error:
            self._abandon(error)
        self._apply_budget()

    def _write_snapshot(self, snapshot: Snapshot) -> None:
        time_s = snapshot.time_s
        self._after_gap = False
        if self.file and (
            self.file.tell() >= self._file_bytes
            or (time_s - self._opened_s >= IDLE_FILE_S and self._thinner.thins_at(time_s))
            or self._loop_restarted
            or self.file.removed()
        ):
            self._finish_file()
        self._loop_restarted = False
        opens_file = self._log is None and (not self._failure or time_s - self._opened_s >= REOPEN_S)
        if opens_file or time_s - self._budget_s >= BUDGET_EVERY_S:
            self._budget_s = time_s
            self._apply_budget()
        if opens_file:
            self._open_file(time_s)
        if self._log:
            self._thinner.write(snapshot, self._log, opens_file)

    def _write_tick(self, tick: Tick) -> None:
        if self._log and not self._after_gap:
            self._thinner.write(tick, self._log, opens_file=False)
            return
        # It could not be replayed without a snapshot, which is less than a second away.
        self.dropped_ticks += 1
        if self._log:
            self._log.write_notices(tick)

    def _open_file(self, time_s: float) -> None:
        self._opened_s = time_s
        self.file = PatientFile(self._folder)
        self._log = RecordWriter(cast(IO[bytes], self.file), self._context, self._witness)

    def _finish_file(self) -> None:
        if self._log and self.file:
            self._thinner.settle(self._log)
            self._log.finish()
            if not self.file.removed():
                self.file.sync()
            self.file.close()
        self.file = self._log = None

    def _abandon(self, error: OSError) -> None:
        seen = f"cannot write logs in {self._folder} ({error.strerror or error})"
        self._failure = disk_trouble(seen, "Check the disk and the folder's permissions")
        self._thinner.settle(None)
        if self.file:
            self.file.close()
        self.file = self._log = None

    def _apply_budget(self) -> None:
        with suppress(OSError):  # a folder that cannot be read cannot be written either, and that is told
            self._over_budget = not apply_budget(self._folder, self._budget_bytes)
