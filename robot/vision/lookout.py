"""From the camera's pictures and the robot's statuses to `Sight`s for the core. It has no clock and no I/O."""

import bisect
import math
from collections import deque

import numpy as np

from control.body import Floats
from control.estimation.attitude import rotate
from drivers.camera import Picture
from drivers.imu.mounting import chip_to_head
from robot.link.messages import MOST_SEEN_TAGS, SeenTag, Sight, Status
from robot.settings.lens import usual_lens
from robot.settings.sections import Settings
from robot.vision.corners import Grey
from robot.vision.flow import WIDTH_PX, Flow, Glimpse, facing_x
from robot.vision.landmarks import seen_tag
from robot.vision.layout import wall_tags
from robot.vision.opencv import cv2
from robot.vision.tags import find_tags

FLOW_EVERY_S, TAGS_EVERY_S = 0.2, 1.0
STATUS_RATE_HZ, KEPT_STATUSES, LONGEST_GAP_S = 20.0, 100, 0.3
LONGEST_FLOW_S = 1.0
CAMERA_TO_HEAD = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


class Lookout:
    def __init__(self, settings: Settings) -> None:
        """Raises InputError for a bad tags file, or a lens of another shape."""
        camera = settings.camera
        size_px = camera.size_px
        self.walls = wall_tags(camera)
        self._lens = camera.lens.scaled_to(*size_px) if camera.lens else usual_lens(*size_px)
        self._flow = Flow(self._lens, settings.body.link_width_m / 2)
        self._statuses: deque[Status] = deque(maxlen=KEPT_STATUSES)
        self._last: tuple[float, Glimpse] | None = None
        self._speed_m_s = 0.0
        self._tags_s = -math.inf

    @property
    def every_s(self) -> float | None:
        """How often it wants a picture now, if at all."""
        return FLOW_EVERY_S if self._watches_travel else TAGS_EVERY_S if self.walls else None

    @property
    def heard_s(self) -> float:
        """It can place a picture only up to this time."""
        return self._statuses[-1].time_s if self._statuses else -math.inf

    def hear(self, status: Status) -> None:
        self._statuses.append(status)

    def see(self, picture: Picture) -> Sight | None:
        after = bisect.bisect_left(self._statuses, picture.time_s, key=lambda status: status.time_s)
        if not 0 < after < len(self._statuses):
            return None
        status = self._statuses[after]
        to_world = _to_world(self._statuses[after - 1], status, picture.time_s)
        tags_due = bool(self.walls) and picture.time_s > self._tags_s + TAGS_EVERY_S - FLOW_EVERY_S / 2
        whole = tags_due or self._lens.width_px < 2 * WIDTH_PX
        mode = cv2.IMREAD_GRAYSCALE if whole else cv2.IMREAD_REDUCED_GRAYSCALE_2
        if to_world is None or (decoded := cv2.imdecode(np.frombuffer(picture.jpeg, np.uint8), mode)) is None:
            return None
        sight, grey = Sight(time_s=picture.time_s), np.asarray(decoded, np.uint8)
        if self._watches_travel:
            self._measure_travel(sight, Glimpse(self._flow.prepared(grey), to_world), status)
        if tags_due:
            self._tags_s, sight.tags = picture.time_s, self._tags(grey, to_world)
        return sight if sight.tags or sight.travel_m is not None else None

    @property
    def _watches_travel(self) -> bool:
        return bool(self._statuses and (drive := self._statuses[-1].drive) and drive.watched)

    def _measure_travel(self, sight: Sight, glimpse: Glimpse, status: Status) -> None:
        last, self._last = self._last, (sight.time_s, glimpse)
        if (
            not last
            or not 0 < (over_s := sight.time_s - last[0]) < LONGEST_FLOW_S
            or status.heading_deg is None
        ):
            return
        # The floor is the plane that the body lies in, which need not be level.
        body_deg = status.roll_deg or 0.0, -(status.pitch_deg or 0.0), status.heading_deg
        to_floor = np.reshape(chip_to_head(body_deg), (3, 3)).T
        # It looks where the spots would be at the speed last seen, or else at the one that the robot believes.
        for speed_m_s in dict.fromkeys((self._speed_m_s, status.speed_m_s or 0.0, 0.0)):
            if (travel_m := self._flow.travel_m(last[1], glimpse, to_floor, speed_m_s * over_s)) is not None:
                sight.travel_m, sight.over_s, self._speed_m_s = travel_m, over_s, travel_m / over_s
                return

    def _tags(self, grey: Grey, to_world: Floats) -> list[SeenTag]:
        to_level = facing_x(to_world) @ to_world
        found = find_tags(grey, self._lens, self.walls).items()
        seen = (seen_tag(tag, self.walls[tag], corners_px, self._lens, to_level) for tag, corners_px in found)
        return sorted(filter(None, seen), key=lambda tag: math.hypot(*tag.offset_m))[:MOST_SEEN_TAGS]


def _to_world(before: Status, after: Status, time_s: float) -> Floats | None:
    """What turns the camera's rays into the world's, at a time between two statuses."""
    if before.attitude is None or after.attitude is None or after.time_s - before.time_s > LONGEST_GAP_S:
        return None
    first, second = np.array(before.attitude), np.array(after.attitude)
    share = (time_s - before.time_s) / (after.time_s - before.time_s)
    between = (1 - share) * first + math.copysign(share, first @ second) * second
    w, x, y, z = (between / np.linalg.norm(between)).tolist()
    return np.array([rotate((w, x, y, z), tuple(axis)) for axis in CAMERA_TO_HEAD.T.tolist()]).T
