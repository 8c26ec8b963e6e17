"""Telling systemd how the service is. Without systemd it does nothing."""

import os
import socket
from contextlib import suppress
from pathlib import Path


def point_out_port(port: str) -> None:
    """For the unit's last resort, systemd/torque-off.sh, which cannot read the settings."""
    if "NOTIFY_SOCKET" in os.environ and (folder := os.environ.get("RUNTIME_DIRECTORY")):
        link = Path(folder, "bus")
        with suppress(OSError):  # `relax` follows the script, and needs no link
            link.unlink(missing_ok=True)
            link.symlink_to(Path(port).absolute())


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            abstract = address.startswith("@")
            channel.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if abstract else address)
