"""When and where a still or a video was taken. It is kept inside the file, so that it goes wherever that does."""

import re
import time
from pathlib import Path

import msgspec

from robot.errors import RunError
from robot.link.connection import Connection

FORMAT = 2  # the first had only `time_s`, and only in stills
WITHIN_BYTES = 4096  # of the file's start
_WRITTEN = re.compile(rb'\{"format":[^{}]*\}')


class Caption(msgspec.Struct, kw_only=True):
    """The last five are the status's. None was not known."""

    format: int = FORMAT
    time_s: float | None = None  # on the log's clock
    unix_s: float | None = None  # by the robot's calendar clock, which a Pi with no network does not keep
    position_m: tuple[float, float] | None = None
    way_m: float | None = None
    heading_deg: float | None = None
    head_yaw_deg: float | None = None
    attitude: tuple[float, float, float, float] | None = None


def caption_now(command_socket: Path | None = None) -> Caption:
    """A service that does not answer costs the place, and not the picture."""
    times = Caption(time_s=time.monotonic(), unix_s=time.time())
    if command_socket is None:
        return times
    try:
        with Connection(command_socket) as connection:
            status = connection.status()
    except RunError:
        return times
    return msgspec.structs.replace(
        times,
        position_m=status.position_m,
        way_m=status.way_m,
        heading_deg=status.heading_deg,
        head_yaw_deg=status.head_yaw_deg,
        attitude=status.attitude,
    )


def read_caption(path: Path) -> Caption:
    """An empty one for a file that has none, or a damaged one, or one from a newer snakebot."""
    with path.open("rb") as file:
        written = _WRITTEN.search(file.read(WITHIN_BYTES))
    try:
        caption = msgspec.json.decode(written[0] if written else b"{}", type=Caption)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return Caption()
    return caption if caption.format <= FORMAT else Caption()
