"""What the stand-in camera sees: a chequered floor, hills, and a numbered post at every 15° of heading.

That backdrop is always as far away. If the simulated world has a scene, that takes the place of the posts.
"""

import colorsys
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from drivers.imu.mounting import apply, chip_to_head, transposed
from drivers.mock.mechanics import Floats

FIELD_OF_VIEW_RAD = math.radians(66)  # from side to side, as a Camera Module 3
POST_SPACING_DEG = 15
SKY, HILLS, FLOOR, LINES = (150, 195, 235), (105, 140, 125), (190, 170, 135), (160, 140, 108)
NEAREST = 0.05  # what is less far ahead than this is out of sight
LENS_HEIGHT_M, SIGHT_M = 0.03, 4.0

Attitude = tuple[float, float, float]  # roll, pitch and yaw in degrees, about x forward, y left and z up
Point = tuple[float, float, float]  # in units of the lens's height above the floor, from the lens


class Tiles(NamedTuple):
    """Flat pieces with four corners each, which are seen from one side only."""

    corners_m: Floats
    normals: Floats
    colours: Floats

    def far_to_near(
        self, eye_m: Floats, middle_m: Floats, reach_m: float
    ) -> Iterator[tuple[Floats, tuple[int, int, int]]]:
        for tile in self.facing(eye_m, middle_m, reach_m).tolist():
            red, green, blue = map(round, self.colours[tile].tolist())
            yield self.corners_m[tile], (red, green, blue)

    def facing(self, eye_m: Floats, middle_m: Floats, reach_m: float) -> NDArray[np.intp]:
        """Those that face the eye and lie within `reach_m` of `middle_m`, from far to near."""
        centres_m = self.corners_m.mean(axis=1)
        facing = ((eye_m - centres_m) * self.normals).sum(axis=1) > 0
        shown = np.flatnonzero(facing & (np.linalg.norm(centres_m - middle_m, axis=1) < reach_m))
        return shown[np.argsort(-np.linalg.norm(centres_m[shown] - eye_m, axis=1))]


class Surroundings(NamedTuple):
    tiles: Tiles
    lens_m: Point


def post_colour(heading_deg: int) -> tuple[int, int, int]:
    red, green, blue = colorsys.hsv_to_rgb(heading_deg % 360 / 360, 0.85, 0.85)
    return round(255 * red), round(255 * green), round(255 * blue)


def _around(heading_deg: float, distance: float, height: float) -> Point:
    heading = math.radians(heading_deg)
    return distance * math.cos(heading), distance * math.sin(heading), height


class Scene:
    """Flat polygons through a pinhole, which cost far less than the JPEG that is made of them."""

    def __init__(self, size_px: tuple[int, int], field_share: float = 1.0) -> None:
        """`field_share` is how much of the sensor's width the picture covers."""
        self._size_px = size_px
        self._focal_px = size_px[0] / 2 / math.tan(FIELD_OF_VIEW_RAD / 2) / field_share
        self._polygons: list[tuple[list[Point], tuple[int, int, int]]] = []
        self._posts: list[tuple[list[Point], tuple[int, int, int]]] = []
        self._labels: list[tuple[Point, Image.Image]] = []
        self._polygons.append(([_around(heading, 1e4, -1) for heading in range(0, 360, 90)], FLOOR))
        for x in range(-12, 12, 2):
            for y in range(-12 + x % 4, 12, 4):
                self._polygons.append(
                    ([(x, y, -1), (x + 2, y, -1), (x + 2, y + 2, -1), (x, y + 2, -1)], LINES)
                )
        for heading in range(0, 360, 24):
            peak = _around(heading, 100, 11 + 5 * math.sin(heading))
            self._polygons.append(
                ([_around(heading - 20, 100, -1), peak, _around(heading + 20, 100, -1)], HILLS)
            )
        for heading in range(-180 + POST_SPACING_DEG, 181, POST_SPACING_DEG):
            corners = ((-1, -1), (1, -1), (1, 2), (-1, 2))
            post = [_around(heading + side, 11, height) for side, height in corners]
            self._posts.append((post, post_colour(heading)))
            self._labels.append((_around(heading, 11, 2.5), self._letter(str(heading))))

    def draw(self, attitude: Attitude, surroundings: Surroundings | None = None) -> Image.Image:
        picture = Image.new("RGB", self._size_px, SKY)
        pen = ImageDraw.Draw(picture)
        to_head = transposed(chip_to_head(attitude))  # the head lies in the world as a chip does in the head
        for corners, colour in self._polygons + ([] if surroundings else self._posts):
            if seen := in_front([apply(to_head, *corner) for corner in corners]):
                pen.polygon([self._project(corner) for corner in seen], fill=colour)
        for place, label in [] if surroundings else self._labels:
            if (point := apply(to_head, *place))[0] > 1:
                x, y = self._project(point)
                picture.paste("black", (round(x - label.width / 2), round(y - label.height / 2)), label)
        if surroundings:
            lens_m, turn = np.array(surroundings.lens_m), np.array(to_head).reshape(3, 3)
            for corners_m, colour in surroundings.tiles.far_to_near(
                lens_m, lens_m + SIGHT_M / 2 * turn[0], SIGHT_M / 2 + 0.2
            ):
                if seen := in_front(((corners_m - lens_m) @ turn.T / LENS_HEIGHT_M).tolist()):
                    pen.polygon([self._project(corner) for corner in seen], fill=colour)
        return picture

    def _project(self, point: Point) -> tuple[float, float]:
        ahead, left, up = point
        scale = self._focal_px / ahead
        return self._size_px[0] / 2 - left * scale, self._size_px[1] / 2 - up * scale

    def _letter(self, text: str) -> Image.Image:
        mask = Image.new("L", (32, 14))
        pen = ImageDraw.Draw(mask)
        font = ImageFont.load_default()  # has one size in Pillow 9, hence the enlargement
        pen.text((16 - pen.textlength(text, font) / 2, 1), text, fill=255, font=font)
        width = self._size_px[0] // 8
        return mask.resize((width, width * mask.height // mask.width), Image.Resampling.BICUBIC)


def in_front(corners: list[Point]) -> list[Point]:
    """The part of a polygon that lies in front of the lens."""
    kept = []
    for last, corner in zip(corners[-1:] + corners[:-1], corners, strict=True):
        if (last[0] < NEAREST) != (corner[0] < NEAREST):
            share = (NEAREST - last[0]) / (corner[0] - last[0])
            kept.append(
                (NEAREST, last[1] + share * (corner[1] - last[1]), last[2] + share * (corner[2] - last[2]))
            )
        if corner[0] >= NEAREST:
            kept.append(corner)
    return kept
