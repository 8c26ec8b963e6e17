"""AprilTag 36h11: drawing tags and finding them. Importing this raises InputError without OpenCV.

Corners are those of the black square: top left, top right, bottom right, bottom left, as the tag is printed.
"""

import functools
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from control.body import Floats
from robot.settings.lens import Lens
from robot.vision.corners import CELLS, LIGHT, Grey, fit_corners, homography
from robot.vision.layout import TAG_COUNT
from robot.vision.opencv import cv2

SHORTEST_SIDE_PX = 12
LEAST_LIKENESS = 0.68  # a correlation; the fit then has the last word
_SAMPLES = 3  # along a cell

_aruco: Any = cv2.aruco  # its names differ between OpenCV 4.6 and later ones
_FAMILY = _aruco.getPredefinedDictionary(_aruco.DICT_APRILTAG_36h11)
_draw = getattr(_aruco, "generateImageMarker", None) or _aruco.drawMarker
# Builds of OpenCV disagree by half a turn on which edge is the top. Ours has tag 0's top left bit black.
_QUARTER_TURNS = 2 if _draw(_FAMILY, 0, CELLS)[1, 1] else 0


@functools.cache
def tag_cells(tag: int) -> Grey:
    """The black square's 8 × 8 cells, top row first: 1 is white. It needs a white cell's width all round."""
    cells: Grey = np.rot90(_draw(_FAMILY, tag, CELLS) // 255, _QUARTER_TURNS)
    cells.flags.writeable = False
    return cells


def tag_picture(tag: int, cell_px: int) -> Grey:
    """The tag with its white margin, 10 cells wide."""
    return (np.pad(tag_cells(tag), 1, constant_values=1) * 255).repeat(cell_px, 0).repeat(cell_px, 1)


def find_tags(
    grey: Grey, lens: Lens | None = None, wanted: Collection[int] | None = None
) -> dict[int, Floats]:
    """The 4 × 2 corners of each tag in the picture, by id. An id that shows twice is left out.

    Give the `lens`, at this picture's size, if it is known: it bends the edges of a large tag.
    """
    found: dict[int, Floats] = {}
    twice = set()
    for tag, rough in outline_tags(grey):
        if wanted is not None and tag not in wanted:
            continue
        corners = fit_corners(grey, tag_cells(tag), rough, lens)
        if corners is None:
            continue
        if tag in found and np.abs(found[tag] - corners).max() > SHORTEST_SIDE_PX / 2:
            twice.add(tag)
        found[tag] = corners
    return {tag: corners for tag, corners in found.items() if tag not in twice}


def outline_tags(grey: Grey) -> list[tuple[int, Floats]]:
    """Each tag's id and its corners to a pixel or two, for `fit_corners` to start from."""
    # OpenCV finds the outlines, but cannot read a small or blurred tag, so its refusals are read here too.
    read, _, refused = _detector(max(grey.shape))(grey)
    outlines = [np.reshape(outline, (4, 2)).astype(float) for outline in (*read, *refused)]
    return [tag for outline in outlines if (tag := _read(grey, outline))]


def _read(grey: Grey, outline: Floats) -> tuple[int, Floats] | None:
    """The tag that is most like what is inside a clockwise outline, with its top left corner first."""
    spokes = outline - outline.mean(axis=0)
    outline = outline + 0.7 * spokes / np.linalg.norm(spokes, axis=1)[:, None]  # it ran through black pixels
    side = CELLS * _SAMPLES
    square = np.array([[0, 0], [side, 0], [side, side], [0, side]]) - 0.5
    samples = cv2.warpPerspective(grey, homography(outline, square), (side, side))
    light = LIGHT[np.asarray(samples, np.uint8)].reshape(CELLS, _SAMPLES, CELLS, _SAMPLES).mean(axis=(1, 3))
    likeness = _patterns() @ _standardised(light)[0]
    tag, turns = divmod(int(likeness.argmax()), 4)
    return (tag, np.roll(outline, turns, axis=0)) if likeness.max() > LEAST_LIKENESS else None


@functools.cache
def _patterns() -> NDArray[np.float32]:
    """A row for each tag at each quarter turn anticlockwise."""
    cells = np.array([tag_cells(tag) for tag in range(TAG_COUNT)])
    turned = np.stack([np.rot90(cells, turns, (1, 2)) for turns in range(4)], axis=1)
    return _standardised(turned.reshape(-1, CELLS, CELLS))


def _standardised(cells: NDArray[Any]) -> NDArray[np.float32]:
    """A row of the cells within each black border, such that a dot product is a correlation."""
    bits = cells[..., 1:-1, 1:-1].reshape(-1, (CELLS - 2) ** 2).astype(np.float32)
    bits -= bits.mean(axis=1, keepdims=True)
    return np.asarray(bits / (np.linalg.norm(bits, axis=1, keepdims=True) + 1e-9), np.float32)


@functools.lru_cache(maxsize=64)
def _detector(longer_side_px: int) -> Callable[[Grey], Any]:
    is_old = not hasattr(_aruco, "ArucoDetector")
    parameters = _aruco.DetectorParameters_create() if is_old else _aruco.DetectorParameters()
    parameters.minMarkerPerimeterRate = 4 * SHORTEST_SIDE_PX / longer_side_px
    # The usual smallest window finds little but noise, and takes most of the time.
    parameters.adaptiveThreshWinSizeMin, parameters.adaptiveThreshWinSizeMax = 9, 25
    parameters.adaptiveThreshWinSizeStep = 16
    parameters.polygonalApproxAccuracyRate = 0.05  # blur rounds a small tag's corners
    parameters.minMarkerDistanceRate = 0.02  # or the white margin's outline may stand in for the tag's
    if is_old:
        return lambda grey: _aruco.detectMarkers(grey, _FAMILY, parameters=parameters)
    detect: Callable[[Grey], Any] = _aruco.ArucoDetector(_FAMILY, parameters).detectMarkers
    return detect
