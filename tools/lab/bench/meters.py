"""Pacing, and reading a process's processor time and memory."""

import ctypes
import re
import time
from collections.abc import Iterator
from pathlib import Path

from robot.errors import RunError


def beats(rate_hz: float, seconds: float) -> Iterator[float]:
    """Wake at absolute deadlines, as the loop does, and give how late each waking was."""
    deadline_s = time.monotonic()
    for _ in range(max(round(seconds * rate_hz), 2)):
        deadline_s += 1 / rate_hz
        time.sleep(max(0.0, deadline_s - time.monotonic()))
        lateness_s = time.monotonic() - deadline_s
        deadline_s += int(lateness_s * rate_hz + 0.5) / rate_hz
        yield lateness_s


def processor_s(pid: int) -> float:
    """Of all its threads, in the kernel too, to the nanosecond."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise RunError(f"Process {pid} ended while it was being measured.")
    return time.clock_gettime(clock.value)


def memory_mb(pid: int, kind: str = "Rss") -> float:
    """`Rss` counts every resident page. `Pss` divides each among the processes that share it.

    `Anonymous` leaves out the pages of files, which the kernel may take back at any time, and so hide a leak.
    """
    try:
        found = re.search(rf"^{kind}: +(\d+) kB", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
    except OSError:
        found = None
    if found is None:
        raise RunError(f"Process {pid} ended while it was being measured.")
    return int(found[1]) * 1024 / 1e6
