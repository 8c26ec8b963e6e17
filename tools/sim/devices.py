"""Under `--mock`: a camera and a lamp that follow the mock robot's head, and the faults injected into it."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

from drivers.mock.lamp import BROKEN, MockLamp
from drivers.trouble import DeviceError, Trouble
from robot.errors import RunError
from robot.settings.paths import Paths
from tools.sim.remote import RemoteRobot, is_serving

START_PATIENCE_S = 10.0
FAULTS_AGE_S = 0.25  # an idle camera should cost the mock robot next to nothing


def camera(paths: Paths) -> Callable[[str], Any]:
    """What the driver imports in place of picamera2."""
    try:
        from drivers.mock.camera import MockCamera
    except ImportError as error:
        raise _without_extra("camera_library", "camera", error) from None
    onlooker = _Onlooker(paths)
    return MockCamera(onlooker.attitude, onlooker.faults).import_module


def lamp(paths: Paths) -> Callable[[str], Any]:
    """What the driver imports in place of gpiozero."""
    onlooker = _Onlooker(paths)
    try:
        return MockLamp(lambda: BROKEN in onlooker.faults()).import_module
    except ImportError as error:
        raise _without_extra("lamp_failed", "lamp", error) from None


def _without_extra(name: str, part: str, error: ImportError) -> DeviceError:
    remedy = "Install snakebot with its `mock` extra (`pip install '.[mock]'` in the checkout), then restart"
    return DeviceError(Trouble(name, part, f"its stand-in cannot be imported ({error})", remedy))


class _Onlooker:
    """While the mock robot does not answer, what was last seen stands."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._lock = threading.Lock()
        self._robot: RemoteRobot | None = None
        self._head_deg = (0.0, 0.0, 0.0)
        self._faults: list[str] = []
        self._seen_s = -math.inf
        # A fault that is injected from the start must be known before the device is opened.
        deadline_s = time.monotonic() + START_PATIENCE_S
        while not is_serving(paths) and time.monotonic() < deadline_s:
            time.sleep(0.05)

    def attitude(self) -> tuple[float, float, float]:
        self._look()
        roll, pitch, yaw = map(math.radians, self._head_deg)
        return roll, pitch, yaw

    def faults(self) -> list[str]:
        if time.monotonic() - self._seen_s > FAULTS_AGE_S:
            self._look()
        return self._faults

    def _look(self) -> None:
        with self._lock:
            try:
                self._robot = self._robot or RemoteRobot(self._paths)
                state = self._robot.truth()
                self._head_deg, self._faults = state.head_deg, list(state.faults)
            except RunError:
                self._robot = None
            self._seen_s = time.monotonic()
