"""The printed grid of tags from which a lens is measured. Its scale does not matter, only that it is flat."""

import numpy as np

from control.body import Floats
from robot.vision.layout import CORNERS, TAG_COUNT

COLUMNS, ROWS = 4, 5
SIZE_M, PITCH_M = 0.036, 0.047
# By id, right and up from the sheet's middle. They take the last ids, out of the way of a tags file's.
CENTRES_M = {
    TAG_COUNT - COLUMNS * ROWS + at: PITCH_M
    * np.array([at % COLUMNS - (COLUMNS - 1) / 2, (ROWS - 1) / 2 - at // COLUMNS])
    for at in range(COLUMNS * ROWS)
}


def sheet_corners_m(tag: int) -> Floats:
    corners: Floats = np.column_stack([CENTRES_M[tag] + SIZE_M * CORNERS, np.zeros(4)])
    return corners
