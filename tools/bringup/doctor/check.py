"""One line of the doctor's report."""

import subprocess
from typing import Literal

import msgspec

from drivers.trouble import Trouble

Result = Literal["ok", "warning", "failed", "skipped"]

_PROGRAM_PATIENCE_S = 5.0


class Check(msgspec.Struct, frozen=True):
    name: str
    result: Result
    seen: str
    remedy: str | None = None  # every warning and failure has one


def from_trouble(name: str, result: Result, trouble: Trouble) -> Check:
    return Check(name, result, f"{trouble.part}: {trouble.seen}", trouble.remedy)


def output_of(*command: str) -> str | None:
    """None if the program is missing, fails or hangs."""
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PROGRAM_PATIENCE_S, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()
