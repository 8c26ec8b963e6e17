"""Deciding when servos are set up and the bus is timed, and doing that work a tick at a time."""

from drivers.clock import Clock
from drivers.st3035 import troubles
from drivers.st3035.commissioning import PATIENCE_S, Commissioner, Reads, Steps
from drivers.st3035.exchange import Exchange
from drivers.st3035.plan import PLANS, Plan, Timing
from drivers.st3035.port import Port
from drivers.st3035.release import TORQUE_OFF
from drivers.st3035.roster import Member, Roster
from drivers.trouble import Fault, Trouble

_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.05, 0.5
_ROLL_CALLS = 3
_TIMINGS_BEFORE_REFUSING = 3


class Upkeep:
    def __init__(
        self, clock: Clock, roster: Roster, period_s: float, reads: Reads, torque_limit: float
    ) -> None:
        self.timing: Timing | None = None
        self.plan: Plan | None = None  # None until the bus is known to hold the rate
        self.trouble: Trouble | None = None
        self._clock, self._roster, self._period_s, self._reads = clock, roster, period_s, reads
        self._commissioner = Commissioner(clock, roster.baud, reads, torque_limit)
        self._job: Steps[None] | None = None
        self._exchange: Exchange | None = None
        self._next_s = 0.0
        self._pause_s = _SHORTEST_PAUSE_S
        self._timed = False
        self._turn = 0

    @property
    def busy(self) -> bool:
        return self._job is not None

    @property
    def done(self) -> bool:
        """The bus is timed, and every servo is set up and in touch."""
        return self._timed and all(member.usable for member in self._roster.members)

    def abandon(self) -> None:
        self._job = self._exchange = None

    def work(self, port: Port, deadline_s: float) -> bool:
        """Go on until the deadline, if there is anything to do. False if the bus was left alone."""
        clock = self._clock
        if self._job is None:
            if self.done or clock.monotonic() < self._next_s:
                return False
            self._job = self._run()
        while self._exchange is None or self._exchange.wait(port, clock, deadline_s):
            self._exchange = None
            if clock.monotonic() >= deadline_s:
                break
            step = next(self._job, None)
            if step is None:
                self._job = None
                self._next_s = clock.monotonic() + self._pause_s
                self._pause_s = _SHORTEST_PAUSE_S if self.done else min(2 * self._pause_s, _LONGEST_PAUSE_S)
                break
            if isinstance(step, bytes):
                port.write(step)
            else:
                step.send(port, clock, PATIENCE_S)
                self._exchange = step
        return True

    def _run(self) -> Steps[None]:
        members = self._roster.members
        wanting = [member for member in members if not member.usable]
        # Where the tick's read runs, it shows who is there. But it may be sync reads that have failed.
        heard = [member for member in wanting if not (self.plan and member.misses)]
        unheard = [member for member in wanting if member not in heard]
        for _ in range(_ROLL_CALLS):
            for member in heard:
                yield from self._set_up(member)
            heard = [member for member in heard if member.misses and not member.silent]
            if all(member.misses for member in members):
                # A dead bus, and not lost frames. That counts double, so that it is reported sooner.
                for member in heard:
                    member.miss(self._clock.monotonic())
                break
        self._turn += 1
        for place in range(len(unheard)):
            if not (yield from self._set_up(unheard[(self._turn + place) % len(unheard)])):
                break

        if not self._timed and (usable := [member for member in members if member.usable]):
            yield from self._time(usable)

    def _set_up(self, member: Member) -> Steps[bool]:
        if member.in_doubt and member.marker is not None and self.plan and not member.misses:
            return True  # the tick's read is about to show whether it restarted
        if member.may_pull:
            yield TORQUE_OFF  # even one that fails its checks must let go
        answered = yield from self._commissioner.set_up(member)
        if member.usable:
            self._timed = False
        return answered

    def _time(self, usable: list[Member]) -> Steps[None]:
        name = self._roster.bus_name
        for _ in range(_TIMINGS_BEFORE_REFUSING):
            measured = yield from self._commissioner.time_bus([member.id for member in usable])
            if not isinstance(measured, Timing):
                self.trouble = measured or self.trouble
                for member in usable:
                    member.in_doubt = True
                return
            timing = measured.extended_to(len(self._roster.members))
            if plan := timing.plan_for(self._period_s):
                self.timing, self.plan, self._timed = timing, plan, True
                self.trouble = (
                    troubles.single_reads(name) if timing.single and self._reads == "auto" else None
                )
                return
        if self.trouble is None or self.trouble.name != Fault.RATE_TOO_HIGH:
            cycle_s = timing.cycle_s(PLANS[-1])
            self.trouble = troubles.rate_too_high(name, 1 / self._period_s, cycle_s, timing.holdable_hz())
        self.plan = None
