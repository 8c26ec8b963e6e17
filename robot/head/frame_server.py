"""The camera's end of the socket that robot/head/frames.py describes."""

import select
import socket
import threading
from contextlib import suppress
from pathlib import Path

from drivers.camera import Picture
from robot.head.frames import ASK_TIMED, LENGTH, TIME

MOST_READERS = 32


class FrameServer:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._changed = threading.Condition()
        self._newest = Picture(b"", 0.0)
        self._count = 0
        self._readers: set[socket.socket] = set()
        path.unlink(missing_ok=True)  # left by a process that was killed
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def watched(self) -> bool:
        return bool(self._readers)

    def publish(self, picture: Picture) -> None:
        """Never waits for a reader."""
        with self._changed:
            self._newest = picture
            self._count += 1
            self._changed.notify_all()

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        for end in (self._listener, *self._readers):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self._listener, suppress(OSError):
            while True:
                reader, _ = self._listener.accept()
                if len(self._readers) >= MOST_READERS:
                    reader.close()
                    continue
                # What came before this reader may be hours old, since the encoder rests when unwatched.
                seen = self._count
                self._readers.add(reader)
                threading.Thread(target=self._answer, args=(reader, seen), daemon=True).start()

    def _answer(self, reader: socket.socket, seen: int) -> None:
        with reader, suppress(OSError):
            while (asked := reader.recv(1)) and (newer := self._await_newer(reader, seen)):
                seen, (jpeg, time_s) = newer
                timed = TIME.pack(time_s) if asked == ASK_TIMED else b""
                reader.sendall(timed + LENGTH.pack(len(jpeg)) + jpeg)
        self._readers.discard(reader)

    def _await_newer(self, reader: socket.socket, seen: int) -> tuple[int, Picture] | None:
        with self._changed:
            while not self._changed.wait_for(lambda: self._count > seen, timeout=1):
                if select.select([reader], [], [], 0)[0]:  # a waiting reader says nothing, so it has left
                    return None
            return self._count, self._newest
