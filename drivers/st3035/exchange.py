"""One request, and the replies to it as they come in."""

from collections.abc import Sequence

from drivers.clock import Clock
from drivers.st3035.port import Port
from drivers.st3035.protocol import BROADCAST, OVERHEAD, Frame, encode, split_frames, wire_time_s


class Exchange:
    """Collects a reply of `length` bytes from each of `ids`, matched by id and never by order of arrival.

    An echoed request is a sound frame, and an echoed ping is byte for byte a reply with the voltage flag
    set. So the first copy of the request is dropped, unless `may_echo` says that this adapter has none.
    """

    def __init__(self, request: bytes, ids: Sequence[int], length: int, may_echo: bool = True) -> None:
        self.request, self.ids, self.length = request, ids, length
        self.replies: dict[int, Frame] = {}
        self.strays: list[int] = []  # who sent each sound frame that answers some earlier request
        self.garbled_bytes = 0
        self.echoed = False
        self.took_s = 0.0
        self._may_echo = may_echo
        self._tail = b""
        self._sent_s = self._give_up_s = 0.0

    @property
    def answered(self) -> bool:
        """Servos answer in the order of the list, so nothing more will come after the last."""
        return bool(self.ids) and self.ids[-1] in self.replies

    @property
    def garbled(self) -> bool:
        return bool(self.garbled_bytes or self._tail)

    def send(self, port: Port, clock: Clock, patience_s: float) -> None:
        """Start afresh on an empty line. `patience_s` is allowed beyond the wire time."""
        port.read(0, 0.0)
        self._sent_s = clock.monotonic()
        size = len(self.request) + len(self.ids) * (self.length + OVERHEAD)
        self._give_up_s = self._sent_s + wire_time_s(size, port.baud) + patience_s
        port.write(self.request)

    def wait(self, port: Port, clock: Clock, deadline_s: float = float("inf")) -> bool:
        """After `send`: True once answered or out of patience, False if the deadline came first."""
        self.listen(port, clock, min(deadline_s, self._give_up_s))
        now_s = clock.monotonic()
        self.took_s = now_s - self._sent_s
        return self.answered or now_s >= self._give_up_s

    def listen(self, port: Port, clock: Clock, deadline_s: float) -> None:
        while not self.answered:
            self.feed(port.read(max(1, self.length + OVERHEAD - len(self._tail)), deadline_s))
            if clock.monotonic() >= deadline_s:
                return

    def feed(self, data: bytes) -> None:
        frames, self._tail, garbled_bytes = split_frames(self._tail + data)
        self.garbled_bytes += garbled_bytes
        for frame in frames:
            if self._may_echo and not self.echoed and self._is_request(frame):
                self.echoed = True
            elif len(frame.data) == self.length and frame.servo_id in self.ids:
                self.replies[frame.servo_id] = frame
            elif frame.servo_id != BROADCAST:
                self.strays.append(frame.servo_id)

    def _is_request(self, frame: Frame) -> bool:
        return frame.code == self.request[4] and encode(*frame) == self.request
