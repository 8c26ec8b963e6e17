"""Live pictures, from the camera's process to whoever shows them, over a Unix socket.

A reader asks with one byte and gets the newest JPEG that it has not seen, after its length. Nothing is
sent unasked, so no queue of stale pictures builds up behind a slow reader.
"""

import socket
import struct
from collections.abc import AsyncGenerator
from pathlib import Path

from drivers.camera import Picture

ASK, ASK_TIMED = b"?", b"t"  # the second gets the picture's time before its length
LENGTH, TIME = struct.Struct(">I"), struct.Struct(">d")
PATIENCE_S = 5.0


def frames_path(command_socket: Path) -> Path:
    """Where the camera's process listens."""
    return command_socket.with_name(command_socket.name + ".cam")


class FrameReader:
    """For a process that may wait. It raises OSError if the camera's process is away, or gives no picture."""

    def __init__(self, path: Path) -> None:
        with socket.socket(socket.AF_UNIX) as camera:
            camera.settimeout(PATIENCE_S)
            camera.connect(str(path))
            self._stream = camera.makefile("rwb")  # which keeps the socket open

    def newest(self) -> Picture:
        self._stream.write(ASK_TIMED)
        self._stream.flush()
        (time_s,), (length,) = TIME.unpack(self._read(TIME.size)), LENGTH.unpack(self._read(LENGTH.size))
        return Picture(self._read(length), time_s)

    def close(self) -> None:
        self._stream.close()

    def _read(self, size: int) -> bytes:
        if len(data := self._stream.read(size)) < size:
            raise ConnectionResetError
        return data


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
