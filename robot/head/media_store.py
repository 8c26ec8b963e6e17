"""Keeps stills and video without ever making the encoder wait: one thread does all the writing.

Frames queue for it up to a limit, past which they are dropped and counted.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from drivers.camera import Picture
from drivers.clock import Clock
from drivers.trouble import DeviceError, Fault, Trouble
from robot.head.caption import Caption, caption_now
from robot.head.media import VideoFile, save_still

MOST_QUEUED_BYTES = 16_000_000  # about 20 s of the default picture; SD cards have been seen to stall for 7
SYNC_S = 1.0
STALL_S = 2.0

Saved = dict[str, Any]  # a reply's data


class MediaStore:
    def __init__(
        self,
        folder: Path,
        size_px: tuple[int, int],
        rate_hz: float,
        file_bytes: float,
        clock: Clock = time,
        caption: Callable[[], Caption] = caption_now,
    ) -> None:
        self.recording = False
        self.dropped_frames = 0
        self._folder = folder
        self._new_video = partial(VideoFile, folder, size_px, rate_hz)
        self._file_bytes = file_bytes
        self._clock, self._caption = clock, caption
        self._disk = ThreadPoolExecutor(max_workers=1)
        self._video: VideoFile | None = None
        self._files: list[str] = []
        self._frames = 0
        self._failure: Trouble | None = None
        self._busy_since_s: float | None = None
        self._sync_due_s = 0.0
        # Two counts and not one, so that each has a single thread that changes it.
        self._offered_bytes = self._taken_bytes = 0

    @property
    def file(self) -> str | None:
        """The video that is being written."""
        video = self._video
        return video.path.name if video and self.recording else None

    @property
    def stalled(self) -> bool:
        since_s = self._busy_since_s
        return since_s is not None and self._clock.monotonic() - since_s > STALL_S

    @property
    def trouble(self) -> Trouble | None:
        if self.stalled:
            remedy = (
                "Frames wait in memory, and are dropped once that is full; if it recurs, use a faster card"
            )
            return Trouble(Fault.VIDEO_DISK, str(self._folder), "the disk has stalled", remedy)
        return self._failure

    def keep_still(self, frame: Picture) -> Future[Saved]:
        caption = self._caption()  # now, since the robot may move on while the disk is busy

        def save() -> Saved:
            path = save_still(self._folder, frame, caption)
            self._failure = None
            return {"file": str(path), "time_s": frame.time_s}

        return self._submit(save)

    def record(self) -> Future[Saved]:
        """Begin a recording, or name the one under way."""

        def begin() -> Saved:
            if self._video is None:
                self._files, self._frames, self.dropped_frames, self._failure = [], 0, 0, None
                self._begin_file()
            self.recording = True
            return {"file": self._files[-1]}

        return self._submit(begin)

    def offer(self, frame: Picture) -> None:
        """For the encoder's thread."""
        if not self.recording:
            return
        if self._offered_bytes - self._taken_bytes > MOST_QUEUED_BYTES:
            self.dropped_frames += 1
            return
        self._offered_bytes += len(frame.jpeg)
        self._submit(lambda: self._write(frame))

    def stop(self) -> Future[Saved]:
        """End the recording, once the frames that wait are written. With none under way, `file` is None."""

        def end() -> Saved:
            self.recording, self._failure = False, None
            files = self._files if self._video else []
            self._end_file()
            counts = {"frames": self._frames, "dropped_frames": self.dropped_frames} if files else {}
            return {"file": files[-1] if files else None, "files": files, **counts}

        self.recording = False
        return self._submit(end)

    def tend(self) -> None:
        """Call this often: it sees to it that a power cut costs no more than the last second."""
        now_s = self._clock.monotonic()
        if self.recording and now_s >= self._sync_due_s and not self.stalled:
            self._sync_due_s = now_s + SYNC_S
            self._submit(self._sync)

    def _write(self, frame: Picture) -> Saved:
        self._taken_bytes += len(frame.jpeg)
        if self._video and self._video.size_bytes >= self._file_bytes:
            self._end_file()
            self._begin_file()
        if self._video:
            self._video.add(frame)
            self._frames += 1
        return {}

    def _sync(self) -> Saved:
        if self._video:
            self._video.sync()
        return {}

    def _begin_file(self) -> None:
        self._video = self._new_video(self._caption())
        self._files.append(str(self._video.path))

    def _end_file(self) -> None:
        video, self._video = self._video, None
        if video:
            video.close()

    def _submit(self, job: Callable[[], Saved]) -> Future[Saved]:
        """A job that fails leaves its cause in `trouble`, and ends any recording."""

        def run() -> Saved:
            self._busy_since_s = self._clock.monotonic()
            try:
                return job()
            except OSError as error:
                remedy = (
                    "Free some space or lower log.budget_mb, check that the folder is writable, and ask again"
                )
                loss = "the recording has ended" if self.recording else "not everything was saved"
                trouble = Trouble(Fault.VIDEO_DISK, str(self._folder), f"{error.strerror}, so {loss}", remedy)
                self._failure, self.recording = trouble, False
                with suppress(OSError):
                    self._end_file()
                raise DeviceError(trouble) from error
            finally:
                self._busy_since_s = None

        return self._disk.submit(run)
