"""A seeded robot's attempt at a place, and the table's row for several."""

import statistics
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from robot.errors import InputError, RunError
from tools.lab.fleet.robots import with_fleet_errors
from tools.lab.imu_calibration import calibrate_imu_simulation
from tools.lab.terrain.outing import Missed, Outing
from tools.lab.terrain.places import PLACES, Draw


class AttemptResult(msgspec.Struct):
    place: str
    seed: int
    figures: dict[str, float] = {}  # if it got through
    busiest_nm: float = 0.0  # RMS
    miss: str | None = None


def attempt(
    place_name: str,
    seed: int,
    profile: str | None = None,
    changes: Mapping[str, Any] | None = None,
    video: Path | None = None,
) -> AttemptResult:
    """`profile` takes the place of the usual one, and `changes` are laid over the robot's settings."""
    place, result = PLACES[place_name], AttemptResult(place_name, seed)
    configuration = with_fleet_errors(profile or place.profile, place.belly, seed)
    body = configuration.settings.body
    draw = Draw(seed, body.link_width_m, len(body.joints))
    configuration = configuration.changed({"sim.scene": place.scene(draw), **(changes or {})})
    outing = Outing(configuration.changed(calibrate_imu_simulation(configuration)))
    with ExitStack() as stack:
        if video:
            from tools.sim.video import Video  # late: it needs Pillow and ffmpeg

            outing.film = stack.enter_context(Video(video, outing.world)).capture
        try:
            result.figures = {name: float(value) for name, value in place.attempt(outing, draw).items()}
        except (Missed, InputError, RunError) as error:
            result.miss = str(error)
    result.busiest_nm = outing.busiest_nm
    if result.busiest_nm > configuration.settings.servo.rated_torque_nm:
        overload = f"a servo gave {result.busiest_nm:.2f} N·m RMS, which is over its rating"
        result.miss = f"{result.miss.rstrip('.')}, and {overload}" if result.miss else overload
    return result


def seeds_for(place_name: str, seeds: range, profile: str | None) -> range:
    place = PLACES[place_name]
    joints = len(with_fleet_errors(profile or place.profile, place.belly, 0).settings.body.joints)
    return range(seeds.start, seeds.start + min(joints, len(seeds))) if place.each_joint else seeds


def row(attempts: Sequence[AttemptResult]) -> list[str]:
    place, through = PLACES[attempts[0].place], [each for each in attempts if not each.miss]
    figures = []
    for name in through[0].figures if through else ():
        values = [each.figures[name] for each in through]
        figures.append(f"{name} {statistics.median(values):.3g} ({min(values):.3g} to {max(values):.3g})")
    return [
        place.title,
        f"{len(through)} of {len(attempts)}",
        "; ".join(figures),
        f"{max(each.busiest_nm for each in attempts):.2f}",
        "met" if len(through) >= place.needed * len(attempts) - 1e-9 else "MISSED",
    ]
