"""The service's first process. It serves the command socket, and takes torque off when the loop cannot."""

import os
import selectors
import signal
import socket
import subprocess
import time
from contextlib import suppress
from typing import Any

import msgspec

from drivers.trouble import DeviceError, Fault, Trouble
from robot.link.hub import Hub
from robot.link.line import Line, LineClosedError
from robot.link.messages import (
    AnyNotice,
    Command,
    Estop,
    Event,
    JointStatus,
    LoopStatus,
    Reply,
    Report,
    Reset,
    Status,
    Stop,
    TroubleStatus,
    takes_torque_off,
)
from robot.service.background import BackgroundJobs
from robot.service.latch import Latch, latch_unsaved
from robot.service.launch import Launch, spawn
from robot.service.notify import notify, point_out_port
from robot.service.side_processes import SideProcesses, end_processes
from robot.service.signals import ENDING_OR_SUSPENDING, handle
from robot.service.torque_off import LOOP_MODULE, broadcast_on, release_on
from robot.settings.dotted_keys import flatten
from robot.text import printable

ANSWER_S = 0.04  # then the supervisor takes torque off itself
HUNG_ON_STOP_S = 0.3  # then the loop is replaced, so that it cannot wake up and write a goal
HUNG_S = 1.5
ADVANCING_S = 0.25  # systemd's watchdog is fed only while the last status is younger than this
LOOP_START_S = 150.0
FEED_EVERY_S = 0.1
UNBOUNDED_BYTES = 1 << 30  # the hub already limits what clients may have waiting

_REPLACED = Trouble(
    Fault.LOOP_REPLACED,
    "loop",
    "it hung and was started afresh, without its unsaved tuning, heading 0 or odometry",
    "Set those again; `snakebot reset` clears this",
)
_decoder: msgspec.json.Decoder[AnyNotice] = msgspec.json.Decoder(AnyNotice)


