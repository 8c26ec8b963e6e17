"""From the tags in each frame to where the camera is, and from that to the robot's tag."""

import math
from typing import NamedTuple

import numpy as np

from control.body import Floats
from robot.vision.layout import FloorTag, RobotTag
from robot.vision.projection import to_rays
from tools.tracking.follower import TagsSeen
from tools.tracking.geometry import NUDGE, level_tag, rays_to, settle, tag_corners
from tools.tracking.survey import TILT_RAD, FloorSurvey, first_pose

# Pixels here are those of a picture 1920 wide, or its own if it is smaller.
CORNER_PX = 0.15
STILL_PX = 0.3  # the camera has not moved while the floor's tags stay this near where they were
TRIPOD_S = 1.0  # after so long it is trusted to stay, even with all of them hidden
HAND_M_S, HAND_RAD_S = 0.1, 0.5  # how fast a camera may move otherwise
MOST_MISFIT_PX = 1.5
MOST_DOUBT_M = 0.004  # one standard deviation; a place that is less sure is not given


class TrackPoint(NamedTuple):
    x_m: float
    y_m: float
    heading_deg: float


class _Stand(NamedTuple):
    """The camera's pose, as it was last solved."""

    pose: Floats
    covariance: Floats
    rays: dict[int, Floats]  # to the corners that it was solved from
    misfit_px: float


