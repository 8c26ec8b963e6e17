"""Starting one of the service's processes. Each is a module with `serve(launch)`. See also forking.py."""

import ctypes
import importlib
import os
import pkgutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import msgspec

from drivers.trouble import DeviceError
from robot.errors import InputError, RunError
from robot.service.devices import Devices
from robot.service.signals import ENDING, handle
from robot.settings.configuration import Configuration

PR_SET_PDEATHSIG = 1
MFD_CLOEXEC = 1
_ENTRY = "from robot.service.launch import main; main()"


class Launch(msgspec.Struct, frozen=True):
    configuration: Configuration
    devices: Devices
    records_fd: int = -1  # the loop writes records here, and the recorder reads them
    commands_fd: int = -1  # the loop's line to the supervisor
    estopped: bool = False

    @property
    def port(self) -> str:
        return self.devices.port(self.configuration)


def spawn(module: str, launch: Launch) -> subprocess.Popen[bytes]:
    """A fresh interpreter, which inherits no port and no descriptor but those that `launch` names."""
    # A pipe would block on a large configuration until the child read it.
    handover = _file_in_memory()
    try:
        os.write(handover, msgspec.json.encode(launch, enc_hook=_as_text))
        os.lseek(handover, 0, os.SEEK_SET)
        root = str(Path(__file__).parents[2])
        return subprocess.Popen(
            # -P keeps a folder named `tools` or `control` in the working directory from being imported.
            [sys.executable, "-P", "-c", f"import sys; sys.path.append({root!r}); {_ENTRY}", module],
            stdin=handover,
            pass_fds=[fd for fd in (launch.records_fd, launch.commands_fd) if fd >= 0],
            env={name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"},
            process_group=0,  # Ctrl-C reaches the supervisor alone, which ends the others in order
        )
    finally:
        os.close(handover)


def _file_in_memory() -> int:
    """It works with a full disk. Python as conda builds it has no `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"launch", MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def main() -> None:
    run(sys.argv[1], msgspec.json.decode(sys.stdin.buffer.read(), type=Launch, dec_hook=_from_text))


def run(module: str, launch: Launch) -> None:
    """Be that process."""
    handle(ENDING, _leave)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # a background group may still print
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    try:
        importlib.import_module(module).serve(launch)
    except (InputError, RunError, DeviceError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        ignore_ending_signals()


def _leave(_number: int, _frame: object) -> None:
    ignore_ending_signals()
    sys.exit(0)


def ignore_ending_signals() -> None:
    """Once a process is leaving, a signal would only cut its clean-up short."""
    handle(ENDING, signal.SIG_IGN)


def _as_text(value: Path | Devices) -> str:
    return str(value) if isinstance(value, Path) else f"{type(value).__module__}:{type(value).__name__}"


def _from_text(kind: type, text: Any) -> Any:
    return Path(text) if kind is Path else pkgutil.resolve_name(text)()
