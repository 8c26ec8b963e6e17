"""The link that opens the cockpit: the robot's address, and the token that every visitor must show."""

import fcntl
import ipaddress
import os
import re
import secrets
import socket
import struct
import tempfile
from pathlib import Path

from robot.errors import InputError

TOKEN = re.compile(r"[A-Za-z0-9_-]{16,200}")
GET_ADDRESS = 0x8915  # Linux's SIOCGIFADDR


def load_token(state_folder: Path) -> str:
    """The token in the state folder, made on first use. Only its owner may read the file."""
    path = state_folder / "token"
    if not path.exists():
        _make_token(path)
    if path.stat().st_mode & 0o077:
        path.chmod(0o600)
    token = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not TOKEN.fullmatch(token):
        raise InputError(
            f"{path} must hold 16 to 200 letters, digits, - or _, saved as UTF-8; delete it for a new token"
        )
    return token


def _make_token(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)  # private from its first moment
    with os.fdopen(descriptor, "w") as file:
        file.write(secrets.token_urlsafe(16) + "\n")
        file.flush()
        os.fsync(descriptor)
    Path(draft).replace(path)


def make_link(listening_on: str, port: int, token: str) -> str:
    """The link for a server bound to the numeric address `listening_on`."""
    address = ipaddress.ip_address(listening_on)
    if address.is_unspecified:
        host = _own_address()
    elif address.version == 6:
        host = f"[{address}]"
    else:
        host = str(address)
    return f"http://{host}:{port}/?token={token}"


def _own_address() -> str:
    """The Wi-Fi's address, else a cable's, else the mDNS name. Only the kernel is asked."""
    names = [name for _, name in socket.if_nameindex() if name.startswith(("wl", "e", "usb"))]
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        for name in sorted(names, key=lambda name: not name.startswith("wl")):
            try:
                answer = fcntl.ioctl(probe, GET_ADDRESS, struct.pack("256s", name.encode()))
            except OSError:  # it has no address yet
                continue
            return socket.inet_ntoa(answer[20:24])
    return socket.gethostname().partition(".")[0] + ".local"
