"""A drive's options as users write them, on a command line or in an experiment's file."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from robot.link.messages import Duration, Name, Point, ServoIds, Speed

Heading = Annotated[float, Meta(ge=-3600, le=3600)]


class DriveOption(NamedTuple):
    word: str
    kind: Any
    meaning: str
    metavar: str | None = None
    default: Any = None


# By their fields of `Drive`.
DRIVE_OPTIONS = {
    "gait": DriveOption("gait", Name, "One of `snakebot gaits`.", default="serpentine"),
    "law": DriveOption("law", Name, "default, published, 2016, or a plugin's."),
    "heading_deg": DriveOption("heading", Heading, "Counter-clockwise; left out, straight on.", "DEG"),
    "speed_m_s": DriveOption("speed", Speed, "Left out, the gait's own.", "M_S"),
    "duration_s": DriveOption("for", Duration, "How long to move.", "S"),
    "reach_m": DriveOption("reach", Point, "Put the nose here, in metres.", "X,Y,Z"),
    "look_m": DriveOption("look", Point, "Aim the head here, in metres.", "X,Y,Z"),
    "path_m": DriveOption("path", str, "Follow the waypoints in a CSV or YAML file.", "FILE"),
    "fresh": DriveOption("fresh", bool, "First straighten, measure the gyro, and zero heading and odometry."),
    "without": DriveOption(
        "without", ServoIds, "Leave these servos limp, and go on despite their faults.", "ID,…"
    ),
    "retrace": DriveOption("retrace", bool, "Go back the way it came, to the last --fresh or `zero`."),
    "label": DriveOption("label", Name, "A name for this drive in the log."),
}


def drive_fields(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Those that were given, with a path's file read from `folder`."""
    fields = {name: value for name, value in options.items() if value is not None}
    if "path_m" in fields:
        from tools.tables.waypoints import read_waypoints  # late: most drives have none

        fields["path_m"] = read_waypoints(folder / fields["path_m"])
    return fields