class RobotLocator:
    """Give it the frames in order."""

    def __init__(self, survey: FloorSurvey, floor: dict[int, FloorTag], robot: RobotTag) -> None:
        # The stretches with no floor tag in view, after which the camera turned out to have moved.
        self.doubted_s: list[tuple[float, float]] = []
        self._hidden_since_s: float | None = None
        self._survey, self._floor, self._robot = survey, floor, robot
        self._stand: _Stand | None = None
        self._moved_s = self._confirmed_s = 0.0
        lens = survey.lens
        self._pixel = max(lens.width_px, lens.height_px, 1920) / 1920 / lens.focal_px[0]  # as a ray
        # In the hand, a rolling shutter skews whole tags, which the survey's misfit shows.
        self._usual_misfit_px = max(3 * survey.misfit_px / lens.focal_px[0] / self._pixel, STILL_PX)
        self._corner = CORNER_PX * self._pixel

    def locate(self, seen: TagsSeen) -> TrackPoint | None:
        """None if the robot's tag is not seen, or the floor's do not place the camera well enough."""
        pixels = np.reshape(list(seen.corners.values()), (-1, 4, 2))
        rays = dict(zip(seen.corners, to_rays(self._survey.lens, pixels), strict=True))
        stand = self._camera(seen.time_s, {tag: rays[tag] for tag in rays if tag in self._survey.corners_m})
        if stand is None or self._robot.tag not in rays:
            return None
        corners, height_m = rays[self._robot.tag], self._robot.height_m
        level = level_tag(stand.pose, corners, height_m)

        def misses(trials: Floats) -> Floats:
            # Its height is left free here, so that a wrong size or a lifted link does not pass for a tilt.
            shown = rays_to(stand.pose, tag_corners(trials, self._survey.robot_size_m))
            return np.hstack([(shown - corners).reshape(-1, 8) / self._corner, trials[:, 4:] / TILT_RAD])

        pose, _ = settle(misses, level)
        if not np.abs(misses(pose[None])).max() < MOST_MISFIT_PX / CORNER_PX:  # something covers a corner
            return None
        # The centre's ray is known far better than its distance, so it is followed to the stated height.
        ray_m = pose[:3] - stand.pose[3:]
        place = pose[:3] + ray_m * (height_m - pose[2]) / ray_m[2]
        if not self._doubt_m(stand, place) < MOST_DOUBT_M:
            return None
        return TrackPoint(float(place[0]), float(place[1]), math.degrees(math.remainder(pose[3], math.tau)))

    def _camera(self, time_s: float, rays: dict[int, Floats]) -> _Stand | None:
        stand = self._stand
        if not rays:
            if self._hidden_since_s is None:
                self._hidden_since_s = time_s
            return stand if self._confirmed_s - self._moved_s >= TRIPOD_S else None
        has_moved = stand is None or not self._is_still(stand, rays)
        if has_moved and self._hidden_since_s is not None:
            self.doubted_s.append((self._hidden_since_s, time_s))
        self._hidden_since_s = None
        if stand is None and len(rays) < 2:  # one tag does not show which way the floor's axes run
            return None
        if stand is None or has_moved or len(rays) > len(stand.rays):
            self._moved_s = time_s if has_moved else self._moved_s
            if (stand := self._solved(rays, time_s - self._confirmed_s)) is None:
                return None
        self._stand, self._confirmed_s = stand, time_s
        return stand

    def _is_still(self, stand: _Stand, rays: dict[int, Floats]) -> bool:
        shifts = [np.abs(rays[tag] - stand.rays[tag]).mean() for tag in rays.keys() & stand.rays.keys()]
        if not shifts:
            return self._misfit_px(stand.pose, rays) < MOST_MISFIT_PX
        # If only one has moved, it was kicked or partly covered.
        return bool(sorted(shifts)[-2 if len(shifts) > 2 else -1] < STILL_PX * self._pixel)

    def _solved(self, rays: dict[int, Floats], since_s: float) -> _Stand | None:
        """A tag that was kicked or partly covered is left out, if it is plain which one that is."""
        whole = self._from_last_or_afresh(rays, since_s)
        if whole.misfit_px > self._usual_misfit_px and len(rays) > 2:
            fewer = ({tag: rays[tag] for tag in rays if tag != out} for out in rays)
            stands = (self._from_last_or_afresh(chosen, since_s) for chosen in fewer)
            best, second, *_ = sorted(stands, key=lambda stand: stand.misfit_px)
            if best.misfit_px < min(self._usual_misfit_px, second.misfit_px / 2):
                return best
        return whole if whole.misfit_px < MOST_MISFIT_PX else None

    def _from_last_or_afresh(self, rays: dict[int, Floats], since_s: float) -> _Stand:
        stands = []
        if last := self._stand:
            reach = np.repeat([HAND_RAD_S, HAND_M_S], 3) * max(since_s, 0.01)
            stands.append(self._fitted(rays, last.pose, last.covariance + np.diag(reach**2)))
        if not stands or (stands[0].misfit_px > MOST_MISFIT_PX and len(rays) > 1):
            stands.append(self._fitted(rays, first_pose(rays, self._floor)[0], np.eye(6)))
        return min(stands, key=lambda stand: stand.misfit_px)

    def _fitted(self, rays: dict[int, Floats], expected: Floats, covariance: Floats) -> _Stand:
        weights = np.linalg.inv(np.linalg.cholesky(covariance)).T
        points_m = np.vstack([self._survey.corners_m[tag] for tag in rays])
        seen = np.vstack(list(rays.values()))

        def misses(trials: Floats) -> Floats:
            shown = (rays_to(trials, points_m) - seen).reshape(len(trials), -1)
            return np.hstack([shown / (self._usual_misfit_px * self._pixel), (trials - expected) @ weights])

        pose, covariance = settle(misses, expected)
        return _Stand(pose, covariance, rays, self._misfit_px(pose, rays))

    def _misfit_px(self, pose: Floats, rays: dict[int, Floats]) -> float:
        """Of the tag that fits worst."""
        misses = rays_to(pose, np.array([self._survey.corners_m[tag] for tag in rays])) - list(rays.values())
        return float(np.sqrt((misses**2).mean(axis=(1, 2)).max()) / self._pixel)

    def _doubt_m(self, stand: _Stand, place_m: Floats) -> float:
        """How unsure the camera's pose makes a place on the floor."""
        poses, points_m = np.tile(stand.pose, (9, 1)), np.tile(place_m, (9, 1, 1))
        poses[1:7] += NUDGE * np.eye(6)
        points_m[7:, 0, :2] += NUDGE * np.eye(2)
        rays = rays_to(poses, points_m)[:, 0]
        slopes = (rays[1:] - rays[0]) @ np.linalg.pinv(rays[7:] - rays[0])
        return math.sqrt(np.trace(slopes[:6].T @ stand.covariance @ slopes[:6]))
