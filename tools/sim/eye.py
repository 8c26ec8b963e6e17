"""The camera and vision of a simulation, on its clock."""

from collections import deque

from drivers.camera import QUALITY, Picture
from robot.link.messages import Sight, Status
from robot.settings.configuration import Configuration
from robot.vision.lookout import STATUS_RATE_HZ, Lookout
from robot.vision.opencv import cv2
from tools.sim.optics.photographer import Photographer
from tools.sim.rig import Rig

_ROUNDING_S = 1e-6


class Eye:
    def __init__(self, configuration: Configuration, rig: Rig) -> None:
        """Raises InputError."""
        camera = configuration.settings.camera
        self._lookout, self._rig = Lookout(configuration.settings), rig
        self._configuration = configuration
        self._photographer: Photographer | None = None
        self._frame_s, self._delay_s = 1 / camera.rate_hz, configuration.sim.camera.delay_s
        self._pictures: deque[Picture] = deque()
        self.status_due_s = self._picture_due_s = 0.0

    def look(self, status: Status) -> list[Sight]:
        """Give it a status whenever one is due."""
        lookout, now_s, pictures = self._lookout, self._rig.time_s, self._pictures
        self.status_due_s = status.time_s + 1 / STATUS_RATE_HZ - _ROUNDING_S
        lookout.hear(status)
        if lookout.every_s and now_s >= self._picture_due_s:
            self._picture_due_s = now_s + max(lookout.every_s, self._frame_s) - 0.5 / STATUS_RATE_HZ
            pictures.append(self.picture())
        if pictures and pictures[0].time_s + self._delay_s < status.time_s:
            return list(filter(None, [lookout.see(pictures.popleft())]))
        return []

    def picture(self) -> Picture:
        rig = self._rig
        # Late, since it takes a while to make, and many drives need no picture.
        self._photographer = self._photographer or Photographer(
            self._configuration, self._lookout.walls, self._configuration.settings.camera.size_px
        )
        grey = self._photographer.photograph(
            rig.world.nose_m(), rig.head_attitude_deg(), rig.time_s, grey=True
        )
        return Picture(
            cv2.imencode(".jpg", grey, (cv2.IMWRITE_JPEG_QUALITY, QUALITY))[1].tobytes(), rig.time_s
        )
