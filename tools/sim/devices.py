"""The mock robot's devices, for a service or a bring-up tool in another process."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from drivers.imu.chip import I2c
from drivers.mock.lamp import BROKEN, MockLamp
from drivers.trouble import DeviceError, Fault, Trouble
from robot.errors import InputError, RunError
from robot.recorder.witness import Sighting, Witness
from robot.service.devices import Devices, Importer, runs_vision
from robot.settings.configuration import Configuration
from robot.settings.paths import Paths
from tools.sim.remote import RemoteI2c, RemoteRobot, is_serving

if TYPE_CHECKING:
    from PIL import Image

START_PATIENCE_S = 10.0
MOVING_LOOK_S, LIMP_LOOK_S = 0.05, 0.5  # between two sightings for the log
FAULTS_AGE_S = 0.25  # an idle camera should cost the mock robot next to nothing


class MockDevices(Devices):
    """The camera follows the mock robot's head, and it and the lamp suffer the faults injected there."""

    simulated = True

    def port(self, configuration: Configuration) -> str:
        return str(configuration.paths.mock_port)

    def open_i2c(self, configuration: Configuration) -> I2c:
        return RemoteI2c(configuration.paths)

    def camera_importer(self, configuration: Configuration) -> Importer:
        try:
            from drivers.mock.camera import MockCamera
            from drivers.mock.scene import Surroundings
        except ImportError as error:
            raise _without_extra(Fault.CAMERA_LIBRARY, "camera", error) from None
        watcher = _MockWatcher(configuration.paths)
        camera = MockCamera(watcher.attitude, watcher.faults)
        if runs_vision(configuration.settings.camera):
            with suppress(InputError):  # vision reports a missing OpenCV or a bad tags file
                camera.photographer = _photographer(configuration, watcher)
        if configuration.sim.scene and not camera.photographer:
            from robot.core.model import build_model  # late, as most mock robots stand on a bare floor
            from tools.sim.scenery.loading import scene_solids
            from tools.sim.scenery.tiles import scene_tiles

            tiles = scene_tiles(scene_solids(configuration.sim, build_model(configuration.settings).body))
            camera.surroundings = lambda: Surroundings(tiles, watcher.nose_m)
        return camera.import_module

    def lamp_importer(self, configuration: Configuration) -> Importer:
        watcher = _MockWatcher(configuration.paths)
        try:
            return MockLamp(lambda: BROKEN in watcher.faults()).import_module
        except ImportError as error:
            raise _without_extra(Fault.LAMP_FAILED, "lamp", error) from None

    def witness(self, configuration: Configuration) -> Witness:
        witness = Witness()
        threading.Thread(target=_keep_sight, args=(configuration.paths, witness), daemon=True).start()
        return witness


def devices_for(mock: bool) -> Devices:
    return MockDevices() if mock else Devices()


def _photographer(
    configuration: Configuration, watcher: "_MockWatcher"
) -> "Callable[[tuple[int, int]], Callable[[], Image.Image]]":
    """Vision would find the robot stuck before the plain backdrop, which is always as far away."""
    from PIL import Image

    from robot.vision.layout import wall_tags
    from tools.sim.optics.photographer import Photographer

    walls = wall_tags(configuration.settings.camera)

    def open_at(size_px: tuple[int, int]) -> Callable[[], Image.Image]:
        photographer = Photographer(configuration, walls, size_px)

        def photograph() -> Image.Image:
            attitude = watcher.attitude()
            return Image.fromarray(
                photographer.photograph(watcher.nose_m, attitude, time.monotonic(), grey=False)
            )

        return photograph

    return open_at


def _keep_sight(paths: Paths, witness: Witness) -> None:
    head_yaw_rad = 0.0
    while True:
        with suppress(RunError), RemoteRobot(paths) as robot:
            while True:
                state = robot.truth()
                head_yaw_rad += math.remainder(math.radians(state.head_deg[2]) - head_yaw_rad, math.tau)
                centre_m, heading_rad = complex(*state.centre_m), math.radians(state.heading_deg)
                witness.see(Sighting(time.monotonic(), centre_m, heading_rad, head_yaw_rad))
                time.sleep(MOVING_LOOK_S if any(servo.torque_on for servo in state.servos) else LIMP_LOOK_S)
        time.sleep(LIMP_LOOK_S)


def _without_extra(name: Fault, part: str, error: ImportError) -> DeviceError:
    remedy = (
        "Install snakebot with its `mock` extra (`pip install -e '.[mock]'` in the checkout), then restart"
    )
    return DeviceError(Trouble(name, part, f"its stand-in cannot be imported ({error})", remedy))


class _MockWatcher:
    """While the mock robot does not answer, what was last seen stands."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._lock = threading.Lock()
        self._robot: RemoteRobot | None = None
        self._head_deg = (0.0, 0.0, 0.0)
        self.nose_m = (0.0, 0.0, 0.03)
        self._faults: list[str] = []
        self._seen_s = -math.inf
        # A fault that is injected from the start must be known before the device is opened.
        deadline_s = time.monotonic() + START_PATIENCE_S
        while not is_serving(paths) and time.monotonic() < deadline_s:
            time.sleep(0.05)

    def attitude(self) -> tuple[float, float, float]:
        self._look()
        return self._head_deg

    def faults(self) -> list[str]:
        if time.monotonic() - self._seen_s > FAULTS_AGE_S:
            self._look()
        return self._faults

    def _look(self) -> None:
        with self._lock:
            try:
                self._robot = self._robot or RemoteRobot(self._paths)
                state = self._robot.truth()
                self._head_deg, self.nose_m, self._faults = state.head_deg, state.nose_m, list(state.faults)
            except RunError:
                self._robot = None
            self._seen_s = time.monotonic()
