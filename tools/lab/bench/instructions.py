"""The instructions of each stage of a tick, which a busy machine does not change. valgrind counts them.

Under valgrind the loop is too slow for the real clock, so it drives the mock robot on the simulated one. Each
stage begins and ends with a call to `getppid`, at which valgrind writes down its count.
"""

import os
import re
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator

import msgspec

from drivers.mock.clock import SimulatedClock
from drivers.mock.i2c import MockSmbus, SteppedSampler
from drivers.mock.st3035.port import SimulatedPort
from robot.core.core import Core
from robot.errors import RunError
from robot.link.direct import DirectListener
from robot.link.messages import Drive
from robot.service.loop import Loop, servo_chain
from robot.service.operator import LineOperator
from robot.settings.configuration import Configuration, load
from tools.lab.bench.rows import Row
from tools.lab.bench.service import SERPENTINE
from tools.lab.bench.stages import STAGES, wrap_methods
from tools.sim.rig import Rig

DRIVE_AT_S, COUNT_FROM_S = 2.0, 14.0  # by then it has turned
MOCK, REST, NOTHING = "mock", "rest", "nothing"
MOCK_METHODS: list[tuple[type, str]] = [
    (SimulatedPort, "read"),
    (SimulatedPort, "write"),
    (MockSmbus, "read_i2c_block_data"),
    (SteppedSampler, "collect"),
    (SteppedSampler, "run_until"),
]
EMPTY_STAGES = 200  # to find what a mark itself costs
OPTIONS = ("--tool=callgrind", "--instr-atstart=no", "--dump-before=getppid", "--combine-dumps=yes")


def instruction_rows(configuration: Configuration, seconds: float) -> Iterator[Row]:
    """`configuration` must be a private one."""
    if not shutil.which("valgrind"):
        raise RunError("It needs valgrind: `sudo apt install valgrind`.")
    with tempfile.NamedTemporaryFile("r") as counts:
        command = [sys.executable, "-P", "-m", __name__, str(configuration.name), str(seconds)]
        run = subprocess.run(
            ["valgrind", "-q", *OPTIONS, "--dump-line=no", f"--callgrind-out-file={counts.name}", *command],
            capture_output=True,
            text=True,
            env=os.environ | {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"},
        )
        if run.returncode:
            raise RunError(f"valgrind could not count the loop:\n{run.stderr.strip()[-1000:]}")
        spans = [int(found[1]) for line in counts if (found := re.match(r"totals: (\d+)", line))]
    ticks, names = msgspec.json.decode(run.stdout, type=tuple[int, list[str]])
    sums, marks = Counter[str](), Counter(names)
    for name, span in zip(names, spans[1:], strict=True):
        sums[name] += span
    mark = sums[NOTHING] / marks[NOTHING]
    thousands = {name: (sums[name] - mark * marks[name]) / ticks / 1000 for name in (*STAGES, REST)}
    yield Row("instructions", "Instructions a tick", sum(thousands.values()), "thousand")
    for name, value in thousands.items():
        title = STAGES[name][0] if name in STAGES else "states and the loop itself"
        yield Row(f"instructions_{name}", f"  {title}", value, "thousand")


class _Marks:
    """`names` tells which stage ran after each mark."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._open = [MOCK]

    def enter(self, name: str) -> None:
        self._open.append(name)
        self.names.append(name)
        os.getppid()

    def leave(self, _name: str) -> None:
        self._open.pop()
        self.names.append(self._open[-1])
        os.getppid()

    def nothing(self) -> None:
        pass


def _count(configuration: Configuration, seconds: float) -> None:
    settings, clock = configuration.settings, SimulatedClock()
    time.perf_counter = clock.monotonic  # or the gait would be stopped for overrunning its tick
    rig, core = Rig(settings, configuration.sim, clock), Core(settings, clock.now_s)
    (commands, supervisor), (records, recorder) = socket.socketpair(), socket.socketpair()
    operator = LineOperator(commands, records, DirectListener(configuration.paths.socket))
    sampler, chain = rig.start_sampler(), servo_chain(settings, rig.open_port, clock, "mock")
    loop = Loop(core, clock, chain, lambda: sampler.collect(), operator)

    def run(until_s: float) -> int:
        ticks = 0
        while clock.now_s < until_s:
            operator.tell(loop, loop.tick())
            ticks += 1
            for line in select.select([supervisor, recorder], [], [], 0)[0]:
                line.recv(1 << 20)
        return ticks

    run(DRIVE_AT_S)
    operator.interject(Drive(holder="bench", issued_s=clock.now_s, detach=True, **SERPENTINE))
    run(COUNT_FROM_S)
    switch = subprocess.Popen(["vgdb", f"--pid={os.getpid()}", "instrumentation", "on"], stdout=sys.stderr)
    while switch.poll() is None:  # valgrind listens only while this runs
        pass
    marks = _Marks()
    methods = {name: each for name, (_, each) in STAGES.items()}
    wrap_methods(
        methods | {MOCK: MOCK_METHODS, REST: [(Loop, "tick")], NOTHING: [(_Marks, "nothing")]},
        marks.enter,
        marks.leave,
    )
    ticks = run(clock.now_s + seconds)
    for _ in range(EMPTY_STAGES):
        marks.nothing()
    if core.state.mode != "driving":
        sys.exit("The simulated drive did not keep running.")
    sys.stdout.buffer.write(msgspec.json.encode((ticks, marks.names)))


if __name__ == "__main__":
    _count(load(sys.argv[1], serving=True), float(sys.argv[2]))
