"""A tag's corners to a small part of a pixel, by fitting its whole blurred pattern to the picture.

Blur rounds corners and glare eats into black, so a corner that is looked for by itself is found too far in.
The pattern has edges that face both ways, on which these cancel. With w the blurred pattern's whiteness at
the place (x, y) on the tag, the model of a pixel's light is

    black + w (contrast + shading · (x, y)) + glare w (1 − w)

Gauss-Newton steps fit that, the blur along x and y, and the homography from the picture to the tag.
"""

import numpy as np
from numpy.typing import NDArray

from control.body import Floats
from robot.settings.lens import Lens
from robot.vision.opencv import cv2
from robot.vision.projection import to_pixels, to_rays

Grey = NDArray[np.uint8]

CELLS = 8  # along the black square
MARGIN_CELLS = (0.4, 0.65)  # how much white is looked at: less of a small tag's, into which the scene blurs
WIDEST_PX, QUICK_WIDEST_PX = 56, 32  # a larger tag is shrunk first, which bounds the work
SMOOTHING_PX = 0.7
USUAL_BLUR_PX = 1.2
MOST_STEPS = 10
SETTLED_PX, QUICK_SETTLED_PX = 0.03, 0.25
LEAST_CONTRAST = 0.2  # as a share of the white
MOST_MISFIT = 0.17  # RMS, as a share of the contrast
MOST_CELL_MISFIT = 0.4  # the mean over any one cell; more means that something covers it
# Blur mixes light, and a camera's grey levels are about its 2.2th root.
LIGHT = (np.linspace(0, 1, 256) ** 2.2).astype(np.float32)

_HALF = CELLS / 2
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * _HALF
_SQUARE_POINTS = np.vstack([_SQUARE.T, np.ones(4)])
_EDGES = np.arange(-_HALF, _HALF + 1, dtype=np.float32)[:, None]


def fit_corners(
    grey: Grey, cells: Grey, rough: Floats, lens: Lens | None = None, *, quick: bool = False
) -> Floats | None:
    """The corners of the tag with these `cells`, given them to within half a cell. None if it is not there.

    `quick` is for every frame of a video: it looks at fewer pixels, and stops sooner.
    """
    widest_px, settled_px = (QUICK_WIDEST_PX, QUICK_SETTLED_PX) if quick else (WIDEST_PX, SETTLED_PX)
    sides_px = np.linalg.norm(rough - np.roll(rough, 1, axis=0), axis=1)
    if not cv2.isContourConvex(rough.astype(np.float32)) or sides_px.min() < CELLS:
        return None
    shrink = max(1, min(int(np.ceil(sides_px.mean() / widest_px)), int(sides_px.min() / (3 * CELLS))))
    pixels, levels = _patch(grey, rough, shrink)
    if lens:
        pixels, rough = to_rays(lens, pixels), to_rays(lens, rough)
    # Single precision is enough near the origin, and much quicker.
    middle, span = rough.mean(axis=0), np.ptp(rough, axis=0).max()
    points = np.vstack([((pixels - middle) / span).T, np.ones(len(pixels))])
    to_tag = homography((rough - middle) / span, _SQUARE)
    cell_px = sides_px.mean() / shrink / CELLS
    margin = np.interp(cell_px * shrink, (4, 10), MARGIN_CELLS)
    on_tag = np.abs(_mapped(to_tag, points)).max(axis=0) < _HALF + margin
    if on_tag.sum() < CELLS**2:
        return None
    fitted = _fit(points[:, on_tag], levels[on_tag], cells, to_tag, cell_px, shrink, settled_px)
    if fitted is None:
        return None
    corners = _mapped(np.linalg.inv(fitted).astype(float), _SQUARE_POINTS).T * span + middle
    corners = to_pixels(lens, corners) if lens else corners
    return corners if ((corners >= 0) & (corners <= np.array(grey.shape[::-1]) - 1)).all() else None


def homography(corners: Floats, onto: Floats) -> Floats:
    """The 3 × 3 matrix that takes four points to four others."""
    return np.asarray(cv2.getPerspectiveTransform(corners.astype(np.float32), onto.astype(np.float32)), float)


def _patch(grey: Grey, rough: Floats, shrink: int) -> tuple[Floats, NDArray[np.float32]]:
    """The places and the levels of the pixels round a tag, each the mean of `shrink` × `shrink`."""
    reach = np.ptp(rough, axis=0) * 1.5 * MARGIN_CELLS[1] / CELLS + 2 * shrink
    size = grey.shape[::-1]
    left, top = np.clip(rough.min(axis=0) - reach, 0, size).astype(int)
    width, height = (np.clip(rough.max(axis=0) + reach + 1, 0, size).astype(int) - (left, top)) // shrink
    if min(width, height) < CELLS:
        return np.empty((0, 2)), np.empty(0, np.float32)
    patch = cv2.LUT(grey[top : top + height * shrink, left : left + width * shrink], LIGHT)
    shrunk = cv2.resize(patch, (int(width), int(height)), interpolation=cv2.INTER_AREA)
    levels = np.asarray(cv2.GaussianBlur(shrunk, (5, 5), SMOOTHING_PX), np.float32)
    steps = np.indices((height, width)).reshape(2, -1)[::-1].T
    return steps * shrink + (np.array([left, top]) + (shrink - 1) / 2), levels.ravel()


