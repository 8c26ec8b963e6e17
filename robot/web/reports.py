"""A log's report, made by the `snakebot` command in a process that gives way to all of the robot's."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from robot.errors import RunError

NICENESS = 10
PATIENCE_S = 900.0
POLL_S = 0.1


def make_report(log: Path, unwanted: threading.Event) -> BinaryIO:
    """The page, as a file that is gone once it is closed. This waits, so it needs a thread."""
    with tempfile.TemporaryDirectory(prefix="snakebot-report-") as folder:
        page = Path(folder) / "report.html"
        command = [sys.executable, "-m", "tools", "log", "report", str(log.absolute()), "-o", str(page)]
        with subprocess.Popen(
            ["nice", f"-n{NICENESS}", *command],
            cwd=Path(__file__).parents[2],  # where `tools` is
            env={name: value for name, value in os.environ.items() if name != "SNAKEBOT_CONFIG"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            with suppress(OSError):  # short of memory, the kernel is to end this and not the loop
                Path(f"/proc/{process.pid}/oom_score_adj").write_text("1000")
            deadline_s = time.monotonic() + PATIENCE_S
            while process.poll() is None:
                if unwanted.wait(POLL_S) or time.monotonic() > deadline_s:
                    process.kill()
                    raise RunError("The report took too long. Download the log, and make it on a laptop.")
        if process.returncode:
            raise RunError(
                "No report could be made. The log may be damaged or empty, or memory may be short."
            )
        return page.open("rb")
