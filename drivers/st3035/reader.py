"""The tick's one read of every servo, and the count of what went wrong with it."""

from collections.abc import Sequence
from typing import NamedTuple

from drivers.clock import Clock
from drivers.st3035.exchange import Exchange
from drivers.st3035.feedback import Layout, Values
from drivers.st3035.plan import VARIANTS, Block, Timing
from drivers.st3035.port import Port
from drivers.st3035.protocol import OVERHEAD, Frame, read_request, split_frames, sync_read_request

_GRACE_S = 0.001


class Reading(NamedTuple):
    layout: Layout
    values: Values
    missing: Sequence[int]  # places in the chain


class Reader:
    def __init__(self, clock: Clock, ids: Sequence[int]) -> None:
        self.lost_frames = self.corrupt_frames = self.late_frames = 0
        self._clock, self._ids = clock, ids
        self._layouts: dict[tuple[Block, int], Layout] = {}
        self._order = list(ids)
        self._variant = 0
        self._echoes = False
        self._unsettled = False

    def read(self, port: Port, block: Block, timing: Timing, deadline_s: float) -> Reading:
        layout = self._layouts.get((block, self._variant))
        if layout is None:
            layout = self._layouts[block, self._variant] = Layout(self._ids, block.variant(self._variant))
        leftovers = port.read(0, 0.0)
        if self._unsettled:
            self._unsettled = False
            self.late_frames += sum(frame.servo_id in self._ids for frame in split_frames(leftovers)[0])
        if timing.single:
            return self._account(layout, self._read_singly(port, layout.block, timing, deadline_s))

        in_order = self._order == self._ids
        request = layout.request if in_order else sync_read_request(self._order, *layout.block)
        port.write(request)
        # Replies trickle in, a USB packet at a time. One sleep through them costs less than waking for each.
        now_s = self._clock.monotonic()
        due_s = min(now_s + timing.read_s(layout.block.length), deadline_s)
        self._clock.sleep(max(due_s - now_s, 0.0))
        data = port.read(layout.size + self._echoes * len(request), min(due_s + _GRACE_S, deadline_s))
        if values := layout.unpack(data):
            return Reading(layout, values, ())

        exchange = Exchange(request, self._order, layout.block.length)
        exchange.feed(data)
        exchange.listen(port, self._clock, deadline_s)
        self._echoes = exchange.echoed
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

        if missing:
            # What is still on its way cannot be flushed, so make the next replies differ from it in length.
            self._variant = (self._variant + 1) % VARIANTS
            self._unsettled = True
            self._put_absent_last(replies)
        else:
            self._order = list(self._ids)
        return Reading(layout, layout.unpack_some(replies), missing)

    def _put_absent_last(self, replies: dict[int, Frame]) -> None:
        """An absent servo may silence all that are listed behind it, or use up the time for reading them."""
        unanswered = len(self._order)
        while unanswered and self._order[unanswered - 1] not in replies:
            unanswered -= 1
        if unanswered < len(self._order):
            self._order.append(self._order.pop(unanswered))
