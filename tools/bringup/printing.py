"""Sheets of tags as a PDF, to scale. Lengths on a page are millimetres, right and up from its middle."""

from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

import numpy as np
import pydyf

from robot.errors import InputError
from robot.vision.corners import CELLS
from robot.vision.layout import TagLayout
from robot.vision.tags import tag_cells
from tools.bringup import lens_sheet

PAPERS_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4), "a3": (297.0, 420.0)}
POINTS_A_MM = 72 / 25.4
WITH_MARGIN = (CELLS + 2) / CELLS
RULER_MM = 150
TEXT_MM, LETTER_WIDTH = 3.2, 0.6  # every letter of Courier is this share of its height wide


class TagSheet(NamedTuple):
    tag: int
    size_m: float
    use: str = ""  # where it goes


def sheets_of(layout: TagLayout) -> list[TagSheet]:
    sheets = [
        TagSheet(
            tag, one.size_m, f"On the floor, any way round, with its centre at x {one.x_m:g}, y {one.y_m:g} m"
        )
        for tag, one in layout.floor.items()
    ]
    for tag, wall in layout.walls.items():
        place = f"x {wall.x_m:g}, y {wall.y_m:g}, z {wall.z_m:g} m"
        sheets.append(
            TagSheet(
                tag,
                wall.size_m,
                f"Upright on a wall, with its centre at {place}, facing {wall.bearing_deg:g}°",
            )
        )
    if robot := layout.robot:
        link = "the robot" if robot.link is None else f"the middle of link {robot.link}"
        sheets.append(
            TagSheet(
                robot.tag, robot.size_m, f"On {link}, {robot.height_m:g} m up, with its top towards the head"
            )
        )
    return sorted(sheets)


