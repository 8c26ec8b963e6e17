"""The folder of logs, stills and video: marks to keep, and the size budget."""

from contextlib import suppress
from pathlib import Path

from robot.recorder.names import NAME, being_written

# What the robot records, and the companions that go with each. Exports and reports are left alone.
RECORDED = {".mcap": (), ".jpg": (), ".mkv": (".csv",)}


def keep_mark(path: Path) -> Path:
    """The empty file whose presence keeps `path` and all that shares its stem."""
    return path.with_suffix(".keep")


def apply_budget(folder: Path, budget_bytes: float) -> bool:
    """Remove the oldest until the rest fit, and tell whether they do. Only files that we named count."""
    numbered = [(int(match[1]), path) for path in folder.iterdir() if (match := NAME.fullmatch(path.name))]
    recordings = {path: _sizes(path) for _, path in sorted(numbered) if path.suffix in RECORDED}
    total = sum(sum(sizes.values()) for sizes in recordings.values())
    for recording, sizes in recordings.items():
        if total <= budget_bytes:
            break
        with suppress(OSError):  # one that cannot go must not shield the others
            if not keep_mark(recording).exists() and not being_written(recording):
                for path, size in sizes.items():
                    path.unlink()
                    total -= size
    return total <= budget_bytes


def _sizes(recording: Path) -> dict[Path, int]:
    sizes = {}
    for path in (recording, *map(recording.with_suffix, RECORDED[recording.suffix])):
        with suppress(FileNotFoundError):
            sizes[path] = path.stat().st_size
    return sizes
