"""What a computer would run a trial with, so that a worker's can be compared with ours."""

import functools
import hashlib
import importlib.metadata
import platform
from pathlib import Path

from robot.core.catalogue import ENTRY_POINTS

ROOT = Path(__file__).parents[3]
PACKAGES = ("snakebot", "robot", "control", "drivers", "tools", "config")
LIBRARIES = ("numpy", "mujoco")


@functools.cache
def firmware() -> str:
    """The version alone would miss an edited gait. It is kept, as a worker keeps the code that it has loaded."""
    digest = hashlib.sha256()
    for package in PACKAGES:
        for path in sorted((ROOT / package).rglob("[!.]*")):
            if path.suffix in (".py", ".yaml"):
                digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    packages = {
        f"{entry.dist.name} {entry.dist.version}"
        for entry in importlib.metadata.entry_points(group=ENTRY_POINTS)
        if entry.dist
    }
    ours = f"snakebot {_version('snakebot')} (source {digest.hexdigest()[:8]})"
    return " with ".join([ours, *sorted(packages)])


@functools.cache
def surroundings() -> dict[str, str]:
    """What may change a figure without making it another trial."""
    return {"processor": platform.machine()} | {name: _version(name) for name in LIBRARIES}


def _version(name: str) -> str:
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return "none"
