"""Starting the mock robot's process."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from robot.errors import RunError
from robot.service.launch import Launch, spawn
from robot.service.side_processes import end_processes
from robot.settings.configuration import Configuration
from tools.sim.devices import MockDevices
from tools.sim.remote import is_serving

MOCK_START_S = 60.0


@contextmanager
def mock_robot(configuration: Configuration) -> Iterator[dict[str, int]]:
    """Start the mock robot's process, unless a `mockbus` is already serving. Gives its id by part."""
    if is_serving(configuration.paths):
        yield {}
        return
    process = spawn("tools.sim.server", Launch(configuration, MockDevices()))
    try:
        give_up_s = time.monotonic() + MOCK_START_S
        while not is_serving(configuration.paths):
            if process.poll() is not None:
                sys.exit(process.returncode or 1)  # it has said why
            if time.monotonic() > give_up_s:
                raise RunError("The mock robot did not start.")
            time.sleep(0.02)
        yield {"mock": process.pid}
    finally:
        end_processes([process], 0.5)
