"""The addresses under /files: the list of captures and logs, and each one's bytes, picture or report.

Every read is made on another thread, so a slow disk holds up no stop and no renewal.
"""

import asyncio
import io
import math
import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, TypeVar, cast

import msgspec
from aiohttp import web

from robot.errors import RunError
from robot.head.matroska import read_clusters
from robot.web.listing import list_files, open_listed
from robot.web.pace import DownloadPace
from robot.web.reports import make_report
from robot.web.video import begin_pictures, picture_part
from robot.web.visitor import COMMON_HEADERS, DEAF_S, Visitor, refuse

MOST_DOWNLOADS = 16
PIECE_BYTES = 32_768
LONGEST_GAP_S = 1.0  # a video is played without the rest of a stall
NOT_LISTED = "There is no such file. It may have been removed to make room."
CONTENT_TYPES = {".jpg": "image/jpeg", ".mkv": "video/x-matroska", ".csv": "text/csv", ".html": "text/html"}

ReadT = TypeVar("ReadT")


class Files:
    def __init__(self, folder: Path, pace: DownloadPace) -> None:
        self._folder, self._pace = folder, pace
        self._disk = ThreadPoolExecutor(max_workers=2)
        self._reporting = asyncio.Lock()
        self._downloads = list[Visitor]()

    async def answer(
        self, request: web.BaseRequest, visitor: Visitor, path: str, before: str
    ) -> web.StreamResponse:
        """`path` is what follows /files."""
        if not visitor.admit(self._downloads, MOST_DOWNLOADS):
            return refuse(503, f"{MOST_DOWNLOADS} downloads are under way; wait for one to end.")
        # What the kernel has sent and not had acknowledged lies in the Wi-Fi's queue, ahead of any status.
        visitor.line.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, PIECE_BYTES)
        name, _, view = path.removeprefix("/").partition("/")
        try:
            if not path:
                return await self._list(before)
            file = await self._read(lambda: open_listed(self._folder, name))
            try:
                return await self._view(request, file, Path(name), view)
            finally:
                self._disk.submit(file.close)  # closing waits for any read that was given up on
        except FileNotFoundError:
            return refuse(404, NOT_LISTED)
        except RunError as error:
            return refuse(422, str(error))
        except OSError as error:
            if request.writer.output_size:  # too late for words, and a cut file must not pass for whole
                visitor.line.abort()
            return refuse(500, f"The robot cannot read its files: {error.strerror}.")

    async def _list(self, before: str) -> web.Response:
        if before and not (before.isascii() and before.isdecimal()):
            return refuse(400, "`before` must be a file's number.")
        listing = await self._read(lambda: list_files(self._folder, float(before or math.inf)))
        return web.Response(
            body=msgspec.json.encode(listing), headers=COMMON_HEADERS, content_type="application/json"
        )

    async def _view(
        self, request: web.BaseRequest, file: BinaryIO, name: Path, view: str
    ) -> web.StreamResponse:
        match name.suffix, view:
            case _, "":
                return await self._send(request, file, name, "attachment")
            case ".jpg", "picture":
                return await self._send(request, file, name, "inline")
            case ".mkv", "picture" if first := await self._read(lambda: next(read_clusters(file), None)):
                return await self._send(request, io.BytesIO(first[1]), name.with_suffix(".jpg"), "inline")
            case ".mkv", "play":
                await self._play(request, file)  # which hangs up, so the refusal below goes nowhere
            case ".mcap", "report" if self._reporting.locked():
                return refuse(503, "Another report is being made; try again when it is done.")
            case ".mcap", "report":
                with await self._report(name) as page:
                    return await self._send(request, page, name.with_suffix(".html"), "attachment")
        return refuse(404, NOT_LISTED)

    async def _report(self, name: Path) -> BinaryIO:
        unwanted = threading.Event()
        async with self._reporting:
            try:
                return await asyncio.to_thread(make_report, self._folder / name, unwanted)
            finally:
                unwanted.set()

    async def _send(
        self, request: web.BaseRequest, file: BinaryIO, name: Path, disposition: str
    ) -> web.StreamResponse:
        """As much as there is now, of a file that may still be growing."""
        response = web.StreamResponse(headers=COMMON_HEADERS)
        response.content_type = CONTENT_TYPES.get(name.suffix, "application/octet-stream")
        response.headers["Content-Disposition"] = f'{disposition}; filename="{name}"'
        response.content_length = left = file.seek(0, os.SEEK_END)
        file.seek(0)
        response.force_close()
        await response.prepare(request)
        while (
            left and request.method != "HEAD" and (piece := await self._read(lambda: file.read(PIECE_BYTES)))
        ):
            await self._write(request, piece[:left])
            left -= len(piece[:left])
        return response

    async def _play(self, request: web.BaseRequest, video: BinaryIO) -> None:
        """As MJPEG, since no browser plays the file itself."""
        await begin_pictures(request)
        frames, clock = read_clusters(video), asyncio.get_running_loop().time
        shown_s, due_s = 0.0, clock()
        while frame := await self._read(lambda: next(frames, None)):
            due_s = max(due_s + min(frame[0] - shown_s, LONGEST_GAP_S), clock())
            shown_s = frame[0]
            await asyncio.sleep(due_s - clock())
            await self._write(request, picture_part(frame[1]))
        cast(Visitor, request.protocol).line.close()

    async def _write(self, request: web.BaseRequest, data: bytes) -> None:
        await self._pace.wait(len(data))
        async with asyncio.timeout(DEAF_S):
            await request.writer.write(data)
            await request.writer.drain()

    async def _read(self, job: Callable[[], ReadT]) -> ReadT:
        return await asyncio.get_running_loop().run_in_executor(self._disk, job)
