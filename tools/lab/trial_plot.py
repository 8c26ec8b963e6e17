"""The picture of `sim --plot`: the true path, heading and speed, and the steering."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from control.body import Floats
from control.scalars import nearest_turn
from tools.analysis.figures import cycle_means
from tools.analysis.wording import way_words
from tools.lab.trial import Trial

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GOAL: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.8, "label": "goal"}
INSTANT: dict[str, Any] = {"color": "C0", "linewidth": 0.7, "alpha": 0.6}


def draw_trial(
    figure: "Figure",
    trial: Trial,
    waypoints_m: Sequence[tuple[float, float]] | None,
    tiles_m: Floats | None,
) -> None:
    """`tiles_m` are the corners of a scene's tiles."""
    track, travels = trial.track, trial.orders.bearing_rad is not None
    assert track.positions_m is not None and track.headings_rad is not None  # the truth has no gaps
    timed = ["heading", *["steering"] * (track.steers_rad is not None), *["speed"] * travels]
    mosaic: Any = [["path", name] for name in timed]
    axes = figure.subplot_mosaic(mosaic, height_ratios=[1.6, 1, 1][: len(timed)])

    path = axes["path"]
    if tiles_m is not None and len(tiles_m):
        from matplotlib.collections import PolyCollection

        path.add_collection(PolyCollection(list(tiles_m[..., :2]), color="0.72", linewidth=0.6, zorder=0))
    path.plot(*track.positions_m.T, label="centre of mass")
    path.plot(0, 0, "o", color="C0")
    if waypoints_m:
        path.plot(*np.array([(0, 0), *waypoints_m]).T, **GOAL)
    path.set(xlabel="x (m)", ylabel="y (m)")
    path.set_aspect("equal", adjustable="datalim")

    _draw_heading(axes["heading"], trial, track.headings_rad)
    if track.steers_rad is not None:
        axes["steering"].plot(track.times_s, np.degrees(track.steers_rad), linewidth=0.8)
        axes["steering"].set(ylabel="steering (°)")
    if travels:
        _draw_speed(axes["speed"], trial, track.positions_m, track.headings_rad)
    axes[timed[-1]].set(xlabel="time (s)")
    for one in axes.values():
        if one.get_legend_handles_labels()[0]:
            one.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0, columnspacing=1)


def _draw_heading(axes: "Axes", trial: Trial, headings_rad: Floats) -> None:
    track, orders = trial.track, trial.orders
    axes.plot(track.times_s, np.degrees(headings_rad), **INSTANT, label="body")
    means_rad = cycle_means(track.times_s, track.phases_rad, headings_rad)
    axes.plot(track.times_s, np.degrees(means_rad), color="C0", label="over a cycle")
    if track.head_yaws_rad is not None and not orders.bearing_rad:  # a rolling head has no yaw to speak of
        axes.plot(track.times_s, np.degrees(track.head_yaws_rad), color="C1", linewidth=0.8, label="head")
    if orders.steers and orders.heading_rad is not None:
        axes.axhline(np.degrees(nearest_turn(orders.heading_rad, float(np.median(means_rad)))), **GOAL)
    axes.set(ylabel="heading (°)")


def _draw_speed(axes: "Axes", trial: Trial, positions_m: Floats, headings_rad: Floats) -> None:
    (times_s, phases_rad, *_), orders = trial.track, trial.orders
    if len(times_s) > 1:
        x_m_s, y_m_s = (
            cycle_means(times_s, phases_rad, np.gradient(along, times_s)) for along in positions_m.T
        )
        way_rad = cycle_means(times_s, phases_rad, headings_rad) + (orders.bearing_rad or 0.0)
        label = f"{way_words(orders, backwards=False)}, over a cycle"
        axes.plot(times_s, x_m_s * np.cos(way_rad) + y_m_s * np.sin(way_rad), label=label)
    if orders.speed_m_s is not None:
        axes.axhline(orders.speed_m_s, **GOAL)
    axes.axhline(0, color="0.5", linewidth=0.6)
    axes.set(ylabel="speed (m/s)")
