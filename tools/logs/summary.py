"""The summary of a log, with each drive in it."""

from collections.abc import Callable, Iterator

import msgspec

from robot.link.messages import Event
from robot.recorder.layout import Idle
from tools.logs.arrays import TickBlock, read_blocks
from tools.logs.drive_summary import DriveSummary, judge_drive
from tools.logs.reader import Log
from tools.logs.runs import LoggedDrive, read_runs

MOST_TROUBLES = 2000


class Summary(msgspec.Struct, kw_only=True):
    file: str
    simulated: bool
    complete: bool = False
    damaged: bool = False
    start_s: float | None = None  # on the robot's clock
    duration_s: float = 0.0
    ticks: int = 0  # in the file
    idle_ticks: int = 0  # left out on purpose
    dropped_ticks: int = 0  # lost on the way to the disk, or to damage
    missed_ticks: int = 0  # deadlines that the loop skipped
    worst_lateness_s: float = 0.0
    faults: list[str] = []
    warnings: list[str] = []
    drives: list[DriveSummary] = []

    def rows(self) -> list[tuple[str, str]]:
        left_out = f"; {self.idle_ticks} idle ones left out" if self.idle_ticks else ""
        return [
            ("robot", "simulated" if self.simulated else "real"),
            ("duration", f"{self.duration_s:.2f} s, from {self.start_s or 0:.2f} s on the robot's clock"),
            ("ticks", f"{self.ticks}; {self.dropped_ticks} dropped{left_out}"),
            (
                "timing",
                f"{self.missed_ticks} deadlines missed; at worst {self.worst_lateness_s * 1e3:.2f} ms late",
            ),
        ]


class LogSurvey:
    """One pass over a log. `summary` is whole once `drives` has been run through."""

    def __init__(self, log: Log, each_block: Callable[[TickBlock], None] | None = None) -> None:
        self.summary = Summary(file=str(log.path), simulated=log.context.sim is not None)
        self._log = log
        self._each_block = each_block
        self._first_number = self._last_number = 0

    def drives(self, signals: tuple[str, ...] = ()) -> Iterator[tuple[LoggedDrive, DriveSummary]]:
        summary = self.summary
        for run in read_runs(self._log, self._blocks(), signals):
            summary.drives.append(judge_drive(run, self._log.context))
            yield run, summary.drives[-1]
        summary.complete, summary.damaged = self._log.complete, self._log.damaged
        if summary.start_s is not None:
            spanned = self._last_number - self._first_number + 1
            summary.dropped_ticks = max(0, spanned - summary.ticks - summary.idle_ticks)

    def _blocks(self) -> Iterator[TickBlock]:
        summary = self.summary
        for block in read_blocks(self._log, self._see):
            signals = block.signals
            summary.ticks += len(signals["tick"])
            summary.missed_ticks += int(signals["missed_ticks"].sum())
            summary.worst_lateness_s = max(summary.worst_lateness_s, float(signals["lateness_s"].max()))
            for end in (0, -1):
                self._reach(int(signals["tick"][end]), float(signals["time_s"][end]))
            if self._each_block:
                self._each_block(block)
            yield block

    def _see(self, message: Event | Idle) -> None:
        if isinstance(message, Idle):
            self.summary.idle_ticks += message.ticks
            self._reach(message.first_number + message.ticks - 1, message.time_s)
            return
        told = {"fault": self.summary.faults, "warning": self.summary.warnings}.get(message.kind)
        if told is not None and len(told) < MOST_TROUBLES and message.text not in told:
            told.append(message.text)

    def _reach(self, number: int, time_s: float) -> None:
        """Widen the log's span to this tick. They come out of order, as ticks wait to fill a block."""
        summary = self.summary
        if summary.start_s is None:
            summary.start_s, self._first_number, self._last_number = time_s, number, number
        end_s = max(summary.start_s + summary.duration_s, time_s)
        summary.start_s = min(summary.start_s, time_s)
        summary.duration_s = end_s - summary.start_s
        self._first_number, self._last_number = (
            min(self._first_number, number),
            max(self._last_number, number),
        )


def summarise(log: Log) -> Summary:
    survey = LogSurvey(log)
    for _ in survey.drives():
        pass
    return survey.summary
