"""Finding an unknown lens, and how the floor's tags lie, from a few frames of the video itself.

This is a bundle adjustment. The tags' centres give the perspective, their shapes the distortion, and the size
of the robot's tag, which is nearer, gives the camera's height when it looks straight down. Whatever the tags
file states may be a little off, so each of those numbers is fitted too, within how well people measure it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from control.body import Floats
from robot.errors import InputError
from robot.settings.lens import Lens
from robot.vision.layout import CORNERS, FloorTag, RobotTag
from robot.vision.opencv import cv2
from robot.vision.projection import to_pixels, to_rays
from tools.tracking.follower import TagsSeen
from tools.tracking.geometry import NUDGE, camera_pose, level_tag, rays_to, tag_corners

FEWEST_FLOOR_TAGS, MOST_FLOOR_TAGS = 3, 60
VIEWS = 20
MOST_STEPS = 60
CORNER_PX = 0.1  # the error that stays when a corner is seen again and again
TILT_RAD = math.radians(5)  # of the robot's tag
TAPE_M, HEIGHT_M = 0.002, 0.002
# The spreads of: the focal length's logarithm; the centre, in picture widths; k1 and k2; the printer's scale;
# and how far the robot's tag differs from that.
SPREADS = np.array([0.5, 0.01, 0.01, 0.15, 0.15, 0.01, 0.003])
MOST_MISFIT, MOST_SHIFT_M, MOST_SCALE = 1 / 1920, 0.015, 0.04  # the first in picture widths


@dataclass(frozen=True)
class FloorSurvey:
    lens: Lens
    corners_m: dict[int, Floats]  # of each floor tag that was seen, 4 × 3
    robot_size_m: float
    camera: Floats  # its pose in the best view
    misfit_px: float
    shift_m: float  # the furthest that a floor tag is from its stated place
    scale: float  # of the tags, against their stated size


def survey_floor(
    seen: Sequence[TagsSeen], floor: dict[int, FloorTag], robot: RobotTag, width_px: int, height_px: int
) -> FloorSurvey:
    """One frame must show three floor tags. Raises InputError if they do not lie as the file says."""
    bundle = _Bundle(_chosen(seen, floor, robot.tag), floor, robot, width_px, height_px)
    survey = bundle.adjusted()
    advice = "Check each one's id, x and y in the tags file, with y to the left of x as seen from above."
    is_misfit = not survey.misfit_px < MOST_MISFIT * max(width_px, height_px)
    if survey.camera[5] < 0 or is_misfit or survey.shift_m > MOST_SHIFT_M:
        raise InputError(
            f"The floor's tags do not lie as the tags file says. {advice} Check `size_m` too, that they lie "
            "flat and were not moved, and that the camera did not zoom."
        )
    if abs(survey.scale - 1) > MOST_SCALE:
        size_m = floor[bundle.tags[0]].size_m
        raise InputError(
            f"For how far apart they lie, the floor's tags measure {size_m * survey.scale:.3f} m, and the tags "
            f"file says {size_m:g} m. Measure the black square, and the distances between them."
        )
    return survey


def first_pose(rays: dict[int, Floats], floor: dict[int, FloorTag]) -> tuple[Floats, float]:
    """A rough pose of the camera from two floor tags or more, and its misfit in metres."""
    places, normals = [], []
    for tag, corners in rays.items():
        square = np.column_stack([CORNERS * floor[tag].size_m, np.zeros(4)])
        _, turn, place = cv2.solvePnP(square, corners, np.eye(3), np.zeros(5), flags=cv2.SOLVEPNP_IPPE_SQUARE)
        places.append(place.ravel())
        normals.append(cv2.Rodrigues(turn)[0][:, 2])
    seen, stated = np.array(places), np.array([(floor[tag].x_m, floor[tag].y_m, 0) for tag in rays])
    # The tags' faces settle what their centres leave open, if those are in a line.
    pairs = (stated - stated.mean(axis=0)).T @ (seen - seen.mean(axis=0))
    left, _, right = np.linalg.svd(pairs + 0.01 * np.outer([0, 0, 1], np.sum(normals, axis=0)))
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    places_m = stated - seen @ rotation.T
    return camera_pose(rotation, places_m.mean(axis=0)), float(np.linalg.norm(places_m.std(axis=0)))


def _chosen(seen: Sequence[TagsSeen], floor: dict[int, FloorTag], robot_tag: int) -> list[dict[int, Floats]]:
    """The fullest frame of each stretch, and of each tag that those miss. The fullest of all is first."""

    def fullness(view: dict[int, Floats]) -> float:
        return len(view.keys() & floor.keys()) + 0.5 * (robot_tag in view)

    usable = [one.corners for one in seen if fullness(one.corners) >= FEWEST_FLOOR_TAGS]
    stretch = math.ceil(len(usable) / VIEWS)
    views = [max(usable[at : at + stretch], key=fullness) for at in range(0, len(usable), stretch)]
    for tag in floor:
        if not any(tag in view for view in views):
            showing = [one.corners for one in seen if tag in one.corners and fullness(one.corners) >= 2]
            views += sorted(showing, key=fullness)[-1:]
    return sorted(views, key=fullness, reverse=True)


class _Bundle:
    """The shared values are those of `SPREADS`, the robot's height, and each floor tag's x, y and heading.

    Each view has its own: the camera's pose, and the robot's x, y, heading and two tilts.
    """

    def __init__(
        self, views: list[dict[int, Floats]], floor: dict[int, FloorTag], robot: RobotTag, *size_px: int
    ) -> None:
        self.tags = [tag for tag in floor if any(tag in view for view in views)]
        self._robot, self._size_px = robot, size_px
        self._sizes_m = np.array([*(floor[tag].size_m for tag in self.tags), robot.size_m])
        unseen = np.full((4, 2), np.nan)
        self._pixels = np.array(
            [[view.get(tag, unseen) for tag in (*self.tags, robot.tag)] for view in views]
        )

        def posed(view: dict[int, Floats], focal: float) -> tuple[Floats, float]:
            lens = self._lens(np.array([focal, 0, 0, 0, 0]))
            return first_pose({tag: to_rays(lens, view[tag]) for tag in view if tag in floor}, floor)

        # From a narrow lens to a wide one, with the likeliest first, since a view from above suits them all.
        focal = min(np.linspace(-0.9, 0.9, 13), key=lambda one: posed(views[0], one)[1] + 0.01 * abs(one))
        lens = self._lens(np.array([focal, 0, 0, 0, 0]))
        self._own = np.zeros((len(views), 11))
        headings: dict[int, float] = {}
        for own, view in zip(self._own, views, strict=True):
            own[:6] = posed(view, focal)[0]
            for tag, pixels in view.items():
                level = level_tag(own[:6], to_rays(lens, pixels), robot.height_m * (tag == robot.tag))
                headings.setdefault(tag, level[3])
                own[6:9] = level[[0, 1, 3]] if tag == robot.tag else own[6:9]
        lying = [(floor[tag].x_m, floor[tag].y_m, headings[tag]) for tag in self.tags]
        self._expected = np.concatenate([np.zeros(len(SPREADS)), [robot.height_m], np.ravel(lying)])
        self._spreads = np.concatenate([SPREADS, [HEIGHT_M], [TAPE_M, TAPE_M, 10] * len(self.tags)])
        self._shared = np.concatenate([[focal], self._expected[1:]])

    def adjusted(self) -> FloorSurvey:
        shared, own = self._least(self._shared, self._own)
        corners_m = self._corners_m(shared, own)[0]
        return FloorSurvey(
            lens=self._lens(shared),
            corners_m=dict(zip(self.tags, corners_m[:-1], strict=True)),
            robot_size_m=self._robot.size_m * math.exp(shared[5] + shared[6]),
            camera=own[0, :6],
            misfit_px=self._misfit_px(shared, own),
            shift_m=float(np.linalg.norm((shared - self._expected)[8:].reshape(-1, 3)[:, :2], axis=1).max()),
            scale=math.exp(shared[5]),
        )

    def _least(self, shared: Floats, own: Floats) -> tuple[Floats, Floats]:
        """Levenberg-Marquardt, with the corners weighed afresh at each step so that wild ones count for little."""
        damping = 1e-5
        for _ in range(MOST_STEPS):
            misses_px = np.nan_to_num(self._misses_px(shared, own))
            wild_px = max(3 * self._misfit_px(shared, own), 2 * CORNER_PX)
            weights = 1 / np.hypot(1, np.linalg.norm(misses_px, axis=-1, keepdims=True) / wild_px)
            misses, cost = self._misses(shared, own, weights), self._cost(shared, own, weights)
            by_shared = [self._misses(shared + one, own, weights) for one in NUDGE * np.eye(len(shared))]
            by_own = [self._misses(shared, own + one, weights) for one in NUDGE * np.eye(own.shape[1])]
            slopes = [(np.stack(each, axis=-1) - misses[..., None]) / NUDGE for each in (by_shared, by_own)]
            while True:
                shared_step, own_step = self._step(shared, misses, slopes[0], slopes[1], damping)
                is_sane = np.abs(shared_step[: len(SPREADS)]).max() < 1
                gain = cost - self._cost(shared - shared_step, own - own_step, weights) if is_sane else -1
                if gain > 0:
                    break
                if (damping := 10 * damping) > 1e3:
                    return shared, own
            shared, own, damping = shared - shared_step, own - own_step, damping / 20
            if gain < 0.02 and damping < 1e-7:
                break
        return shared, own

    def _step(
        self, shared: Floats, misses: Floats, by_shared: Floats, by_own: Floats, damping: float
    ) -> tuple[Floats, Floats]:
        """Each view's own values are eliminated first, so the work grows only with the number of views."""
        diagonal, turned = np.eye(by_own.shape[2]), by_own.transpose(0, 2, 1)
        solving = np.linalg.solve(turned @ by_own * (1 + damping * diagonal) + 1e-6 * diagonal, turned)
        reduced = (by_shared - by_own @ (solving @ by_shared)).reshape(-1, len(shared))
        normal = reduced.T @ by_shared.reshape(reduced.shape) + np.diag(self._spreads**-2)
        slope = reduced.T @ misses.ravel() + (shared - self._expected) / self._spreads**2
        step = np.linalg.solve(normal * (1 + damping * np.eye(len(shared))), slope).astype(float)
        return step, (solving @ (misses - by_shared @ step)[..., None])[..., 0]

    def _cost(self, shared: Floats, own: Floats, weights: Floats) -> float:
        strain = (shared - self._expected) / self._spreads
        return float((self._misses(shared, own, weights) ** 2).sum() + strain @ strain)

    def _misses(self, shared: Floats, own: Floats, weights: Floats) -> Floats:
        """A row for each view, in standard deviations. Views repeat their errors, so all count as one."""
        misses = np.nan_to_num(self._misses_px(shared, own) * weights).reshape(len(own), -1)
        return np.hstack([misses / CORNER_PX, own[:, 9:] / TILT_RAD]) / math.sqrt(len(own))

    def _misfit_px(self, shared: Floats, own: Floats) -> float:
        """The usual miss of a corner, on the floor tag that fits worst."""
        misses_px = np.linalg.norm(self._misses_px(shared, own)[:, :-1], axis=-1)
        return float(np.nanmedian(misses_px, axis=(0, 2)).max())

    def _misses_px(self, shared: Floats, own: Floats) -> Floats:
        rays = rays_to(own[:, None, :6], self._corners_m(shared, own))
        misses: Floats = to_pixels(self._lens(shared), rays) - self._pixels
        return misses

    def _corners_m(self, shared: Floats, own: Floats) -> Floats:
        """By view and tag, with the robot's last."""
        poses = np.zeros((len(own), len(self.tags) + 1, 6))
        poses[:, :-1, [0, 1, 3]] = shared[8:].reshape(-1, 3)
        poses[:, -1, [0, 1, 3, 4, 5]], poses[:, -1, 2] = own[:, 6:], shared[7]
        sizes_m = self._sizes_m * math.exp(shared[5])
        sizes_m[-1] *= math.exp(shared[6])
        return tag_corners(poses, sizes_m[:, None, None])

    def _lens(self, shared: Floats) -> Lens:
        (width, height), (focal, across, down, k1, k2) = self._size_px, shared[:5].tolist()
        longer = max(width, height)
        focal_px = 0.8 * longer * math.exp(focal)  # a phone's main camera
        centre_px = ((width - 1) / 2 + across * longer, (height - 1) / 2 + down * longer)
        return Lens(width, height, (focal_px, focal_px), centre_px, (k1, k2, 0, 0, 0))
