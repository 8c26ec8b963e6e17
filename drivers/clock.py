"""The clock that drivers and the loop are handed. The `time` module itself is one."""

from typing import Protocol


class Clock(Protocol):
    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...
