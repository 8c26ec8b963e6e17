"""Copying a robot's logs, stills and video, with rsync over ssh."""

import re
import subprocess
from pathlib import Path

from robot.errors import InputError, RunError
from robot.settings.paths import INSTALLED_LOGS
from tools.common.output import writing

USUAL_FOLDERS = (str(INSTALLED_LOGS), ".local/state/snakebot/logs")  # the service's, then one run by hand
# Nothing here can be taken for an option, and the robot's shell finds nothing in it to obey.
SOURCE = re.compile(r"(?P<host>(\w[\w.-]*@)?(\w[\w.-]*|\[[\w:%.]+\]))(:(?P<folder>[\w/~.][\w/~.+@-]*)?)?")
NOT_ALL_COPIED, SOME_VANISHED = 23, 24  # rsync's exit statuses


def pull(source: str, destination: Path) -> list[str]:
    """Bring `destination` up to date, removing nothing at either end. Returns the names that came or grew."""
    match = SOURCE.fullmatch(source)
    if not match:
        raise InputError(
            f"{source!r} is not HOST, USER@HOST or HOST:FOLDER, in letters, digits and plain punctuation."
        )
    with writing(destination):
        destination.mkdir(parents=True, exist_ok=True)
    complaints = []
    for folder in [match["folder"]] if match["folder"] else USUAL_FOLDERS:
        result = _rsync(f"{match['host']}:{folder}/", destination)
        if result.returncode in (0, SOME_VANISHED):  # the size budget may be at work
            return [name for name in result.stdout.splitlines() if (destination / name).is_file()]
        complaints.append(result.stderr.strip())
        if result.returncode != NOT_ALL_COPIED or "No such file" not in result.stderr:
            break
    raise RunError(
        "\n".join([f"Could not copy from {match['host']}:", *complaints])
        + f"\nCheck that `ssh {match['host']}` works, that rsync is installed there, and that you are in its "
        "group snakebot. If the logs are elsewhere, give HOST:FOLDER."
    )


def _rsync(source: str, destination: Path) -> subprocess.CompletedProcess[str]:
    # A broken transfer resumes from the hidden folder, and never leaves half a log under a whole one's name.
    options = ["--recursive", "--times", "--partial-dir=.partial", "--exclude=.*", "--out-format=%n"]
    try:
        return subprocess.run(
            ["rsync", *options, "--", source, f"{destination.absolute()}/"],
            capture_output=True,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise RunError(
            "rsync is not installed here; on Debian or Ubuntu, `sudo apt install rsync`."
        ) from None
