"""Live pictures, from the camera's process to whoever shows them, over a Unix socket.

A reader asks with one byte and gets the newest JPEG that it has not seen, after its length. Nothing is
sent unasked, so no queue of stale pictures builds up behind a slow reader.
"""

import struct
from collections.abc import AsyncGenerator
from pathlib import Path

ASK = b"?"
LENGTH = struct.Struct(">I")


def frames_path(command_socket: Path) -> Path:
    """Where the camera's process listens."""
    return command_socket.with_name(command_socket.name + ".cam")


async def read_frames(path: Path) -> AsyncGenerator[bytes, None]:
    """Yield JPEGs until the camera's process leaves; yield none if it is not there.

    The camera encodes only while a reader is connected, so read only while someone watches, and wrap the
    call in `contextlib.aclosing`. While the camera is broken this waits; `Status.warnings` says why.
    """
    import asyncio  # late: the camera's process shares this file, and is megabytes smaller without it

    try:
        reader, writer = await asyncio.open_unix_connection(path)
    except OSError:
        return
    try:
        while True:
            writer.write(ASK)
            (length,) = LENGTH.unpack(await reader.readexactly(LENGTH.size))
            yield await reader.readexactly(length)
    except (OSError, asyncio.IncompleteReadError):
        return
    finally:
        writer.close()
