"""The picture of `sim --plot`: path, heading and speed, all from the world's truth."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tools.analysis.figures import cycle_means
from tools.lab.trial import Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GOAL: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.8, "label": "goal"}


def draw_trial(figure: "Figure", trial: Trial, fields: dict[str, Any]) -> None:
    axes = figure.subplot_mosaic([["path", "heading"], ["path", "speed"]])
    times_s, phases_rad = trial.track.times_s, trial.track.phases_rad
    assert trial.track.positions_m is not None and trial.track.head_yaws_rad is not None
    assert trial.track.headings_rad is not None

    path = axes["path"]
    path.plot(*trial.track.positions_m.T, label="centre of mass")
    path.plot(0, 0, "o", color="C0")
    if waypoints := fields.get("path_m"):
        path.plot(*np.array([(0, 0), *waypoints]).T, **GOAL)
    path.set(xlabel="x (m)", ylabel="y (m)")
    path.set_aspect("equal", adjustable="datalim")

    heading = axes["heading"]
    heading.plot(times_s, np.degrees(trial.track.head_yaws_rad), color="C1", linewidth=0.8, label="head")
    heading.plot(
        times_s,
        np.degrees(cycle_means(times_s, phases_rad, trial.track.headings_rad)),
        label="body, over a cycle",
    )
    if trial.goal_rad is not None:
        heading.axhline(np.degrees(trial.goal_rad), **GOAL)
    heading.set(ylabel="heading (°)")

    speed = axes["speed"]
    if len(times_s) > 1:
        velocity = [
            cycle_means(times_s, phases_rad, np.gradient(along, times_s))
            for along in trial.track.positions_m.T
        ]
        speed.plot(times_s, np.hypot(*velocity), label="over a cycle")
    if "speed_m_s" in fields:
        speed.axhline(abs(fields["speed_m_s"]), **GOAL)
    speed.set(xlabel="time (s)", ylabel="speed (m/s)")
    speed.set_ylim(bottom=0)
    for one in axes.values():
        if one.get_legend_handles_labels()[0]:
            one.legend()
