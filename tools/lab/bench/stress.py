"""The loop among ten web clients, one of them deaf, while the recorder stalls and is then killed."""

import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from robot.errors import RunError
from tools.lab.bench import web_clients
from tools.lab.bench.lateness import lateness_rows
from tools.lab.bench.meters import memory_mb
from tools.lab.bench.rows import Row
from tools.lab.bench.service import SERPENTINE, Service

CLIENTS = 10
STALL_S, CATCH_UP_S, RESTART_S = 7.0, 3.0, 5.0
ROUND_S = STALL_S + CATCH_UP_S + RESTART_S
FLAT_MB = 2.0


def stress_rows(service: Service, scale: float) -> Iterator[Row]:
    """Calm, two rounds of abuse, and calm again. The first round fills the queues, whose size is bounded."""
    service.drive(**SERPENTINE)
    service.wait_for(lambda status: status.parts.get("recorder", {}).get("file"), "begin a log")
    calm_s, abused_s, sizes_mb = service.latenesses_s(ROUND_S * scale), [], []
    with ExitStack() as stack:
        stack.enter_context(web_clients.deaf_listener(service))
        for _ in range(CLIENTS - 1):
            stack.enter_context(web_clients.listener(service))
        abuser = stack.enter_context(ThreadPoolExecutor(1))
        for _ in range(2):
            abuse = abuser.submit(_abuse_recorder, service, scale)
            abused_s += service.latenesses_s(ROUND_S * scale)
            abuse.result()
            sizes_mb.append({part: memory_mb(pid) for part, pid in service.processes().items()})
    calm_s += service.latenesses_s(ROUND_S * scale)
    if not (status := service.status()).drive:
        raise RunError(" ".join(["The drive did not outlast the stress.", *status.faults]))
    yield from lateness_rows("stress_lateness", "Lateness under stress", abused_s, calm_s, "without")
    first, second = sizes_mb
    for name, title, parts in (("loop", "the loop", ["loop"]), ("all", "all processes", list(second))):
        row = Row(
            f"stress_memory_{name}",
            f"Memory of {title}, second round",
            sum(map(second.__getitem__, parts)),
            "MB",
        )
        yield row.within(FLAT_MB, sum(first[part] for part in parts), "first round")
    yield Row("stress_unrecorded", "Ticks that the loop had to drop", status.counters["unrecorded_ticks"], "")


def _abuse_recorder(service: Service, scale: float) -> None:
    """Freezing it is worse for the loop than a stalled disk, during which it would still empty its pipe."""
    recorder = service.processes()["recorder"]
    os.kill(recorder, signal.SIGSTOP)
    time.sleep(STALL_S * scale)
    os.kill(recorder, signal.SIGCONT)
    time.sleep(CATCH_UP_S * scale)
    file = service.status().parts["recorder"].get("file")
    os.kill(recorder, signal.SIGKILL)
    service.wait_for(lambda status: status.parts["recorder"].get("file") not in (file, None), "record again")
