"""Telling systemd how the service is. Without systemd it does nothing."""

import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            abstract = address.startswith("@")
            channel.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if abstract else address)
