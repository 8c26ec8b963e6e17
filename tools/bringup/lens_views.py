"""Gathering views of the lens sheet that differ enough to measure a lens, and saying which is wanted next."""

import math
from dataclasses import dataclass

import numpy as np

from control.body import Floats
from robot.errors import InputError
from robot.vision.corners import Grey
from robot.vision.opencv import cv2
from robot.vision.tags import find_tags
from tools.bringup.lens_sheet import CENTRES_M, sheet_corners_m

FEWEST_TAGS = 6  # in one view
FEWEST_VIEWS, MOST_VIEWS = 12, 40
# These are shares of the picture's diagonal.
LEAST_CHANGE = 0.04  # by which the sheet must have moved from every view that is kept
STEADY_A_SECOND = 0.1  # any faster, and a rolling shutter skews it
BORDER = 0.2  # of the picture's width and height: the sheet must reach each corner this nearly
LEAST_TILT_SPAN_DEG = 30.0
PLACES = {(0, 0): "top left", (1, 0): "top right", (1, 1): "bottom right", (0, 1): "bottom left"}


@dataclass(frozen=True)
class SheetView:
    grey: Grey
    corners: dict[int, Floats]  # by id

    def pairs(self) -> tuple[Floats, Floats]:
        """Each corner on the sheet, and in the picture."""
        return np.vstack([sheet_corners_m(tag) for tag in self.corners]), np.vstack(
            list(self.corners.values())
        )

    def distance_from(self, other: "SheetView") -> float:
        """How far the tags that both show have moved, on average, as a share of the diagonal."""
        shifts = [
            self.corners[tag] - other.corners[tag] for tag in self.corners.keys() & other.corners.keys()
        ]
        return float(np.linalg.norm(shifts, axis=-1).mean() / math.hypot(*self.grey.shape)) if shifts else 1.0

    def tilt_deg(self) -> Floats:
        """Of the sheet's face, sideways and up. It is rough, since it must assume a usual lens."""
        height, width = self.grey.shape
        usual = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]], float)
        _, turn, _ = cv2.solvePnP(*self.pairs(), usual, np.zeros(5), flags=cv2.SOLVEPNP_IPPE)
        tilt: Floats = np.degrees(np.arcsin(np.clip(cv2.Rodrigues(turn)[0][:2, 2], -1, 1))).astype(float)
        return tilt


class SheetViews:
    def __init__(self) -> None:
        self.kept: list[SheetView] = []
        self.offered = self.with_sheet = 0
        self._shape: tuple[int, ...] | None = None
        self._tilts_deg: list[Floats] = []
        self._reached: set[tuple[int, int]] = set()
        self._last: tuple[float, SheetView] | None = None

    def offer(self, grey: Grey, time_s: float | None = None) -> bool:
        """Whether the picture is kept. One with a time is kept only if the sheet was steady."""
        self._shape = self._shape or grey.shape
        if grey.shape != self._shape:
            sizes = " and ".join(f"{width} × {height}" for height, width in (self._shape, grey.shape))
            raise InputError(f"The pictures differ in size ({sizes}); give those of one camera, at one size.")
        self.offered += 1
        view = SheetView(grey, find_tags(grey, wanted=CENTRES_M))
        if len(view.corners) < FEWEST_TAGS:
            return False
        self.with_sheet += 1
        if time_s is not None:
            last, self._last = self._last, (time_s, view)
            if last is None or view.distance_from(last[1]) > STEADY_A_SECOND * min(time_s - last[0], 0.4):
                return False
        return all(view.distance_from(other) > LEAST_CHANGE for other in self.kept) and self._keep(view)

    def _keep(self, view: SheetView) -> bool:
        shares = view.pairs()[1] / view.grey.shape[::-1]
        reached = {place for place in PLACES if (np.abs(shares - place) < BORDER).all(axis=1).any()}
        tilts_deg = [*self._tilts_deg, view.tilt_deg()]
        # The last places are saved for views that bring what is lacking.
        if len(self.kept) >= MOST_VIEWS:
            gained_deg = _tilt_spans_deg(tilts_deg) - _tilt_spans_deg(self._tilts_deg)
            if reached <= self._reached and gained_deg.max() < 2:
                return False
        self.kept.append(view)
        self._tilts_deg, self._reached = tilts_deg, self._reached | reached
        return True

    def wanted(self) -> str | None:
        """What to do next, or None when there is enough."""
        if not self.kept:
            return "Hold the sheet still before the camera, so that it fills about half of the picture."
        for place, words in PLACES.items():
            if place not in self._reached:
                return f"Show the sheet in the picture's {words} corner. Part of it may be outside."
        for span_deg, sides in zip(_tilt_spans_deg(self._tilts_deg), ("left side", "top"), strict=True):
            if span_deg < LEAST_TILT_SPAN_DEG:
                return f"Tilt the sheet by some 30°, with its {sides} towards the camera and then away."
        if len(self.kept) < FEWEST_VIEWS:
            return f"Show it nearer, further and at other tilts, for {FEWEST_VIEWS} different views in all."
        return None

    def shortfall(self) -> str:
        if not self.with_sheet:
            return (
                f"The sheet was in none of {self.offered} pictures. Print it with `snakebot tags --lens`, and "
                f"show at least {FEWEST_TAGS} of its tags, each 25 pixels wide or more."
            )
        views = f"{len(self.kept)} steady and different view{'s' * (len(self.kept) != 1)}"
        return f"The sheet was in {self.with_sheet} of {self.offered} pictures, which gave {views}. {self.wanted()}"


def _tilt_spans_deg(tilts_deg: list[Floats]) -> Floats:
    spans: Floats = np.minimum(np.ptp(tilts_deg, axis=0), LEAST_TILT_SPAN_DEG)
    return spans
