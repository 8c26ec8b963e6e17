"""The folder of logs, stills and video: their names, the marks that keep them, and the size budget.

In a name such as `000042-7f3a.mcap`, the number orders them with no help from the wall clock, which a Pi does
not keep. The tag tells apart the files of two robots, or of two SD cards.
"""

import fcntl
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

NAME = re.compile(r"(\d{6,})-[0-9a-f]{4}\.\w+")
COUNTER = ".last-number"  # lets the numbers go on rising after the folder has been emptied
# What the robot records, and the companions that go with each. Exports and reports are left alone.
RECORDED = {".mcap": (), ".jpg": (), ".mkv": (".csv",)}


def open_next(folder: Path, suffix: str) -> BinaryIO:
    """Create the next file in `folder`, with its path in `.name`. The size budget spares it until closed."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / COUNTER).open("a+b") as counter:
        fcntl.flock(counter, fcntl.LOCK_EX)
        counter.seek(0)
        last = counter.read(18)
        used = [int(match[1]) for path in folder.iterdir() if (match := NAME.fullmatch(path.name))]
        number = max([int(last) if last.isdigit() else 0, *used]) + 1
        counter.truncate(0)
        counter.write(b"%d" % number)
        counter.flush()
        file = (folder / f"{number:06d}-{os.urandom(2).hex()}{suffix}").open("xb")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def being_written(path: Path) -> bool:
    """Whether some process still has this file from `open_next`."""
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def keep_mark(path: Path) -> Path:
    """The empty file whose presence keeps `path` and all that shares its stem."""
    return path.with_suffix(".keep")


def apply_budget(folder: Path, budget_bytes: float) -> bool:
    """Remove the oldest until the rest fit, and tell whether they do. Only files that we named count."""
    numbered = [(int(match[1]), path) for path in folder.iterdir() if (match := NAME.fullmatch(path.name))]
    recordings = {path: _sizes(path) for _, path in sorted(numbered) if path.suffix in RECORDED}
    total = sum(sum(sizes.values()) for sizes in recordings.values())
    for recording, sizes in recordings.items():
        if total <= budget_bytes:
            break
        with suppress(OSError):  # one that cannot go must not shield the others
            if not keep_mark(recording).exists() and not being_written(recording):
                for path, size in sizes.items():
                    path.unlink()
                    total -= size
    return total <= budget_bytes


def _sizes(recording: Path) -> dict[Path, int]:
    sizes = {}
    for path in (recording, *map(recording.with_suffix, RECORDED[recording.suffix])):
        with suppress(FileNotFoundError):
            sizes[path] = path.stat().st_size
    return sizes
