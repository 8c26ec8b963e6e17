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
            if int(folder.name) != os.getpid() and any(
                _is(link, device) for link in (folder / "fd").iterdir()
            ):
                holders.append(folder)
    return holders


def _is(link: Path, device: str) -> bool:
    try:
        return str(link.readlink()) == device
    except OSError:  # it was closed meanwhile
        return False
