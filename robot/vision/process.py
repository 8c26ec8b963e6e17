"""Vision's process: it takes pictures from the camera's, and sends the loop what it makes of them."""

import os
import signal
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NoReturn

from drivers.trouble import Fault, Trouble
from robot.errors import InputError
from robot.head.frames import FrameReader, frames_path
from robot.head.part import FROZEN_S, Absent, attend, ending_with_service
from robot.link.connection import Connection
from robot.link.messages import Report, Status, Subscribe
from robot.service.launch import Launch
from robot.settings.configuration import Configuration

if TYPE_CHECKING:
    from robot.vision.lookout import Lookout

NICENESS = 10  # the page and the recorder come first
IDLE_S, STATUS_WAIT_S = 0.1, 0.3
LENS_ASSUMED = Trouble(
    Fault.LENS_ASSUMED,
    "vision",
    "the lens has not been measured, so tags are ranged as by a Camera Module 3",
    "With any other camera, run `snakebot calibrate camera`",
)


def serve(launch: Launch) -> None:
    configuration = launch.configuration
    os.nice(NICENESS)
    with Connection(configuration.paths.socket) as connection:
        try:
            from robot.vision.lookout import STATUS_RATE_HZ, Lookout  # late: OpenCV may be missing
            from robot.vision.opencv import cv2

            lookout = Lookout(configuration.settings)
        except InputError as error:
            trouble = Trouble(
                Fault.VISION_FAILED, "vision", str(error).rstrip("."), "Mend that, then restart"
            )
            attend(connection, "vision", Absent({"state": "failed"}, trouble))
        cv2.setNumThreads(0)
        assumed = bool(lookout.walls) and configuration.settings.camera.lens is None
        with ending_with_service():
            data = {"state": "running", "wall_tags": len(lookout.walls)}
            connection.send(Report(part="vision", data=data, trouble=LENS_ASSUMED if assumed else None))
            connection.send(Subscribe(rate_hz=STATUS_RATE_HZ))
            _keep_watch(connection, lookout, configuration)


def _keep_watch(connection: Connection, lookout: "Lookout", configuration: Configuration) -> NoReturn:
    share, path = configuration.settings.camera.vision_share, frames_path(configuration.paths.socket)
    while True:
        _listen(connection, lookout, time.monotonic() + IDLE_S)
        if not lookout.every_s:
            continue
        # Only while it is connected does the camera encode. One that is broken says so itself.
        with suppress(OSError), closing(FrameReader(path)) as frames:
            used_s = time.process_time()
            while every_s := lookout.every_s:
                began_s, picture = time.monotonic(), frames.newest()
                _listen(connection, lookout, time.monotonic() + STATUS_WAIT_S, picture.time_s)
                if sight := lookout.see(picture):
                    connection.send(sight)
                before_s, used_s = used_s, time.process_time()
                _listen(connection, lookout, began_s + max(every_s, (used_s - before_s) / share))


def _listen(
    connection: Connection, lookout: "Lookout", until_s: float, needed_s: float = float("inf")
) -> None:
    """Pass on statuses until then, or until one is later than `needed_s`."""
    signal.alarm(FROZEN_S)
    while lookout.heard_s < needed_s and (left_s := until_s - time.monotonic()) > 0:
        if isinstance(message := connection.receive(left_s), Status):
            lookout.hear(message)