class Supervisor:
    def __init__(self, launch: Launch, listener: socket.socket, other_processes: dict[str, int]) -> None:
        """`other_processes` are listed to clients beside the service's own, by part."""
        self._launch = launch
        self._settings, self._state_folder = launch.configuration.settings, launch.configuration.paths.state
        self._records = socket.socketpair()  # both ends stay open, so that either process can be replaced
        self._side_processes = SideProcesses(launch, self._records[1].fileno())  # before any thread
        self._selector, self._journal = selectors.DefaultSelector(), BackgroundJobs()
        self._latch = Latch(self._state_folder)
        self._halts: dict[int, float] = {}  # when each unanswered relax or estop was passed on, by id
        self._resets: set[int] = set()  # the ids of those that are unanswered, since the last estop
        self._exit_status: int | None = None
        self._heard_s: float | None = None
        self._fed_s = 0.0
        self._told = ""
        status = self._starting_status()
        self._hub = Hub(listener, self._selector, self._to_loop, status, self._facts)
        self._hub.on_warning = lambda text: self._say(f"warning: {text}")
        self._other_processes = other_processes

    def run(self) -> int:
        """Serve until a signal comes or the loop dies. Returns the exit status."""
        handle(ENDING_OR_SUSPENDING, self._on_signal)
        configuration = self._launch.configuration
        for sentence in configuration.overridden():
            self._say(f"note: {sentence}")
        self._say(f"Servos on {self._launch.port}, commands on {configuration.paths.socket}. Ctrl-C ends it.")
        if empty := configuration.empty_file:
            self._warn(empty)
        point_out_port(self._launch.port)
        self._start_loop()
        try:
            while self._exit_status is None:
                for key, _ in self._selector.select(0.005 if self._halts or self._line.queued else 0.05):
                    key.data()
                self._watch(time.monotonic())
        finally:
            self._end()
        return self._exit_status

    def _say(self, text: str) -> None:
        line = f"{printable(text)}\n".encode()
        self._journal.do(lambda: os.write(1, line))

    def _on_signal(self, number: int, _frame: object) -> None:
        self._exit_status = 1 if number == signal.SIGABRT else 0

    def _start_loop(self) -> None:
        ours, theirs = socket.socketpair()
        records_fd = self._records[0].fileno() if self._settings.log.enabled else -1
        launch = msgspec.structs.replace(
            self._launch, commands_fd=theirs.fileno(), records_fd=records_fd, estopped=self._latch.latched
        )
        with theirs:
            self._loop = spawn(LOOP_MODULE, launch)
        self._line = Line(ours, UNBOUNDED_BYTES, UNBOUNDED_BYTES)
        self._selector.register(ours, selectors.EVENT_READ, self._hear_loop)
        self._heard_s, self._loop_began_s = None, time.monotonic()
        self._hub.ask_for_statuses()

    def _starting_status(self) -> Status:
        """For while the loop has not spoken yet."""
        settings, body = self._settings, self._settings.body
        unknown: list[float | None] = [None] * len(body.joints)
        lengths = body.link_length_m
        return Status(
            time_s=time.monotonic(),
            state="estop" if self._latch.latched else "starting",
            may_pull=body.ids,
            speed_source="assumed" if settings.ground.surface is None else "calibrated",
            joints=JointStatus(
                body.ids, [joint.axis for joint in body.joints], unknown, None, unknown, unknown
            ),
            link_lengths_m=list(lengths) if isinstance(lengths, tuple) else [lengths] * (len(unknown) + 1),
            loop=LoopStatus(rate_hz=settings.loop.rate_hz),
        )

    def _facts(self) -> dict[str, Any]:
        configuration = self._launch.configuration
        sides = {part: process.pid for part, process in self._side_processes.processes.copy().items()}
        return {
            "processes": {"supervisor": os.getpid(), "loop": self._loop.pid} | sides | self._other_processes,
            "state_folder": str(self._state_folder),
            "latch_saved": self._latch.saved,
            "stated": configuration.stated,
            "sim": flatten(configuration.sim, "sim.") if self._launch.devices.simulated else None,
        }

    def _to_loop(self, command: Command) -> None:
        self._line.put(command)
        with suppress(LineClosedError):  # reading finds that out too
            self._line.flush()
        if takes_torque_off(command):
            self._halts[command.id] = time.monotonic()
        elif isinstance(command, Stop) and self._heard_s is None:
            # Nothing moves yet, so the client need not wait for the loop to start.
            self._hub.publish(Reply(time_s=time.monotonic(), id=command.id))
        if isinstance(command, Estop):
            self._resets.clear()
            self._latch.set(True)
        elif isinstance(command, Reset):
            self._resets.add(command.id)

    def _warn(self, trouble: Trouble, **facts: bool) -> None:
        """Until it is taken out of the hub's `own_warnings`."""
        if trouble.name not in self._hub.own_warnings:
            self._hub.announce(str(trouble), trouble)
        self._hub.own_warnings[trouble.name] = TroubleStatus.of(trouble, **facts)

    def _watch_latch(self) -> None:
        if failure := self._latch.failure:
            self._warn(latch_unsaved(self._latch.latched, failure))
        else:
            self._hub.own_warnings.pop(Fault.LATCH_UNSAVED, None)

    def _hear_loop(self) -> None:
        try:
            lines = self._line.take()
        except LineClosedError:
            self._exit_status = 1 if self._exit_status is None else self._exit_status
            return
        for notice in map(_decoder.decode, lines):
            if isinstance(notice, Status):
                self._on_status(notice)
            elif isinstance(notice, Event):
                self._say(f"{notice.kind}: {notice.text}")
            else:
                self._halts.pop(notice.id, None)
                if notice.id in self._resets and notice.refusal is None:
                    self._latch.set(False)
                    self._hub.own_warnings.pop(Fault.LOOP_REPLACED, None)
                self._resets.discard(notice.id)
            self._hub.publish(notice)

    def _on_status(self, status: Status) -> None:
        if status.state == "estop":  # it may have gone straight to the loop
            self._latch.set(True)
        if not self._told:
            notify("READY=1")
        self._heard_s = time.monotonic()
        summary = printable(" ".join([status.state, *status.faults[:1]]))
        if summary != self._told:
            self._told = summary
            notify(f"STATUS={summary}")
        if self._heard_s - status.time_s < ADVANCING_S:
            self._feed_watchdog()

    def _feed_watchdog(self) -> None:
        if (now_s := time.monotonic()) - self._fed_s >= FEED_EVERY_S:
            self._fed_s = now_s
            notify("WATCHDOG=1")

    def _watch(self, now_s: float) -> None:
        with suppress(LineClosedError):
            self._line.flush()
        while not self._side_processes.deaths.empty():
            part, status = self._side_processes.deaths.get()
            trouble = Trouble(Fault.PROCESS_ENDED, part, f"exit status {status}", "It is being started again")
            self._hub.note(Report(part=part, trouble=trouble))
        self._watch_latch()
        if self._told and self._heard_s is None:  # a loop that is being replaced has LOOP_START_S
            self._feed_watchdog()
        if self._halts:
            self._enforce_halts(now_s - min(self._halts.values()))
        silent_s = now_s - (self._heard_s or self._loop_began_s)
        if silent_s > (HUNG_S if self._heard_s else LOOP_START_S) and not self._loop_has_news():
            self._say(f"fault: the loop has not advanced for {silent_s:.1f} s, and is ended")
            self._loop.kill()
            self._exit_status = 1

    def _loop_has_news(self) -> bool:
        """After the supervisor itself was held up, the loop's silence is only unread mail."""
        return any(key.fileobj is self._line.socket for key, _ in self._selector.select(0.05))

    def _enforce_halts(self, waited_s: float) -> None:
        if waited_s < ANSWER_S:
            return
        with suppress(DeviceError):
            broadcast_on(self._launch.port, self._settings.bus.baud)
        if self._heard_s is None:
            self._answer_halts()  # a loop that is still starting finds the command before its first goal
        elif waited_s > HUNG_ON_STOP_S and not self._loop_has_news():
            self._replace_loop()

    def _replace_loop(self) -> None:
        self._say("fault: the loop did not answer a stop, and is replaced")
        self._loop.kill()
        self._feed_watchdog()
        self._release()
        self._feed_watchdog()
        self._selector.unregister(self._line.socket)
        self._line.socket.close()
        now_s = time.monotonic()
        if drive := self._hub.status.drive:
            ended = Event(
                time_s=now_s, kind="ended", text="The loop hung", holder=drive.holder, outcome="fault"
            )
            self._hub.publish(ended)
        self._hub.status = self._starting_status()
        self._answer_halts()
        self._warn(_REPLACED, present=False, latched=True)
        self._hub.refuse_pending("The loop hung, and is starting again.")
        self._start_loop()

    def _answer_halts(self) -> None:
        halts, self._halts = self._halts, {}
        for number in halts:
            self._hub.publish(Reply(time_s=time.monotonic(), id=number))

    def _release(self) -> None:
        """Once the loop is dead or dying. A port that stays locked is another process's, and is left to it."""
        bus = self._settings.bus
        if self._heard_s is not None and self._hub.status.state != "starting":
            with suppress(DeviceError):
                broadcast_on(self._launch.port, bus.baud)
        with suppress(subprocess.TimeoutExpired):
            self._loop.wait(0.2)
        try:
            if silent := release_on(self._launch.port, bus.baud, self._settings.body.ids, exclusive=True):
                self._say(
                    f"warning: servos {silent} did not confirm torque off. If they have power, switch it off"
                )
        except DeviceError as error:
            if self._hub.status.torque:
                self._say(f"warning: torque may still be on. Switch the servos' power off. {error}")

    def _end(self) -> None:
        died = self._exit_status != 0
        if not died:
            end_processes([self._loop], 0.3)
        self._release()
        notify("STOPPING=1")
        if died:
            with suppress(subprocess.TimeoutExpired):
                self._loop.wait(1.0)  # for its own exit status
            end_processes([self._loop], 0.2)
            self._exit_status = 2 if self._loop.poll() == 2 else 1
            self._say("The loop has ended, and the service with it")
        for end in self._records:
            end.close()
        self._side_processes.end(1.4)
        self._hub.close()
        self._latch.finish(0.3)
        self._journal.finish(0.1)
