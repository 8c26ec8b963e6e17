"""The camera's live pictures, on the robot or over Wi-Fi."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection, parse_headers
from pathlib import Path

from robot.head.frames import PATIENCE_S, FrameReader, frames_path
from tools.client.remote import SCHEMES, split_link

RETRY_S = 1.0
MOST_PICTURE_BYTES = 32_000_000

TimedJpeg = tuple[bytes, float]  # with a time on this machine's monotonic clock


class PictureFeed:
    """The camera encodes only while it is read, so a thread reads it only while pictures are wanted.

    On the robot, a picture's time is when it was taken. Over Wi-Fi it is when it arrived.
    """

    def __init__(self, link: str | None, command_socket: Path) -> None:
        self.trouble: str | None = None  # why no pictures come
        self._link, self._socket = link, frames_path(command_socket)
        self._wanted = threading.Event()
        self._newest: deque[TimedJpeg] = deque(maxlen=1)
        threading.Thread(target=self._read, name="snakebot pictures", daemon=True).start()

    def take(self) -> TimedJpeg | None:
        """The newest picture that has not been taken. Pictures are wanted from now until `pause`."""
        if not self._wanted.is_set():
            self._newest.clear()
            self._wanted.set()
        return self._newest.pop() if self._newest else None

    def pause(self) -> None:
        self._wanted.clear()

    def _read(self) -> None:
        while self._wanted.wait():
            try:
                for picture in _over_wifi(self._link) if self._link else _on_the_robot(self._socket):
                    self._newest.append(picture)
                    self.trouble = None
                    if not self._wanted.is_set():
                        break
            except (OSError, HTTPException) as error:
                self.trouble = str(error) or "its stream ended"
                time.sleep(RETRY_S)


def _on_the_robot(path: Path) -> Iterator[TimedJpeg]:
    with closing(FrameReader(path)) as reader:
        while True:
            picture = reader.newest()
            yield picture.jpeg, picture.time_s


def _over_wifi(link: str) -> Iterator[TimedJpeg]:
    parts = split_link(link)
    kind = HTTPSConnection if SCHEMES[parts.scheme] == "wss" else HTTPConnection
    with closing(kind(parts.netloc, timeout=PATIENCE_S)) as connection:
        connection.request("GET", f"/camera.mjpg?{parts.query}")
        with connection.getresponse() as stream:
            if stream.status != 200:
                raise ConnectionRefusedError(f"the robot answered with HTTP {stream.status}")
            while line := stream.readline(100):
                if line.startswith(b"--"):
                    length = parse_headers(stream).get("Content-Length", "")
                    if not length.isdecimal() or int(length) > MOST_PICTURE_BYTES:
                        break
                    if len(jpeg := stream.read(int(length))) == int(length):
                        yield jpeg, time.monotonic()
    raise ConnectionResetError
