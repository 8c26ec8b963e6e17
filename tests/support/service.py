"""Running the real command, and the real service, from tests."""

import os
import signal
import subprocess
import sys
import time

from robot.errors import RunError
from robot.link.connection import Connection
from robot.link.messages import Ask
from robot.settings.configuration import load

SNAKEBOT = [sys.executable, "-m", "tools"]


def run_snakebot(*arguments, **options):
    command = [*SNAKEBOT, *map(str, arguments)]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def wait_for(condition, what="the condition", timeout_s=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


class Service:
    """`snakebot run`. The page, camera, vision and lamp are off unless asked for; the page takes a free port."""

    def __init__(self, output, *arguments, mock=True, web=False, camera=False, vision=False, light=False):
        parts = {"web.enabled": web, "camera.enabled": camera, "light.enabled": light, "web.port": 0}
        parts["camera.vision"] = vision
        sets = [f"--set={key}={value}" for key, value in parts.items()]
        self.paths = load().paths
        self._output, self._environment = output, dict(os.environ)
        self._command = [*SNAKEBOT, "run", *(["--mock"] if mock else []), *sets, *map(str, arguments)]
        self._start("w")

    def restart(self, *arguments):
        self.close()
        self._start("a", *arguments)
        self.wait_until_started()

    def _start(self, output_mode, *arguments):
        with self._output.open(output_mode) as file:
            self.process = subprocess.Popen(
                [*self._command, *arguments],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
            )

    @property
    def output(self):
        return self._output.read_text()

    def connect(self):
        return Connection(self.paths.socket)

    def status(self):
        with self.connect() as connection:
            return connection.status()

    def process_ids(self):
        """By part: supervisor, loop, recorder, web, camera, lamp, mock."""
        with self.connect() as connection:
            return connection.request(Ask()).data["processes"]

    def wait_for_status(self, condition, what="the status"):
        return wait_for(lambda: condition(status := self.status()) and status, what)

    def wait_until_started(self):
        def started():
            assert self.process.poll() is None, self.output
            try:
                return self.status().state != "starting"
            except RunError:
                return False

        wait_for(started, "the service to start")

    def close(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
        return self.process.wait(30)