def _fit(
    points: Floats,
    levels: NDArray[np.float32],
    cells: Grey,
    to_tag: Floats,
    cell_px: float,
    shrink: int,
    settled_px: float,
) -> Floats | None:
    # Blackness is a sum of quadrants, one at each crossing of the grid, and a blurred quadrant is separable.
    quadrants = np.diff(np.diff(np.pad(1 - cells.astype(np.float32), 1), axis=0), axis=1)
    blur = np.full(2, min(np.hypot(SMOOTHING_PX, USUAL_BLUR_PX / shrink) / cell_px, 0.5))
    black, bright = np.sort(levels)[[len(levels) // 10, -len(levels) // 10]].tolist()
    bright += 1e-6
    levels = levels / bright
    tone = np.array([black / bright, 1 - black / bright, 0, 0, 0], np.float32)
    for _ in range(MOST_STEPS):
        if tone[1] < LEAST_CONTRAST:
            return None
        x, y = _mapped(to_tag, points).astype(np.float32)
        (past_x, slope_x, widening_x), (past_y, slope_y, widening_y) = _steps(x, blur[0]), _steps(y, blur[1])
        by_column, by_row = quadrants.T @ past_y, quadrants @ past_x
        white = 1 - _column_dots(by_column, past_x)
        tones = np.array([np.ones_like(white), white, white * x, white * y, white * (1 - white)])
        misfit = levels - tone @ tones
        gain = -(tone[1] + tone[2] * x + tone[3] * y + tone[4] * (1 - 2 * white))
        along_x, along_y = gain * _column_dots(by_column, slope_x), gain * _column_dots(by_row, slope_y)
        outward = -(along_x * x + along_y * y)
        warps = [
            along_x * x,
            along_x * y,
            along_x,
            along_y * x,
            along_y * y,
            along_y,
            outward * x,
            outward * y,
        ]
        blurs = [gain * _column_dots(by_column, widening_x), gain * _column_dots(by_row, widening_y)]
        slopes = np.array([*warps, *blurs, *tones])
        normal = (slopes @ slopes.T).astype(float)
        step = np.linalg.solve(normal + np.diag(1e-5 * normal.diagonal() + 1e-6), slopes @ misfit)
        change = np.eye(3) + np.append(step[:8], 0).reshape(3, 3)
        moved = np.abs(_mapped(change, _SQUARE_POINTS) - _SQUARE.T).max()
        if not moved < 1.5:
            return None
        to_tag = change @ to_tag
        blur = np.clip(blur * np.exp(np.clip(step[8:10], -0.5, 0.5)), 0.4 / cell_px, 1)
        tone += step[10:]
        if moved * cell_px < settled_px:
            return to_tag if _matches(x, y, (misfit - step @ slopes) / max(tone[1], LEAST_CONTRAST)) else None
    return None


def _steps(place: NDArray[np.float32], blur: float) -> tuple[NDArray[np.float32], ...]:
    """For each edge of the grid, a blurred step, and its slopes by the place and by the blur's logarithm."""
    sharpness = np.float32(1 / blur)
    distance = (place - _EDGES) * sharpness
    square = distance * distance
    step = np.tanh(distance * (0.7979 + 0.0357 * square))  # erf, which numpy lacks, to within 0.001
    slope = (1 - step * step) * (0.399 + 0.0535 * square)
    return (1 + step) / 2, slope * sharpness, -slope * distance


def _matches(x: NDArray[np.float32], y: NDArray[np.float32], misfit: Floats) -> bool:
    inside = np.maximum(np.abs(x), np.abs(y)) < _HALF
    cell = (y[inside] + _HALF).astype(int) * CELLS + (x[inside] + _HALF).astype(int)
    by_cell = np.bincount(cell, misfit[inside], CELLS**2) / np.maximum(np.bincount(cell, None, CELLS**2), 1)
    return bool(np.sqrt(np.mean(misfit**2)) < MOST_MISFIT and np.abs(by_cell).max() < MOST_CELL_MISFIT)


def _column_dots(first: NDArray[np.float32], second: NDArray[np.float32]) -> NDArray[np.float32]:
    dots: NDArray[np.float32] = np.einsum("ij,ij->j", first, second)
    return dots


def _mapped(matrix: Floats, points: Floats) -> Floats:
    mapped = matrix @ points
    return np.asarray(mapped[:2] / mapped[2])
