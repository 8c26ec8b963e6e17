"""Joins one WebSocket to a connection of its own to the command socket."""

import asyncio
import contextlib
import sys
import time
from pathlib import Path
from typing import Literal

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from robot.link.messages import MOST_MESSAGE_BYTES, Reply
from robot.web.gate import Gate
from robot.web.outbox import Outbox
from robot.web.pace import DownloadPace
from robot.web.visitor import COMMON_HEADERS, DEAF_S, Visitor

PING_S = 5.0
STOPS_ONLY_S = 3.0
FAREWELL_S = 1.0
MOST_FRAME_BYTES = 2 * MOST_MESSAGE_BYTES  # up to here a refusal is a reply; past it, the connection closes
LONGEST_NOTICE_BYTES = 8 * MOST_MESSAGE_BYTES  # a refusal may quote a whole command, with escapes
SERVICE_IS_GONE = b"the robot's service is not answering"


class Relay(web.WebSocketResponse[Literal[False]]):
    """Only `_deliver` ever waits for the client to read, so even one that does not can stop the robot."""

    def __init__(self, request: web.BaseRequest, visitor: Visitor, pace: DownloadPace) -> None:
        size = MOST_FRAME_BYTES + 1  # the least that is refused
        super().__init__(
            autoping=False, compress=False, decode_text=False, max_msg_size=size, writer_limit=sys.maxsize
        )
        self.headers["Server"] = COMMON_HEADERS["Server"]
        self._visitor, self._output, self._outbox = visitor, request.writer, Outbox()
        self._pace, self._unanswered_pings, self._parting = pace, 0, False

    async def run(self, command_socket: Path, stops_only: str | None) -> None:
        """Until the client has left and all that it sent has been passed on."""
        try:
            reader, writer = await asyncio.open_unix_connection(command_socket, limit=LONGEST_NOTICE_BYTES)
        except OSError:
            await self.close(code=WSCloseCode.SERVICE_RESTART, message=SERVICE_IS_GONE)
            return
        watch = self._send_away(stops_only) if stops_only else self._ping()
        tasks = [asyncio.create_task(job) for job in (self._collect(reader), self._deliver(), watch)]
        try:
            with contextlib.suppress(OSError):
                await self._pass_commands(Gate(time.monotonic(), stops_only), writer)
                writer.write_eof()
            # Let the service hang up first: the client's last words may be a stop that it has yet to read.
            await asyncio.wait(tasks[:1], timeout=FAREWELL_S)
        finally:
            for task in tasks:
                task.cancel()
            writer.close()

    async def close(self, *, code: int = WSCloseCode.OK, message: bytes = b"", drain: bool = True) -> bool:
        """Reads on until the client hangs up. The library's own would lose late stops, and the code too."""
        await self._send(code.to_bytes(2) + message, WSMsgType.CLOSE)
        self._parting = True
        with contextlib.suppress(OSError, TimeoutError):
            self._visitor.line.write_eof()
            await asyncio.wait_for(self._visitor.gone.wait(), FAREWELL_S)
        if self._visitor.connected:
            self._visitor.line.abort()
        return True

    async def _send(self, data: bytes, kind: WSMsgType) -> None:
        if not (self._parting or self._visitor.line.is_closing()):
            await self.send_frame(data, kind)

    async def _pass_commands(self, gate: Gate, robot: asyncio.StreamWriter) -> None:
        async for message in self:
            if message.type is WSMsgType.PING:
                self._outbox.add_ping(message.data)
            elif message.type is WSMsgType.PONG:
                self._unanswered_pings = 0
            elif message.type is not WSMsgType.ERROR:
                verdict = gate.judge(message.data, time.monotonic())
                if isinstance(verdict, Reply):
                    self._outbox.add(msgspec.json.encode(verdict))
                else:
                    robot.write(verdict)
                    self._pace.notice(verdict)
                    await robot.drain()
            await asyncio.sleep(0)  # in a flood nothing above yields, and the other clients need their turn

    async def _collect(self, robot: asyncio.StreamReader) -> None:
        with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            while True:
                self._outbox.add((await robot.readuntil())[:-1])
        await self.close(code=WSCloseCode.SERVICE_RESTART, message=SERVICE_IS_GONE)

    async def _deliver(self) -> None:
        with contextlib.suppress(ConnectionError, TimeoutError):
            while True:
                for notice in await self._outbox.take():
                    await self._send(notice, WSMsgType.TEXT)
                if self._outbox.pings:
                    await self._send(self._outbox.pings.pop(), WSMsgType.PONG)
                async with asyncio.timeout(DEAF_S):
                    await self._output.drain()
        await self.close(code=WSCloseCode.INTERNAL_ERROR)

    async def _ping(self) -> None:
        """The library's heartbeat takes any message for an answer, though its sender may read nothing."""
        while self._unanswered_pings * PING_S < DEAF_S:
            await asyncio.sleep(PING_S)
            self._unanswered_pings += 1
            await self._send(b"", WSMsgType.PING)
        await self.close(code=WSCloseCode.INTERNAL_ERROR, message=b"keepalive ping timeout")

    async def _send_away(self, reason: str) -> None:
        await asyncio.sleep(STOPS_ONLY_S)
        await self.close(code=WSCloseCode.TRY_AGAIN_LATER, message=reason.encode())
