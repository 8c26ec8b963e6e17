"""The camera's pictures as MJPEG, which any browser shows in an `img` element."""

import asyncio
import contextlib
from pathlib import Path
from typing import NoReturn

from aiohttp import web

from robot.head.frames import read_frames
from robot.web.visitor import COMMON_HEADERS

HEADERS = COMMON_HEADERS | {"Content-Type": "multipart/x-mixed-replace; boundary=frame"}
BOUNDARY = b"\r\n--frame\r\n"
RETRY_S = 1.0


async def begin_pictures(request: web.BaseRequest) -> None:
    # A prepared response would be cut into HTTP chunks, which simple MJPEG readers cannot join.
    await request.writer.write_headers("HTTP/1.1 200 OK", web.StreamResponse(headers=HEADERS).headers)
    await request.writer.write(BOUNDARY.lstrip())


def picture_part(jpeg: bytes) -> bytes:
    """A browser shows a picture once it has the boundary after it."""
    return b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg) + jpeg + BOUNDARY


async def stream_video(request: web.BaseRequest, frames_socket: Path) -> NoReturn:
    """Answer the request with pictures, until the viewer's leaving cancels it."""
    await begin_pictures(request)
    while True:
        async with contextlib.aclosing(read_frames(frames_socket)) as frames:
            async for jpeg in frames:
                await request.writer.write(picture_part(jpeg))
                await request.writer.drain()  # a slow viewer skips the pictures taken meanwhile
        await asyncio.sleep(RETRY_S)
