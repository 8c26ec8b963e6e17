"""A stand-in for the parts of picamera2 and libcamera that the driver uses, with their awkward ways.

Frames arrive on a thread of the library's, the output runs under the encoder's lock, times count from the
encoder's first frame, and a stalled camera raises nothing: it goes quiet, and then never returns from `stop`.
"""

import io
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from PIL import Image

from drivers.clock import Clock
from drivers.mock.scene import Attitude, Scene

MISSING, BUSY, NUMPY, STALL = "camera-missing", "camera-busy", "camera-numpy", "camera-stall"
MOST_PIXELS = 4608 * 2592  # the sensor of a Camera Module 3


@dataclass
class Transform:
    hflip: bool = False
    vflip: bool = False


class Output:
    def outputframe(self, frame: bytes, keyframe: bool, timestamp: int, packet: None, audio: bool) -> None:
        """Takes each encoded frame. As in picamera2, the base class drops it."""


class JpegEncoder:
    def __init__(self, num_threads: int = 4, q: int = 50) -> None:
        self.q = q
        self.firsttimestamp: int | None = None
        self.output = Output()

    def encode(self, picture: Image.Image, time_us: int) -> None:
        if self.firsttimestamp is None:
            self.firsttimestamp = time_us
        jpeg = io.BytesIO()
        picture.save(jpeg, "JPEG", quality=self.q)
        self.output.outputframe(jpeg.getvalue(), True, time_us - self.firsttimestamp, None, False)


class MockCamera:
    """Hand `import_module` to the driver. `faults()` names those of the four above that hold now."""

    def __init__(
        self,
        attitude: Callable[[], Attitude],
        faults: Callable[[], Collection[str]] = tuple,
        clock: Clock = time,
    ) -> None:
        self.attitude = attitude
        self.faults = faults
        self.clock = clock
        self.acquired = False

    def import_module(self, name: str) -> Any:
        if name == "picamera2" and NUMPY in self.faults():
            raise ValueError("numpy.dtype size changed, may indicate binary incompatibility")
        return {
            "picamera2": SimpleNamespace(Picamera2=type("Picamera2", (_Picamera2,), {"camera": self})),
            "picamera2.encoders": SimpleNamespace(JpegEncoder=JpegEncoder),
            "picamera2.outputs": SimpleNamespace(Output=Output),
            "libcamera": SimpleNamespace(Transform=Transform),
        }[name]


class _Picamera2:
    camera: MockCamera

    @classmethod
    def global_camera_info(cls) -> list[dict[str, Any]]:
        return [] if MISSING in cls.camera.faults() else [{"Model": "mock", "Num": 0}]

    def __init__(self) -> None:
        if not self.global_camera_info():
            raise IndexError("list index out of range")
        if self.camera.acquired or BUSY in self.camera.faults():
            cause = RuntimeError("Failed to acquire camera: Device or resource busy")
            raise RuntimeError("Camera __init__ sequence did not complete.") from cause
        self.camera.acquired = True
        self.post_callback: Callable[[object], None] | None = None
        self._configuration: dict[str, Any] = {}
        self._encoders: list[JpegEncoder] = []
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._expose, daemon=True)

    def create_video_configuration(
        self, main: dict[str, Any], controls: dict[str, Any], transform: Transform
    ) -> dict[str, Any]:
        return {"main": main, "controls": controls, "transform": transform}

    def configure(self, configuration: dict[str, Any]) -> None:
        width, height = configuration["main"]["size"]
        if self._thread.is_alive():
            raise RuntimeError("Camera must be stopped before configuring")
        if width % 2 or height % 2:
            raise RuntimeError("width and height should be even")
        if width * height > MOST_PIXELS:
            raise OSError(12, "Cannot allocate memory")
        self._configuration = configuration

    def start(self) -> None:
        self._thread.start()

    def start_encoder(self, encoder: JpegEncoder, output: Output) -> None:
        if not isinstance(output, Output):
            raise RuntimeError("Must pass Output")
        encoder.output = output
        with self._lock:
            self._encoders.append(encoder)

    def stop_encoder(self, encoder: JpegEncoder | None = None) -> None:
        with self._lock:
            if encoder is None:
                self._encoders.clear()
            else:
                self._encoders.remove(encoder)

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
            if STALL in self.camera.faults():
                threading.Event().wait()

    def close(self) -> None:
        self.stop()
        self.camera.acquired = False

    def _expose(self) -> None:
        scene = Scene(self._configuration["main"]["size"])
        period_s = self._configuration["controls"]["FrameDurationLimits"][0] / 1e6
        transform = self._configuration["transform"]
        while not self._stopping.wait(period_s - time.monotonic() % period_s):
            if {STALL, MISSING} & set(self.camera.faults()):
                continue
            time_us = round(self.camera.clock.monotonic() * 1e6)
            with self._lock:
                if self.post_callback:
                    self.post_callback(None)
                for encoder in self._encoders:
                    picture = scene.draw(self.camera.attitude())
                    if transform.hflip:
                        picture = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
                    if transform.vflip:
                        picture = picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
                    encoder.encode(picture, time_us)
