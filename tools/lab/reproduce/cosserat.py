"""The study case of Caasenbrood, Pogromsky and Nijmeijer (ICINCO 2021): a soft rod's tip goes to a pose."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import hypot, pi, sqrt
from typing import TYPE_CHECKING, Annotated

import msgspec
import numpy as np

from control.body import Floats
from control.rod.model import PITCH, STRETCH, YAW, Material, Rod
from control.rod.screws import positions, translation
from control.rod.shaping import EnergyShaping
from control.section import Section, about, within
from robot.errors import RunError
from tools.lab.reproduce.rod_solvers import NoSolution, natural_frequencies_hz, rest, simulate
from tools.lab.reproduce.study import Comparison, Findings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GRAVITY_M_S2 = 9.8
DAMPING_S = 0.4
ACTUATED_MODES = 3
SPRING = np.array([0.01, 0.01, 0.01, 1.0, 1.0, 1.0])
PRINTED_GAIN, PRINTED_DAMPING = 0.1, 0.01
WORKING_GAIN = 10.0  # on the paper's rod; on another it keeps its ratio to the bending stiffness

_SHORT_RUN_S, _LONG_RUN_S = 20.0, 1e5
_ARRIVED = 1e-6  # of the rod's length
_MOST_STEPS = 1500
_MOST_REPELLED_STEPS = 250  # a repelled tip ends up chattering half a turn from its target

Coordinate = Annotated[float, msgspec.Meta(ge=-100, le=100)]


class Parameters(Section, frozen=True):
    length_m: Annotated[float, within(0.005, 10, "The rod's length")] = 0.12
    radius_m: Annotated[float, within(1e-4, 1, "Its radius")] = 0.008
    young_pa: Annotated[float, within(1e3, 1e12, "Its Young's modulus")] = 25e6
    density_kg_m3: Annotated[float, within(1, 25000, "Its density")] = 1250.0
    modes: Annotated[int, within(1, 20, "Legendre polynomials in the curvature; three are actuated")] = 8
    target_m: Annotated[
        tuple[Coordinate, Coordinate, Coordinate], about("Where the tip is to go, not rotated; z is up")
    ] = (0.05, 0.0, -0.01)


@dataclass(frozen=True)
class RodRun:
    """One closed-loop run from straight."""

    name: str
    times_s: Floats
    q: Floats
    errors_m: Floats
    cut_short: bool  # the motion became too wild to follow

    def error_at_m(self, time_s: float) -> float | None:
        if self.cut_short and time_s > self.times_s[-1]:
            return None
        return float(np.interp(time_s, self.times_s, self.errors_m))

    def within_s(self, error_m: float) -> float | None:
        """When the tip came within this distance for good."""
        outside = np.flatnonzero(self.errors_m > error_m)
        if not len(outside):
            return 0.0
        if outside[-1] == len(self.errors_m) - 1:
            return None
        crossing = [outside[-1] + 1, outside[-1]]
        return float(np.interp(error_m, self.errors_m[crossing], self.times_s[crossing]))


def material(parameters: Parameters) -> Material:
    # The paper's moduli of torsion and shear act on strains that are not free.
    return Material.round(
        parameters.radius_m, parameters.density_kg_m3, parameters.young_pa, 10e6, 15e9, DAMPING_S
    )


def build_rod(parameters: Parameters) -> Rod:
    """Only pitch curvature is free, as in the paper, unless the target is to one side."""
    strains = (PITCH, YAW) if parameters.target_m[1] else (PITCH,)
    modes = dict.fromkeys(strains, parameters.modes)
    return Rod(parameters.length_m, material(parameters), modes, max(16, 2 * parameters.modes), GRAVITY_M_S2)


def steer(name: str, rod: Rod, target_m: Floats, gain: float, duration_s: float) -> RodRun:
    """Run until the tip has arrived, or for `duration_s`."""
    controller = EnergyShaping(rod, translation(target_m), ACTUATED_MODES, gain, PRINTED_DAMPING, SPRING)
    times_s, qs, errors_m = [], [], []
    for motion in islice(
        simulate(rod, controller, duration_s), _MOST_STEPS if gain > 0 else _MOST_REPELLED_STEPS
    ):
        times_s.append(motion.time_s)
        qs.append(motion.q)
        errors_m.append(hypot(*(rod.shape(motion.q).tip_m - target_m)))
        arrived = motion.time_s > _SHORT_RUN_S and max(errors_m[-3:]) < _ARRIVED * rod.length_m
        if arrived:
            break
    cut_short = not arrived and times_s[-1] < duration_s * (1 - 1e-9)
    return RodRun(name, np.array(times_s), np.array(qs), np.array(errors_m), cut_short)


def run(parameters: Parameters) -> Findings:
    rod, target_m = build_rod(parameters), np.array(parameters.target_m)
    bending, line_density = rod.material.stiffness[PITCH], rod.material.inertia[STRETCH]
    try:
        sag_m = -float(rod.shape(rest(rod)).tip_m[2])
    except NoSolution:
        raise RunError(
            "This rod is too limp for its sag to be found; raise young_pa or radius_m, or lower length_m."
        ) from None
    first_mode_hz = float(natural_frequencies_hz(rod)[0])
    beam_sag_m = line_density * GRAVITY_M_S2 * rod.length_m**4 / (8 * bending)
    beam_mode_hz = 1.875104**2 / (2 * pi) * sqrt(bending / line_density) / rod.length_m**2

    gain = float(WORKING_GAIN * bending / material(Parameters()).stiffness[PITCH])
    trials = {
        "printed_sign": steer("Printed sign and gains", rod, target_m, -PRINTED_GAIN, _SHORT_RUN_S),
        "printed_gains": steer("Sign corrected, printed gains", rod, target_m, PRINTED_GAIN, _LONG_RUN_S),
        "working_gain": steer(f"Sign corrected, λ1 = {gain:.3g}", rod, target_m, gain, _LONG_RUN_S),
    }
    working = trials["working_gain"]
    tip_m, tip_error_m = rod.shape(working.q[-1]).tip_m, float(working.errors_m[-1])
    return Findings(
        figures={
            "tip_m": tip_m.tolist(),
            "tip_error_m": tip_error_m,
            "sag_m": sag_m,
            "first_mode_hz": first_mode_hz,
            "gain": gain,
            "curvatures_per_m": working.q[-1].tolist(),
        }
        | {
            key: {
                "error_at_10_s_m": trial.error_at_m(10),
                "error_at_20_s_m": trial.error_at_m(20),
                "within_1_mm_s": trial.within_s(1e-3),
                "cut_short": trial.cut_short,
            }
            for key, trial in trials.items()
        },
        rows=[
            Comparison("Sag, unactuated", f"{sag_m * 1e3:.5g} mm (linear beam: {beam_sag_m * 1e3:.5g})"),
            Comparison("First mode", f"{first_mode_hz:.5g} Hz (slender beam: {beam_mode_hz:.5g})"),
            Comparison("Tip error at the start", f"{working.errors_m[0] * 1e3:.1f} mm"),
            Comparison(trials["printed_sign"].name, _outcome(trials["printed_sign"]), "reaches the target"),
            Comparison(trials["printed_gains"].name, _outcome(trials["printed_gains"])),
            Comparison(working.name, _outcome(working)),
            Comparison(
                "  its final tip", "({:.5f}, {:.5f}, {:.5f}) m".format(*tip_m), "target (0.05, 0, -0.01) m"
            ),
            Comparison("  its final tip error", f"{tip_error_m * 1e3:.3f} mm"),
        ],
        plots=[
            partial(_plot_errors, list(trials.values())),
            partial(_plot_shapes, rod, working, target_m),
            partial(_plot_modes, rod, working),
        ],
        notes=_notes(rod, working),
    )


def _outcome(trial: RodRun) -> str:
    error_m, within_s = trial.error_at_m(_SHORT_RUN_S), trial.within_s(1e-3)
    if error_m is None:
        return f"{trial.errors_m[-1] * 1e3:.3f} mm at {trial.times_s[-1]:.3g} s, then too wild to follow"
    arrival = "" if within_s is None else f"; within 1 mm from {within_s:.4g} s"
    return f"{error_m * 1e3:.3f} mm at {_SHORT_RUN_S:g} s{arrival}"


def _notes(rod: Rod, working: RodRun) -> list[str]:
    notes = [
        "The paper's equations 34 and 35 push the tip away from its target. With the sign corrected, "
        f"its gain λ1 = {PRINTED_GAIN:g} is far too weak for the rod that it describes. The working "
        f"gain is ours: {WORKING_GAIN:g} on the paper's rod, and in proportion to EI on another."
    ]
    if YAW in rod.strains:
        notes.append("The target is out of the paper's plane, so yaw curvature is free as well as pitch.")
    if working.cut_short:
        notes.append(f"The tip had not settled when the run was given up, at {working.times_s[-1]:.3g} s.")
    elif working.errors_m[-1] > 1e-3 * rod.length_m:
        notes.append("The target was not reached. The tip must also end up pointing along x.")
    return notes


def _plot_errors(trials: list[RodRun], axes: "Axes") -> None:
    for trial in trials:
        axes.plot(trial.times_s[1:], trial.errors_m[1:] * 1e3, label=trial.name)
    axes.set(xscale="log", xlabel="time (s)", ylabel="tip error (mm)", title="Distance from the target")
    axes.set_xlim(left=min(0.1, min(trial.times_s[-1] for trial in trials) / 10) or None)
    axes.legend()


def _plot_shapes(rod: Rod, trial: RodRun, target_m: Floats, axes: "Axes") -> None:
    fine = Rod(rod.length_m, rod.material, dict.fromkeys(rod.strains, rod.degrees.max() + 1), nodes=100)
    travel = np.abs(np.diff(trial.q, axis=0, prepend=0.0)).sum(axis=1).cumsum()
    for number, step in enumerate(np.searchsorted(travel, np.linspace(0, 0.999 * travel[-1], 6))):
        x, _, z = positions(fine.shape(trial.q[step]).poses).T * 1e3
        axes.plot(x, z, color="C2", alpha=(number + 1) / 6, label=f"{trial.times_s[step]:.3g} s")
    axes.plot(target_m[0] * 1e3, target_m[2] * 1e3, "kx", label="target")
    axes.set(xlabel="x (mm)", ylabel="z (mm)", title="From the side, at the working gain")
    axes.set_aspect("equal", "datalim")
    axes.legend(ncols=2)


def _plot_modes(rod: Rod, trial: RodRun, axes: "Axes") -> None:
    for index in np.flatnonzero(rod.degrees <= ACTUATED_MODES):
        name = "pitch" if rod.strains[index] == PITCH else "yaw"
        axes.plot(trial.times_s, trial.q[:, index], label=f"{name} mode {rod.degrees[index]}")
    moving = np.abs(trial.q - trial.q[-1]).max(axis=1) > 1e-3 * np.abs(trial.q[-1]).max()
    axes.set_xlim(0, 1.3 * trial.times_s[moving].max(initial=1e-3))
    axes.set(xlabel="time (s)", ylabel="curvature (1/m)", title="Modes, at the working gain")
    axes.legend()
