"""The study of "Robust Trajectory Tracking Control for Snake Robots" (Actuators, 2026), at its own gains."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from control.body import Floats
from control.laws import HeadingGains, SpeedGains
from control.model.chain import Chain
from control.section import Section, within
from robot.errors import RunError
from tools.analysis.figures import cycle_means, settling_time
from tools.lab.reproduce import vhc_model as model
from tools.lab.reproduce.study import Comparison, Findings, integrators, refuse_if_slow

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TOLERANCE = 1e-6  # in one step; of radians and their rates
SPEED_TOLERANCE_M_S = 1e-8
SPIN_TOLERANCE_RAD_S = 1e-4  # in the full model, where a stiff joint law would make a finer one crawl
MOST_EVALUATIONS, MORE_A_SECOND = 300_000, 1500  # of the model; the paper's run takes about 100 a second


class Parameters(Section, frozen=True):
    links: Annotated[int, within(3, 40, "N, the number of links")] = 10
    link_length_m: Annotated[float, within(0.005, 5, "2l, each link's length")] = 0.14
    link_mass_kg: Annotated[float, within(0.001, 100, "Each link's mass, which the paper leaves out")] = 1.0
    ct: Annotated[float, within(0, 1e3, "Viscous friction along a link, in N·s/m")] = 0.1
    cn: Annotated[float, within(0, 1e3, "Viscous friction across a link, in N·s/m")] = 1.0
    speed_m_s: Annotated[float, within(-5, 5, "The speed goal")] = 0.05
    heading_deg: Annotated[float, within(-360, 360, "The head's goal")] = 45.0
    duration_s: Annotated[float, within(0.1, 1e5, "The time simulated")] = 200.0
    alpha_deg: Annotated[float, within(0, 90, "α, the wave's amplitude")] = 30.0
    delta_deg: Annotated[float, within(-180, 180, "δ, the phase from one joint to the next")] = 72.0
    up1: Annotated[float, within(0, 1e7, "Heading law [47]: 1/ε")] = 1e4
    up2: Annotated[float, within(0, 1e4, "Heading law: gain on the error")] = 10.0
    up3: Annotated[float, within(0, 1e4, "Heading law: gain on the offset")] = 1.0
    up4: Annotated[float, within(0, 1e4, "Heading law: gain on the offset's rate")] = 1.0
    up5: Annotated[float, within(-1e4, 1e4, "Heading law: gain on sin λ̇, which the paper leaves out")] = 0.0
    kz: Annotated[float, within(0, 1e6, "Speed law [67]: kz")] = 800.0
    kl1: Annotated[float, within(0, 1e6, "Speed law: kλ1")] = 1000.0
    kl2: Annotated[float, within(0, 1e9, "Speed law: kλ2, the gain of the term g [68]")] = 1000.0
    kp: Annotated[float, within(0, 1e6, "Joint law [37]: Kp, which the paper leaves out")] = 100.0
    kd: Annotated[float, within(0, 1e4, "Joint law: Kd, likewise")] = 20.0


@dataclass(frozen=True)
class Scenario:
    name: str
    loop: model.ClosedLoop
    times_s: Floats
    states: Floats  # a row for each time

    @property
    def settled(self) -> Floats:
        """The states of the last quarter."""
        return self.states[int(np.searchsorted(self.times_s, 0.75 * self.times_s[-1])) :]

    def mean_rate(self, variable: int) -> float:
        return float((self.settled[-1, variable] - self.settled[0, variable]) / (0.25 * self.times_s[-1]))

    def body_directions_rad(self) -> Floats:
        """The mean link direction, averaged over the last gait cycle."""
        means = np.array([self.loop.directions_rad(state).mean() for state in self.states])
        return cycle_means(self.times_s, self.states[:, model.PHASE], means)

    def figures(self) -> dict[str, Any]:
        return {
            "speed_m_s": self.mean_rate(model.ADVANCE),
            "phase_rate_rad_s": self.mean_rate(model.PHASE),
            "position_m": self.states[-1, [model.X, model.Y]].tolist(),
            "head_error_deg": _peak_deg(self.settled[:, model.YAW] - self.loop.heading_rad),
            "offset_deg": _peak_deg(self.settled[:, model.OFFSET]),
            "peak_offset_deg": _peak_deg(self.states[:, model.OFFSET]),
            "peak_phase_rate_rad_s": float(np.abs(self.states[:, model.PHASE_RATE]).max()),
        }


def closed_loop(given: Parameters) -> model.ClosedLoop:
    ones = np.ones(given.links)
    return model.ClosedLoop(
        Chain(given.link_length_m * ones, given.link_mass_kg * ones, np.arange(given.links)),
        given.ct,
        given.cn,
        math.radians(given.alpha_deg),
        math.radians(given.delta_deg),
        math.radians(given.heading_deg),
        given.speed_m_s,
        HeadingGains(given.up1, given.up2, given.up3, given.up4, given.up5),
        SpeedGains(given.kz, given.kl1, given.kl2, given.kl1),
        given.kp,
        given.kd,
    )


def simulate(name: str, loop: model.ClosedLoop, duration_s: float, full: bool = False) -> Scenario:
    evaluations = count()

    def derivative(time_s: float, state: Floats) -> Floats:
        if next(evaluations) > MOST_EVALUATIONS + MORE_A_SECOND * duration_s:
            raise RunError(
                f"{name}: given up at {time_s:.3g} s, with the wave at {state[model.PHASE_RATE]:.3g} rad/s. "
                "Shorten duration_s, or lower speed_m_s or the gains."
            )
        return np.asarray_chkfinite(loop.full(state) if full else loop.reduced(state))

    start = loop.start(full)
    tolerances = np.full(len(start), TOLERANCE)
    tolerances[[model.X_RATE, model.Y_RATE]] = SPEED_TOLERANCE_M_S
    if full:
        spins = [model.PHASE_RATE, model.OFFSET_RATE, model.YAW_RATE, *range(-loop.joints, 0)]
        tolerances[spins] = SPIN_TOLERANCE_RAD_S
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.filterwarnings("error", "lsoda")  # its way to say that it has failed
            # The phase and the position grow without end, so the error allowed must not grow with them.
            solved = integrators().solve_ivp(
                derivative, (0, duration_s), start, "LSODA", dense_output=True, atol=tolerances, rtol=1e-12
            )
    except (UserWarning, ValueError, OverflowError):
        raise RunError(f"{name}: the closed loop runs away with these parameters; try lower gains.") from None
    times_s = np.union1d(solved.t, [0.75 * duration_s])
    return Scenario(name, loop, times_s, solved.sol(times_s).T)


def run(parameters: Parameters) -> Findings:
    duration_s, loop = parameters.duration_s, closed_loop(parameters)
    refuse_if_slow(duration_s * 0.05, "shorten duration_s")
    reduced = simulate("With g", loop, duration_s)
    plain = replace(reduced, name="Without g")
    if parameters.kl2:
        plain = simulate(
            plain.name, replace(loop, speed_gains=loop.speed_gains._replace(kl2=0.0)), duration_s
        )
    full = simulate("Full model", loop, duration_s, full=True)

    ours, without_g, whole = reduced.figures(), plain.figures(), full.figures()
    shortfall = parameters.speed_m_s - without_g["speed_m_s"]
    removed = (ours["speed_m_s"] - without_g["speed_m_s"]) / shortfall if abs(shortfall) > 1e-9 else None
    directions = reduced.body_directions_rad()
    within_5, within_3 = (
        settling_time(reduced.times_s, directions - loop.heading_rad, share * abs(loop.heading_rad))
        for share in (0.05, 0.03)
    )
    whole["constraint_error_deg"] = _peak_deg(
        np.array([loop.constraint_error_rad(row) for row in full.settled])
    )
    whole["torque_nm"] = max(float(np.abs(loop.torques_nm(row)).max()) for row in full.settled)
    whole["peak_torque_nm"] = max(float(np.abs(loop.torques_nm(row)).max()) for row in full.states)
    return Findings(
        figures=ours
        | {
            "error_removed_by_g": removed,
            "body_within_5pct_s": within_5,
            "body_within_3pct_s": within_3,
            "without_g": without_g,
            "full_model": whole,
        },
        rows=[
            Comparison("Speed", f"{ours['speed_m_s']:.5f} m/s", "about 0.048 (fig. 4), 0.0496 (fig. 10)"),
            Comparison("Speed without g", f"{without_g['speed_m_s']:.5f} m/s", "0.0485"),
            Comparison(
                "Speed error removed by g", "no error" if removed is None else f"{removed:.1%}", "73.3%"
            ),
            Comparison(
                "Phase rate",
                f"{ours['phase_rate_rad_s']:.3f} rad/s, peak {ours['peak_phase_rate_rad_s']:.3g}",
            ),
            Comparison("Head's heading error", f"{ours['head_error_deg']:.2g}°", "small and periodic"),
            Comparison(
                "Head offset",
                f"within {ours['offset_deg']:.1f}°, peak {ours['peak_offset_deg']:.0f}°",
                "bounded",
            ),
            Comparison("Final position", "({:.3f}, {:.3f}) m".format(*ours["position_m"])),
            Comparison("Body within 5% of the turn", _when(within_5), "40 s, on the real robot"),
            Comparison("Body within 3% of the turn", _when(within_3), "190 s, on the real robot"),
            Comparison("Full model: speed", f"{whole['speed_m_s']:.5f} m/s"),
            Comparison("  final position", "({:.3f}, {:.3f}) m".format(*whole["position_m"])),
            Comparison("  error from the constraint", f"{whole['constraint_error_deg']:.2g}°"),
            Comparison("  joint torque", f"{whole['torque_nm']:.3g} N·m, peak {whole['peak_torque_nm']:.3g}"),
        ],
        plots=[
            partial(_plot_paths, [reduced, full]),
            partial(_plot_speeds, [reduced, plain, full]),
            partial(_plot_headings, reduced, directions),
            partial(_plot_offset, reduced),
        ],
        notes=[
            "Figures cover the last quarter of the run, and peaks the whole of it. Speed is along the head. "
            "The reduced model starts in its wave; the full one starts straight, and so takes another path.",
            "The speed law is proportional: it settles where the error is −λ̇ / (kl1 + (kl2 / kz) sin λ̇). "
            "So g matters only once kl2 / kz is of the size of kl1; try --set kl2=2e6.",
        ],
    )


def _peak_deg(angles_rad: Floats) -> float:
    return math.degrees(np.abs(angles_rad).max())


def _when(time_s: float | None) -> str:
    return "never" if time_s is None else f"{time_s:.0f} s"


def _plot_paths(runs: list[Scenario], axes: "Axes") -> None:
    for each, label in zip(runs, ("Reduced model", "Full model"), strict=True):
        axes.plot(each.states[:, model.X], each.states[:, model.Y], label=label)
    axes.set(xlabel="x (m)", ylabel="y (m)", title="Centre of mass")
    axes.axis("equal")
    axes.legend()


def _plot_speeds(runs: list[Scenario], axes: "Axes") -> None:
    goal = runs[0].loop.speed_m_s
    for each in runs:
        velocities = each.states[:, model.X_RATE] + 1j * each.states[:, model.Y_RATE]
        speeds = (velocities * np.exp(-1j * each.states[:, model.YAW])).real
        axes.plot(each.times_s, speeds, label=each.name, linewidth=0.8)
    axes.axhline(goal, color="black", linestyle=":", label="Goal")
    if goal and abs(runs[0].mean_rate(model.ADVANCE) / goal - 1) < 0.1:
        axes.set_ylim(0.85 * goal, 1.05 * goal)
    axes.set(xlabel="time (s)", ylabel="speed (m/s)", title="Speed along the head")
    axes.legend()


def _plot_headings(reduced: Scenario, directions_rad: Floats, axes: "Axes") -> None:
    axes.plot(reduced.times_s, np.degrees(reduced.states[:, model.YAW]), label="Head")
    axes.plot(reduced.times_s, np.degrees(directions_rad), label="Body, over a cycle")
    axes.set(xlabel="time (s)", ylabel="direction (°)", title="Heading")
    axes.legend()


def _plot_offset(reduced: Scenario, axes: "Axes") -> None:
    axes.plot(reduced.times_s, np.degrees(reduced.states[:, model.OFFSET]), linewidth=0.8)
    axes.set(xlabel="time (s)", ylabel="offset to the left (°)", title="Head joint's offset φ0")
