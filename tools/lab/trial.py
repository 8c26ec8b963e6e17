"""One drive, watched to its end and judged, on a running robot or a simulated one."""

import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from robot.core.records import Tick
from robot.errors import RunError
from robot.link.messages import Outcome
from tools.analysis.figures import Figures, Orders, Track, judge
from tools.analysis.misses import LAST_SAMPLE_S, missed_arrival, missed_goal
from tools.analysis.path_figures import PathFigures, judge_path, path_length_m
from tools.analysis.travel import orders_for
from tools.client import CutShort, Robot
from tools.lab.track import TrackRecorder
from tools.sim.client import SimulatedRobot
from tools.sim.simulation import Simulation

USUAL_DURATION_S = 60.0
SLOWEST_PATH_M_S = 0.01
SAMPLE_HZ = 1 / 0.03


@dataclass
class Trial:
    figures: Figures
    path: PathFigures | None
    outcome: Outcome
    reason: str
    faults: list[str]
    warnings: list[str]
    signals: dict[str, float]  # the gait's last
    orders: Orders
    track: Track  # from when the gait began
    source: str  # of the track: "truth" or "estimated"
    began_s: float | None = None  # on the robot's clock, by which a log knows the drive
    realtime_factor: float = 1.0

    def summary(self) -> dict[str, Any]:
        """What `sim --json` prints."""
        told = ("faults", "warnings", "outcome", "reason", "signals", "realtime_factor")
        duration = {"duration_s": float(self.track.times_s[-1])}
        figures = msgspec.structs.asdict(self.figures) | (
            msgspec.structs.asdict(self.path) if self.path else {}
        )
        return figures | duration | {name: getattr(self, name) for name in told}


def longest_duration_s(fields: dict[str, Any]) -> float:
    """How long a drive with these fields is given, if it does not end by itself."""
    if duration_s := fields.get("duration_s"):
        return float(duration_s)
    return USUAL_DURATION_S + path_length_m(fields.get("path_m", ())) / SLOWEST_PATH_M_S


def run_trial(
    simulation: Simulation, each_tick: Callable[[Tick], object] | None = None, **fields: Any
) -> Trial:
    """What `snakebot sim` does: rest, drive and judge. A refusal is raised, unless a fault caused it."""
    wall_began_s, clock_began_s = time.perf_counter(), simulation.clock.now_s
    robot, refusal = SimulatedRobot(simulation, SAMPLE_HZ, each_tick), None
    simulation.rig.start_schedule()
    robot.events()  # those of the rest are not the drive's
    try:
        robot.drive(**fields)
    except RunError as error:
        if not robot.status().faults:
            raise
        refusal = str(error)
    trial = watch_drive(robot, fields, refusal)
    trial.realtime_factor = (simulation.clock.now_s - clock_began_s) / (time.perf_counter() - wall_began_s)
    return trial


def watch_drive(robot: Robot, fields: dict[str, Any], refusal: str | None = None) -> Trial:
    """Follow the drive that has just been started with these fields of `Drive`."""
    recorder, signals = TrackRecorder(robot), dict[str, float]()
    troubles: dict[tuple[str | None, ...], str] = {}  # each in its latest words, by severity, name and part
    most_s = math.inf if fields.get("duration_s") else longest_duration_s(fields) - 1e-6
    for status in itertools.chain([robot.status()], robot.telemetry(backlog=1000)):
        if status.drive and status.drive.stage != "moving" and robot.driving:
            continue
        recorder.add(status)
        troubles |= {(each.severity, each.name, each.part): str(each) for each in status.troubles}
        signals = status.signals or signals
        if not robot.driving or (status.drive and status.drive.elapsed_s >= most_s):
            break
    gave_up = robot.driving
    outcome, reason = _conclude(robot, fields, refusal)
    events = robot.events()
    troubles = {(event.kind, event.name, event.part): event.text for event in events} | troubles
    track, waypoints = recorder.track(), fields.get("path_m") or ()
    orders, places_m = _orders(robot, fields, track), track.positions_m
    figures = judge(track, orders)
    path = judge_path(waypoints, places_m) if waypoints and places_m is not None and len(places_m) else None
    if outcome == "done" and recorder.source == "truth" and len(track.times_s):
        timed_out = gave_up or track.times_s[-1] >= (fields.get("duration_s") or math.inf) - LAST_SAMPLE_S
        miss = (
            missed_goal(track, orders, figures)
            if timed_out
            else missed_arrival(track, orders, waypoints, path)
        )
        if miss:
            outcome, reason = "failed", miss if gave_up else f"{miss}; the robot itself did not notice"
    return Trial(
        figures=figures,
        path=path,
        outcome=outcome,
        reason=reason,
        faults=[text for key, text in troubles.items() if key[0] == "fault"],
        warnings=[text for key, text in troubles.items() if key[0] == "warning"],
        signals=signals,
        orders=orders,
        track=track,
        source=recorder.source,
        began_s=next((event.time_s for event in reversed(events) if event.kind == "began"), None),
    )


def _conclude(robot: Robot, fields: dict[str, Any], refusal: str | None) -> tuple[Outcome, str]:
    if refusal:
        return "fault", refusal
    try:
        if ending := robot.wait(0):
            return "done", ending.text
    except CutShort as error:
        return error.outcome or "failed", error.ending.text
    robot.stop()
    unfinished = fields.get("path_m") or fields.get("reach_m")
    return ("failed", "It did not get there in time") if unfinished else ("done", "Time is up")


def _orders(robot: Robot, fields: dict[str, Any], track: Track) -> Orders:
    """With no heading given, most gaits are to go straight on."""
    (gait,) = (gait for gait in robot.gaits() if gait["name"] == fields.get("gait", "serpentine"))
    goal_rad, headings_rad = None, track.headings_rad
    if fields.get("heading_deg") is not None:
        goal_rad = math.radians(fields["heading_deg"])
    elif (
        gait["goes_straight"] and not fields.get("path_m") and headings_rad is not None and len(headings_rad)
    ):
        goal_rad = float(headings_rad[0])
    return orders_for(fields, gait["settings"], goal_rad)._replace(steers="heading" in gait["accepts"])
