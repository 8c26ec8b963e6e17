"""Saving a small file so that a power cut leaves either the old one or the new one."""

import os
from pathlib import Path

from robot.errors import RunError


def save_atomically(path: Path, text: str, *, backup: bool = True) -> None:
    """Replace `path`, keeping what it held as `<name>.bak`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if backup and path.exists():
            _replace(path.with_name(path.name + ".bak"), path.read_bytes())
        _replace(path, text.encode())
    except OSError as error:
        raise RunError(f"Cannot save {path}: {error.strerror}.") from None


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Or a power cut could take a new file's name with it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
