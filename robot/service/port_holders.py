"""Which processes have a serial port open. Only this user's can be seen, unless it is root."""

import os
from contextlib import suppress
from pathlib import Path

PROCESSES = Path("/proc")


def port_holders(port: str) -> list[Path]:
    """Each one's folder in /proc, whose name is its id. This process is left out."""
    device, holders = os.path.realpath(port), []
    for folder in PROCESSES.glob("[0-9]*"):
        with suppress(OSError):
            if int(folder.name) != os.getpid() and device in open_files(folder):
                holders.append(folder)
    return holders


def open_files(process: Path) -> set[str]:
    files = set()
    for link in (process / "fd").iterdir():
        with suppress(FileNotFoundError):  # it was closed meanwhile
            files.add(str(link.readlink()))
    return files
