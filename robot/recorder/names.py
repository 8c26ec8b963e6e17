"""Names for logs, stills and video, such as `000042-7f3a.mcap`.

The number orders them with no help from the wall clock, which a Pi does not keep. The tag tells apart the
files of two robots, or of two SD cards.
"""

import fcntl
import os
import re
from pathlib import Path
from typing import BinaryIO

NAME = re.compile(r"(\d{6,})-[0-9a-f]{4}\.\w+")
COUNTER = ".last-number"  # lets the numbers go on rising after the folder has been emptied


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
