"""The adapter and the wire between a host and the mock servos: time, echo and noise."""

import math
from collections import deque
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from drivers.mock.st3035.bank import ServoBank
from drivers.mock.st3035.instructions import Answer
from drivers.st3035.protocol import HEADER, split_frames, wire_time_s
from drivers.st3035.registers import BAUD_RATES

_PAUSE_S = 0.001  # a servo gives up on half a frame after this, unless it swallows
_USB_PAUSE_S = 0.02


class Adapter(NamedTuple):
    latency_s: float  # of a round trip, half of it each way
    jitter_s: float  # the mean of an exponential delay on the way back
    turnaround_s: float  # before each servo's reply
    host_baud: int | None = None  # a board that forwards hears only this rate,
    servo_baud: int | None = None  # and speaks to the servos at this one


# Fitted to published bench timings of sibling servos on each adapter.
ADAPTERS = {
    "waveshare": Adapter(0.00037, 0.00004, 0.00007),
    "urt1": Adapter(0.00258, 0.00025, 0.00007),
    # Waveshare's ESP32 driver board. Its latency is a guess.
    "forwarder": Adapter(0.001, 0.0001, 0.00007, host_baud=115_200, servo_baud=1_000_000),
    "none": Adapter(0.0, 0.0, 0.0),
}


class Wire:
    """Set the public attributes to inject faults. Each rate is a chance from 0 to 1."""

    def __init__(
        self, bank: ServoBank, adapter: str = "waveshare", echo: bool = False, seed: int = 0
    ) -> None:
        self.plugged = True  # the adapter's USB lead; the servos keep their power without it
        self.echo = echo
        self.drop_rate = 0.0  # of each frame, in either direction
        self.corrupt_rate = 0.0  # likewise; one bit flips
        self.burst_rate = 0.0  # that a request starts a burst, in which every frame is lost
        self.burst_s = 0.05
        self.late_rate = 0.0  # that the replies to a request are held up in the adapter
        self.late_s = 0.012

        self.bank = bank
        self.adapter = ADAPTERS[adapter]
        self._bytes_take_time = True
        self._pause_s = _PAUSE_S
        self._random = Random(seed)
        self._arrivals: deque[tuple[float, bytes]] = deque()
        self._half_frame = b""
        self._free_s = self._burst_end_s = -math.inf

    def leave_timing_to_hardware(self) -> None:
        """For use behind a real port, which takes its own time and hands a frame over in pieces."""
        self.adapter = self.adapter._replace(latency_s=0.0, jitter_s=0.0, turnaround_s=0.0)
        self._bytes_take_time = False
        self._pause_s = _USB_PAUSE_S

    def send(self, data: bytes, now_s: float, baud: int | None, catch_up: Callable[[float], None]) -> None:
        """Carry a host's bytes to the servos. `catch_up` is told when they get there, before they act."""
        byte_s = wire_time_s(1, baud or BAUD_RATES[0]) if self._bytes_take_time else 0.0
        one_way_s = self.adapter.latency_s / 2
        start_s = max(now_s + one_way_s, self._free_s)
        if start_s - self._free_s > self._pause_s and not self.bank.quirks.swallows_after_half_frame:
            self._half_frame = b""
        self._free_s = start_s + len(data) * byte_s
        if self.echo:
            self._arrivals.append((self._free_s + one_way_s, data))
        catch_up(self._free_s)
        if self.adapter.servo_baud:
            if baud not in (self.adapter.host_baud, None):
                return
            baud = self.adapter.servo_baud

        noisy = self._is_noisy(start_s)
        for raw in self._cut_frames(data):
            for request in split_frames(self._disturb(raw) if noisy else raw)[0]:
                answers = self.bank.hear(request, baud)
                if answers:
                    self._carry_back(answers, byte_s, one_way_s + self._hold_up_s(), noisy)

    def arrival_s(self, size: int) -> float:
        """When the host will have `size` bytes, or infinity if so many are not on their way."""
        latest_s = -math.inf  # nothing overtakes
        for time_s, data in self._arrivals:
            size -= len(data)
            if time_s > latest_s:
                latest_s = time_s
            if size <= 0:
                return latest_s
        return math.inf

    def last_arrival_s(self) -> float:
        return max((time_s for time_s, _ in self._arrivals), default=math.inf)

    def receive(self, now_s: float) -> bytes:
        """The bytes that have reached the host by now."""
        arrivals, parts = self._arrivals, []
        while arrivals and arrivals[0][0] <= now_s:
            parts.append(arrivals.popleft()[1])
        return b"".join(parts)

    def _cut_frames(self, data: bytes) -> list[bytes]:
        """Cut the stream as a servo does: it trusts a length, and takes whatever follows to fill it."""
        stream = self._half_frame + data
        frames: list[bytes] = []
        while (start := stream.find(HEADER)) >= 0:
            stream = HEADER + stream[start:].lstrip(b"\xff")
            if len(stream) < 4 or len(stream) < (end := 4 + stream[3]):
                self._half_frame = stream
                return frames
            frames.append(stream[:end])
            stream = stream[end:]
        self._half_frame = b"\xff" if stream.endswith(b"\xff") else b""
        return frames

    def _carry_back(self, answers: list[Answer], byte_s: float, back_s: float, noisy: bool) -> None:
        for delay_s, reply in answers:
            self._free_s += self.adapter.turnaround_s + delay_s + len(reply) * byte_s
            self._arrivals.append((self._free_s + back_s, self._disturb(reply) if noisy else reply))

    def _is_noisy(self, now_s: float) -> bool:
        if self.burst_rate and now_s > self._burst_end_s and self._random.random() < self.burst_rate:
            self._burst_end_s = now_s + self.burst_s
        return bool(self.drop_rate or self.corrupt_rate or now_s < self._burst_end_s)

    def _disturb(self, frame: bytes) -> bytes:
        if self._free_s < self._burst_end_s or self._random.random() < self.drop_rate:
            return b""
        if self._random.random() < self.corrupt_rate:
            flip = 1 << self._random.randrange(8 * len(frame))
            return (int.from_bytes(frame) ^ flip).to_bytes(len(frame))
        return frame

    def _hold_up_s(self) -> float:
        late = self.late_rate and self._random.random() < self.late_rate
        return self.adapter.jitter_s * self._random.expovariate(1.0) + (self.late_s if late else 0.0)
