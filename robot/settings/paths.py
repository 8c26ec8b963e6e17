"""Where the state, the logs and the command socket are."""

import errno
import os
import socket
from pathlib import Path

import msgspec

from robot.errors import SettingError
from robot.settings.sections import PathSettings

INSTALLED_CONFIG = Path("/etc/snakebot/config.yaml")
INSTALLED_STATE = Path("/var/lib/snakebot")
INSTALLED_LOGS = Path("/var/log/snakebot")
INSTALLED_SOCKET = Path("/run/snakebot/snakebot.sock")
LONGEST_SOCKET_PATH = 102  # Linux allows 107 bytes, and the camera and the mock add an ending


class Paths(msgspec.Struct, frozen=True):
    state: Path
    logs: Path
    socket: Path

    @property
    def mock_port(self) -> Path:
        """Where a mock robot's servos answer, if one is running. `estop` must reach those too."""
        return Path(f"{self.socket}.tty")


def find_paths(settings: PathSettings, *, serving: bool = False) -> Paths:
    """The settings' paths, else systemd's, else the installed service's where usable, else the user's.

    A service started by hand is `serving`, and leaves the installed service's socket to it.
    """
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "snakebot"
    state = settings.state or os.environ.get("STATE_DIRECTORY") or _if_writable(INSTALLED_STATE) or home
    logs = settings.logs or os.environ.get("LOGS_DIRECTORY") or _if_writable(INSTALLED_LOGS) or home / "logs"
    if settings.socket:
        address = Path(settings.socket)
    elif "RUNTIME_DIRECTORY" in os.environ:
        address = Path(os.environ["RUNTIME_DIRECTORY"]) / INSTALLED_SOCKET.name
    elif not serving and is_served(INSTALLED_SOCKET):
        address = INSTALLED_SOCKET
    else:
        runtime = os.environ.get("XDG_RUNTIME_DIR")
        address = (Path(runtime) / "snakebot" if runtime else home) / INSTALLED_SOCKET.name
    if serving and len(os.fsencode(address)) > LONGEST_SOCKET_PATH:
        raise SettingError(
            "paths.socket", f"{address} is over {LONGEST_SOCKET_PATH} bytes; give a shorter path"
        )
    return Paths(Path(state), Path(logs), address)


def is_served(path: Path) -> bool:
    """Being refused permission counts, since a service may well be behind it."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as probe:
        return probe.connect_ex(str(path)) in (0, errno.EAGAIN, errno.EACCES)


def _if_writable(folder: Path) -> Path | None:
    return folder if os.access(folder, os.W_OK) else None
