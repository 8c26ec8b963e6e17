"""Which files of the log folder may be had, and what is known of each. Everything here waits for the disk."""

import errno
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from robot.head.caption import Caption, read_caption
from robot.recorder.folder import NAME, RECORDED, being_written

MOST_LISTED = 60  # captures in one answer, and as many logs
LAST_ROW_BYTES = 100
KINDS = {".jpg": "still", ".mkv": "video", ".mcap": "log"}


class ListedFile(msgspec.Struct, kw_only=True):
    name: str
    number: int
    kind: str
    size_bytes: int
    modified_unix_s: float
    recording: bool
    companions: list[str]
    caption: Caption | None = None
    duration_s: float | None = None  # of a video


class FileListing(msgspec.Struct):
    unix_s: float  # now, by which a client can tell how wrong the robot's calendar is
    captures: list[ListedFile]
    logs: list[ListedFile]
    older_captures: int
    older_logs: int


def list_files(folder: Path, before: float) -> FileListing:
    """The newest of those numbered below `before`, newest first."""
    numbered = []
    with suppress(FileNotFoundError):  # nothing has been recorded yet
        numbered = [
            (int(match[1]), path)
            for path in folder.iterdir()
            if (match := NAME.fullmatch(path.name)) and path.suffix in KINDS and int(match[1]) < before
        ]
    numbered.sort(reverse=True)
    logs = [each for each in numbered if each[1].suffix == ".mcap"]
    captures = [each for each in numbered if each[1].suffix != ".mcap"]
    older = (len(each[MOST_LISTED:]) for each in (captures, logs))
    return FileListing(time.time(), _described(captures), _described(logs), *older)


def open_listed(folder: Path, name: str) -> BinaryIO:
    """Only a file that the robot recorded, or its companion. Anything else raises FileNotFoundError."""
    path = folder / name
    owners = (path.with_suffix(suffix) for suffix, others in RECORDED.items() if path.suffix in others)
    if not (
        NAME.fullmatch(name) and _is_plain(path) and (path.suffix in KINDS or any(map(_is_plain, owners)))
    ):
        raise FileNotFoundError(errno.ENOENT, "not listed", name)
    return open(path, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NOFOLLOW))


def _is_plain(path: Path) -> bool:
    """A link could lead out of the folder, and a pipe would never end."""
    try:
        return stat.S_ISREG(path.lstat().st_mode)
    except OSError:
        return False


def _described(numbered: list[tuple[int, Path]]) -> list[ListedFile]:
    files = []
    for number, path in numbered[:MOST_LISTED]:
        with suppress(OSError):  # the size budget may have taken it meanwhile
            if _is_plain(path):
                files.append(_describe(number, path))
    return files


def _describe(number: int, path: Path) -> ListedFile:
    facts, kind = path.stat(), KINDS[path.suffix]
    companions = list(filter(_is_plain, map(path.with_suffix, RECORDED[path.suffix])))
    return ListedFile(
        name=path.name,
        number=number,
        kind=kind,
        size_bytes=facts.st_size,
        modified_unix_s=facts.st_mtime,
        recording=being_written(path),
        companions=[each.name for each in companions],
        caption=None if kind == "log" else read_caption(path),
        duration_s=_duration_s(companions[0]) if companions else None,
    )


def _duration_s(frame_times: Path) -> float | None:
    """From the first row and the last whole one."""
    with frame_times.open("rb") as file, suppress(IndexError, ValueError):
        first = file.read(LAST_ROW_BYTES).split(b"\n")[1]
        file.seek(max(0, file.seek(0, os.SEEK_END) - LAST_ROW_BYTES))
        last = file.read(LAST_ROW_BYTES).split(b"\n")[-2]
        return float(last.split(b",")[1]) - float(first.split(b",")[1])
    return None
