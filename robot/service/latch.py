"""The emergency stop's latch on disk, which carries it across a restart. The file's presence is all it holds."""

from pathlib import Path

from robot.errors import RunError
from robot.storage import save_atomically

LATCH_FILE = "estop"


def is_latched(state_folder: Path) -> bool:
    return (state_folder / LATCH_FILE).exists()


def set_latch(state_folder: Path, latched: bool) -> None:
    path = state_folder / LATCH_FILE
    if latched:
        save_atomically(path, "An emergency stop is latched. `snakebot reset` clears it.\n", backup=False)
        return
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(f"Cannot remove {path}: {error.strerror}.") from None
