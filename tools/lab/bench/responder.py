"""Mock servos on a pseudo-terminal, whose replies take their time on the wire and no more."""

import multiprocessing
import os
import select
import statistics
import time
import tty
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.sharedctypes import Synchronized

from drivers.mock.st3035.bank import ServoBank
from drivers.mock.st3035.figures import Mounting
from drivers.st3035.plan import FEEDBACK
from drivers.st3035.protocol import OVERHEAD, split_frames, sync_read_request, wire_time_s
from robot.service.loop_process import become_real_time
from tools.lab.bench.meters import beats

BAUD = 1_000_000
_SPIN_S = 0.0002  # a sleep may overshoot by this much, so the rest is waited out awake


def reply_wire_s(ids: Sequence[int]) -> float:
    return wire_time_s(len(ids) * (FEEDBACK.length + OVERHEAD), BAUD)


@contextmanager
def responding(ids: Sequence[int], priority: int) -> Iterator[tuple[str, float]]:
    """Gives the terminal's name, and how long a host was seen to wait for the replies to a sync read.

    The terminal and the waking of a process take time too. That is measured, and taken off the delay.
    """
    processes = multiprocessing.get_context("fork")
    ours, hosts = os.openpty()
    tty.setraw(hosts)
    lead_s = processes.Value("d", 0.0)
    servos = processes.Process(target=_respond, args=(ours, hosts, ids, lead_s, priority), daemon=True)
    servos.start()
    os.close(ours)
    try:
        # On a busy machine the excess is other programs' doing, and comes and goes.
        lead_s.value = min(_round_trip_s(hosts, ids) - reply_wire_s(ids), _SPIN_S)
        yield os.ttyname(hosts), _round_trip_s(hosts, ids)
    finally:
        servos.kill()
        servos.join()
        os.close(hosts)


def _round_trip_s(terminal: int, ids: Sequence[int]) -> float:
    """The median for a host that spins, as the SDK does."""
    request, waits_s = sync_read_request(ids, *FEEDBACK), []
    for _ in beats(100, 0.15):
        os.write(terminal, request)
        began_s = time.monotonic()
        while not select.select([terminal], [], [], 0)[0]:
            pass
        waits_s.append(time.monotonic() - began_s)
        os.read(terminal, 4096)
    return statistics.median(waits_s)


def _respond(
    terminal: int, hosts: int, ids: Sequence[int], lead_s: "Synchronized[float]", priority: int
) -> None:
    os.close(hosts)  # so that reading fails, and this process ends, if its parent is killed
    os.setpgid(0, 0)  # Ctrl-C is for the parent
    bank, unfinished = ServoBank([Mounting(each) for each in ids]), b""
    become_real_time(priority)
    while data := os.read(terminal, 4096):
        heard_s = time.monotonic()
        requests, unfinished, _ = split_frames(unfinished + data)
        # In one piece: a host that wakes for each USB packet would cost more, which would flatter us.
        if replies := b"".join(reply for request in requests for _, reply in bank.hear(request, None)):
            due_s = heard_s + wire_time_s(len(replies), BAUD) - lead_s.value
            time.sleep(max(0.0, due_s - _SPIN_S - time.monotonic()))
            while time.monotonic() < due_s:
                pass
            os.write(terminal, replies)
