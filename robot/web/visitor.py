"""One connection to the port: what it may cost before it is let in, and how it is answered."""

import asyncio
import socket
from typing import Any, cast

from aiohttp import web

TCP_NOTSENT_LOWAT = 25  # Linux's number, which Python as conda builds it does not know
MOST_WAITING = 64  # connections that are yet to ask, loading the page, or allowed only to stop
WAITING_S = 10.0
DEAF_S = 30.0  # a client that takes nothing, or answers no ping, for this long is cut off
COMMON_HEADERS = {
    "Connection": "close",
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Server": "snakebot",  # or the library gives its version and Python's
    "X-Content-Type-Options": "nosniff",
}


class Visitor(web.RequestHandler):
    def __init__(self, server: web.Server, waiting: list["Visitor"]) -> None:
        super().__init__(server, loop=asyncio.get_running_loop(), auto_decompress=False, lingering_time=0)
        self._group = waiting
        self.gone = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.line = cast(asyncio.Transport, transport)
        # Stale statuses and pictures can be dropped only while no buffer has taken them.
        self.line.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT, 4096)
        self.line.set_write_buffer_limits(0)
        if len(self._group) >= MOST_WAITING:  # the oldest goes, for the newest may bring a stop
            self._group.pop(0).line.abort()
        self._group.append(self)
        self._deadline = asyncio.get_running_loop().call_later(WAITING_S, self.line.abort)
        super().connection_made(transport)

    def connection_lost(self, exc: BaseException | None) -> None:
        super().connection_lost(exc)
        self._leave_group()
        self.gone.set()

    def admit(self, group: list["Visitor"], most: int) -> bool:
        """Take a place in the group, if it has one, for as long as the connection lasts."""
        if admitted := self.connected and len(group) < most:
            self._leave_group()
            self._group = group
            group.append(self)
        return admitted

    def _leave_group(self) -> None:
        self._deadline.cancel()
        if self in self._group:
            self._group.remove(self)

    def handle_error(self, request: web.BaseRequest, status: int = 500, *cause: Any, **named: Any) -> Any:
        """The library would quote a bad request, token and all, in the journal."""
        if status == 400 or self.line.is_closing():
            return refuse(400, "The request is malformed or too long.")
        return super().handle_error(request, status, *cause, **named)


def refuse(status: int, text: str, **headers: str) -> web.Response:
    refusal = web.Response(status=status, text=f"{text}\n", headers=COMMON_HEADERS | headers)
    refusal.force_close()
    return refusal
