"""How long the commands that must be quick take, from the shell's point of view."""

import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence

from robot.errors import RunError
from tools.lab.bench.rows import Row
from tools.lab.bench.service import Service, as_installed


def start_rows(service: Service, repeats: int) -> Iterator[Row]:
    """The service is left with its emergency stop latched."""
    yield Row("start_service", "Start of the service, until idle", service.start_s, "s")
    for name in ("status", "estop"):
        command = service.command(name)
        imports = _run([command[0], "-X", "importtime", *command[1:]])
        pairs = [(_took_ms(command), _took_ms([sys.executable, "-c", "pass"])) for _ in range(repeats)]
        took_ms, bare_ms = map(statistics.median, zip(*pairs, strict=True))
        row = Row(f"start_{name}", f"`snakebot {name}`, until it exits", took_ms, "ms")
        yield row.times(bare_ms, "bare Python").at_most(3 * bare_ms + 100, "3 × + 100")
        numpy_modules = len(re.findall(r"\| +numpy\b", imports))
        yield Row(f"start_{name}_numpy", "  numpy modules imported", numpy_modules, "").at_most(0)


def _took_ms(command: Sequence[str]) -> float:
    began_s = time.perf_counter()
    _run(command)
    return (time.perf_counter() - began_s) * 1e3


def _run(command: Sequence[str]) -> str:
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=as_installed()
    )
    if done.returncode:
        raise RunError(f"`{' '.join(command)}` failed: {done.stderr.strip()[-300:]}")
    return done.stderr
