"""Leaving out the ticks of a robot that has lain limp for a while."""

from robot.core.records import Record, Snapshot, Tick
from robot.recorder.layout import Idle
from robot.recorder.writer import RecordWriter

WHOLE_S = 30.0  # this much of an idle spell is kept, which shows how a run ended


class IdleThinner:
    """Holds back the ticks since the last snapshot, so that a drive can be replayed from before its start."""

    def __init__(self) -> None:
        self._active_s: float | None = None
        self._held: list[Record] = []

    def thins_at(self, time_s: float) -> bool:
        return self._active_s is not None and time_s - self._active_s >= WHOLE_S

    def write(self, record: Record, log: RecordWriter, opens_file: bool) -> None:
        if isinstance(record, Snapshot):
            self.settle(log)
            if self.thins_at(record.time_s) and not opens_file:
                self._held.append(record)
            else:
                log.write(record)
            return
        outputs = record.outputs
        active = outputs.goal_counts is not None or outputs.state == "driving"
        if active or self._active_s is None:
            self._active_s = record.inputs.time_s
        if not self._held:
            log.write(record)
            return
        log.write_notices(record)
        self._held.append(record)
        if active or any(event.kind == "fault" for event in outputs.events):
            held, self._held = self._held, []
            for earlier in held:
                log.write_bare(earlier)

    def settle(self, log: RecordWriter | None) -> None:
        """Put one line in the place of the ticks held back."""
        ticks = [record for record in self._held if isinstance(record, Tick)]
        self._held = []
        if not ticks or log is None:
            return
        last = ticks[-1]
        bus = last.inputs.bus
        log.write_bare(
            Idle(
                time_s=last.inputs.time_s,
                first_number=ticks[0].number,
                ticks=len(ticks),
                state=last.outputs.state,
                battery_v=max((volts for volts in bus.voltages_v if volts is not None), default=None),
                hottest_c=max((heat for heat in bus.temperatures_c if heat is not None), default=None),
            )
        )
