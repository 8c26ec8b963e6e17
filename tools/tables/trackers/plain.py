"""A table of no maker's layout: a time or a frame, a place, and perhaps a heading or a quaternion."""

import re
from dataclasses import replace

from tools.tables.header import (
    DEGREES,
    SECONDS,
    Column,
    Placed,
    RowBlock,
    assume_order,
    find_header,
    heading_words,
)
from tools.tables.sheet import Sheet
from tools.tables.trackers import rotations
from tools.tables.trackers.layout import FRAME, Hints, Trajectory, stated_rate

KIND = "a plain table"
TIMES = ("time", "t", "timestamp")
COUNTS = ("frame", "frames", "sample", "samples", "index", "idx", "seq")
FRAMES = ("frame", "frames", "frame number", "frame no", "frame index", "frame id", "sample")
QUATERNIONS = ("q{}", "q {}", "quat {}", "quaternion {}", "orientation {}")
RATE = re.compile(
    r"^\W*(?:(?:frame|sample|sampling|capture)[ _]?)?(?:rate|frequency|fps)(?:\W*hz)?"
    r"\W*(\d[\d.,]*\d|\d) ?(?:hz|fps)?\W*$"
    r"|(?<![\w.,])(\d+(?:[.,]\d+)?) ?fps\b",
    re.IGNORECASE,
)


def counts_frames(name: str, rate_given: bool = False) -> bool:
    """Whether a column of this name counts rows rather than telling the time. A rate settles one that says neither."""
    words = heading_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    timed = any(word in TIMES or word in SECONDS for word in words)
    return not timed and (rate_given or any(word in COUNTS or word.startswith("frame") for word in words))


def find(sheet: Sheet, hints: Hints) -> Trajectory:
    block, framed = _block(sheet, hints)
    clock, first, second, heading, *quaternion = block.places
    # The height is not read, so that a table need not have one.
    height = Placed(first.column, None)
    places = [clock, first, second, height] if (hints.up or "z") == "z" else [clock, first, height, second]
    whole = heading.index is None and bool(quaternion) and all(part.index is not None for part in quaternion)
    return Trajectory(
        KIND,
        replace(block, places=places + (quaternion if whole else [heading])),
        rotations.from_quaternions if whole else None,
        clock="frame" if framed else "time",
        rate_hz=_rate_above(sheet, block) if framed else None,
    )


def _block(sheet: Sheet, hints: Hints) -> tuple[RowBlock, bool]:
    """And whether its first column counts frames."""
    named = list(hints.columns)
    axes = ("x", "y" if (hints.up or "z") == "z" else "z")
    heading = Column(
        tuple(named[3:]) if len(named) == 4 else ("heading", "yaw", "theta"), DEGREES, len(named) == 4
    )
    quaternion = [Column(tuple(form.format(axis) for form in QUATERNIONS), {}, False) for axis in "xyzw"]
    if len(named) == 7:
        heading, quaternion = Column((), {}, False), [Column((name,), {}) for name in named[3:]]
    if named:
        framed = counts_frames(named[0], hints.rate_hz is not None)
        clocks = [(Column((named[0],), {}) if framed else hints.time(named[0]), framed)]
        floors = [[hints.length(name) for name in named[1:3]]]
    else:
        clocks = [(hints.time(*TIMES), False), (Column(FRAMES, {}), True)]
        floors = [[hints.length(form.format(axis)) for axis in axes] for form in ("{}", "t{}", "p{}", "p {}")]
    for clock, framed in clocks:
        for floor in floors:
            if block := find_header(sheet.opening, [clock, *floor, heading, *quaternion]):
                return block, framed
    framed = clocks[0][1] or hints.rate_hz is not None
    columns = [FRAME if framed and not named else clocks[0][0], *floors[0], heading]
    return assume_order(sheet.opening, columns, ", or give its own with --columns"), framed


def _rate_above(sheet: Sheet, block: RowBlock) -> float | None:
    """As a line such as `# rate: 120 Hz` states it."""
    marks = sheet.marks(block.first_line, range(len(block.header)))
    rates_hz = {
        stated_rate(match[1] or match[2], marks, line)
        for line, cells in sheet.opening
        if line < block.first_line and (match := RATE.search(" ".join(filter(None, cells))))
    }
    return rates_hz.pop() if len(rates_hz) == 1 else None
