"""Joins one WebSocket to a connection of its own to the command socket."""

import asyncio
import contextlib
import time
from pathlib import Path

import msgspec
from websockets import CloseCode, ConnectionClosed
from websockets.asyncio.server import ServerConnection

from robot.link.messages import MOST_MESSAGE_BYTES, Reply
from robot.web.gate import Gate
from robot.web.outbox import Outbox

DEAF_S = 30.0  # a client that takes nothing for this long is cut off
FAREWELL_S = 1.0
LONGEST_NOTICE_BYTES = 8 * MOST_MESSAGE_BYTES  # a refusal may quote a whole command, with escapes


async def relay(client: ServerConnection, command_socket: Path, gate: Gate) -> None:
    """Run until the client has left and all that it sent has been passed on."""
    try:
        reader, writer = await asyncio.open_unix_connection(command_socket, limit=LONGEST_NOTICE_BYTES)
    except OSError:
        await _say_service_is_gone(client)
        return
    outbox = Outbox()
    collecting = asyncio.create_task(_collect(reader, outbox, client))
    delivering = asyncio.create_task(_deliver(outbox, client))
    try:
        with contextlib.suppress(ConnectionClosed, ConnectionError):
            await _pass_commands(client, gate, writer, outbox)
        # Let the service hang up first: the client's last words may be a stop that it has yet to read.
        with contextlib.suppress(OSError):
            writer.write_eof()
        await asyncio.wait([collecting], timeout=FAREWELL_S)
    finally:
        collecting.cancel()
        delivering.cancel()
        writer.close()


async def _pass_commands(
    client: ServerConnection, gate: Gate, robot: asyncio.StreamWriter, outbox: Outbox
) -> None:
    """Never waits for the client to read, so even one that does not can stop the robot."""
    while True:
        verdict = gate.judge(await client.recv(decode=False), time.monotonic())
        if isinstance(verdict, Reply):
            outbox.add(msgspec.json.encode(verdict))
        else:
            robot.write(verdict)
            await robot.drain()
        await asyncio.sleep(0)  # in a flood nothing above yields, and the other clients need their turn


async def _collect(robot: asyncio.StreamReader, outbox: Outbox, client: ServerConnection) -> None:
    with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
        while True:
            outbox.add((await robot.readuntil())[:-1])
    await _say_service_is_gone(client)


async def _deliver(outbox: Outbox, client: ServerConnection) -> None:
    try:
        while True:
            notices = await outbox.take()
            async with asyncio.timeout(DEAF_S):
                for notice in notices:
                    await client.send(notice, text=True)
    except (TimeoutError, ConnectionClosed):
        client.transport.abort()


async def _say_service_is_gone(client: ServerConnection) -> None:
    await client.close(CloseCode.SERVICE_RESTART, "the robot's service is not answering")
