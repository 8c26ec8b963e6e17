"""What the port answers: who is let in, how many, and to which address."""

import asyncio
import hmac
import socket
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from websockets import CloseCode, Headers, Request, Response
from websockets.asyncio.server import Server, ServerConnection, serve

from robot.head.frames import frames_path
from robot.link.messages import MOST_MESSAGE_BYTES
from robot.web import video
from robot.web.gate import Gate
from robot.web.relay import relay

MOST_CLIENTS = 32
MOST_VIEWERS = 12
MOST_WAITING = 64  # connections that are neither: yet to ask, loading the page, or allowed only to stop
WAITING_S = 10.0
STOPS_ONLY_S = 3.0
MOST_FRAME_BYTES = 2 * MOST_MESSAGE_BYTES  # up to here a refusal is a reply; past it, the connection closes
MOST_UNSENT_BYTES = 1_000_000

PAGE = Path(__file__).parent / "page"
TEXT = "text/plain; charset=utf-8"
CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
COMMON_HEADERS = {
    "Connection": "close",
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
GUARDED = ("/", "/ws", "/camera.mjpg")  # the rest is the page's own code, the same on every robot


class Site:
    def __init__(self, token: str, command_socket: Path) -> None:
        self._token = token.encode()
        self._command_socket = command_socket
        # Only what is listed here is served, so no request names a file.
        self._files = {
            "/" + path.relative_to(PAGE).as_posix(): path
            for path in PAGE.rglob("*")
            if path.suffix in CONTENT_TYPES
        }
        self._files["/"] = self._files.pop("/index.html")
        self._clients: set[ServerConnection] = set()
        self._viewers: set[ServerConnection] = set()
        self._waiting: dict[ServerConnection, asyncio.TimerHandle] = {}

    async def listen(self, host: str, port: int) -> Server:
        site = self

        class Visitor(ServerConnection):
            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                super().connection_made(transport)
                site._arrive(self)

            def data_received(self, data: bytes) -> None:
                super().data_received(data)
                # The library answers each ping at once, whether or not the answers are being read.
                if self.transport.get_write_buffer_size() > MOST_UNSENT_BYTES:
                    self.transport.abort()

            def connection_lost(self, exc: Exception | None) -> None:
                super().connection_lost(exc)
                site._end_waiting(self)

        options: dict[str, Any] = {
            "process_request": self._answer,
            "create_connection": Visitor,
            "open_timeout": None,  # the camera's answer never ends; `_arrive` times the others
            "close_timeout": 1.0,
            "ping_interval": 5.0,
            "max_size": MOST_FRAME_BYTES,
            "max_queue": 2,
            "write_limit": 0,
            "compression": None,
            "server_header": None,
        }
        return await serve(self._talk, host, port, **options)

    def cut_everyone_off(self) -> None:
        for visitor in [*self._clients, *self._viewers, *self._waiting]:
            visitor.transport.abort()

    def _arrive(self, visitor: ServerConnection) -> None:
        # Stale statuses and pictures can be dropped only while the kernel has not taken them.
        visitor.transport.get_extra_info("socket").setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 4096
        )
        if len(self._waiting) >= MOST_WAITING:  # the oldest goes, for the newest may bring a stop
            oldest = next(iter(self._waiting))
            self._end_waiting(oldest)
            oldest.transport.abort()
        self._waiting[visitor] = asyncio.get_running_loop().call_later(WAITING_S, visitor.transport.abort)

    def _end_waiting(self, visitor: ServerConnection) -> None:
        if timer := self._waiting.pop(visitor, None):
            timer.cancel()

    async def _answer(self, visitor: ServerConnection, request: Request) -> Response | None:
        """None lets the WebSocket handshake go ahead."""
        path, _, query = request.path.partition("?")
        if not _is_own_origin(request.headers):
            return _refuse(HTTPStatus.FORBIDDEN, "Pages from other origins may not use the robot.")
        if path in GUARDED and not hmac.compare_digest(
            parse_qs(query).get("token", [""])[0].encode(), self._token
        ):
            return _refuse(
                HTTPStatus.UNAUTHORIZED,
                "The token is missing or wrong. Open the link that `snakebot status` prints on the robot.",
            )
        if path == "/ws":
            return None
        if path == "/camera.mjpg":
            return await self._show_camera(visitor)
        if file := self._files.get(path):
            return _respond(HTTPStatus.OK, CONTENT_TYPES[file.suffix], file.read_bytes())
        return _refuse(HTTPStatus.NOT_FOUND, "There is nothing at this address.")

    async def _show_camera(self, viewer: ServerConnection) -> Response:
        if len(self._viewers) >= MOST_VIEWERS:
            return _refuse(
                HTTPStatus.SERVICE_UNAVAILABLE, f"The camera has {MOST_VIEWERS} viewers; close one."
            )
        self._end_waiting(viewer)
        self._viewers.add(viewer)
        try:
            await video.stream_video(viewer, _headers(video.CONTENT_TYPE), frames_path(self._command_socket))
        finally:
            self._viewers.remove(viewer)
        raise asyncio.CancelledError  # the one way to end the library's handshake without a second answer

    async def _talk(self, client: ServerConnection) -> None:
        if len(self._clients) >= MOST_CLIENTS:
            await self._take_stops(client)
            return
        self._end_waiting(client)
        self._clients.add(client)
        try:
            await relay(client, self._command_socket, Gate(time.monotonic()))
        finally:
            self._clients.remove(client)

    async def _take_stops(self, client: ServerConnection) -> None:
        """A client too many may still stop the robot, before it is sent away."""
        reason = f"the robot already has {MOST_CLIENTS} web clients; close one"
        relaying = asyncio.create_task(relay(client, self._command_socket, Gate(time.monotonic(), reason)))
        await asyncio.wait([relaying], timeout=STOPS_ONLY_S)
        await client.close(CloseCode.TRY_AGAIN_LATER, reason)
        await relaying


def _is_own_origin(headers: Headers) -> bool:
    """Browsers name the page that asks; scripts name none. https is the page behind the owner's proxy."""
    own = {f"{scheme}://{host}".lower() for scheme in ("http", "https") for host in headers.get_all("Host")}
    return all(origin.lower() in own for origin in headers.get_all("Origin"))


def _headers(content_type: str) -> Headers:
    return Headers({"Content-Type": content_type, **COMMON_HEADERS})


def _respond(status: HTTPStatus, content_type: str, body: bytes) -> Response:
    headers = _headers(content_type)
    headers["Content-Length"] = str(len(body))
    return Response(status.value, status.phrase, headers, body)


def _refuse(status: HTTPStatus, text: str) -> Response:
    return _respond(status, TEXT, f"{text}\n".encode())
