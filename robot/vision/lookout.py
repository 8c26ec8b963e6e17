"""From the camera's pictures and the robot's statuses to `Sight`s for the core. It has no clock and no I/O."""

import math

import numpy as np

from control.body import Floats
from drivers.camera import Picture
from robot.link.messages import MOST_SEEN_TAGS, SeenTag, Sight, Status
from robot.settings.lens import usual_lens
from robot.settings.sections import Settings
from robot.vision.corners import Grey
from robot.vision.flow import WIDTH_PX, Flow, facing_x
from robot.vision.landmarks import seen_tag
from robot.vision.layout import wall_tags
from robot.vision.opencv import cv2
from robot.vision.poses import CameraPose, Poses
from robot.vision.tags import find_tags

FLOW_EVERY_S, LONGEST_FLOW_S, TAGS_EVERY_S = 0.2, 1.0, 1.0
STATUS_RATE_HZ = 20.0


class Lookout:
    def __init__(self, settings: Settings) -> None:
        """Raises InputError for a bad tags file, or a lens of another shape."""
        camera = settings.camera
        self.walls = wall_tags(camera)
        self._lens = camera.lens.scaled_to(*camera.size_px) if camera.lens else usual_lens(*camera.size_px)
        self._flow, self._poses = Flow(self._lens, settings.body.link_width_m / 2), Poses()
        self._last: tuple[float, Grey, CameraPose] | None = None
        self._speed_m_s, self._tags_s = 0.0, -math.inf

    @property
    def every_s(self) -> float | None:
        """How often it wants a picture now, if at all."""
        return FLOW_EVERY_S if self._watches_travel else TAGS_EVERY_S if self.walls else None

    @property
    def heard_s(self) -> float:
        """It can place a picture only up to this time."""
        return self._poses.statuses[-1].time_s if self._poses.statuses else -math.inf

    def hear(self, status: Status) -> None:
        self._poses.statuses.append(status)

    def see(self, picture: Picture) -> Sight | None:
        pose = self._poses.at(picture.time_s)
        tags_due = bool(self.walls) and picture.time_s > self._tags_s + TAGS_EVERY_S - FLOW_EVERY_S / 2
        whole = tags_due or self._lens.width_px < 2 * WIDTH_PX
        mode = cv2.IMREAD_GRAYSCALE if whole else cv2.IMREAD_REDUCED_GRAYSCALE_2
        if pose is None or (decoded := cv2.imdecode(np.frombuffer(picture.jpeg, np.uint8), mode)) is None:
            return None
        sight, grey = Sight(time_s=picture.time_s), np.asarray(decoded, np.uint8)
        if self._watches_travel:
            self._measure_travel(sight, self._flow.prepared(grey), pose)
        if tags_due:
            self._tags_s, sight.tags = picture.time_s, self._tags(grey, pose.to_world)
        return sight if sight.tags or sight.travel_m is not None else None

    @property
    def _watches_travel(self) -> bool:
        statuses = self._poses.statuses
        return bool(statuses and (drive := statuses[-1].drive) and drive.watched)

    def _measure_travel(self, sight: Sight, grey: Grey, pose: CameraPose) -> None:
        last, self._last = self._last, (sight.time_s, grey, pose)
        if not last:
            return
        over_s, before = sight.time_s - last[0], last[2]
        if not 0 < over_s < LONGEST_FLOW_S or pose.nose_m is None or before.nose_m is None:
            return
        to_floor = pose.to_floor
        to_floor = facing_x(to_floor @ (before.to_world + pose.to_world)) @ to_floor
        turns = to_floor @ before.to_world, to_floor @ pose.to_world
        # A body that curls draws its head back, and one that jostles thrusts it out.
        reach_m = to_floor @ (pose.nose_m - before.nose_m)
        # It looks for the spots as if the body went on as last seen, then as it believes, and then where they were.
        speeds_m_s = self._speed_m_s, pose.status.speed_m_s or 0.0
        for guess_m in (*(reach_m + np.array([each * over_s, 0, 0]) for each in speeds_m_s), np.zeros(3)):
            if (head_m := self._flow.travel_m((last[1], grey), turns, guess_m)) is not None:
                sight.travel_m, sight.over_s = head_m - reach_m.item(0), over_s
                self._speed_m_s = sight.travel_m / over_s
                return

    def _tags(self, grey: Grey, to_world: Floats) -> list[SeenTag]:
        to_level = facing_x(to_world) @ to_world
        found = find_tags(grey, self._lens, self.walls).items()
        seen = (seen_tag(tag, self.walls[tag], corners_px, self._lens, to_level) for tag, corners_px in found)
        return sorted(filter(None, seen), key=lambda tag: math.hypot(*tag.offset_m))[:MOST_SEEN_TAGS]
