"""A mock robot shared by a file's tests, and a Wi-Fi link that can stall. All on the loopback address."""

import contextlib
import http.client
import socket
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from robot.link.connection import accepted
from robot.link.messages import Relax, Reset
from tests.support.service import Service


@contextlib.contextmanager
def shared_service(*arguments, **parts):
    """For a module's fixture, which is set up before each test's private folders are."""
    with tempfile.TemporaryDirectory(prefix="snake") as folder:
        with pytest.MonkeyPatch.context() as patch:
            for name in ("RUNTIME_DIRECTORY", "STATE_DIRECTORY", "LOGS_DIRECTORY"):
                patch.setenv(name, folder)
            for name in ("SNAKEBOT_CONFIG", "NOTIFY_SOCKET"):
                patch.delenv(name, raising=False)
            settings = ["--set=imu.rest_s=0.5", "--set=log.enabled=false", "--set=loop.rate_hz=50"]
            service = Service(Path(folder) / "output.txt", *settings, *arguments, web=True, **parts)
        try:
            service.wait_until_started()
            yield service
        finally:
            service.close()
        assert "Traceback" not in service.output, service.output


def made_idle(service):
    """The service, with whatever the test before left undone."""
    with service.connect() as connection:
        accepted(connection.request(Relax()))
        service.wait_for_status(lambda _: connection.request(Reset()).refusal is None, "a reset")
    service.wait_for_status(lambda status: status.state == "idle", "idle")
    return service


def link_of(service):
    status = service.wait_for_status(lambda status: status.parts.get("web", {}).get("link"), "the link")
    return status.parts["web"]["link"]


def get(link, path, token=True, **headers):
    parts = urlsplit(link)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    connection.request("GET", f"{path}?{parts.query}" if token else path, headers=headers)
    return connection.getresponse()


class WiFi:
    """Forwards TCP. While a direction is stalled its bytes wait, and they arrive when it clears."""

    def __init__(self, link):
        self._port = urlsplit(link).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.link = link.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self.uplink, self.downlink = threading.Event(), threading.Event()
        self._sockets = []
        self.clear()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.cut()
        self.clear()

    def stall(self, *directions):
        for direction in directions or ("uplink", "downlink"):
            getattr(self, direction).clear()

    def clear(self):
        self.uplink.set()
        self.downlink.set()

    def cut(self):
        """Break every connection, losing what waits in it. New ones can be made."""
        while self._sockets:
            with contextlib.suppress(OSError), self._sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                try:
                    far = socket.create_connection(("127.0.0.1", self._port))
                except ConnectionError:  # the service is restarting
                    near.close()
                    continue
                for end in (near, far):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                # Only now, or a `cut` could end this thread, and all reconnecting.
                self._sockets += [near, far]
                for route in ((near, far, self.uplink), (far, near, self.downlink)):
                    threading.Thread(target=self._pump, args=route, daemon=True).start()

    @staticmethod
    def _pump(source, sink, clear):
        with contextlib.suppress(OSError):
            while chunk := source.recv(1 << 16):
                clear.wait()
                sink.sendall(chunk)
            clear.wait()
            sink.shutdown(socket.SHUT_WR)
