"""Finding logs in their folder, and describing each without reading it through."""

from contextlib import suppress
from pathlib import Path

import msgspec
from mcap.reader import SeekingReader

from robot.errors import InputError
from robot.recorder import layout
from robot.recorder.folder import RECORDED, being_written, keep_mark
from tools.logs.reader import DAMAGE, MOST_RECORD_BYTES


class Entry(msgspec.Struct, kw_only=True):
    name: str
    size_bytes: int
    kept: bool
    recording: bool
    complete: bool | None = None  # None for stills and video
    duration_s: float | None = None  # known only from a complete log's index
    labels: list[str] = []


def list_folder(folder: Path) -> list[Entry]:
    """Oldest first."""
    try:
        paths = [path for path in folder.iterdir() if path.suffix in RECORDED] if folder.exists() else []
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    entries = []
    for path in sorted(paths):
        with suppress(FileNotFoundError):  # the size budget may have taken it meanwhile
            if path.is_file():
                entries.append(_describe(path))
    return entries


def locate(name: str, folder: Path) -> Path:
    """A path as it stands, or else a file in `folder`: by name, by number, or `last` for the newest log."""
    path = Path(name)
    with suppress(OSError):
        if path.exists() or path.name != name:
            return path
        if name == "last":
            return max(folder.glob("[0-9]*-????.mcap"), default=folder / name)
        if name.isdecimal():
            numbered = (one for one in folder.glob(f"{name.zfill(6)}-????.*") if one.suffix in RECORDED)
            return min(numbered, default=path)
        if (folder / name).exists():
            return folder / name
    return path


def _describe(path: Path) -> Entry:
    entry = Entry(
        name=path.name, size_bytes=path.stat().st_size, kept=keep_mark(path).exists(), recording=False
    )
    if path.suffix == ".mcap":
        entry.complete = False
    with suppress(OSError, *DAMAGE), path.open("rb") as file:
        entry.recording = being_written(path)
        if path.suffix == ".mcap":
            reader = SeekingReader(file, record_size_limit=MOST_RECORD_BYTES)
            summary = reader.get_summary()
            if summary and (statistics := summary.statistics):
                entry.duration_s = (statistics.message_end_time - statistics.message_start_time) / 1e9
                labelled = (one for one in reader.iter_metadata() if one.name == layout.LABELS)
                entry.labels = [label for one in labelled for label in one.metadata.values()]
                entry.complete = True
    return entry
