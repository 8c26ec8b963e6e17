"""Following tags from frame to frame. Searching a whole frame takes longer than a frame lasts, so it is rare."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from control.body import Floats
from robot.vision.corners import Grey, fit_corners
from robot.vision.tags import find_tags, tag_cells
from tools.tracking.video import VideoFrame

SEARCH_EVERY_S = 0.5  # while the robot's tag, or all the floor's, are missing
SEARCH_FLOOR_EVERY_S = 1.5  # while only some of the floor's are
LOOK_EVERY_S = 0.1  # near where a hidden floor tag should be
NEARBY_SIDES = 1.2  # how far round its last place a lost tag is looked for
COAST_S = 0.2  # how long a lost tag is taken to keep its speed


class TagsSeen(NamedTuple):
    time_s: float
    corners: dict[int, Floats]  # by id


class _Trail(NamedTuple):
    time_s: float
    corners: Floats
    speed_px_s: Floats


class TagFollower:
    def __init__(self, robot_tag: int, floor_tags: Collection[int]) -> None:
        self.others: set[int] = set()  # ids that were seen, and are not in the tags file
        self._robot_tag, self._wanted = robot_tag, {robot_tag, *floor_tags}
        self._trails: dict[int, _Trail] = {}
        self._searched_s = -math.inf
        self._looked_s: dict[int, float] = {}

    def see(self, frame: VideoFrame) -> TagsSeen:
        time_s, grey = frame
        found = {}
        for tag, trail in self._trails.items():
            expected = trail.corners + trail.speed_px_s * min(time_s - trail.time_s, COAST_S)
            corners = (
                fit_corners(grey, tag_cells(tag), expected, quick=True)
                if time_s - trail.time_s < COAST_S
                else None
            )
            if corners is None and (
                tag == self._robot_tag or time_s >= self._looked_s.get(tag, -math.inf) + LOOK_EVERY_S
            ):
                corners = _look_near(grey, tag, expected)
                self._looked_s[tag] = time_s if corners is None else -math.inf
            if corners is not None:
                found[tag] = corners
        is_urgent = self._robot_tag not in found or len(found) < 3
        due_s = self._searched_s + (SEARCH_EVERY_S if is_urgent else SEARCH_FLOOR_EVERY_S)
        if len(found) < len(self._wanted) and time_s >= due_s:
            self._searched_s, everything = time_s, find_tags(grey)
            self.others |= everything.keys() - self._wanted
            found = {tag: everything[tag] for tag in everything.keys() & self._wanted} | found
        self._remember(time_s, found)
        return TagsSeen(time_s, found)

    def _remember(self, time_s: float, found: dict[int, Floats]) -> None:
        shifts = []
        for tag, corners in found.items():
            before, speed = self._trails.get(tag), np.zeros((4, 2))
            if before and 0 < time_s - before.time_s < COAST_S:
                speed = (corners - before.corners) / (time_s - before.time_s)
                shifts += [(corners - before.corners).mean(axis=0)] * (tag != self._robot_tag)
            self._trails[tag] = _Trail(time_s, corners, speed)
        # A hidden floor tag moves through the picture with the others.
        for tag in self._trails.keys() - found.keys() - {self._robot_tag} if shifts else ():
            before = self._trails[tag]
            self._trails[tag] = _Trail(
                before.time_s, before.corners + np.mean(shifts, axis=0), np.zeros((4, 2))
            )


def _look_near(grey: Grey, tag: int, expected: Floats) -> Floats | None:
    reach = NEARBY_SIDES * np.linalg.norm(expected[0] - expected[2]) / math.sqrt(2)
    left, top = np.maximum(expected.min(axis=0) - reach, 0).astype(int)
    right, bottom = np.maximum(expected.max(axis=0) + reach, 0).astype(int)
    nearby = grey[top:bottom, left:right]
    corners = find_tags(nearby, wanted=[tag]).get(tag) if min(nearby.shape) > reach else None
    return None if corners is None else corners + np.array([left, top])
