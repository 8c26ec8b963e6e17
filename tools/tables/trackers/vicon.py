"""The CSV of Vicon Tracker and Nexus.

It has a section for each kind of data: a title, the frame rate, the bodies' names, the header and the units.
"""

import math
import re
from dataclasses import dataclass

from tools.tables.header import METRES, Column, Placed, RowBlock
from tools.tables.sheet import Row, Sheet, quote
from tools.tables.trackers import rotations
from tools.tables.trackers.layout import (
    ANGLE,
    ELEMENT,
    FRAME,
    Hints,
    TrackedThing,
    Trajectory,
    choose,
    folded,
    stated_rate,
)

RIGID, MARKERS = ("objects", "segments"), ("trajectories",)
TITLES = (*RIGID, *MARKERS, "devices", "joints", "model outputs", "events")
NAME = re.compile(
    r"(?:global (?:angle|position|translation)s? *(?:\((?P<form>[^)]*)\))? *)?(?P<name>.*)", re.I | re.S
)


@dataclass
class _ViconSection:
    line: int
    rigid: bool | None  # None if it holds no positions
    head: list[Row]  # the rate, the names, the header and the units
    end_line: float = math.inf


def find(sheet: Sheet, hints: Hints) -> Trajectory | None:
    if not (
        any(_title(cells) for _, cells in sheet.opening)
        and any(_is_header(cells) for _, cells in sheet.opening)
    ):
        return None
    found = [(thing, section, form) for section in _sections(sheet) for thing, form in _things(section)]
    chosen = choose([thing for thing, _, _ in found], hints.body)
    section, form = next((section, form) for thing, section, form in found if thing is chosen)
    (rate_line, rate), (names_line, _), (_, header), (units_line, units) = section.head
    units = folded(units, len(header))

    def place(column: Column, *keys: str) -> list[Placed]:
        indexes = [chosen.indexes[key] for key in keys]
        if column.units and not all(units[index] for index in indexes):
            raise ValueError(f"line {units_line} should give the unit of each of {', '.join(keys).upper()}")
        return [column.at(index, units[index] if column.units else "", units_line) for index in indexes]

    prefix = "t" if chosen.rigid else ""
    places = [FRAME.at(folded(header).index("frame"))]
    places += [place(Column((axis,), METRES), prefix + axis)[0] for axis in "xyz"]
    rotation: rotations.Rotation | None = None
    if chosen.has("rx", "ry", "rz", "rw"):
        rotation = rotations.from_quaternions
        places += place(ELEMENT, "rx", "ry", "rz", "rw")
    elif chosen.has("rx", "ry", "rz"):
        rotation = _rotation(form, names_line)
        places += place(ANGLE, "rx", "ry", "rz")
    marks = sheet.marks(units_line + 1, range(len(header)))
    return Trajectory(
        "a Vicon export",
        RowBlock(header, units_line + 1, places, section.end_line, all_numbers=True),
        rotation,
        chosen.name,
        clock="frame",
        rate_hz=stated_rate(next(filter(None, rate)), marks, rate_line),
    )


def _title(cells: list[str]) -> str | None:
    first = (cells[0] or cells[1]).lower()
    return first if first in TITLES else None


def _is_header(cells: list[str]) -> bool:
    return ["frame", "sub frame"] in (folded(cells[:2]), folded(cells[1:3]))


def _sections(sheet: Sheet) -> list[_ViconSection]:
    sections: list[_ViconSection] = []
    for line, cells in sheet.rows():
        if title := _title(cells):
            if sections:
                sections[-1].end_line = line
            sections.append(_ViconSection(line, title in RIGID if title in RIGID + MARKERS else None, []))
        elif sections and len(sections[-1].head) < 4:
            sections[-1].head.append((line, cells))
    return [section for section in sections if section.rigid is not None]


def _things(section: _ViconSection) -> list[tuple[TrackedThing, str]]:
    """Each with the form of its angles, if its name gives one."""
    if len(section.head) < 4 or not _is_header(section.head[2][1]):
        raise ValueError(
            f"line {section.line} opens a section of a Vicon export, so the next four should give the frame "
            "rate, the names, the header from Frame and Sub Frame on, and the units"
        )
    names, header = section.head[1][1], folded(section.head[2][1])
    things: dict[str, tuple[TrackedThing, str]] = {}
    thing = None
    for index, key in enumerate(header):
        if index < len(names) and names[index] and (match := NAME.fullmatch(names[index])):
            fresh = TrackedThing(match["name"], bool(section.rigid)), match["form"] or ""
            thing, _ = things.setdefault(match["name"], fresh)
        if thing:
            thing.indexes.setdefault(key, index)
    needed = ("tx", "ty", "tz") if section.rigid else "xyz"
    return [pair for pair in things.values() if pair[0].has(*needed)]


def _rotation(form: str, line: int) -> rotations.Rotation:
    if form.lower() in ("", "helical"):
        return rotations.from_helical
    if order := re.search(r"XYZ|XZY|YXZ|YZX|ZXY|ZYX", form.upper()):
        return rotations.from_euler(order[0])
    raise ValueError(
        f"line {line}: the angles are given as {quote(form)}; export helical angles or quaternions"
    )
