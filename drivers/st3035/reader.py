"""The tick's one read of every servo, and the count of what went wrong with it."""

from collections.abc import Sequence

from drivers.clock import Clock
from drivers.st3035.exchange import Exchange
from drivers.st3035.feedback import Decoded, Layout
from drivers.st3035.plan import VARIANTS, Block, Timing
from drivers.st3035.port import Port
from drivers.st3035.protocol import OVERHEAD, Frame, read_request, split_frames, sync_read_request

_GRACE_S = 0.001
_SPARE_S = 0.0001  # half of all reads take longer than the median, and each of those would wake twice


Reading = tuple[Decoded, Sequence[int]]  # with the places of those that did not answer


class Reader:
    def __init__(self, clock: Clock, ids: Sequence[int]) -> None:
        self.lost_frames = self.corrupt_frames = self.late_frames = 0
        self._clock, self._ids = clock, ids
        self._layouts: dict[Block, list[Layout]] = {}
        self._order = list(ids)
        self._variant = 0
        self._calm = False  # the last read was whole, so nothing is left on the line

    def read(self, port: Port, block: Block, timing: Timing, deadline_s: float) -> Reading:
        if block not in self._layouts:
            self._layouts[block] = [Layout(self._ids, block.variant(number)) for number in range(VARIANTS)]
        layout = self._layouts[block][self._variant]
        request, clock = layout.request, self._clock
        if not self._calm:
            self.late_frames += sum(
                frame.servo_id in self._ids for frame in split_frames(port.read(0, 0.0))[0]
            )
            request = sync_read_request(self._order, *layout.block)
        if timing.single:
            return self._account(layout, self._read_singly(port, layout.block, timing, deadline_s))

        port.write(request)
        # Replies trickle in, a USB packet at a time. One sleep through them costs less than waking for each.
        read_s = timing.read_s(layout.block.length)
        now_s = clock.monotonic()
        grace_end_s = now_s + read_s + _GRACE_S
        if now_s + read_s < deadline_s:
            clock.sleep(read_s + _SPARE_S if grace_end_s < deadline_s else read_s)
        data = port.read(layout.size, grace_end_s if grace_end_s < deadline_s else deadline_s)
        if self._calm and (decoded := layout.decode(data)):
            return decoded, ()

        exchange = Exchange(request, self._order, layout.block.length)
        exchange.feed(data)
        exchange.listen(port, clock, deadline_s)
        return self._account(layout, [exchange])

    def _read_singly(self, port: Port, block: Block, timing: Timing, deadline_s: float) -> list[Exchange]:
        patience_s = 1.5 * timing.read_s(block.length) / timing.servo_count + _GRACE_S
        exchanges = []
        for servo_id in self._order:
            now_s = self._clock.monotonic()
            if now_s >= deadline_s:
                break
            exchange = Exchange(read_request(servo_id, *block), (servo_id,), block.length)
            port.write(exchange.request)
            exchange.listen(port, self._clock, min(now_s + patience_s, deadline_s))
            exchanges.append(exchange)
        return exchanges

    def _account(self, layout: Layout, exchanges: list[Exchange]) -> Reading:
        replies: dict[int, Frame] = {}
        corrupt = 0
        for exchange in exchanges:
            replies |= exchange.replies
            self.late_frames += len(exchange.strays)
            corrupt += max(round(exchange.garbled_bytes / (exchange.length + OVERHEAD)), exchange.garbled)
        missing = [place for place, servo_id in enumerate(self._ids) if servo_id not in replies]
        corrupt = min(corrupt, len(missing))
        self.corrupt_frames += corrupt
        self.lost_frames += len(missing) - corrupt

        self._calm = not missing
        if missing:
            # What is still on its way cannot be flushed, so make the next replies differ from it in length.
            self._variant = (self._variant + 1) % VARIANTS
            self._put_absent_last(replies)
        else:
            self._order = list(self._ids)
        return layout.decode_some(replies), missing

    def _put_absent_last(self, replies: dict[int, Frame]) -> None:
        """An absent servo may silence all that are listed behind it, or use up the time for reading them."""
        unanswered = len(self._order)
        while unanswered and self._order[unanswered - 1] not in replies:
            unanswered -= 1
        if unanswered < len(self._order):
            self._order.append(self._order.pop(unanswered))
