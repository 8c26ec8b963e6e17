"""The loop's own process with meters in it, while this one plays the supervisor and the recorder."""

import select
import signal
import socket
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

import msgspec

import robot.service.loop_process
from robot.errors import RunError
from robot.link.line import Line, LineClosedError
from robot.link.messages import AnyNotice, Command, Drive, Reset, Status, Subscribe
from robot.service.launch import Launch, spawn
from robot.service.side_processes import end_processes
from robot.settings.configuration import Configuration
from tools.lab.bench.service import PAGE_RATE_HZ, PATIENCE_S, SERPENTINE
from tools.sim.devices import devices_for
from tools.sim.startup import mock_robot

HOLDER = "bench"
ResultT = TypeVar("ResultT")
Orders = Callable[[Status], Iterable[Command]]


def measured(
    module: str,
    kind: type[ResultT],
    configuration: Configuration,
    mock: bool,
    seconds: float,
    orders: Orders = lambda _: (),
) -> ResultT:
    """What the `serve` of that module gives to `serve_measured`. `orders` answers each status meanwhile.

    `configuration` must be a private one.
    """
    with ExitStack() as stack:
        commands, loops_commands, records, loops_records = (
            stack.enter_context(end) for end in (*socket.socketpair(), *socket.socketpair())
        )
        if mock:
            stack.enter_context(mock_robot(configuration))
        launch = Launch(configuration, devices_for(mock), loops_records.fileno(), loops_commands.fileno())
        loop = spawn(module, launch)
        stack.callback(end_processes, [loop], 5.0)
        loops_commands.close()
        _attend(
            Line(commands, 1 << 20), records, mock, seconds, lambda: loop.send_signal(signal.SIGRTMIN), orders
        )
    return msgspec.json.decode(_results(configuration).read_bytes(), type=kind)


def serve_measured(launch: Launch, begin: Callable[[], None], results: Callable[[], object]) -> None:
    """Be the loop's process. Measuring begins at SIGRTMIN, and the results are left in a file at the end."""

    def end(*_: object) -> None:
        _results(launch.configuration).write_bytes(msgspec.json.encode(results()))
        raise SystemExit

    signal.signal(signal.SIGRTMIN, lambda *_: begin())
    signal.signal(signal.SIGTERM, end)
    robot.service.loop_process.serve(launch)


def _results(configuration: Configuration) -> Path:
    return Path(f"{configuration.paths.socket}.measured")


def _attend(
    line: Line, records: socket.socket, mock: bool, seconds: float, begin: Callable[[], None], orders: Orders
) -> None:
    """Bring the loop to a drive, or on a real robot to rest, and keep it there for `seconds` from `begin`."""
    give_up_s, end_s = time.monotonic() + seconds + PATIENCE_S, None
    line.put(Subscribe(rate_hz=PAGE_RATE_HZ))
    for status in _statuses(line, records):
        if not (status.drive and status.drive.stage == "moving" if mock else status.state == "idle"):
            end_s = None
        elif end_s is None:
            begin()
            end_s = status.time_s + seconds
        elif status.time_s > end_s:
            return
        else:
            for command in orders(status):
                line.put(command)
        if mock and not status.drive:
            line.put(Reset())
            line.put(Drive(holder=HOLDER, issued_s=time.monotonic() + 1, detach=True, **SERPENTINE))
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
