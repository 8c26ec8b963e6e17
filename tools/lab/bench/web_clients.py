"""Clients of the benchmark's own web server."""

import http.client
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.parse import SplitResult, urlsplit

import msgspec
from websockets.sync.client import connect

from robot.link.messages import Subscribe
from tools.client import Robot
from tools.lab.bench.service import PAGE_RATE_HZ, Service


@contextmanager
def page(service: Service) -> Iterator[None]:
    """What an open cockpit asks of the robot: statuses and, if there is a camera, its pictures."""
    settings = service.configuration.settings
    with ExitStack() as stack:
        if settings.web.enabled:
            stack.enter_context(listener(service))
            if settings.camera.enabled:
                stack.enter_context(_viewer(service))
        yield


def listener(service: Service) -> Robot:
    return Robot(_link(service).geturl(), rate_hz=PAGE_RATE_HZ)


@contextmanager
def deaf_listener(service: Service) -> Iterator[None]:
    """Asks for every status and takes none. The library stops reading once one message is waiting."""
    link = _link(service)
    with socket.socket() as line:
        line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        line.connect((link.hostname, link.port))
        address = link._replace(scheme="ws", path="/ws").geturl()
        with connect(address, sock=line, max_queue=1, close_timeout=0, ping_interval=None) as connection:
            connection.send(msgspec.json.encode(Subscribe(rate_hz=1000)), text=True)
            yield


@contextmanager
def _viewer(service: Service) -> Iterator[None]:
    link, finished = _link(service), threading.Event()

    def keep_reading() -> None:
        with suppress(OSError):
            while not finished.is_set() and pictures.read1():
                pass

    with closing(http.client.HTTPConnection(link.netloc, timeout=10)) as connection:
        connection.request("GET", f"/camera.mjpg?{link.query}")
        with connection.getresponse() as pictures:
            reader = threading.Thread(target=keep_reading, daemon=True)
            reader.start()
            try:
                yield
            finally:
                finished.set()
                reader.join()


def _link(service: Service) -> SplitResult:
    status = service.wait_for(lambda status: status.parts.get("web", {}).get("link"), "open its page")
    return urlsplit(str(status.parts["web"]["link"]))
