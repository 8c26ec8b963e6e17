"""What the port answers: who is let in, how many, and to which address."""

import asyncio
import hmac
import ipaddress
import socket
from functools import partial
from pathlib import Path
from typing import cast
from urllib.parse import parse_qs

from aiohttp import web

from robot.head.frames import frames_path
from robot.web.files import Files
from robot.web.pace import DownloadPace
from robot.web.relay import Relay
from robot.web.video import stream_video
from robot.web.visitor import COMMON_HEADERS, Visitor, refuse

MOST_CLIENTS = 32
MOST_VIEWERS = 12

PAGE = Path(__file__).parent / "page"
CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
GUARDED = ("/", "/ws", "/camera.mjpg", "/files")  # the rest is the page's own code, the same on every robot
NO_TOKEN = "The token is missing or wrong. Open the link that `snakebot status` prints on the robot."


class Site:
    def __init__(self, token: str, command_socket: Path, logs: Path) -> None:
        self._token = token.encode()
        self._command_socket = command_socket
        self._pace = DownloadPace()
        self._recorded = Files(logs, self._pace)
        # Only what is listed here is served, so no request names a file of the page's.
        files = (path for path in PAGE.rglob("*") if path.suffix in CONTENT_TYPES)
        self._files = {f"/{path.relative_to(PAGE)}": path for path in files}
        self._files["/"] = self._files.pop("/index.html")
        self._clients, self._viewers = list[Visitor](), list[Visitor]()

    async def listen(self, host: str, port: int) -> asyncio.Server:
        server, waiting = web.Server(self._answer, handler_cancellation=True), list[Visitor]()
        loop, visitor = asyncio.get_running_loop(), partial(Visitor, server, waiting)
        if ":" in host and ipaddress.ip_address(host).is_unspecified:  # asyncio would take IPv6 alone
            both = socket.create_server((host, port), family=socket.AF_INET6, dualstack_ipv6=True)
            return await loop.create_server(visitor, sock=both)
        return await loop.create_server(visitor, host, port)

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        visitor = cast(Visitor, request.protocol)
        path, _, query = request.raw_path.partition("?")
        asked = {name: values[0] for name, values in parse_qs(query).items()}
        token = asked.get("token", "").encode(errors="replace")
        place = "/files" if path.startswith("/files/") else path
        if not _is_own_origin(request):
            return refuse(403, "Pages from other origins may not use the robot.")
        if place in GUARDED and not hmac.compare_digest(token, self._token):
            return refuse(401, NO_TOKEN)
        if path == "/ws":
            return await asyncio.shield(self._talk(request, visitor))  # a stop outlives its connection
        visitor.close()  # to further requests, which would pile up behind an answer that is not being read
        if path == "/camera.mjpg":
            if not visitor.admit(self._viewers, MOST_VIEWERS):
                return refuse(503, f"The camera has {MOST_VIEWERS} viewers; close one.")
            await stream_video(request, frames_path(self._command_socket))
        if place == "/files":
            return await self._recorded.answer(
                request, visitor, path.removeprefix(place), asked.get("before", "")
            )
        if file := self._files.get(path):
            headers = COMMON_HEADERS | {"Content-Type": CONTENT_TYPES[file.suffix]}
            return web.Response(body=file.read_bytes(), headers=headers)
        return refuse(404, "There is nothing at this address.")

    async def _talk(self, request: web.BaseRequest, visitor: Visitor) -> web.StreamResponse:
        relay = Relay(request, visitor, self._pace)
        try:
            await relay.prepare(request)
        except (web.HTTPBadRequest, ValueError):
            status = 400 if "Upgrade" in request.headers else 426
            return refuse(status, "This address takes a WebSocket.", Upgrade="websocket")
        crowded = f"the robot already has {MOST_CLIENTS} web clients; close one"
        await relay.run(self._command_socket, None if visitor.admit(self._clients, MOST_CLIENTS) else crowded)
        return relay


def _is_own_origin(request: web.BaseRequest) -> bool:
    """Browsers name the page that asks; scripts name none. https is the page behind the owner's proxy."""
    own = {f"{scheme}://{request.headers.get('Host', '')}".lower() for scheme in ("http", "https")}
    return all(origin.lower() in own for origin in request.headers.getall("Origin", ()))
