"""Following tags from frame to frame. Searching a whole frame takes longer than a frame lasts, so it is rare."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from control.body import Floats
from robot.vision.corners import Grey, fit_corners
from robot.vision.opencv import cv2
from robot.vision.tags import find_tags, tag_cells
from tools.tracking.video import VideoFrame

SEARCH_EVERY_S = 0.5  # while the robot's tag, or all the floor's, are missing
SEARCH_FLOOR_EVERY_S = 1.5  # while only some of the floor's are
LOOK_EVERY_S = 0.1  # near where a hidden floor tag should be
NEARBY_SIDES = 1.2  # how far round its last place a lost tag is looked for
REFIT_EVERY_S = 0.2
PATCH_PX = 24  # a floor tag is shrunk to about this for sliding
MOST_SLIDES, SLID_PX = 4, 0.2
MOST_CHANGE = 0.5  # of any of a patch's pixels, against their spread
COAST_S = 0.2  # how long a lost tag is taken to keep its speed


class TagsSeen(NamedTuple):
    time_s: float
    corners: dict[int, Floats]  # by id


class _Trail(NamedTuple):
    time_s: float
    corners: Floats
    speed_px_s: Floats


class _Patch:
    """A floor tag's picture when its corners were last fitted. For a few frames, it only moves as a whole."""

    def __init__(self, time_s: float, grey: Grey, corners: Floats) -> None:
        self.time_s, self._corners = time_s, corners
        self._shrink = max(1, int(np.ptp(corners, axis=0).min() / PATCH_PX))
        self._size = (1.1 * np.ptp(corners, axis=0) / self._shrink).astype(int)
        self._levels = self._cut(grey, np.zeros(2))
        slopes = np.array(np.gradient(self._levels)[::-1]).reshape(2, -1)
        self._solving = np.linalg.pinv(slopes.T)

    def slid(self, grey: Grey, expected: Floats) -> Floats | None:
        """The corners in another frame, by Lucas and Kanade's method. None if the tag does not look the same."""
        shift = (expected - self._corners).mean(axis=0)
        for _ in range(MOST_SLIDES):
            change = self._cut(grey, shift) - self._levels
            step = self._shrink * (self._solving @ change.ravel())
            shift -= step
            if np.abs(step).max() < SLID_PX:
                return self._corners + shift if np.abs(change).max() < MOST_CHANGE else None
        return None

    def _cut(self, grey: Grey, shift: Floats) -> Floats:
        """Shrunk, and with a mean of 0 and a spread of 1, since a phone keeps changing its exposure."""
        size, middle = self._size * self._shrink, self._corners.mean(axis=0) + shift
        cut = cv2.getRectSubPix(grey, size.tolist(), middle.tolist(), patchType=cv2.CV_32F)
        levels = cv2.GaussianBlur(
            cv2.resize(cut, self._size.tolist(), interpolation=cv2.INTER_AREA), (3, 3), 0
        )
        mean, spread = cv2.meanStdDev(levels)
        return np.asarray((levels - mean) / (spread + 1e-6), float)


class TagFollower:
    def __init__(self, robot_tag: int, floor_tags: Collection[int]) -> None:
        self.others: set[int] = set()  # ids that were seen, and are not in the tags file
        self._robot_tag, self._wanted = robot_tag, {robot_tag, *floor_tags}
        self._trails: dict[int, _Trail] = {}
        self._searched_s = -math.inf
        self._missed_s: dict[int, float] = {}
        self._patches: dict[int, _Patch] = {}

    def see(self, frame: VideoFrame) -> TagsSeen:
        time_s, grey = frame
        found = {}
        for tag in self._trails:
            if (corners := self._follow(tag, time_s, grey)) is not None:
                found[tag] = corners
        if len(found.keys() - {self._robot_tag}) < 3:  # so few place the camera only by their exact shapes
            self._patches.clear()
        is_urgent = self._robot_tag not in found or len(found) < 3
        due_s = self._searched_s + (SEARCH_EVERY_S if is_urgent else SEARCH_FLOOR_EVERY_S)
        if len(found) < len(self._wanted) and time_s >= due_s:
            self._searched_s, everything = time_s, find_tags(grey)
            self.others |= everything.keys() - self._wanted
            found = {tag: everything[tag] for tag in everything.keys() & self._wanted} | found
        self._remember(time_s, found)
        return TagsSeen(time_s, found)

    def _follow(self, tag: int, time_s: float, grey: Grey) -> Floats | None:
        """By the cheapest way that works: sliding its last picture, fitting its pattern, or looking round."""
        trail, patch = self._trails[tag], self._patches.get(tag)
        expected = trail.corners + trail.speed_px_s * min(time_s - trail.time_s, COAST_S)
        if (
            patch
            and time_s < patch.time_s + REFIT_EVERY_S
            and (slid := patch.slid(grey, expected)) is not None
        ):
            return slid
        corners = None
        if time_s < trail.time_s + COAST_S:
            corners = fit_corners(grey, tag_cells(tag), expected, quick=True)
        is_due = tag == self._robot_tag or time_s >= self._missed_s.get(tag, -math.inf) + LOOK_EVERY_S
        if corners is None and is_due and (corners := _look_near(grey, tag, expected)) is None:
            self._missed_s[tag] = time_s
        if corners is not None and tag != self._robot_tag:  # the robot's turns too quickly to be slid
            self._patches[tag] = _Patch(time_s, grey, corners)
        return corners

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
