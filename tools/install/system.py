"""Changes to a system's files and services, each said aloud, and each harmless if made twice."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from robot.errors import RunError
from robot.storage import save_atomically

PROGRAM_PATIENCE_S = 240  # a restart may take the unit's time to stop and its time to start


@dataclass(frozen=True)
class System:
    root: Path
    running: bool  # it is the system that we run on, so its programs may be called
    dry_run: bool
    say: Callable[[str], None]

    def locate(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def has(self, path: Path) -> bool:
        return os.path.lexists(self.locate(path))

    def write(self, path: Path, text: str) -> bool:
        """Returns whether that changed anything."""
        place = self.locate(path)
        with _explaining(place):
            if place.is_file() and place.read_bytes() == text.encode():
                return False
            if self._announce(f"write {place}"):
                save_atomically(place, text, backup=False)
        return True

    def link(self, path: Path, target: Path) -> bool:
        """Returns whether that changed anything."""
        place = self.locate(path)
        with _explaining(place):
            if place.is_symlink() and place.readlink() == target:
                return False
            if self._announce(f"link {place} to {target}"):
                place.parent.mkdir(parents=True, exist_ok=True)
                place.unlink(missing_ok=True)
                place.symlink_to(target)
        return True

    def make_folder(self, path: Path) -> None:
        place = self.locate(path)
        with _explaining(place):
            if not place.is_dir() and self._announce(f"make {place}"):
                place.mkdir(parents=True)

    def remove(self, path: Path) -> None:
        place = self.locate(path)
        with _explaining(place):
            if self.has(path) and self._announce(f"remove {place}"):
                place.unlink()

    def run(self, *command: str, otherwise: str | None = None) -> None:
        """A failure ends the installation, unless `otherwise` tells why it need not."""
        if not self.running or not self._announce(f"run {shlex.join(command)}"):
            return
        try:
            subprocess.run(
                command, check=True, capture_output=True, errors="replace", timeout=PROGRAM_PATIENCE_S
            )
            return
        except subprocess.CalledProcessError as error:
            cause = error.stderr.strip() or f"exit status {error.returncode}"
        except subprocess.TimeoutExpired:
            cause = f"no answer in {PROGRAM_PATIENCE_S} s"
        except OSError as error:
            cause = error.strerror
        failure = f"`{shlex.join(command)}` failed: {cause.rstrip('.')}."
        if otherwise is None:
            raise RunError(f"{failure} Mend that and run this command again.")
        self.say(f"{failure} {otherwise}")

    def _announce(self, step: str) -> bool:
        """Returns whether to take it."""
        self.say(f"would {step}" if self.dry_run else step)
        return not self.dry_run


@contextmanager
def _explaining(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(f"Cannot change {place}: {error.strerror}.") from None
