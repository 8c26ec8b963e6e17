"""The processor time of each stage of a tick: the loop's own process, with its methods wrapped in timers."""

import select
import signal
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

import robot.service.loop_process
from control.estimation.estimator import Estimator
from control.gaits.serpentine import Serpentine
from drivers.imu.sampler import ImuSampler
from drivers.st3035.chain import ServoChain
from robot.core.core import Core
from robot.core.guards import Guards
from robot.core.readings import Readings
from robot.core.shaping import Shaper
from robot.core.timeliness import Timeliness
from robot.errors import RunError
from robot.link.line import Line, LineClosedError
from robot.link.messages import AnyNotice, Drive, Reset, Status
from robot.service.launch import Launch, spawn
from robot.service.loop import Loop
from robot.service.operator import LineOperator
from robot.service.side_processes import end_processes
from robot.settings.configuration import Configuration
from tools.lab.bench.rows import Row
from tools.lab.bench.service import PATIENCE_S, SERPENTINE
from tools.sim.devices import devices_for
from tools.sim.startup import mock_robot

# By name: the title, and the methods. None of these calls another.
STAGES: dict[str, tuple[str, list[tuple[type, str]]]] = {
    "read": ("bus read", [(ServoChain, "read")]),
    "imu": ("IMU, with its thread's polling", [(ImuSampler, "poll"), (ImuSampler, "collect")]),
    "model": ("angles, attitude and model", [(Readings, "update"), (Estimator, "step")]),
    "guards": ("guards", [(Guards, "check"), (Timeliness, "check")]),
    "laws": ("gait and laws", [(Serpentine, "step")]),
    "limits": ("blending and limits", [(Shaper, "blended"), (Shaper, "step")]),
    "write": ("bus write", [(ServoChain, "write")]),
    "telemetry": (
        "commands and telemetry hand-off",
        [(LineOperator, "commands"), (LineOperator, "record"), (LineOperator, "tell"), (Core, "snapshot")],
    ),
}


def stage_rows(configuration: Configuration, mock: bool, seconds: float) -> Iterator[Row]:
    """`configuration` must be a private one. This process plays the supervisor and the recorder."""
    with ExitStack() as stack:
        commands, loops_commands, records, loops_records = (
            stack.enter_context(end) for end in (*socket.socketpair(), *socket.socketpair())
        )
        if mock:
            stack.enter_context(mock_robot(configuration))
        launch = Launch(configuration, devices_for(mock), loops_records.fileno(), loops_commands.fileno())
        loop = spawn(__name__, launch)
        stack.callback(end_processes, [loop], 5.0)
        loops_commands.close()
        _attend(Line(commands, 1 << 20), records, mock, seconds, lambda: loop.send_signal(signal.SIGRTMIN))
    spent_s = msgspec.json.decode(_results(configuration).read_bytes(), type=dict[str, float])
    ticks, whole_s = spent_s.pop("ticks"), spent_s.pop("whole")
    yield Row("stages", "A tick, with timers on its stages", whole_s / ticks * 1e6, "µs")
    for name, (title, _) in STAGES.items():
        yield Row(f"stage_{name}", f"  {title}", spent_s.get(name, 0.0) / ticks * 1e6, "µs")
    rest_us = (whole_s - sum(spent_s.values())) / ticks * 1e6
    yield Row("stage_rest", "  sleeping, waking, states and the timers", rest_us, "µs")


def _attend(
    line: Line, records: socket.socket, mock: bool, seconds: float, begin: Callable[[], None]
) -> None:
    """Bring the loop to a drive, or on a real robot to rest, and keep it there for `seconds` from `begin`."""
    give_up_s, end_s = time.monotonic() + seconds + PATIENCE_S, None
    for status in _statuses(line, records):
        if not (status.drive and status.drive.stage == "moving" if mock else status.state == "idle"):
            end_s = None
        elif end_s is None:
            begin()
            end_s = status.time_s + seconds
        elif status.time_s > end_s:
            return
        if mock and not status.drive:
            line.put(Reset())
            line.put(Drive(holder="bench", issued_s=time.monotonic() + 1, detach=True, **SERPENTINE))
            line.flush()
        if status.time_s > give_up_s or (status.faults and not mock):
            raise RunError(" ".join(["The loop could not be timed.", *status.faults]))


def _statuses(line: Line, records: socket.socket) -> Iterator[Status]:
    decoder: msgspec.json.Decoder[AnyNotice] = msgspec.json.Decoder(AnyNotice)
    while ready := select.select([line.socket, records], [], [], PATIENCE_S)[0]:
        if records in ready:
            records.recv(1 << 20)
        try:
            yield from (notice for notice in map(decoder.decode, line.take()) if isinstance(notice, Status))
        except LineClosedError:
            break
    raise RunError("The loop ended before it had been timed.")


def wrap_methods(
    stages: dict[str, list[tuple[type, str]]], enter: Callable[[str], None], leave: Callable[[str], None]
) -> None:
    """From now on, in this process, each method is run between those two, which are told its stage."""

    def wrapped(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            enter(name)
            result = method(*arguments, **options)
            leave(name)
            return result

        return run

    for name, methods in stages.items():
        for kind, method in methods:
            setattr(kind, method, wrapped(name, getattr(kind, method)))


def _results(configuration: Configuration) -> Path:
    return Path(f"{configuration.paths.socket}.stages")


def serve(launch: Launch) -> None:
    """Be the loop's process. Timing begins at SIGRTMIN, and the sums are left in a file at the end."""
    spent_s: dict[str, float] = defaultdict(float)
    began_s: dict[tuple[str, int], float] = {}
    tick = Loop.tick

    def enter(name: str) -> None:
        began_s[name, threading.get_ident()] = time.thread_time()

    def leave(name: str) -> None:
        spent_s[name] += time.thread_time() - began_s[name, threading.get_ident()]

    def counted(loop: Loop) -> Any:
        spent_s["ticks"] += 1
        return tick(loop)

    def begin(*_: object) -> None:
        spent_s.clear()
        spent_s["whole"] = -time.process_time()

    def end(*_: object) -> None:
        spent_s["whole"] += time.process_time()
        _results(launch.configuration).write_bytes(msgspec.json.encode(spent_s))
        raise SystemExit

    wrap_methods({name: methods for name, (_, methods) in STAGES.items()}, enter, leave)
    Loop.tick = counted  # type: ignore[method-assign, assignment]
    signal.signal(signal.SIGRTMIN, begin)
    signal.signal(signal.SIGTERM, end)
    robot.service.loop_process.serve(launch)
