"""The real-time loop: read, step, write, then sleep to an absolute deadline. It touches no disk and no network."""

from collections.abc import Callable
from typing import Protocol

import msgspec

from drivers.clock import Clock
from drivers.reports import ImuReport
from drivers.st3035.chain import ServoChain
from drivers.st3035.plan import READ_SHARE
from drivers.st3035.port import Port
from drivers.st3035.registers import STEPS_PER_TURN
from drivers.trouble import DeviceError, Fault, Trouble
from robot.core.core import Core
from robot.core.records import Inputs, Record, Snapshot, Tick
from robot.core.status import build_status
from robot.core.timeliness import LOOP_STALLED_S
from robot.errors import SettingError
from robot.link.messages import CoreCommand, LoopStatus, Status
from robot.service.stopwatch import Stopwatch
from robot.settings.sections import Settings

PROMPT_S = 0.02  # well within the time that the supervisor and `estop` wait for an answer
SNAPSHOT_EVERY_S = 1.0
SNAPSHOT_AFTER_GAP_S = 0.25  # while records are being dropped, no more often than this


class Operator(Protocol):
    """The loop's line to the outside. No method may block."""

    def commands(self) -> list[CoreCommand]: ...

    def halt_is_waiting(self) -> bool:
        """Whether a `relax` or an `estop` has come since `commands` was called."""

    def record(self, record: Record) -> bool:
        """False if it had to be dropped."""


def speed_limit_steps_s(settings: Settings) -> int:
    """The core limits the goals' speed. A servo held to the same limit could never catch up with them."""
    return round(max(settings.servo.top_speed_deg_s, settings.servo.speed_limit_deg_s) * STEPS_PER_TURN / 360)


def servo_chain(settings: Settings, open_port: Callable[[], Port], clock: Clock, name: str) -> ServoChain:
    return ServoChain(
        open_port,
        clock,
        settings.body.ids,
        name=name,
        baud=settings.bus.baud,
        period_s=1 / settings.loop.rate_hz,
        reads=settings.bus.reads,
        speed_steps_s=speed_limit_steps_s(settings),
        torque_limit=settings.servo.torque_limit,
        offsets=[joint.offset for joint in settings.body.joints],
    )


class Loop:
    def __init__(
        self, core: Core, clock: Clock, chain: ServoChain, imu: Callable[[], ImuReport], operator: Operator
    ) -> None:
        self.core = core
        self._clock, self._chain, self._imu, self._operator = clock, chain, imu, operator
        self._period_s = 1 / core.settings.loop.rate_hz
        self._stopwatch = Stopwatch(self._period_s)
        self._deadline_s = self._snapshot_s = self._snapshot_due_s = clock.monotonic()
        self._number = self._missed_ticks = self._dropped_ticks = self._withheld_ticks = 0
        self._compute_s = self._worst_lateness_s = self._worst_busy_s = 0.0

    def tick(self) -> Tick:
        """Wait for the next deadline and run one tick."""
        clock, period_s = self._clock, self._period_s
        if (wait_s := self._deadline_s - clock.monotonic()) > 0:
            clock.sleep(wait_s)
        woke_s = clock.monotonic()
        lateness_s = woke_s - self._deadline_s
        # Deadlines that have passed are skipped, never made up for. One that is half gone counts as passed.
        missed = int(lateness_s / period_s + 0.5)
        self._deadline_s += (missed + 1) * period_s
        if woke_s >= self._snapshot_due_s:
            self._send_snapshot(woke_s)

        bus = self._chain.read(woke_s + READ_SHARE * period_s)
        if bus.troubles and self.core.state.mode == "starting":
            _refuse_to_start(bus.troubles)
        inputs = Inputs(
            time_s=woke_s,
            bus=bus,
            imu=self._imu(),
            commands=self._operator.commands(),
            missed_ticks=missed,
            compute_s=self._compute_s,
        )
        self._stopwatch.start()
        outputs = self.core.step(inputs)
        self._compute_s = self._stopwatch.stop()
        withheld = outputs.goal_counts is not None and self._may_be_overruled(clock.monotonic() - woke_s)
        if withheld:
            self._withheld_ticks += 1
        else:
            self._chain.write(outputs.goal_counts, outputs.left_out)

        busy_s = clock.monotonic() - woke_s
        tick = Tick(
            number=self._number,
            inputs=inputs,
            outputs=outputs,
            lateness_s=lateness_s,
            busy_s=busy_s,
            withheld=withheld,
        )
        if not self._operator.record(tick):
            self._dropped_ticks += 1
            self._snapshot_due_s = min(self._snapshot_due_s, self._snapshot_s + SNAPSHOT_AFTER_GAP_S)
        self._number += 1
        self._missed_ticks += missed
        self._worst_lateness_s = max(self._worst_lateness_s, lateness_s)
        self._worst_busy_s = max(self._worst_busy_s, busy_s)
        return tick

    @property
    def spare_s(self) -> float:
        """Until the next tick."""
        return self._deadline_s - self._clock.monotonic()

    def status(self, tick: Tick) -> Status:
        """The status after `tick`, which must be the latest."""
        timing = LoopStatus(
            rate_hz=1 / self._period_s,
            ticks=self._number,
            missed_ticks=self._missed_ticks,
            lateness_s=self._worst_lateness_s,
            busy_s=self._worst_busy_s,
        )
        self._worst_lateness_s = self._worst_busy_s = 0.0
        status = build_status(self.core, tick.inputs, tick.outputs, timing)
        status.counters |= {"unrecorded_ticks": self._dropped_ticks, "withheld_goals": self._withheld_ticks}
        return status

    def _may_be_overruled(self, held_up_s: float) -> bool:
        """Torque may have been taken off past a tick that is slow, and a goal would turn it on again.

        In either case the next tick goes limp and says why, so goals are never withheld twice running.
        """
        return held_up_s > LOOP_STALLED_S or (held_up_s > PROMPT_S and self._operator.halt_is_waiting())

    def _send_snapshot(self, now_s: float) -> None:
        self._snapshot_s, self._snapshot_due_s = now_s, now_s + SNAPSHOT_EVERY_S
        try:
            core = msgspec.Raw(self.core.snapshot())
        except (TypeError, ValueError, RecursionError):
            return  # a plugin has put something odd in its state; that costs the replay, not the robot
        snapshot = Snapshot(number=self._number, time_s=now_s, dropped_ticks=self._dropped_ticks, core=core)
        self._operator.record(snapshot)


def _refuse_to_start(troubles: list[Trouble]) -> None:
    """Missing devices may come, and the service waits for them. These two need the operator."""
    for trouble in troubles:
        if trouble.name == Fault.RATE_TOO_HIGH:
            raise SettingError("loop.rate_hz", f"{trouble.seen}. {trouble.remedy}.")
        if trouble.name == Fault.BUS_IN_USE:
            raise DeviceError(trouble)