def make_pdf(sheets: Sequence[TagSheet], with_lens_sheet: bool, paper: str) -> bytes:
    """A page for each sheet. Raises InputError if a tag does not fit the paper."""
    width_mm, height_mm = PAPERS_MM[paper]
    for sheet in sheets:
        if 1000 * sheet.size_m * WITH_MARGIN > width_mm + 1e-6:
            larger = "" if paper == "a3" else ", or --paper a3"
            raise InputError(
                f"Tag {sheet.tag} is {sheet.size_m:g} m wide, and with its white margin {paper.title()} paper "
                f"holds up to {width_mm / WITH_MARGIN // 1 / 1000:g} m. Use a smaller size{larger}."
            )
    pages = [_tag_page(sheet, paper) for sheet in sheets] + [_lens_page(paper)] * with_lens_sheet
    document = pydyf.PDF()
    font = pydyf.Dictionary(
        {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Courier", "Encoding": "/WinAnsiEncoding"}
    )
    resources = pydyf.Dictionary({"Font": pydyf.Dictionary({"Text": font})})
    box = pydyf.Array([0, 0, width_mm * POINTS_A_MM, height_mm * POINTS_A_MM])
    for page in pages:
        document.add_object(page.ink)
        entries = {"Type": "/Page", "Parent": document.pages.reference, "Contents": page.ink.reference}
        document.add_page(pydyf.Dictionary(entries | {"MediaBox": box, "Resources": resources}))
    document.catalog["ViewerPreferences"] = pydyf.Dictionary({"PrintScaling": "/None"})
    document.write(written := BytesIO())
    return written.getvalue()


def _tag_page(sheet: TagSheet, paper: str) -> "_Page":
    page, size_mm = _Page(paper), 1000 * sheet.size_m
    edge_mm = size_mm * WITH_MARGIN / 2
    page.tag(sheet.tag, 0, 0, size_mm)
    # Marks to measure to the centre by, and to cut along, clear of the margin that must stay white.
    for across, up in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        page.line(across * (edge_mm + 1), up * (edge_mm + 1), across * (edge_mm + 5), up * (edge_mm + 5))
    for across, up in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        page.line(across * edge_mm, up * (edge_mm + 1), across * edge_mm, up * (edge_mm + 5))
        page.line(across * (edge_mm + 1), up * edge_mm, across * (edge_mm + 5), up * edge_mm)
    for side in (-1, 1):
        page.line(0, edge_mm + 5, 1.5 * side, edge_mm + 2.5)
    page.text(f"TOP of tag {sheet.tag}", edge_mm + 7, 1.6 * TEXT_MM)
    page.text(
        f"AprilTag 36h11, id {sheet.tag}. The black square is {size_mm:g} mm. Keep the white margin.",
        -edge_mm - 9,
    )
    page.text(sheet.use, edge_mm + 15)
    page.ruler()
    return page


def _lens_page(paper: str) -> "_Page":
    page = _Page(paper)
    for tag, (x_m, y_m) in lens_sheet.CENTRES_M.items():
        page.tag(tag, 1000 * x_m, 1000 * y_m, 1000 * lens_sheet.SIZE_M)
    edge_mm = 1000 * lens_sheet.PITCH_M * lens_sheet.ROWS / 2
    page.text("For `snakebot calibrate camera`. Glue it to something flat and stiff.", edge_mm + 4)
    tags = f"{min(lens_sheet.CENTRES_M)} to {max(lens_sheet.CENTRES_M)}"
    page.text(f"AprilTag 36h11, ids {tags}. Any scale will do.", -edge_mm - 6)
    return page


class _Page:
    def __init__(self, paper: str) -> None:
        self._width_mm, self._height_mm = PAPERS_MM[paper]
        self.ink = pydyf.Stream(compress=True)
        middle = (self._width_mm / 2 * POINTS_A_MM, self._height_mm / 2 * POINTS_A_MM)
        self.ink.set_matrix(POINTS_A_MM, 0, 0, POINTS_A_MM, *middle)
        self.ink.set_line_width(0.2)

    def tag(self, tag: int, x_mm: float, y_mm: float, size_mm: float) -> None:
        """Its cells are filled as one shape, so that no hairline shows between them."""
        cell_mm = size_mm / CELLS
        for row, column in np.argwhere(tag_cells(tag) == 0).tolist():
            left, bottom = x_mm + (column - CELLS / 2) * cell_mm, y_mm + (CELLS / 2 - row - 1) * cell_mm
            self.ink.rectangle(float(left), float(bottom), cell_mm, cell_mm)
        self.ink.fill()

    def line(self, *ends_mm: float) -> None:
        self.ink.move_to(*ends_mm[:2])
        self.ink.line_to(*ends_mm[2:])
        self.ink.stroke()

    def text(self, words: str, y_mm: float, height_mm: float = TEXT_MM, x_mm: float = 0.0) -> None:
        """Centred, and smaller if it would not fit."""
        height_mm = min(height_mm, (self._width_mm - 20) / LETTER_WIDTH / max(len(words), 1))
        self.ink.begin_text()
        self.ink.set_font_size("Text", height_mm)
        self.ink.move_text_to(x_mm - len(words) * height_mm * LETTER_WIDTH / 2, y_mm)
        self.ink.show_text(pydyf.String(words.encode("cp1252")))
        self.ink.end_text()

    def ruler(self) -> None:
        y_mm = 12 - self._height_mm / 2
        self.text(f"Print at 100 %, not to fit the page. This ruler must measure {RULER_MM} mm.", y_mm + 5.5)
        self.line(-RULER_MM / 2, y_mm, RULER_MM / 2, y_mm)
        for mark in range(RULER_MM + 1):
            x_mm = mark - RULER_MM / 2
            self.line(x_mm, y_mm, x_mm, y_mm + (1.5 if mark % 5 else 2.5 if mark % 10 else 4))
            if mark % 10 == 0:
                self.text(str(mark), y_mm - 3, 0.8 * TEXT_MM, x_mm)
