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
from drivers.mock.scene import Attitude, Scene, Surroundings

MISSING, BUSY, NUMPY, STALL = "camera-missing", "camera-busy", "camera-numpy", "camera-stall"
SENSOR_PX = 4608, 2592  # of a Camera Module 3, like the modes
MOST_PIXELS = SENSOR_PX[0] * SENSOR_PX[1]
MODES: list[dict[str, Any]] = [
    {"size": (1536, 864), "bit_depth": 10, "fps": 120.13, "crop_limits": (768, 432, 3072, 1728)},
    {"size": (2304, 1296), "bit_depth": 10, "fps": 56.03, "crop_limits": (0, 0, *SENSOR_PX)},
    {"size": SENSOR_PX, "bit_depth": 10, "fps": 14.35, "crop_limits": (0, 0, *SENSOR_PX)},
]
_DROPPED_AT_START = 7
_FOCUS = SimpleNamespace(Manual=0, Auto=1, Continuous=2)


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
        self.surroundings: Callable[[], Surroundings | None] = lambda: None
        # Given the size, this makes what takes finer pictures than `Scene` does.
        self.photographer: Callable[[tuple[int, int]], Callable[[], Image.Image]] | None = None
        self.faults = faults
        self.clock = clock
        self.acquired = False
        self.has_autofocus = True
        self.focusing = False
        self.mode = MODES[0]

    def import_module(self, name: str) -> Any:
        if name == "picamera2" and NUMPY in self.faults():
            raise ValueError("numpy.dtype size changed, may indicate binary incompatibility")
        return {
            "picamera2": SimpleNamespace(Picamera2=type("Picamera2", (_Picamera2,), {"camera": self})),
            "picamera2.encoders": SimpleNamespace(JpegEncoder=JpegEncoder),
            "picamera2.outputs": SimpleNamespace(Output=Output),
            "libcamera": SimpleNamespace(Transform=Transform, controls=SimpleNamespace(AfModeEnum=_FOCUS)),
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
        self.sensor_modes = MODES
        self.camera_controls = {"FrameDurationLimits": (8333, 10**8, None)} | (
            {"AfMode": (0, 2, 0)} if self.camera.has_autofocus else {}
        )
        self.post_callback: Callable[[object], None] | None = None
        self._configuration: dict[str, Any] = {}
        self._encoders: list[JpegEncoder] = []
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._expose, daemon=True)

    def create_video_configuration(
        self,
        main: dict[str, Any],
        controls: dict[str, Any],
        transform: Transform,
        sensor: dict[str, Any] | None = None,
    ) -> dict[str, Any]:
        return {"main": main, "controls": controls, "transform": transform, "sensor": sensor or {}}

    def configure(self, configuration: dict[str, Any]) -> None:
        width, height = configuration["main"]["size"]
        if self._thread.is_alive():
            raise RuntimeError("Camera must be stopped before configuring")
        if width % 2 or height % 2:
            raise RuntimeError("width and height should be even")
        if width * height > MOST_PIXELS:
            raise OSError(12, "Cannot allocate memory")
        for name in configuration["controls"].keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        least_width, least_height = configuration["sensor"].get("output_size", (width, height))
        fitting = (
            mode for mode in MODES if mode["size"][0] >= least_width and mode["size"][1] >= least_height
        )
        self.camera.mode = next(fitting, MODES[-1])
        self.camera.focusing = configuration["controls"].get("AfMode") == _FOCUS.Continuous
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
        width, height = self._configuration["main"]["size"]
        _, _, field_width, field_height = self.camera.mode["crop_limits"]
        # The mode's field is cut to the picture's shape.
        scene = Scene((width, height), min(field_width, field_height * width / height) / SENSOR_PX[0])
        photograph = self.camera.photographer and self.camera.photographer((width, height))
        exposed = 0
        period_s = self._configuration["controls"]["FrameDurationLimits"][0] / 1e6
        transform = self._configuration["transform"]
        while not self._stopping.wait(period_s - time.monotonic() % period_s):
            exposed += 1
            if exposed <= _DROPPED_AT_START or {STALL, MISSING} & set(self.camera.faults()):
                continue
            time_us = round(self.camera.clock.monotonic() * 1e6)
            with self._lock:
                if self.post_callback:
                    self.post_callback(None)
                for encoder in self._encoders:
                    picture = (
                        photograph()
                        if photograph
                        else scene.draw(self.camera.attitude(), self.camera.surroundings())
                    )
                    if transform.hflip:
                        picture = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
                    if transform.vflip:
                        picture = picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
                    encoder.encode(picture, time_us)
