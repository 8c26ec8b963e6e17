"""Grey frames with their times: all those of a video file, or the newest of a webcam or a named pipe."""

import os
import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robot.errors import InputError, RunError
from robot.vision.corners import Grey
from robot.vision.opencv import cv2

MOST_PIXELS = 8192 * 4320
MOST_BAD_FRAMES = 60  # in a row, before a file is taken to have ended
WEBCAM_SIZE = (1920, 1080)  # asked for; a webcam gives the nearest that it has
SILENCE_S = 10.0
OLDEST_STAMP_S = 2.0


class VideoFrame(NamedTuple):
    time_s: float
    grey: Grey


def is_live(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


class SavedVideo:
    """Times count from the first frame, and are the file's own, since a phone's frame rate varies."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._capture = _open(path)
        self.stated_frames = max(0, int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)))
        self._rate_hz = self._capture.get(cv2.CAP_PROP_FPS) or 30.0
        self._count, self._time_s = 0, 0.0

    def frames(self) -> Iterator[VideoFrame]:
        first_s, bad = None, 0
        while bad < MOST_BAD_FRAMES:
            grey = _next_grey(self._capture)
            bad = bad + 1 if grey is None else 0
            if grey is None:
                continue
            stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if first_s is None:
                first_s = stamp_s
            elif stamp_s - first_s > self._time_s:
                self._time_s = stamp_s - first_s
            else:  # a bare stream has no stamps, and OpenCV 4.6 loses those of the last few frames
                self._time_s += 1 / self._rate_hz
            self._count += 1
            yield VideoFrame(self._time_s, grey)
        self._capture.release()
        if not self._count:
            raise InputError(f"No picture in {self.path} can be decoded; save it as an H.264 .mp4 file.")

    @property
    def flaw(self) -> str | None:
        """Known once the frames have been read. Some files only estimate their count, from a usual rate."""
        stated_s = self.stated_frames / self._rate_hz
        if self._time_s > 0.98 * stated_s - 1:
            return None
        return f"{self.path} is cut short or damaged: {self._time_s:.1f} s of its {stated_s:.1f} s could be read."


class LiveVideo:
    """Times are on `time.monotonic`. A thread drops the frames that nobody was ready for, so none grows old."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._capture = _open(path)
        self._newest: VideoFrame | None = None
        self._over = False
        self._changed = threading.Condition()

    def frames(self) -> Generator[VideoFrame, None, None]:
        """Until the pipe's end. Raises RunError if the pictures stop otherwise."""
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._newest or self._over, SILENCE_S)
                    frame, self._newest = self._newest, None
                if frame is None:
                    break
                yield frame
            if not (self._over and self.path.is_fifo()):
                raise RunError(f"{self.path} has stopped giving pictures; check its cable.")
        finally:
            self._over = True
            reader.join(1.0)

    def _read(self) -> None:
        is_webcam = self.path.is_char_device()
        try:
            while not self._over and (grey := _next_grey(self._capture)) is not None:
                # Linux stamps a webcam's frame on this same clock, as it begins to arrive.
                now_s, stamp_s = time.monotonic(), self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                is_stamped = is_webcam and 0 <= now_s - stamp_s < OLDEST_STAMP_S
                with self._changed:
                    self._newest = VideoFrame(stamp_s if is_stamped else now_s, grey)
                    self._changed.notify()
        finally:
            self._capture.release()
            with self._changed:
                self._over = True
                self._changed.notify()


def _open(path: Path) -> "cv2.VideoCapture":
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not os.access(path, os.R_OK):
        raise InputError(f"Cannot read {path}: permission denied.")
    if path.is_char_device():
        capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_V4L2)
        capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))  # raw 1080p is too much for USB 2
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, WEBCAM_SIZE[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, WEBCAM_SIZE[1])
        capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)  # focusing changes the focal length
        problem = "is not a webcam, or another program is using it"
    else:
        capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
        # Which way up a picture is shown changes nothing that is measured, and turning it takes time.
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        # Most files hold the grey picture as it is, and making colours only to drop them takes time too.
        if capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == int.from_bytes(b"I420", "little"):
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        problem = "is not a video, or was not saved or copied to its end"
    if not capture.isOpened():
        raise InputError(f"{path} {problem}.")
    if capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT) > MOST_PIXELS:
        raise InputError(f"{path} has pictures over the limit of 8K.")
    return capture


def _next_grey(capture: "cv2.VideoCapture") -> Grey | None:
    is_read, picture = capture.read()
    if not is_read:
        return None
    return np.asarray(picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8)
