"""The CSV of OptiTrack Motive.

A line of settings comes first. Each column then has a type, a name, an ID, a quantity and an axis, one below another.
"""

from itertools import pairwise

from tools.tables.header import METRES, Column, RowBlock
from tools.tables.sheet import Sheet, quote
from tools.tables.trackers import rotations
from tools.tables.trackers.layout import ANGLE, ELEMENT, TIME, Hints, TrackedThing, Trajectory, choose, folded

RIGID = ("rigid body", "bone")
POSITION = ("position x", "position y", "position z")
ANGLES = ("rotation x", "rotation y", "rotation z")


def find(sheet: Sheet, hints: Hints) -> Trajectory | None:
    rows = sheet.opening
    start = next((at for at, (_, cells) in enumerate(rows) if "format version" in folded(cells[:2])), None)
    end = next((at for at, (_, cells) in enumerate(rows) if "frame" in folded(cells[:2])), None)
    if start is None:
        if end and "time (seconds)" in folded(rows[end][1]) and "rotation" in folded(rows[end - 1][1]):
            raise ValueError(
                "it is a Motive export without its first line, which begins with Format Version and gives the unit"
            )
        return None
    if not {"take name", "length units"} & set(folded(rows[start][1])):
        return None
    line, settings = rows[start][0], dict(pairwise(folded(rows[start][1])))
    if end is None or end - start < 4:
        raise ValueError(
            f"line {line} opens a Motive export, so rows of types, names and quantities should follow, "
            "and then the header that begins with Frame"
        )
    width = max(len(cells) for _, cells in rows[start + 1 : end + 1])
    header_line, header = rows[end][0], folded(rows[end][1], width)
    time = next((index for index, cell in enumerate(header) if cell in ("time", "time (seconds)")), None)
    if time is None:
        raise ValueError(f"line {header_line} lacks Motive's column Time (Seconds)")
    head = [cells + [""] * (width - len(cells)) for _, cells in rows[start + 1 : end + 1]]
    thing = choose(_things(head), hints.body)
    if settings.get("coordinate space") == "local" and head[0][thing.indexes[POSITION[0]]].lower() == "bone":
        raise ValueError(f"line {line}: its bones are in local coordinates; export them in global ones")
    if not (unit := settings.get("length units")):
        raise ValueError(f"line {line} opens a Motive export, but does not give its Length Units")
    places = [
        TIME.at(time),
        *(Column((key[-1],), METRES).at(thing.indexes[key], unit, line) for key in POSITION),
    ]
    rotation: rotations.Rotation | None = None
    if thing.has(*ANGLES, "rotation w"):
        rotation = rotations.from_quaternions
        places += [ELEMENT.at(thing.indexes[key]) for key in (*ANGLES, "rotation w")]
    elif thing.has(*ANGLES):
        order = settings.get("rotation type", "").upper()
        if sorted(order) != list("XYZ"):
            raise ValueError(f"line {line}: the Rotation Type {quote(order)} does not suit three angles")
        rotation = rotations.from_euler(order)
        places += [ANGLE.at(thing.indexes[key]) for key in ANGLES]
    block = RowBlock(header, header_line + 1, places, all_numbers=True)
    return Trajectory("a Motive export", block, rotation, thing.name, up="y")


def _things(head: list[list[str]]) -> list[TrackedThing]:
    types, names, *ids, quantities, axes = head
    things: dict[tuple[str, ...], TrackedThing] = {}
    for index, kind in enumerate(folded(types)):
        identity = (kind, names[index], *(row[index] for row in ids))
        thing = things.setdefault(identity, TrackedThing(names[index], kind in RIGID))
        thing.indexes.setdefault(f"{quantities[index]} {axes[index]}".lower(), index)
    return [thing for thing in things.values() if thing.has(*POSITION)]
