"""The lamp's process. The lamp is off when it starts and when it leaves."""

import os
from contextlib import closing
from typing import Any

from drivers.lamp import LampDriver
from drivers.trouble import DeviceError
from robot.head.part import Absent, Condition, attend
from robot.link.connection import Connection
from robot.link.messages import Lamp
from robot.service.launch import Launch


class LampPart:
    def __init__(self, driver: LampDriver) -> None:
        self._driver = driver

    def tend(self) -> Condition:
        self._driver.tend()
        return {"level": self._driver.level}, self._driver.trouble

    def obey(self, command: Lamp) -> dict[str, Any]:
        self._driver.dim(command.level)
        if self._driver.trouble:
            raise DeviceError(self._driver.trouble)
        return {"level": self._driver.level}


def serve(launch: Launch) -> None:
    light, paths = launch.configuration.settings.light, launch.configuration.paths
    os.chdir(paths.socket.parent)  # lgpio makes a pipe in the working directory; this one is writable
    with Connection(paths.socket) as connection:
        try:
            library = launch.devices.lamp_importer(launch.configuration)
        except DeviceError as error:
            attend(connection, "lamp", Absent({"level": None}, error.trouble))
        with closing(LampDriver(light.pin, light.pwm_hz, library)) as driver:
            attend(connection, "lamp", LampPart(driver))
