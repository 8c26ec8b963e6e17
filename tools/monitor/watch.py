"""Runs the monitor: one thread follows the robot, so that the screen and the keys never wait for the link."""

import contextlib
import os
import select
import sys
import termios
import threading
import time
import tty
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.live import Live

from robot.errors import InputError, RunError
from tools.client import Robot
from tools.monitor.history import RATE_HZ, History
from tools.monitor.view import joint_table, screen, summary

RETRY_S = 1.0
ORDERS = {" ": ("Stop", Robot.stop), "e": ("Emergency stop", Robot.estop)}


class Monitor:
    def __init__(self, connect: Callable[[], Robot]) -> None:
        self._connect = connect
        self._robot = connect()
        self._history = History()
        self._history.add(self._robot.status(), [])
        self._lock = threading.Lock()  # guards the history

    def print_once(self, console: Console) -> None:
        self._robot.close()
        console.print(*summary(self._history), joint_table(self._history.statuses[-1].joints), sep="\n")

    def run(self, console: Console) -> None:
        threading.Thread(target=self._follow, daemon=True).start()
        with (
            contextlib.suppress(KeyboardInterrupt),
            _single_keys() as keyboard,
            Live(console=console, screen=True, auto_refresh=False) as live,
        ):
            while True:
                with self._lock:
                    live.update(screen(self._history, console), refresh=True)
                if not select.select(keyboard, [], [], 1 / RATE_HZ)[0]:
                    continue
                keys = os.read(keyboard[0], 64).decode(errors="ignore").lower()
                if keys.startswith("\x1b"):  # a function key, whose letters mean nothing
                    continue
                orders = [
                    threading.Thread(target=self._order, args=ORDERS[key]) for key in ORDERS if key in keys
                ]
                for order in orders:
                    order.start()
                if not keys or "q" in keys:
                    return

    def _order(self, name: str, send: Callable[[Robot], None]) -> None:
        self._history.answer = f"{name} sent…"
        try:
            send(self._robot)
            self._history.answer = f"{name} done at {time.strftime('%H:%M:%S')}"
        except RunError as error:
            self._history.answer = f"{name} NOT confirmed: {error}"

    def _follow(self) -> None:
        while True:
            with self._noting_problems(), self._robot as robot:
                for status in robot.telemetry():
                    with self._lock:
                        self._history.add(status, robot.events())
            while True:
                time.sleep(RETRY_S)
                with self._noting_problems():
                    self._robot = self._connect()
                    break

    @contextlib.contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except (InputError, RunError) as error:
            self._history.problem = str(error)


@contextlib.contextmanager
def _single_keys() -> Iterator[list[int]]:
    """The keyboard, if there is one, giving each key without waiting for Enter."""
    if not sys.stdin.isatty():
        yield []
        return
    keyboard = sys.stdin.fileno()
    before = termios.tcgetattr(keyboard)
    tty.setcbreak(keyboard)
    try:
        yield [keyboard]
    finally:
        with contextlib.suppress(termios.error):  # the terminal may have hung up
            termios.tcsetattr(keyboard, termios.TCSADRAIN, before)
