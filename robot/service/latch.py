"""The emergency stop's latch on disk, which carries it across a restart. The file's presence is all it holds."""

import threading
import time
from pathlib import Path

from drivers.trouble import Fault, Trouble
from robot.errors import RunError
from robot.storage import sync_folder

LATCH_FILE = "estop"
RETRY_S = 0.5


def is_latched(state_folder: Path) -> bool:
    return (state_folder / LATCH_FILE).exists()


def set_latch(state_folder: Path, latched: bool) -> None:
    path = state_folder / LATCH_FILE
    try:
        if latched == path.exists():
            return  # it may be another user's file, which this one could not write
        if latched:
            state_folder.mkdir(parents=True, exist_ok=True)
            path.touch()  # an empty file needs no room on a full disk
        else:
            path.unlink()
        sync_folder(state_folder)
    except OSError as error:
        raise RunError(f"Cannot {'save' if latched else 'remove'} {path}: {error.strerror}.") from None


def latch_unsaved(latched: bool, failure: str) -> Trouble:
    loss = "the emergency stop will not outlive a restart" if latched else "a restart would latch it again"
    remedy = "Free some space or make the folder writable; the service keeps trying"
    return Trouble(Fault.LATCH_UNSAVED, "emergency stop", f"{loss}. {failure.rstrip('.')}", remedy)


class Latch:
    """The service's. A thread keeps trying until the disk agrees, so that nothing else waits for it."""

    def __init__(self, state_folder: Path) -> None:
        self.latched = self._on_disk = is_latched(state_folder)
        self.failure: str | None = None
        self._folder = state_folder
        self._changed = threading.Condition()
        threading.Thread(target=self._keep, daemon=True).start()

    @property
    def saved(self) -> bool:
        return self._on_disk == self.latched and self.failure is None

    def set(self, latched: bool) -> None:
        with self._changed:
            self.latched = latched
            self._changed.notify_all()

    def finish(self, timeout_s: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.saved, timeout_s)

    def _keep(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: not self.saved)
                wanted = self.latched
            try:
                set_latch(self._folder, wanted)
            except RunError as error:
                self.failure = str(error)
                time.sleep(RETRY_S)
                continue
            with self._changed:
                self._on_disk, self.failure = wanted, None
                self._changed.notify_all()
