"""The camera's process: live pictures, stills and recording.

One thread talks to picamera2 and one to the disk, so this one is always free to say what is wrong.
"""

import queue
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any

from drivers.camera import CameraDriver, Picture
from drivers.clock import Clock
from drivers.trouble import DeviceError
from robot.errors import RunError
from robot.head.caption import caption_now
from robot.head.field import field_deg
from robot.head.frame_server import FrameServer
from robot.head.frames import frames_path
from robot.head.media_store import MediaStore, Saved
from robot.head.part import POLL_S, Absent, Condition, attend
from robot.link.connection import Connection
from robot.link.messages import Camera
from robot.service.launch import Launch
from robot.settings.configuration import Configuration

FRAME_WAIT_S = 2.0  # these two together stay inside a client's wait for its reply
DISK_WAIT_S = 2.5
HUNG_WAIT_S = 10.0  # before leaving, to be restarted; it bounds the rate of tries
LEAVE_S = 0.4  # for the disk, and again for the camera


class CameraPart:
    def __init__(
        self, configuration: Configuration, library: Callable[[str], Any], clock: Clock = time
    ) -> None:
        camera, paths = configuration.settings.camera, configuration.paths
        size_px = (camera.width_px, camera.height_px)
        self._clock = clock
        self._driver = CameraDriver(
            size_px, camera.rate_hz, camera.upside_down, self._pass_on, library, clock
        )
        self._field_deg = field_deg(camera.lens, *self._driver.size_px)
        file_bytes = configuration.settings.log.file_mb * 1e6
        self._media = MediaStore(
            paths.logs.absolute(),
            self._driver.size_px,
            camera.rate_hz,
            file_bytes,
            clock,
            lambda: caption_now(paths.socket),
        )
        self._server = FrameServer(frames_path(paths.socket))
        self._still: queue.SimpleQueue[Picture] | None = None
        self._working_s = clock.monotonic()  # when the library was last seen not to hang
        self._leaving = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run_camera, daemon=True)
        self._thread.start()

    def tend(self) -> Condition:
        if not self._driver.hung:
            self._working_s = self._clock.monotonic()
        elif self._clock.monotonic() - self._working_s > HUNG_WAIT_S:
            raise RunError(f"{self._driver.trouble} Its process leaves, to free the camera.")
        self._media.tend()
        trouble = self._driver.trouble
        data = {
            "state": "failed" if trouble else "running" if self._driver.running else "starting",
            "recording": self._media.file,
            "width_px": self._driver.size_px[0],
            "height_px": self._driver.size_px[1],
            "field_deg": self._field_deg,
            "dropped_frames": self._media.dropped_frames,
        }
        return data, trouble or self._media.trouble

    def obey(self, command: Camera) -> Saved:
        if command.action == "stop":
            return self._await(
                self._media.stop(), "The recording has ended, and its last frames will follow."
            )
        if trouble := self._driver.trouble or (self._media.trouble if self._media.stalled else None):
            raise DeviceError(trouble)
        if command.action == "still":
            return self._await(self._media.keep_still(self._next_frame()), "The still will be saved later.")
        saved = self._await(self._media.record(), "The recording will begin when it answers.")
        self._wake.set()
        return saved

    def close(self) -> None:
        """Finish the recording and free the camera, as far as each will do so promptly."""
        self._server.close()
        self._leaving = True
        self._wake.set()
        with suppress(TimeoutError, DeviceError):
            self._media.stop().result(LEAVE_S)
        self._thread.join(LEAVE_S)

    def _run_camera(self) -> None:
        while not self._leaving:
            self._wake.clear()
            self._driver.tend(encode=self._server.watched or self._media.recording or self._still is not None)
            self._wake.wait(POLL_S)
        self._driver.close()

    def _pass_on(self, frame: Picture) -> None:
        self._server.publish(frame)
        self._media.offer(frame)
        if still := self._still:
            still.put(frame)

    def _next_frame(self) -> Picture:
        self._still = queue.SimpleQueue()
        self._wake.set()
        try:
            return self._still.get(timeout=FRAME_WAIT_S)
        except queue.Empty:
            raise RunError("The camera has given no picture. It may still be starting; try again.") from None
        finally:
            self._still = None

    def _await(self, job: Future[Saved], otherwise: str) -> Saved:
        try:
            return job.result(DISK_WAIT_S)
        except TimeoutError:
            raise RunError(f"The disk has stalled. {otherwise}") from None


def serve(launch: Launch) -> None:
    configuration = launch.configuration
    with Connection(configuration.paths.socket) as connection:
        try:
            library = launch.devices.camera_importer(configuration)
        except DeviceError as error:
            attend(connection, "camera", Absent({"state": "failed", "recording": None}, error.trouble))
        with closing(CameraPart(configuration, library)) as part:
            try:
                attend(connection, "camera", part)
            finally:
                signal.alarm(2)  # at exit, Python waits for a stalled disk and for picamera2's clean-up
