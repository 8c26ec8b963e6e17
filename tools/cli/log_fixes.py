"""`snakebot log add-fixes`. It imports numpy late, so that `log list` starts quickly."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robot.errors import InputError
from robot.settings.configuration import Configuration
from robot.text import printable
from tools.cli.log_reading import file_argument, open_log, output_option, tell
from tools.cli.options import FILE, NUMBER, Number, configured, json_option
from tools.cli.printing import print_json
from tools.common.output import replacing
from tools.common.warning import warn
from tools.logs.reader import Log

if TYPE_CHECKING:
    from tools.logs.clock_offset import ClockMatch


def _frame(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    if text is not None and text.count(",") != 2:
        raise click.BadParameter("give three numbers, as in 1.2,-0.5,90.")
    return None if text is None else tuple(NUMBER(part) for part in text.split(","))


def _names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str]:
    names = text.split(",") if text else []
    if text is not None and not (
        len(names) in (3, 4, 7) and all(any(map(str.isalnum, name)) for name in names)
    ):
        raise click.BadParameter(
            "give three or four names, as in Time,PosX,PosY,Yaw; or seven, with QX,QY,QZ,QW."
        )
    return names


@click.command("add-fixes")
@file_argument
@click.argument("table", type=FILE)
@click.option(
    "--offset",
    "offset_s",
    type=NUMBER,
    help="The robot's clock, in seconds, when TABLE's reads 0.  [default: found from the motion]",
)
@click.option(
    "--link",
    type=click.IntRange(min=0),
    help="The marker's link, from 0 at the head.  [default: found with the offset, or else the whole body]",
)
@click.option(
    "--frame",
    metavar="X,Y,DEG",
    callback=_frame,
    help="The robot's origin (m) and heading 0 in TABLE's frame.  [default: matched at each drive's start]",
)
@click.option("--body", metavar="NAME", help="The rigid body or marker, where TABLE has several.")
@click.option(
    "--facing",
    "facing_deg",
    type=NUMBER,
    default=0.0,
    metavar="DEG",
    help="Where the link points, to the left of the tracked body's forward axis.",
)
@click.option(
    "--up",
    type=click.Choice(["z", "y", "-y"]),
    help="With y or -y, the floor is x and z.  [default: y for Motive, -y for KITTI, else z]",
)
@click.option(
    "--unit",
    type=click.Choice(["m", "cm", "mm"]),
    help="Where TABLE gives none.  [default: mm for Qualisys, else m]",
)
@click.option(
    "--time-unit",
    type=click.Choice(["s", "ms", "us", "ns", "min"]),
    help="Where TABLE gives none.  [default: ns for EuRoC, else s]",
)
@click.option(
    "--rate",
    "rate_hz",
    type=Number(min=1e-3, max=1e5),
    metavar="HZ",
    help="Frames a second, where TABLE gives none.",
)
@click.option("--times", type=FILE, help="A file with the time of each row of a KITTI trajectory.")
@click.option("--columns", metavar="TIME,X,Y[,HEADING]", callback=_names, help="What the header calls them.")
@output_option("The copy.  [default: NAME-fixes.mcap]")
@json_option
@configured
def add_fixes(
    file: str,
    table: Path,
    offset_s: float | None,
    link: int | None,
    frame: tuple[float, float, float] | None,
    output: Path | None,
    as_json: bool,
    configuration: Configuration,
    **hints: Any,
) -> None:
    """Copy a log with ground truth from a tracker's file.

    TABLE is an export of Vicon, OptiTrack Motive or Qualisys, a TUM, KITTI or EuRoC trajectory, or a CSV file of
    time, x, y and, if there is one, heading in degrees.

    \b
    Examples:
      snakebot log add-fixes run.mcap track.csv --link 4
      snakebot log add-fixes run.mcap vicon.csv --body head --link 0
      snakebot log add-fixes run.mcap tracker.csv --link 0 --offset 1312.4
      snakebot log add-fixes run.mcap mocap.csv --link 4 --offset 1312.4 --frame 1.2,-0.5,90 --up y --unit mm
    """
    from tools.logs import rewrite
    from tools.logs.clock_offset import find_offset
    from tools.logs.truth import recorded_chain
    from tools.tables.trackers.layout import Hints
    from tools.tables.trackers.poses import read_poses

    log = open_log(file, configuration)
    if link is not None and link >= (links := len(recorded_chain(log).lengths_m)):
        raise InputError(f"--link {link}: this robot's links are 0 (the head) to {links - 1}.")
    output = output or log.path.with_name(f"{log.path.stem}-fixes.mcap")
    poses, match, link_given = read_poses(table, Hints(**hints)), None, link is not None
    for warning in poses.warnings:
        warn(warning)
    with replacing(output, log.path, table, hints["times"] or table) as scratch:
        if offset_s is None:
            match = find_offset(log, poses.rows, link)
            offset_s, link = match.offset_s, match.link
        added = rewrite.add_fixes(log, poses, rewrite.Placement(offset_s, link, frame), scratch)
        doubts = _doubts(Log(scratch)) if scratch.is_file() else []  # a pipe cannot be read back
    for doubt in doubts:
        warn(doubt)
    if as_json:
        found = {"offset_s": offset_s, "offset_uncertainty_s": match and match.uncertainty_s, "link": link}
        counts = {"added": added, "given": len(poses.rows)}
        print_json({"file": output, **counts, **found, "warnings": poses.warnings + doubts})
        return
    if match:
        _tell_match(match, link_given)
    click.echo(printable(poses.account))
    tell(f"Wrote {output}, with the {added} of {len(poses.rows)} fixes that fall within the log.", log)


def _doubts(log: Log) -> list[str]:
    from tools.logs.summary import summarise

    drives = summarise(log).drives
    doubts = [f"Drive {drive.number}: {drive.doubt}" for drive in drives if drive.doubt]
    if drives and not any(drive.is_tracked for drive in drives):
        doubts.append(
            "The fixes cover too little of any drive to measure it. Check --offset, and the unit of time."
        )
    return doubts


def _tell_match(match: "ClockMatch", link_given: bool) -> None:
    click.echo(
        f"The offset is {match.offset_s:.3f} ± {match.uncertainty_s:.2f} s. There the log explains "
        f"{match.explained:.0%} of the table's motion, and every other offset fits clearly worse."
    )
    if not link_given:
        marker = "the whole body" if match.link is None else f"link {match.link}"
        click.echo(f"The table moves most like {marker}, and is taken as that; --link says otherwise.")
