"""A clock that moves only when something waits on it."""


class SimulatedClock:
    def __init__(self, now_s: float = 0.0) -> None:
        self.now_s = now_s

    def monotonic(self) -> float:
        return self.now_s

    def sleep(self, seconds: float, /) -> None:
        if seconds > 0:
            self.now_s += seconds
