"""One drive in simulation, judged on the world's truth. This is what `snakebot sim` does."""

import itertools
import math
import time
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from control.body import Floats
from robot.core.records import Tick
from robot.link.connection import accepted
from robot.link.messages import Outcome, Stop
from tools.analysis.figures import Figures, judge
from tools.analysis.path_figures import PathFigures, judge_path
from tools.sim.simulation import Simulation

REST_S = 10.0  # before the command, as a robot lies while its owner gets ready
USUAL_DURATION_S = 60.0
SLOWEST_PATH_M_S = 0.01
SAMPLE_EVERY_S = 0.03


@dataclass
class Trial:
    """Times count from when the gait began. Places and directions are in the frame of heading 0."""

    figures: Figures
    path: PathFigures | None
    outcome: Outcome
    reason: str
    faults: list[str]
    warnings: list[str]
    signals: dict[str, float]  # the gait's last
    realtime_factor: float
    goal_rad: float | None
    times_s: Floats
    phases_rad: Floats | None
    headings_rad: Floats
    head_yaws_rad: Floats
    positions_m: Floats

    def summary(self) -> dict[str, Any]:
        """What `sim --json` prints."""
        told = ("faults", "warnings", "outcome", "reason", "signals", "realtime_factor")
        duration = {"duration_s": float(self.times_s[-1])}
        figures = msgspec.structs.asdict(self.figures) | (
            msgspec.structs.asdict(self.path) if self.path else {}
        )
        return figures | duration | {name: getattr(self, name) for name in told}


def longest_duration_s(fields: dict[str, Any]) -> float:
    """How long a drive with these fields is given, if it does not end by itself."""
    if duration_s := fields.get("duration_s"):
        return float(duration_s)
    legs = itertools.pairwise([(0.0, 0.0), *fields.get("path_m", ())])
    return USUAL_DURATION_S + sum(math.dist(*leg) for leg in legs) / SLOWEST_PATH_M_S


def run_trial(
    simulation: Simulation, each_tick: Callable[[Tick], object] | None = None, **fields: Any
) -> Trial:
    """Rest, drive with these fields of `Drive`, and judge. A refusal is raised, unless a fault caused it."""
    wall_began_s, clock_began_s = time.perf_counter(), simulation.clock.now_s
    simulation.start()
    simulation.run(REST_S - simulation.clock.now_s)
    first_event = len(simulation.events)
    simulation.rig.start_schedule()
    reply = simulation.drive(**fields)
    if reply.refusal and (reply.bad_input or not simulation.status().faults):
        accepted(reply)
    while (lease := simulation.core.state.lease) and lease.stage != "moving":
        simulation.tick()

    watcher = _Watcher(simulation)
    end_s = watcher.began_s + longest_duration_s(fields) + (math.inf if fields.get("duration_s") else 0.0)
    while simulation.core.state.lease and simulation.last_tick.inputs.time_s < end_s:
        tick = simulation.tick()
        watcher.watch(tick)
        if each_tick:
            each_tick(tick)

    events = simulation.events[first_event:]
    ended = next((event for event in reversed(events) if event.kind == "ended"), None)
    outcome: Outcome = "fault"
    if simulation.core.state.lease:
        simulation.send(Stop())
        unfinished = fields.get("path_m") or fields.get("reach_m")
        outcome, reason = ("failed", "It did not get there in time") if unfinished else ("done", "Time is up")
    elif ended and ended.outcome:
        outcome, reason = ended.outcome, ended.text
    else:
        reason = reply.refusal or ""

    times_s, phases_rad, headings_rad, head_yaws_rad, positions_m = watcher.series()
    waypoints, heading_deg = fields.get("path_m"), fields.get("heading_deg")
    gait = simulation.core.motion.tuned.catalogue.gaits[fields.get("gait", "serpentine")]
    steers = not waypoints and (heading_deg is not None or gait.goes_straight)
    goal_rad = watcher.goal_rad(heading_deg) if steers else None
    status = simulation.status()
    return Trial(
        figures=judge(times_s, phases_rad, goal_rad, headings_rad, head_yaws_rad, positions_m),
        path=judge_path(waypoints, positions_m) if waypoints else None,
        outcome=outcome,
        reason=reason,
        faults=_each_once([event.text for event in events if event.kind == "fault"] + status.faults),
        warnings=_each_once([event.text for event in events if event.kind == "warning"] + watcher.warnings),
        signals=watcher.signals,
        realtime_factor=(simulation.clock.now_s - clock_began_s) / (time.perf_counter() - wall_began_s),
        goal_rad=goal_rad,
        times_s=times_s,
        phases_rad=phases_rad,
        headings_rad=headings_rad,
        head_yaws_rad=head_yaws_rad,
        positions_m=positions_m,
    )


class _Watcher:
    """Samples the truth while a drive lasts."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self.began_s = simulation.last_tick.inputs.time_s
        self.signals: dict[str, float] = {}
        self.warnings: list[str] = []
        self._samples = array("d")
        self._due_s = 0.0
        self._phase_rad = math.nan
        zeroed = any(event.kind == "zeroed" for event in simulation.events)
        self._zero_rad = simulation.rig.truth().heading_rad if zeroed else 0.0
        self.watch(simulation.last_tick)

    def watch(self, tick: Tick) -> None:
        if aims := tick.outputs.aims:
            self.signals = aims.signals
            self._phase_rad = self._phase_rad if aims.phase_rad is None else aims.phase_rad
        time_s = tick.inputs.time_s - self.began_s
        if time_s >= self._due_s or not self._simulation.core.state.lease:
            self._due_s = time_s + SAMPLE_EVERY_S - 1e-6
            truth = self._simulation.rig.truth()
            self._samples.extend(
                (time_s, self._phase_rad, truth.heading_rad, truth.head_yaw_rad, *truth.centre_m)
            )
            if self._simulation.core.state.book.present:
                self.warnings = self._simulation.core.state.book.warnings()

    def goal_rad(self, heading_deg: float | None) -> float:
        """With no heading given, it is to go straight on."""
        return self._samples[2] - self._zero_rad if heading_deg is None else math.radians(heading_deg)

    def series(self) -> tuple[Floats, Floats | None, Floats, Floats, Floats]:
        times_s, phases_rad, headings_rad, head_yaws_rad, xs, ys = np.array(self._samples).reshape(-1, 6).T
        places = (xs - xs[0] + 1j * (ys - ys[0])) * np.exp(-1j * self._zero_rad)
        known = ~np.isnan(phases_rad)
        return (
            times_s,
            np.interp(times_s, times_s[known], phases_rad[known]) if known.any() else None,
            headings_rad - self._zero_rad,
            head_yaws_rad - self._zero_rad,
            np.column_stack([places.real, places.imag]),
        )


def _each_once(troubles: list[str]) -> list[str]:
    """The last wording of each trouble, which begins with its name and part."""
    return list({tuple(text.split(": ")[:2]): text for text in troubles}.values())
