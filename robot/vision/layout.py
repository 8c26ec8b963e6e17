"""The tags file: which tags there are, how large, and where. docs/reference/tags.md gives its format."""

import difflib
import math
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from control.body import Floats
from control.section import Section, within
from robot.errors import InputError, SettingError
from robot.settings.configuration import take_format
from robot.settings.dotted_keys import with_changes
from robot.settings.sections import MOST_JOINTS, CameraSettings
from robot.settings.yaml_file import read_yaml

TAGS_FORMAT = 1
TAG_COUNT = 587  # in the family 36h11
SMALLEST_M, LARGEST_M, FURTHEST_M = 0.01, 2.0, 1000.0
GROUPS = ("floor", "robot", "walls")
# Top left, top right, bottom right and bottom left, as (right, up) in sides: the detector's order.
CORNERS = np.array([[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]])


class FloorTag(msgspec.Struct, frozen=True):
    """It may lie any way round."""

    x_m: float
    y_m: float
    size_m: float


class RobotTag(Section, frozen=True):
    tag: Annotated[int, within(0, TAG_COUNT - 1, "Its id")] = 0
    height_m: Annotated[float, within(0, 1, "Above the floor")] = 0.0
    link: Annotated[int, within(0, MOST_JOINTS, "The link at whose middle it is; 0 is the head")] | None = (
        None
    )
    size_m: float = 0.0


class WallTag(msgspec.Struct, frozen=True):
    """It hangs upright."""

    x_m: float
    y_m: float
    z_m: float
    bearing_deg: float  # the way that its face looks, anticlockwise from x
    size_m: float

    def corners_m(self) -> Floats:
        """The black square's corners in the world, 4 × 3, in the detector's order."""
        bearing = math.radians(self.bearing_deg)
        right_and_up = np.array([[-math.sin(bearing), math.cos(bearing), 0], [0, 0, 1]])
        corners: Floats = np.array([self.x_m, self.y_m, self.z_m]) + self.size_m * CORNERS @ right_and_up
        return corners


class TagLayout(msgspec.Struct, frozen=True):
    floor: dict[int, FloorTag]
    robot: RobotTag | None
    walls: dict[int, WallTag]


def read_layout(path: Path) -> TagLayout:
    """Raises InputError."""
    tree = read_yaml(path)
    if not isinstance(tree, dict):
        raise InputError(f"{path} must hold `key: value` lines, such as `size_m: 0.12`.")
    take_format(tree, path, TAGS_FORMAT)
    try:
        return _layout(tree)
    except SettingError as error:
        raise InputError(f"{path}: {error}.") from None


def wall_tags(camera: CameraSettings) -> dict[int, WallTag]:
    """Those of `camera.tags`, by id. Raises InputError."""
    if camera.tags is None:
        return {}
    if walls := read_layout(Path(camera.tags)).walls:
        return walls
    raise InputError(
        f"camera.tags: {camera.tags} lists no `walls`, which are all that the head's camera can use."
    )


def _layout(tree: dict[str, Any]) -> TagLayout:
    _refuse_unknown(tree, ("size_m", *GROUPS), "")
    sizes = tree.get("size_m")
    if isinstance(sizes, dict):
        _refuse_unknown(sizes, GROUPS, "size_m.")
    floor = {
        tag: FloorTag(x, y, _size(sizes, "floor"))
        for tag, (x, y) in _places(tree, "floor", ("x", "y")).items()
    }
    walls = {
        tag: WallTag(x, y, z, bearing, _size(sizes, "walls"))
        for tag, (x, y, z, bearing) in _places(tree, "walls", ("x", "y", "z", "bearing")).items()
    }
    robot = None if tree.get("robot") is None else _robot(tree["robot"], _size(sizes, "robot"))
    used = [*floor, *walls, *([robot.tag] if robot else [])]
    if not used:
        raise SettingError("floor, robot, walls", "none of them lists a tag")
    if twice := [tag for tag in used if used.count(tag) > 1]:
        raise SettingError(f"tag {twice[0]}", "is used twice; give each tag an id of its own")
    return TagLayout(floor, robot, walls)


def _refuse_unknown(tree: dict[str, Any], known: tuple[str, ...], prefix: str) -> None:
    for key in tree:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, n=1)
            advice = f"did you mean `{close[0]}`" if close else f"use one of {', '.join(known)}"
            raise SettingError(prefix + key[:60], f"unknown key; {advice}")


def _size(sizes: Any, group: str) -> float:
    key, size = (f"size_m.{group}", sizes.get(group)) if isinstance(sizes, dict) else ("size_m", sizes)
    if size is None:
        raise SettingError(key, "is missing; give the side of the black square, in metres")
    return _number(size, key, SMALLEST_M, LARGEST_M, "metres")


def _number(value: Any, key: str, lowest: float, highest: float, unit: str) -> float:
    try:
        number = msgspec.convert(value, float, strict=False)  # a number in quotes is one too
    except msgspec.ValidationError:
        number = math.nan
    if not lowest <= number <= highest:
        hint = ", with a point for decimals" if re.fullmatch(r"-?\d+,\d+", str(value)) else ""
        raise SettingError(
            key, f"{repr(value)[:60]} is not allowed; give {unit} from {lowest:g} to {highest:g}{hint}"
        )
    return number


def _places(tree: dict[str, Any], group: str, names: tuple[str, ...]) -> dict[int, list[float]]:
    form = f"[{', '.join(names)}]"
    listed = {} if tree.get(group) is None else tree[group]
    if not isinstance(listed, dict):
        raise SettingError(group, f"must hold `id: {form}` for each tag")
    places: dict[int, list[float]] = {}
    for name, place in listed.items():
        key = f"{group}.{name[:60]}"
        if not (name.isdecimal() and len(name) < 9 and int(name) < TAG_COUNT):
            raise SettingError(key, f"is no tag's id; give 0 to {TAG_COUNT - 1}, a colon and a space")
        if int(name) in places:
            raise SettingError(key, "repeated key; keep one of them")
        if not isinstance(place, list) or len(place) != len(names):
            raise SettingError(key, f"must be {len(names)} numbers, {form}, with points for decimals")
        places[int(name)] = [
            _number(value, f"{key}, {part}", -360, 360, "degrees")
            if part == "bearing"
            else _number(value, f"{key}, {part}", -FURTHEST_M, FURTHEST_M, "metres")
            for part, value in zip(names, place, strict=True)
        ]
    return places


def _robot(given: Any, size_m: float) -> RobotTag:
    if not isinstance(given, dict):
        raise SettingError("robot", "must be like {tag: 0, height_m: 0.06, link: 4}")
    _refuse_unknown(given, ("tag", "height_m", "link"), "robot.")
    for key in ("tag", "height_m"):
        if key not in given:
            raise SettingError(f"robot.{key}", "is missing; add it")
    return with_changes(RobotTag(size_m=size_m), given, "robot.")
