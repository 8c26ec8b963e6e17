"""One line of the doctor's report."""

from typing import Literal

import msgspec

from drivers.trouble import Trouble

Result = Literal["ok", "warning", "failed", "skipped"]


class Check(msgspec.Struct, frozen=True):
    name: str
    result: Result
    seen: str
    remedy: str | None = None  # every warning and failure has one


def from_trouble(name: str, result: Result, trouble: Trouble) -> Check:
    return Check(name, result, f"{trouble.part}: {trouble.seen}", trouble.remedy)
