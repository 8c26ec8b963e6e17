"""Reading the waypoints of a path from CSV or YAML. docs/reference/navigation.md shows the forms."""

from pathlib import Path
from typing import Any

from robot.errors import InputError
from robot.link.messages import MOST_WAYPOINTS
from robot.settings.yaml_file import read_yaml
from tools.tables.reader import METRES, Column, read_table

FARTHEST_M = 10_000.0
YAML_ENDINGS = (".yaml", ".yml", ".json")
LIST_KEYS = ("waypoints", "path", "points")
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
    if isinstance(items, dict) and len(items) == 1:
        ((key, inner),) = items.items()
        items = inner if key.lower() in LIST_KEYS else None
    if not isinstance(items, list) or not items:
        raise InputError(
            f"{path} must hold a list of waypoints, alone or under `waypoints:` and with no other key, "
            "each on a line such as `- [1.5, 0]`."
        )
    if len(items) > MOST_WAYPOINTS:
        raise InputError(f"{path} has more than the limit of {MOST_WAYPOINTS:,} waypoints.")
    return [_point(item, f"{path}: waypoint {number}") for number, item in enumerate(items, start=1)]


def _point(item: Any, where: str) -> tuple[float, float]:
    if isinstance(item, dict):
        named = {key.lower().removesuffix("_m"): value for key, value in item.items()}
        item = [named["x"], named["y"]] if len(item) == 2 and set(named) == {"x", "y"} else None
    if not isinstance(item, list) or len(item) != 2:
        raise InputError(f"{where} must be [x, y] or {{x: …, y: …}}: two numbers, with decimal points.")
    for name, value in zip("xy", item, strict=True):
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise InputError(
                f"{where}: {name} is {str(value)[:40]!r}; give metres as a plain number, without quotes."
            )
    return float(item[0]), float(item[1])
