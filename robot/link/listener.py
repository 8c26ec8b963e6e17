"""Claiming the command socket."""

import fcntl
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from robot.errors import InputError, RunError


@contextmanager
def listening(path: Path) -> Iterator[socket.socket]:
    """The lock tells a running service from a socket that a dead one left behind."""
    with ExitStack() as stack:
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(Path(f"{path}.lock").open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            if path.is_socket():
                path.unlink()
            listener.bind(str(path))
        except BlockingIOError:
            raise RunError(
                f"A service is already running at {path}. Stop it, or set another `paths.socket`."
            ) from None
        except OSError as error:
            raise InputError(
                f"paths.socket: cannot listen at {path}: {error.strerror}; give another path."
            ) from None
        stack.callback(path.unlink, missing_ok=True)
        listener.listen(64)
        yield listener
