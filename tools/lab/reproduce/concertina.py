"""Marvi and Hu's concertina crawler (2012): the wall force that a slope needs, and the speed it gives."""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np

from control.channel.friction_model import FrictionModel
from control.section import Section, within
from tools.lab.reproduce.study import Comparison, Findings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The paper's corn snakes. Its friction while at rest sets the steepest slope on which one can lie.
WEIGHT_N, LENGTH_M, CHANNEL_M = 0.042 * 9.81, 0.61, 0.03
STATIC_BACKWARD = {"awake": (0.88, "41°"), "limp": (0.35, "19°")}
LIMP_FORWARD, LIMP_BACKWARD = 0.21, 0.35


class Parameters(Section, frozen=True):
    nodes: Annotated[int, within(2, 200, "Equal masses in the body")] = 3
    slope_deg: Annotated[float, within(-90, 90, "The channel's slope, uphill positive")] = 30.0
    mu_forward: Annotated[float, within(0, 100, "The belly's friction sliding forward")] = 0.49
    mu_backward: Annotated[float, within(0, 100, "The belly's friction sliding backward")] = 0.79
    mu_wall: Annotated[float, within(1e-6, 100, "The flanks' friction; the paper gives 0.19 to 0.31")] = 0.25
    force: Annotated[float, within(0, 1e6, "On both walls together, in body weights")] = 2.1
    froude: Annotated[float, within(1e-9, 1e6, "L / (g τ²), here with our choice of τ = 4 s")] = 0.003886
    stroke: Annotated[float, within(1e-4, 1, "ΔL / L; our choice")] = 0.1


def run(parameters: Parameters) -> Findings:
    nodes, slope = parameters.nodes, math.radians(parameters.slope_deg)
    model = FrictionModel(
        nodes, (1,) * nodes, parameters.mu_forward, parameters.mu_backward, parameters.mu_wall
    )
    closed = model.min_force(slope)
    searched = model.search_min_force(slope, parameters.froude, parameters.stroke)
    ratio = _speed(parameters, model, slope, parameters.force)
    limp = replace(model, mu_forward=LIMP_FORWARD, mu_backward=LIMP_BACKWARD).min_force(slope)
    slow, fast = (_level_speed(parameters, model, friction_ratio) for friction_ratio in (1.6, 5.0))
    least_ratio = 1 / (nodes - 1)
    period_s = math.sqrt(LENGTH_M / (9.81 * parameters.froude))
    power_w = WEIGHT_N * model.work(slope, parameters.stroke * LENGTH_M, CHANNEL_M) / period_s
    holding = {name: math.degrees(math.atan(mu)) for name, (mu, _) in STATIC_BACKWARD.items()}
    gain_pct = 100 * (fast / slow - 1) if slow > 0 else None
    at = f"at {parameters.slope_deg:g}°"
    return Findings(
        figures={
            "min_force": closed,
            "min_force_search": searched,
            "speed_ratio": ratio,
            "min_force_limp": limp,
            "least_friction_ratio": least_ratio,
            "speed_gain_pct": gain_pct,
            "power_w": power_w,
            "holding_slope_deg": holding,
        },
        rows=[
            Comparison(f"Least wall force {at}, closed form", f"{closed:.3f} weights"),
            Comparison("The same by the paper's search", f"{searched:.1f} weights", "2.1 weights"),
            Comparison("The same with a limp snake's friction", f"{limp:.3f} weights"),
            Comparison(
                f"Speed {at} with a force of {parameters.force:g}", f"{ratio:.4f} ΔL/τ", "about 1 ΔL/τ"
            ),
            Comparison("Least μb/μf to advance on the level, no walls", f"{least_ratio:.2f}", "1.6"),
            Comparison(
                "Speed gained from μb/μf = 1.6 to 5",
                "none" if gain_pct is None else f"{gain_pct:.2f} %",
                "3 %",
            ),
            Comparison(f"Power in a {100 * CHANNEL_M:g} cm channel", f"{1000 * power_w:.2f} mW"),
            *(
                Comparison(f"Steepest slope to lie on, {name}", f"{holding[name]:.1f}°", published)
                for name, (_, published) in STATIC_BACKWARD.items()
            ),
        ],
        plots=[partial(draw, parameters, model) for draw in (_draw_speed, _draw_force, _draw_friction)],
        notes=[
            "At the paper's parameters the speed, its sharp threshold and the slopes to lie on reproduce. The "
            "least force, the least friction ratio and the speed gain do not, and nothing is tuned towards them.",
            "The equations were rebuilt from the paper's prose, and are integrated exactly from event to event.",
        ],
    )


def _speed(parameters: Parameters, model: FrictionModel, slope_rad: float, force: float) -> float:
    return model.speed_ratio(slope_rad, force, parameters.froude, parameters.stroke)


def _level_speed(parameters: Parameters, model: FrictionModel, friction_ratio: float) -> float:
    return _speed(parameters, replace(model, mu_backward=friction_ratio * model.mu_forward), 0.0, 0.0)


def _draw_speed(parameters: Parameters, model: FrictionModel, axes: "Axes") -> None:
    slope = math.radians(parameters.slope_deg)
    least = model.min_force(slope)
    forces = np.linspace(0, max(3.0, 1.5 * least), 301)
    axes.plot(forces, [_speed(parameters, model, slope, force) for force in forces.tolist()], label="ours")
    axes.axvline(least, color="grey", linestyle=":", label="closed-form threshold")
    axes.set(title=f"Speed at {parameters.slope_deg:g}°", xlabel="Wall force (weights)", ylabel="V τ / ΔL")
    axes.legend()


def _draw_force(parameters: Parameters, model: FrictionModel, axes: "Axes") -> None:
    slopes = np.radians(np.arange(0, 91, 5)).tolist()
    searched = [model.search_min_force(slope, parameters.froude, parameters.stroke) for slope in slopes]
    axes.plot(np.degrees(slopes), [model.min_force(slope) for slope in slopes], label="closed form")
    axes.plot(np.degrees(slopes), searched, ".", label="search in steps of 0.1")
    axes.plot(30, 2.1, "kx", label="paper, at its own values")
    axes.set(title="Least wall force", xlabel="Slope (°)", ylabel="Wall force (weights)")
    axes.legend()


def _draw_friction(parameters: Parameters, model: FrictionModel, axes: "Axes") -> None:
    ratios = np.linspace(0.1, 5, 246).tolist()
    axes.plot(ratios, [_level_speed(parameters, model, ratio) for ratio in ratios], label="ours")
    axes.axvline(1.6, color="black", linestyle=":", label="paper's threshold")
    axes.set(title="Speed on the level, no walls", xlabel="μb / μf", ylabel="V τ / ΔL")
    axes.legend()
