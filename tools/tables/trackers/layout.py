"""What every layout is told and what it finds, and the parts that several share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tools.tables.header import DEGREES, METRES, SECONDS, Column, Placed, RowBlock
from tools.tables.numbers import parse_number
from tools.tables.sheet import quote
from tools.tables.trackers.rotations import Rotation

TIME, FRAME = Column(("time",), SECONDS), Column(("frame",), {})
ANGLE, ELEMENT = Column(("the rotation",), DEGREES, False), Column(("the rotation",), {}, False)
MOST_LISTED = 20


@dataclass(frozen=True)
class Hints:
    """What the user says of a file. Each is an option of `log add-fixes`."""

    body: str | None = None
    up: str | None = None  # "z", "y" or "-y"
    facing_deg: float = 0.0  # where the link points, to the left of the body's forward axis
    unit: str | None = None  # of length, where the file names none
    time_unit: str | None = None
    rate_hz: float | None = None
    times: Path | None = None  # a time for each row
    columns: Sequence[str] = ()  # a plain table's own words for time, x, y, and the heading or quaternion

    def length(self, *names: str, unit: str = "m") -> Column:
        return Column(names, METRES, bare_scale=METRES[self.unit or unit])

    def time(self, *names: str) -> Column:
        return Column(names, SECONDS, bare_scale=SECONDS[self.time_unit or "s"])


@dataclass(frozen=True)
class Trajectory:
    """Where one body's poses are in a file. The block's columns are the clock, x, y, z and then the rotation."""

    kind: str  # for people, as in "a Vicon export"
    block: RowBlock
    rotation: Rotation | None = None  # with none, a fifth column is a heading in degrees
    body: str | None = None
    clock: Literal["time", "frame", "row"] = "time"
    rate_hz: float | None = None  # as the file states it
    up: str = "z"
    rows: int | None = None  # how many the file says that it has
    zero_is_lost: bool = False  # a place of exactly 0, 0, 0


@dataclass
class TrackedThing:
    """A rigid body or a single marker, and its columns by the file's own names for them."""

    name: str
    rigid: bool
    indexes: dict[str, int] = field(default_factory=dict)

    def has(self, *keys: str) -> bool:
        return all(key in self.indexes for key in keys)


def choose(things: list[TrackedThing], wanted: str | None) -> TrackedThing:
    """The one that the user named, or else the only rigid body, or else the only marker."""
    if not things:
        raise ValueError("it holds no position of a rigid body or a marker; export those too")
    names = [thing.name for thing in things]
    for at, thing in enumerate(things):
        if earlier := names[:at].count(names[at]):
            thing.name += f"#{earlier + 1}"
    if wanted is None:
        found = [thing for thing in things if thing.rigid] or things
    else:
        lower = wanted.casefold()
        partly = [thing for thing in things if lower in thing.name.casefold().split(":")]
        found = (
            [thing for thing in things if thing.name == wanted]
            or [thing for thing in things if thing.name.casefold() == lower]
            or [thing for thing in partly if thing.rigid]
            or partly
        )
    if len(found) == 1:
        return found[0]
    listed = sorted(found or things, key=lambda thing: not thing.rigid)
    shown = ", ".join(quote(thing.name) for thing in listed[:MOST_LISTED]) + ", …" * (
        len(listed) > MOST_LISTED
    )
    if not found:
        raise ValueError(f"it has no body {quote(wanted or '')}; --body takes {shown}")
    raise ValueError(
        f"it has {len(found)} {'bodies' if listed[0].rigid else 'markers'}: {shown}; choose one with --body"
    )


def positions(hints: Hints, indexes: Sequence[int], unit: str = "m") -> list[Placed]:
    """x, y and z, in a `unit` that the layout implies but the file does not state."""
    return [hints.length(axis, unit=unit).at(index) for axis, index in zip("xyz", indexes, strict=True)]


def stated_rate(cell: str, marks: set[str], line: int) -> float:
    try:
        rate_hz, unit = parse_number(cell, marks)
    except ValueError as error:
        raise ValueError(f"line {line}: the frame rate {quote(cell)} {error}") from error
    if not 0 < rate_hz < 1e5 or unit not in ("", "hz", "fps"):
        raise ValueError(f"line {line}: {quote(cell)} is not a number of frames a second")
    return rate_hz


def folded(cells: list[str], width: int = 0) -> list[str]:
    """In lower case with plain spaces, and at least `width` of them."""
    return [" ".join(cell.lower().split()) for cell in cells] + [""] * (width - len(cells))
