"""Stills and video as files. Everything here waits for the disk."""

import os
from contextlib import ExitStack
from pathlib import Path

import msgspec

from drivers.camera import Picture
from robot.head import matroska
from robot.head.caption import Caption
from robot.recorder.folder import open_next


def save_still(folder: Path, frame: Picture, caption: Caption) -> Path:
    """The caption goes into the JPEG's comment, after the segment that must come first."""
    note = msgspec.json.encode(msgspec.structs.replace(caption, time_s=frame.time_s))
    comment = b"\xff\xfe" + (len(note) + 2).to_bytes(2) + note
    split = 4 + int.from_bytes(frame.jpeg[4:6])
    file = open_next(folder, ".jpg")
    try:
        with file:
            file.write(frame.jpeg[:split] + comment + frame.jpeg[split:])
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        Path(file.name).unlink()
        raise
    return Path(file.name)


class VideoFile:
    """A video, and beside it the time of each frame on the log's clock."""

    def __init__(self, folder: Path, size_px: tuple[int, int], rate_hz: float, caption: Caption) -> None:
        with ExitStack() as opened:
            self._video = opened.enter_context(open_next(folder, ".mkv"))
            self.path = Path(self._video.name)
            times_path = self.path.with_suffix(".csv")
            try:
                self._times = opened.enter_context(times_path.open("wb"))
                self._video.write(matroska.header(size_px, rate_hz, msgspec.json.encode(caption)))
                self._times.write(b"frame,time_s\n")
                self.sync()
            except OSError:
                self.path.unlink()
                times_path.unlink(missing_ok=True)
                raise
            self._files = opened.pop_all()
        self.frames = 0
        self._first_s = 0.0

    @property
    def size_bytes(self) -> int:
        return self._video.tell()

    def add(self, frame: Picture) -> None:
        if not self.frames:
            self._first_s = frame.time_s
        # The time goes first, so that a kill between the two leaves no picture without one.
        self._times.write(b"%d,%.6f\n" % (self.frames, frame.time_s))
        self._times.flush()
        self._video.write(matroska.cluster(frame.jpeg, frame.time_s - self._first_s))
        self._video.flush()
        self.frames += 1

    def sync(self) -> None:
        for file in (self._times, self._video):
            file.flush()
            os.fsync(file.fileno())

    def close(self) -> None:
        with self._files:
            self.sync()
