"""`snakebot track`."""

import math
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from tools.cli.options import FILE, POSITIVE, Number, configured, json_option
from tools.cli.printing import print_json, print_table
from tools.common.output import replacing
from tools.common.warning import warn

if TYPE_CHECKING:
    from tools.tracking.tracks import TimedPoint, VideoTracker

LIVE_OPTIONS = {
    "link": "--robot",
    "duration_s": "--for",
    "delay_s": "--delay",
    "record_only": "--record-only",
}
LOST_S = 2.0


@click.command("track")
@click.argument("video")
@click.option(
    "--tags", "tags_file", type=FILE, required=True, help="The tags file, with `floor` and `robot`."
)
@click.option(
    "-o", "--output", type=FILE, help="The track, as CSV.  [default: NAME-track.csv, beside a video file]"
)
@click.option(
    "--robot", "link", metavar="LINK", help="Live: the link that `status` prints.  [default: this machine's]"
)
@click.option(
    "--for", "duration_s", type=POSITIVE, metavar="S", help="Live: how long.  [default: until Ctrl-C]"
)
@click.option(
    "--delay", "delay_s", type=Number(0, 10), metavar="S", help="Live: how late the camera's pictures are."
)
@click.option(
    "--record-only", is_flag=True, help="Live: the robot logs the fixes, and does not steer by them."
)
@json_option
@configured
def command(
    video: str, tags_file: Path, output: Path | None, as_json: bool, configuration: Configuration, **live: Any
) -> None:
    """Find the robot's true track from a video of a tag on its back and tags on the floor.

    VIDEO is a file, which may be filmed by hand, at a slant and with an unknown lens. Or it is a webcam, by
    its number or its device, and then each position goes to the robot as a fix.

    \b
    Examples:
      snakebot track run.mp4 --tags tags.yaml -o track.csv
      snakebot track /dev/video0 --tags tags.yaml --robot 'http://snake.local:8080/?token=…'
    """
    from tools.tracking.tracks import VideoTracker
    from tools.tracking.video import is_live

    path = Path(f"/dev/video{video}" if video.isdecimal() and not os.path.exists(video) else video)  # noqa: PTH110
    tracker = VideoTracker(tags_file)
    if is_live(path):
        if tracker.robot.link is None:
            raise InputError(
                f"{tags_file}: robot.link: is missing; live fixes must say which link carries the tag, from 0 "
                "at the head."
            )
        _track_live(tracker, path, tags_file, output, configuration, **live)
    elif path.exists() and (given := [option for name, option in LIVE_OPTIONS.items() if live[name]]):
        raise InputError(
            f"{given[0]} is for a webcam. Add a file's track to a log with `snakebot log add-fixes`."
        )
    else:
        output = _track_file(tracker, path, tags_file, output)
    _report(tracker, output, as_json)


def _track_file(tracker: "VideoTracker", path: Path, tags_file: Path, output: Path | None) -> Path:
    from tools.tracking.tracks import HEADER, csv_line
    from tools.tracking.video import SavedVideo

    video = SavedVideo(path)
    output = output or path.with_name(f"{path.stem}-track.csv")
    with replacing(output, path, tags_file) as scratch, scratch.open("w", encoding="utf-8") as file:
        frames = video.frames()
        bar = click.progressbar(frames, video.stated_frames or None, file=sys.stderr)
        with bar if sys.stderr.isatty() else nullcontext(frames) as counted:
            track = tracker.whole(counted)
        file.writelines([HEADER, *(csv_line(*point) for point in track)])
    if video.flaw:
        warn(video.flaw)
    return output


def _track_live(
    tracker: "VideoTracker",
    path: Path,
    tags_file: Path,
    output: Path | None,
    configuration: Configuration,
    link: str | None,
    duration_s: float | None,
    delay_s: float | None,
    record_only: bool,
) -> None:
    from tools.client import Robot
    from tools.tracking.tracks import HEADER, csv_line
    from tools.tracking.video import LiveVideo

    socket, failure, first_s = None if link else configuration.paths.socket, None, math.inf
    with (
        Robot(link, socket=socket, rate_hz=1) as robot,
        closing(LiveVideo(path).frames()) as frames,
        replacing(output, path, tags_file) if output else nullcontext(Path(os.devnull)) as scratch,
        scratch.open("w", encoding="utf-8") as file,
    ):
        file.write(HEADER)
        send = partial(robot.fix, link=tracker.robot.link, use=not record_only)
        try:
            for time_s, point in _announced(tracker.live(frames)):
                first_s = min(first_s, time_s)
                file.write(csv_line(time_s - first_s, point))
                if point:
                    send(point[:2], point.heading_deg, age_s=time.monotonic() - time_s + (delay_s or 0.0))
                if duration_s and time_s - first_s >= duration_s:
                    break
        except KeyboardInterrupt:
            pass
        except RunError as error:
            failure = error  # what was tracked until then is still saved
        if not tracker.located:
            raise failure or RunError("It ended before the robot was placed, so no fix was sent.")
    if failure:
        raise RunError(f"{failure} The track so far is in {output}." if output else str(failure))


def _announced(track: Iterable["TimedPoint"]) -> Iterator["TimedPoint"]:
    """Says when the robot is found, and when it is lost."""
    click.echo("Looking for the tags. Ctrl-C ends it.", err=True)
    placed_s = None
    for time_s, point in track:
        yield time_s, point
        if point and placed_s is None:
            click.echo(f"Sending fixes, from {point.x_m:.2f}, {point.y_m:.2f} m.", err=True)
        if point:
            placed_s = time_s
        elif placed_s is not None and time_s - placed_s > LOST_S:
            click.echo("The robot's tag, or too much of the floor, is hidden.", err=True)
            placed_s = None


def _report(tracker: "VideoTracker", output: Path | None, as_json: bool) -> None:
    from tools.tracking.geometry import attitude

    survey, link = tracker.survey, tracker.robot.link
    lens, unseen = survey.lens, sorted(tracker.floor.keys() - survey.corners_m.keys())
    facts = {
        "file": output,
        "frames": tracker.frames,
        "located": tracker.located,
        "seen": tracker.sighted,
        "camera_height_m": survey.camera[5],
        "slant_deg": math.degrees(math.acos(min(-attitude(survey.camera)[2, 2], 1.0))),
        "lens": lens,
        "misfit_px": survey.misfit_px,
        "floor_shift_m": survey.shift_m,
        "tag_scale": survey.scale,
        "unseen_floor_tags": unseen,
    }
    if as_json:
        print_json(facts)
        return
    placed = f"in {tracker.located} of {tracker.frames} frames"
    if tracker.sighted > tracker.located:
        placed += f"; seen in {tracker.sighted - tracker.located} more, but not placed surely enough"
    view_deg = 2 * math.degrees(math.atan(max(lens.width_px, lens.height_px) / 2 / lens.focal_px[0]))
    floor = f"within {survey.shift_m * 1e3:.0f} mm of their places, at {survey.scale:.1%} of their size"
    print_table(
        [
            ("Robot placed", placed),
            (
                "Camera",
                f"{survey.camera[5]:.2f} m up, {facts['slant_deg']:.0f}° off vertical, {view_deg:.0f}° wide",
            ),
            ("Floor tags", floor + (f"; never seen: {', '.join(map(str, unseen))}" if unseen else "")),
        ]
    )
    if output:
        option = "" if link is None else f" --link {link}"
        click.echo(f"Wrote {output}. To put it in a log: snakebot log add-fixes LOG {output}{option}")
