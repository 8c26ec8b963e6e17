"""The servos as the control loop sees them: one read and one write a tick, and nothing that raises."""

import math
from collections.abc import Callable, Sequence

from drivers.clock import Clock
from drivers.reports import BusReport
from drivers.st3035 import registers as reg
from drivers.st3035.commissioning import Reads
from drivers.st3035.feedback import blank_report
from drivers.st3035.goals import GoalWriter
from drivers.st3035.load_sign import LoadSign
from drivers.st3035.plan import Block, Plan
from drivers.st3035.port import Port
from drivers.st3035.protocol import sync_write_request
from drivers.st3035.reader import Reader
from drivers.st3035.release import TORQUE_OFF, release
from drivers.st3035.roster import Roster
from drivers.st3035.upkeep import Upkeep
from drivers.trouble import DeviceError, Trouble

_REOPEN_S = 0.5
_BROADCASTS = 3  # of torque-off after a change, one a tick
_REMINDER_TICKS = 20  # between further ones, while some servo has not confirmed
_CHECK_TICKS = 4  # between reads that would show a restart


class ServoChain:
    """Call `read` and then `write` once a tick. Opening and setting up are spread over those calls.

    Servos are set up only while `write` is given None. So one that restarts among streaming goals stays
    limp until then, while the others keep their grip. Nothing is ever saved to a servo's EEPROM.
    """

    def __init__(
        self,
        open_port: Callable[[], Port],
        clock: Clock,
        ids: Sequence[int],
        *,
        name: str,
        baud: int,
        period_s: float,
        reads: Reads,
        speed_steps_s: float,
        torque_limit: float,
        offsets: Sequence[int | None] = (),
    ) -> None:
        """`torque_limit` is a share of stall torque, and `name` is what troubles call the bus.

        A servo is refused unless it has its entry of `offsets`, where there is one.
        """
        self._open_port, self._clock, self._ids = open_port, clock, list(ids)
        self._roster = Roster(self._ids, name, baud, period_s)
        for member, offset in zip(self._roster.members, offsets, strict=False):
            member.offset = offset
        self._reader = Reader(clock, self._ids)
        self._writer = GoalWriter(self._roster.members, speed_steps_s)
        self._upkeep = Upkeep(clock, self._roster, period_s, reads, torque_limit)
        self._load_sign = LoadSign()
        self._goal_counts: Sequence[int] | None = None
        self._port: Port | None = None
        self._port_trouble: Trouble | None = None
        self._reopen_s = -math.inf
        self._streaming = False
        self._ticks = 0  # writes since torque was last switched, or the port opened
        self._changed_s = 0.0
        self._settled = self._ready = False
        self._troubles: list[Trouble] = []
        self._may_pull = self._ids
        self._wanting: list[int] | None = None
        self._left_out: Sequence[int] = ()
        self._markers: list[int | None] = []

    @property
    def firmware(self) -> dict[int, str]:
        """The version of each servo found so far, by id."""
        return {member.id: member.firmware for member in self._roster.members if member.firmware}

    def read(self, deadline_s: float) -> BusReport:
        report = None
        try:
            if port := self._port or self._open():
                report = self._read(port, deadline_s)
        except DeviceError as error:
            self._lose_port(error.trouble)
        if not self._settled:
            self._take_stock()
        report = report or blank_report(len(self._ids))
        self._load_sign.correct(report, self._goal_counts)
        reader = self._reader
        report.ready, report.troubles, report.may_pull = self._ready, self._troubles, self._may_pull
        report.wanting = self._wanting
        report.lost_frames, report.corrupt_frames = reader.lost_frames, reader.corrupt_frames
        report.late_frames = reader.late_frames
        return report

    def write(self, goal_counts: Sequence[int] | None, left_out: Sequence[int] = ()) -> None:
        """A goal for each servo, from head to tail, or None for torque off. The ids `left_out` get torque-off."""
        self._goal_counts = goal_counts
        if (left_out or self._left_out) and left_out != self._left_out:
            self._leave_out(left_out)
        if (goal_counts is not None) != self._streaming:
            self._streaming = not self._streaming
            self._start_over()
        if self._port is None:
            return
        request = self._relaxing_request() if goal_counts is None else self._goal_request(goal_counts)
        self._ticks += 1
        try:
            if request:
                self._port.write(request)
        except DeviceError as error:
            self._lose_port(error.trouble)

    def close(self) -> list[int]:
        """Take torque off and close the port for good. Returns the ids that did not confirm."""
        unconfirmed = self._ids
        if self._port is None and self._reopen_s < math.inf:
            self._reopen_s = -math.inf  # the adapter may be back, with servos still holding
        if port := self._port or self._open():
            unconfirmed = release(port, self._clock, self._ids)
            port.close()
        self._port, self._reopen_s, self._settled = None, math.inf, False
        return unconfirmed

    def _leave_out(self, ids: Sequence[int]) -> None:
        self._left_out, self._settled = ids, False
        for member in self._roster.members:
            if member.left_out != (member.id in ids):
                member.left_out, member.confirmed = member.id in ids, False

    def _open(self) -> Port | None:
        if self._clock.monotonic() >= self._reopen_s:
            try:
                self._port, self._port_trouble = self._open_port(), None
                self._start_over()
            except DeviceError as error:
                self._lose_port(error.trouble)
        return self._port

    def _lose_port(self, trouble: Trouble) -> None:
        if self._port:
            self._port.close()  # or the adapter would come back under another name
        self._port, self._settled = None, False
        self._port_trouble = Trouble(
            trouble.name, f"bus {self._roster.bus_name}", trouble.seen, trouble.remedy
        )
        self._reopen_s = self._clock.monotonic() + _REOPEN_S
        self._roster.lose_touch()

    def _start_over(self) -> None:
        self._ticks, self._changed_s, self._settled = 0, self._clock.monotonic(), False
        self._upkeep.abandon()
        for member in self._roster.members:
            member.confirmed = False

    def _read(self, port: Port, deadline_s: float) -> BusReport | None:
        upkeep, roster = self._upkeep, self._roster
        may_set_up = not (self._settled or self._streaming) and self._ticks >= _BROADCASTS
        if (may_set_up and upkeep.work(port, deadline_s)) or not (upkeep.plan and upkeep.timing):
            return None
        block = self._choose_block(upkeep.plan)
        (report, switches, markers), missing = self._reader.read(port, block, upkeep.timing, deadline_s)
        if missing or not self._settled or (markers and markers != self._markers):
            self._settled = False
            roster.take_attendance(missing, self._clock.monotonic())
            roster.check_markers(markers, missing)
            roster.check_torques(switches, missing, self._streaming)
        return report

    def _choose_block(self, plan: Plan) -> Block:
        beat = self._ticks % _CHECK_TICKS
        if (
            beat == _CHECK_TICKS // 2
            and not self._settled
            and not all(each.confirmed or (each.left_out and each.silent) for each in self._roster.members)
        ):
            return plan.torque
        # A missed reply may have been a restart, so look on every tick where that costs no measurement.
        if beat == 0 or (not self._settled and plan.marker.holds(reg.CURRENT)):
            return plan.marker
        return plan.feedback

    def _take_stock(self) -> None:
        roster, upkeep = self._roster, self._upkeep
        self._may_pull = [
            each.id
            for each in roster.members
            if (self._streaming and not each.left_out) or not each.confirmed
        ]
        self._wanting = None
        if self._port is None:
            self._ready, self._troubles = False, [self._port_trouble] if self._port_trouble else []
            return
        now_s = self._clock.monotonic()
        found = roster.judge(now_s, 0.0 if self._streaming else now_s - self._changed_s)
        self._troubles = [upkeep.trouble, *found] if upkeep.trouble else found
        self._ready = upkeep.done and not upkeep.busy
        if not self._ready and upkeep.plan:
            self._wanting = [member.id for member in roster.members if not member.usable]
        self._markers = [member.marker for member in roster.members]
        self._settled = self._ready and roster.settled and self._ticks >= _BROADCASTS
        if self._settled and self._streaming and upkeep.plan:
            self._writer.prepare(False, upkeep.plan.full_writes)

    def _goal_request(self, counts: Sequence[int]) -> bytes:
        if self._settled:
            return self._writer.request(counts)
        if self._upkeep.plan is None:
            return b""
        self._writer.prepare(self._ticks == 0, self._upkeep.plan.full_writes)
        # A goal or two may have reached a restarted servo before that was seen, and turned its torque on.
        members = self._roster.members
        limp = {
            each.id: b"\0" for each in members if (each.restarted or each.left_out) and not each.confirmed
        }
        return self._writer.request(counts) + (sync_write_request(reg.TORQUE.address, limp) if limp else b"")

    def _relaxing_request(self) -> bytes:
        if self._ticks < _BROADCASTS:
            return TORQUE_OFF
        if self._settled or self._upkeep.busy:
            return b""
        members = self._roster.members
        urgent = self._ticks % _CHECK_TICKS == 0 and any(each.may_pull for each in members)
        reminder = self._ticks % _REMINDER_TICKS == 0 and not all(each.confirmed for each in members)
        return TORQUE_OFF if urgent or reminder else b""
