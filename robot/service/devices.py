"""The factory from which each of the service's processes gets its devices."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any

from drivers.imu.chip import I2c, open_smbus
from robot.settings.configuration import Configuration
from robot.settings.sections import CameraSettings

Importer = Callable[[str], Any]


def runs_vision(camera: CameraSettings) -> bool:
    """Without OpenCV it is quietly left out, unless tags need it: it then says what is missing."""
    return camera.enabled and camera.vision and bool(camera.tags or importlib.util.find_spec("cv2"))


class Devices:
    """Gives the real ones. Whoever starts the service may hand it a subclass, which must hold no state."""

    simulated = False  # for logs and clients to tell; nothing in the firmware acts on it

    def port(self, configuration: Configuration) -> str:
        return configuration.settings.bus.port

    def open_i2c(self, configuration: Configuration) -> I2c:
        return open_smbus(configuration.settings.imu.bus)

    def camera_importer(self, configuration: Configuration) -> Importer:
        """With which the driver imports picamera2. This and the lamp's may raise DeviceError."""
        return importlib.import_module

    def lamp_importer(self, configuration: Configuration) -> Importer:
        return importlib.import_module
