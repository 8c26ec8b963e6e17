"""The head camera, through picamera2: JPEG frames with their times, and a plain account of any failure.

Any call into picamera2 may block for ever, as after a fault in the ribbon cable. So one thread makes them
all, in `tend`, and others only read `trouble` and `hung`, which never wait.
"""

import importlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from drivers.clock import Clock
from drivers.retry import Retry
from drivers.trouble import Fault, Trouble

QUALITY = 80
FRAME_PATIENCE_S = 3.0
START_UP_FRAMES = 7  # dropped by libcamera while the exposure settles
OPEN_PATIENCE_S = 30.0  # a small Pi takes many seconds over the import alone
CALL_PATIENCE_S = 3.0
CHECK_RIBBON = "Switch off, reseat the ribbon cable at both ends, and try `rpicam-hello --list-cameras`"


class Picture(NamedTuple):
    jpeg: bytes
    time_s: float  # when the sensor began to read it out, on the monotonic clock


class CameraDriver:
    def __init__(
        self,
        size_px: tuple[int, int],
        rate_hz: float,
        upside_down: bool,
        on_frame: Callable[[Picture], None],
        import_module: Callable[[str], Any] = importlib.import_module,
        clock: Clock = time,
    ) -> None:
        """`on_frame` runs on the encoder's thread and under its lock, so it must not wait for anything."""
        self.size_px = (size_px[0] // 2 * 2, size_px[1] // 2 * 2)  # the camera takes only even sizes
        self._rate_hz = rate_hz
        self._first_patience_s = FRAME_PATIENCE_S + START_UP_FRAMES / rate_hz
        self._upside_down = upside_down
        self._on_frame = on_frame
        self._import = import_module
        self._clock = clock
        self._retry = Retry(clock)
        self._device: Any = None
        self._encoder: Any = None
        self._failure: Trouble | None = None
        self._call: tuple[str, float] | None = None  # what picamera2 is doing, and by when it should be done
        self._frame_due_s = 0.0
        self._delivering = False  # a frame has come since it was opened
        self._stalled = False

    @property
    def running(self) -> bool:
        return self._delivering and self.trouble is None

    @property
    def hung(self) -> bool:
        """A call has not returned. It holds the camera, which only the end of this process will free."""
        return self._overdue_call() is not None

    @property
    def trouble(self) -> Trouble | None:
        if doing := self._overdue_call():
            return Trouble(Fault.CAMERA_HUNG, "camera", f"it stopped answering while {doing}", CHECK_RIBBON)
        return self._failure

    def tend(self, encode: bool) -> None:
        """Open the camera, reopen it if frames stop, and run the encoder while it is wanted."""
        try:
            if self._device is None:
                if self._retry.due():
                    self._open()
            elif self._clock.monotonic() > self._frame_due_s:
                self._handle_stall()
            elif self._delivering:
                self._failure, self._stalled = None, False
                self._retry.succeed()
                self._switch_encoder(encode)
        except Exception as error:  # picamera2 raises many kinds, which differ from version to version
            self._fail(_explain(error))
            self.close()

    def close(self) -> None:
        device, self._device, self._encoder = self._device, None, None
        if device is not None:
            with self._calling("closing"):
                for step in (device.stop_encoder, device.close):
                    with suppress(Exception):  # a broken camera may refuse; the next opening says so
                        step()
        self._delivering = self._stalled = False

    def _open(self) -> None:
        with self._calling("opening", OPEN_PATIENCE_S):
            try:
                picamera2, libcamera = self._import("picamera2"), self._import("libcamera")
            except Exception as error:
                self._fail(_explain_import(error))
                return
            if not picamera2.Picamera2.global_camera_info():
                remedy = f"{CHECK_RIBBON}; on a robot without one, set camera.enabled to false"
                self._fail(Trouble(Fault.CAMERA_MISSING, "camera", "none is connected", remedy))
                return
            self._device = device = picamera2.Picamera2()
            period_us = round(1e6 / self._rate_hz)
            controls: dict[str, Any] = {"FrameDurationLimits": (period_us, period_us)}
            if "AfMode" in device.camera_controls:  # unasked, the lens stays where it is
                controls["AfMode"] = libcamera.controls.AfModeEnum.Continuous
            device.configure(
                device.create_video_configuration(
                    main={"size": self.size_px},
                    sensor=self._widest_mode(device.sensor_modes),
                    controls=controls,
                    transform=libcamera.Transform(hflip=self._upside_down, vflip=self._upside_down),
                )
            )
            device.post_callback = self._note_frame
            device.start()
        self._frame_due_s = self._clock.monotonic() + self._first_patience_s

    def _widest_mode(self, modes: list[dict[str, Any]]) -> dict[str, Any]:
        """Left to itself, libcamera makes a small picture from the middle of the sensor."""

        def merit(mode: dict[str, Any]) -> tuple[float, ...]:
            (width, height), (_, _, field_width, field_height) = mode["size"], mode["crop_limits"]
            detail = min(1, width / self.size_px[0], height / self.size_px[1])
            return detail, min(mode["fps"], self._rate_hz), field_width * field_height, -width * height

        best = max((mode for mode in modes if "crop_limits" in mode), key=merit, default=None)
        return {"output_size": best["size"], "bit_depth": best["bit_depth"]} if best else {}

    def _note_frame(self, _request: object) -> None:
        self._frame_due_s = self._clock.monotonic() + FRAME_PATIENCE_S
        self._delivering = True

    def _handle_stall(self) -> None:
        """Say so first, and close only later: closing a stalled camera is the call most likely to hang."""
        if not self._stalled:
            self._stalled = True
            seen = f"no frame has come for {FRAME_PATIENCE_S if self._delivering else self._first_patience_s:.0f} s"
            self._fail(Trouble(Fault.CAMERA_STALLED, "camera", seen, CHECK_RIBBON))
        elif self._retry.due():
            self.close()

    def _switch_encoder(self, encode: bool) -> None:
        if encode and self._encoder is None:
            with self._calling("starting the encoder"):
                # Not MJPEGEncoder: a Pi 5 has no hardware for it, and its substitute holds frames back.
                encoder = self._import("picamera2.encoders").JpegEncoder(num_threads=1, q=QUALITY)
                self._device.start_encoder(encoder, self._output_for(encoder))
                self._encoder = encoder
        elif not encode and self._encoder is not None:
            with self._calling("stopping the encoder"):
                self._device.stop_encoder(self._encoder)
                self._encoder = None

    def _output_for(self, encoder: Any) -> Any:
        def pass_on(
            frame: bytes, keyframe: bool = True, timestamp: int = 0, *_newer_arguments: object
        ) -> None:
            # The encoder counts microseconds from its own first frame.
            self._on_frame(Picture(bytes(frame), (encoder.firsttimestamp + timestamp) / 1e6))

        output = self._import("picamera2.outputs").Output()
        output.outputframe = pass_on
        return output

    def _fail(self, trouble: Trouble) -> None:
        self._failure = trouble
        self._retry.fail()

    @contextmanager
    def _calling(self, doing: str, patience_s: float = CALL_PATIENCE_S) -> Iterator[None]:
        self._call = (doing, self._clock.monotonic() + patience_s)
        try:
            yield
        finally:
            self._call = None

    def _overdue_call(self) -> str | None:
        call = self._call
        return call[0] if call and self._clock.monotonic() > call[1] else None


def _explain_import(error: Exception) -> Trouble:
    if isinstance(error, ModuleNotFoundError) and error.name in ("picamera2", "libcamera"):
        remedy = "Run install-pi.sh, which takes it from apt, or set camera.enabled to false"
    elif "numpy" in str(error):
        remedy = "A numpy from pip hides the one that it was built for: `pip uninstall numpy`, then restart"
    else:
        remedy = "Run `sudo apt install --reinstall python3-picamera2`, then restart"
    return Trouble(Fault.CAMERA_LIBRARY, "camera", f"picamera2 cannot be imported ({error})", remedy)


def _explain(error: Exception) -> Trouble:
    remedy = "Close any other program that uses it, and check camera.width_px, height_px and rate_hz"
    return Trouble(Fault.CAMERA_FAILED, "camera", str(error.__cause__ or error).rstrip("."), remedy)
