"""The robot's track: from a whole video, or frame by frame from a live one."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from robot.errors import InputError, RunError
from robot.vision.layout import read_layout
from tools.tracking.follower import TagFollower, TagsSeen
from tools.tracking.locator import RobotLocator, TrackPoint
from tools.tracking.survey import FEWEST_FLOOR_TAGS, MOST_FLOOR_TAGS, FloorSurvey, survey_floor
from tools.tracking.video import VideoFrame

MOST_FRAMES = 200_000  # the corners of every frame wait in memory, until the lens is known
LIVE_VIEWS = 10  # frames with the robot and the floor in them, from which a webcam's lens is found
LIVE_PATIENCE_S = 30.0
HEADER = "time_s,x_m,y_m,heading_deg\n"

TimedPoint = tuple[float, TrackPoint | None]


def csv_line(time_s: float, point: TrackPoint | None) -> str:
    return f"{time_s:.4f}," + ("{:z.4f},{:z.4f},{:z.2f}\n".format(*point) if point else ",,\n")


class VideoTracker:
    """For one video. Its counts and its `survey` are there once a track has been taken."""

    survey: FloorSurvey

    def __init__(self, tags_file: Path) -> None:
        layout = read_layout(tags_file)
        if layout.robot is None:
            raise InputError(f"{tags_file}: robot: is missing; add `robot: {{tag: 0, height_m: 0.06}}`.")
        if not FEWEST_FLOOR_TAGS <= len(layout.floor) <= MOST_FLOOR_TAGS:
            raise InputError(
                f"{tags_file}: floor: lists {len(layout.floor)} tags; tracking takes from {FEWEST_FLOOR_TAGS} "
                f"to {MOST_FLOOR_TAGS}, and is best with four or more round the robot's way."
            )
        self.robot, self.floor = layout.robot, layout.floor
        self.frames = self.sighted = self.located = 0
        self._follower = TagFollower(self.robot.tag, self.floor)
        self._ever_seen: set[int] = set()
        self._size_px = (0, 0)

    def whole(self, frames: Iterable[VideoFrame]) -> list[TimedPoint]:
        """A point for each frame. The lens is found from all of them."""
        seen = []
        for frame in frames:
            if self.frames == MOST_FRAMES:
                raise InputError(f"The video is over the limit of {MOST_FRAMES:,} frames; cut it in parts.")
            seen.append(self._see(frame))
        if not self.sighted or not any(map(self._shows_floor, seen)):
            raise self._not_seen()
        locator = self._locator(seen)
        track = [(one.time_s, locator.locate(one)) for one in seen]
        times_s = [one.time_s for one in seen]
        for stretch_s in locator.doubted_s:
            for at in range(*np.searchsorted(times_s, stretch_s)):
                track[at] = (times_s[at], None)
        self.located = sum(point is not None for _, point in track)
        if not self.located:
            raise RunError("The robot's tag was never seen together with enough of the floor's to place it.")
        return track

    def live(self, frames: Iterable[VideoFrame]) -> Iterator[TimedPoint]:
        """A point for each frame as it comes. The first few give the lens, and no point."""
        opening: list[TagsSeen] = []
        locator, first_s = None, math.inf
        for frame in frames:
            seen, first_s = self._see(frame), min(first_s, frame.time_s)
            if locator is None and self.robot.tag in seen.corners and self._shows_floor(seen):
                opening.append(seen)
                locator = self._locator(opening) if len(opening) == LIVE_VIEWS else None
            elif locator is None and frame.time_s - first_s > LIVE_PATIENCE_S:
                break
            point = locator.locate(seen) if locator else None
            self.located += point is not None
            yield frame.time_s, point
        if locator is None:
            raise self._not_seen()

    def _see(self, frame: VideoFrame) -> TagsSeen:
        seen = self._follower.see(frame)
        self._size_px = frame.grey.shape[::-1]
        self._ever_seen |= seen.corners.keys()
        self.frames += 1
        self.sighted += self.robot.tag in seen.corners
        return seen

    def _shows_floor(self, seen: TagsSeen) -> bool:
        return len(seen.corners.keys() & self.floor.keys()) >= FEWEST_FLOOR_TAGS

    def _locator(self, seen: list[TagsSeen]) -> RobotLocator:
        self.survey = survey_floor(seen, self.floor, self.robot, *self._size_px)
        return RobotLocator(self.survey, self.floor, self.robot)

    def _not_seen(self) -> RunError:
        ids = ", ".join(map(str, sorted(self._ever_seen | self._follower.others)))
        if not ids:
            return RunError(
                "No tag was seen. Each must be an AprilTag 36h11 with its white margin, at least 25 pixels "
                "wide, and the picture must not be mirrored."
            )
        if not self.sighted:
            return RunError(f"The robot's tag, {self.robot.tag}, was never seen. Those seen were {ids}.")
        return RunError(
            f"{FEWEST_FLOOR_TAGS} of the floor's tags must be in view together for a while, and never were. "
            f"The tags seen were {ids}."
        )
