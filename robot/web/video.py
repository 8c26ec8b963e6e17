"""The camera's pictures as MJPEG, which any browser shows in an `img` element."""

import asyncio
import contextlib
from pathlib import Path

from websockets import Headers, Response
from websockets.asyncio.server import ServerConnection

from robot.head.frames import read_frames

CONTENT_TYPE = "multipart/x-mixed-replace; boundary=frame"
BOUNDARY = b"\r\n--frame\r\n"
RETRY_S = 1.0


async def stream_video(viewer: ServerConnection, headers: Headers, frames_socket: Path) -> None:
    """Answer the viewer's request with pictures until it leaves."""
    viewer.transport.write(Response(200, "OK", headers).serialize() + BOUNDARY.lstrip())
    sending = asyncio.create_task(_send_frames(viewer.transport, frames_socket))
    try:
        await viewer.wait_closed()
    finally:
        sending.cancel()


async def _send_frames(viewer: asyncio.Transport, frames_socket: Path) -> None:
    while True:
        async with contextlib.aclosing(read_frames(frames_socket)) as frames:
            async for jpeg in frames:
                if viewer.get_write_buffer_size() == 0:  # a slow viewer skips pictures
                    # A browser shows a picture once it has the boundary after it.
                    heading = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                    viewer.write(heading + jpeg + BOUNDARY)
        await asyncio.sleep(RETRY_S)
