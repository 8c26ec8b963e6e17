"""Reading the waypoints of a path from CSV or YAML. docs/reference/navigation.md shows the forms."""

from pathlib import Path
from typing import Any

from robot.errors import InputError
from robot.link.messages import MOST_WAYPOINTS
from robot.settings.yaml_file import read_yaml
from tools.tables.header import METRES, Column
from tools.tables.reader import read_table
from tools.tables.sheet import quote

FARTHEST_M = 10_000.0
YAML_ENDINGS = (".yaml", ".yml", ".json")
LIST_KEYS = ("waypoints", "path", "points")
NOTE_KEYS = ("name", "description", "comment", "frame", "frame_id", "header")  # these change no waypoint
INNER_KEYS = ("pose", "position")  # as ROS nests a point
_COLUMNS = (Column(("x",), METRES), Column(("y",), METRES))


def read_waypoints(path: Path) -> list[tuple[float, float]]:
    """Each waypoint's x and y in metres. The file's ending says whether it is YAML."""
    if path.suffix.lower() in YAML_ENDINGS:
        waypoints = _from_yaml(path)
    else:
        waypoints = [(x, y) for x, y in read_table(path, _COLUMNS, most_rows=MOST_WAYPOINTS)]
    for number, (x, y) in enumerate(waypoints, start=1):
        if not (abs(x) <= FARTHEST_M and abs(y) <= FARTHEST_M):
            raise InputError(
                f"{path}: waypoint {number} ({x:g}, {y:g}) is not within the limit of {FARTHEST_M:,.0f} m; "
                "give metres from where the robot is."
            )
    if not any(x or y for x, y in waypoints):
        raise InputError(f"{path}: every waypoint is at 0, 0, which is where the robot already is.")
    return waypoints


def _from_yaml(path: Path) -> list[tuple[float, float]]:
    items = read_yaml(path)
    if isinstance(items, dict):
        lists = [key for key in items if key.lower() in LIST_KEYS][:1]
        if others := [key for key in items if key not in lists and key.lower() not in NOTE_KEYS]:
            raise InputError(
                f"{path} has {_listed(others)} at the top. Put the list of waypoints under `waypoints:`, in "
                f"metres, and with no other key than {', '.join(NOTE_KEYS)}."
            )
        items = items[lists[0]] if lists else None
    if not isinstance(items, list) or not items:
        raise InputError(
            f"{path} must hold a list of waypoints, alone or under `waypoints:`, "
            "each on a line such as `- [1.5, 0]`."
        )
    if len(items) > MOST_WAYPOINTS:
        raise InputError(f"{path} has more than the limit of {MOST_WAYPOINTS:,} waypoints.")
    return [_point(item, f"{path}: waypoint {number}") for number, item in enumerate(items, start=1)]


def _point(item: Any, where: str) -> tuple[float, float]:
    if isinstance(item, dict):
        item = _coordinates(item, where)
    if not isinstance(item, list) or len(item) != 2:
        found = f"has {len(item)}" if isinstance(item, list) else f"is {quote(str(item))}"
        raise InputError(
            f"{where} must be [x, y] or {{x: …, y: …}}: two numbers, with decimal points. It {found}."
        )
    for name, value in zip("xy", item, strict=True):
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise InputError(
                f"{where}: {name} is {str(value)[:40]!r}; give metres as a plain number, without quotes."
            )
    return float(item[0]), float(item[1])


def _coordinates(item: dict[str, Any], where: str) -> list[Any]:
    """Its x and y. Other keys are passed over, unless they would change what those mean."""
    for key, value in item.items():
        if key.lower() in ("unit", "units") and METRES.get(str(value).lower()) != 1:
            raise InputError(f"{where} has the unit {quote(str(value))}; give x and y in metres.")
    found = [[key for key in item if key.lower().removesuffix("_m") == axis] for axis in "xy"]
    inner = next((item[key] for key in INNER_KEYS if key in item), None)
    if not any(found) and isinstance(inner, dict | list):
        return _coordinates(inner, where) if isinstance(inner, dict) else inner
    for axis, keys in zip("xy", found, strict=True):
        if len(keys) != 1:
            raise InputError(
                f"{where} must be given one {axis}, in metres, but has {_listed(keys or list(item))}."
            )
    return [item[key] for (key,) in found]


def _listed(keys: list[str]) -> str:
    shown = ", ".join(map(quote, keys[:10])) + ", …" * (len(keys) > 10)
    return f"the key{'s' * (len(keys) > 1)} {shown}" if keys else "no key"
