"""Starting a process as a copy of this one, so that both share the interpreter's memory and its imports."""

import atexit
import ctypes
import gc
import os
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from typing import NoReturn

from robot.service.launch import Launch, run

PR_SET_NAME = 15


class Forked:
    """What `launch.spawn` gives, as far as the service uses it. Make one only while there are no threads."""

    def __init__(self, name: str, module: str, launch: Launch) -> None:
        sys.stdout.flush()
        gc.freeze()  # a collection writes to every object that it looks at, which would unshare them
        self.pid = os.fork()
        if not self.pid:
            _be(name, module, launch)
        self._status = 0
        self._ended = threading.Event()

    def wait(self, timeout: float | None = None) -> int:
        """One thread must wait with no timeout. That one learns of the end, and tells the others."""
        if timeout is None:
            self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
            self._ended.set()
        elif not self._ended.wait(timeout):
            raise subprocess.TimeoutExpired(str(self.pid), timeout)
        return self._status

    def send_signal(self, number: int) -> None:
        if not self._ended.is_set():
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def _be(name: str, module: str, launch: Launch) -> NoReturn:
    """It never returns, since what the parent has begun is the parent's to clean up."""
    status = 1
    try:
        os.setpgid(0, 0)  # Ctrl-C reaches the supervisor alone, which ends the others in order
        ctypes.CDLL(None).prctl(PR_SET_NAME, f"snakebot-{name}".encode())
        os.environ.pop("NOTIFY_SOCKET", None)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, launch.records_fd}:  # noqa: PTH208
            with suppress(OSError):  # the listing's own has gone
                os.close(descriptor)
        run(module, launch)
        status = 0
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(BaseException):  # as the interpreter would on its way out
            threading._shutdown()  # type: ignore[attr-defined]  # a video's last frames may be waiting for the disk
            atexit._run_exitfuncs()  # the camera's and the lamp's libraries let go of their devices there
            sys.stdout.flush()
        os._exit(status)
