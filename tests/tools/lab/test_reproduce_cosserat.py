import json
from math import pi, sqrt

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx

from robot.errors import InputError
from tools.cli import snakebot as commands
from tools.lab.reproduce import cosserat
from tools.lab.reproduce.rod_solvers import rest
from tools.lab.reproduce.study import refuse_if_slow

QUICK = ("--set", "modes=3", "--set", "target_m=0.11,0,-0.03")


def test_the_papers_case_fails_as_printed_and_works_as_corrected():
    figures = cosserat.run(cosserat.Parameters()).figures
    assert figures["sag_m"] == approx(0.79377e-3, rel=1e-4)
    assert figures["first_mode_hz"] == approx(21.926, abs=1e-3)
    assert figures["printed_sign"]["error_at_10_s_m"] == approx(0.0757, abs=1e-4)
    assert figures["printed_sign"]["error_at_20_s_m"] == approx(0.115, abs=5e-4)
    assert figures["printed_gains"]["error_at_10_s_m"] == approx(0.0700, abs=1e-4)
    assert figures["printed_gains"]["within_1_mm_s"] == approx(1340, rel=0.01)
    assert figures["working_gain"]["error_at_10_s_m"] == approx(0.0147, abs=2e-4)
    assert figures["working_gain"]["within_1_mm_s"] == approx(13.4, abs=0.1)
    assert figures["curvatures_per_m"] == approx([0, -9.86, -140.5, 0, 0, 0, 0, 0], abs=0.05)
    assert figures["tip_m"] == approx([0.05, 0, -0.01], abs=1e-6)


@pytest.mark.slow
def test_another_rod_obeys_beam_theory_and_reaches_out_of_the_plane(snakebot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sets = "length_m=0.2 radius_m=0.005 young_pa=2e9 density_kg_m3=900 modes=3 target_m=[0.17,0.04,0.05]"
    done = snakebot(
        "reproduce", "cosserat", "--json", "--config", "orthogonal", *(f"--set={s}" for s in sets.split())
    )
    figures = json.loads(done.stdout)
    line_density, bending = 900 * pi * 0.005**2, 2e9 * pi * 0.005**4 / 4
    assert figures["sag_m"] == approx(line_density * 9.8 * 0.2**4 / (8 * bending), rel=1e-4)
    assert figures["first_mode_hz"] == approx(
        3.516 / (2 * pi * 0.04) * sqrt(bending / line_density), rel=1e-3
    )
    assert figures["tip_m"] == approx([0.17, 0.04, 0.05], abs=1e-5)
    assert len(figures["changed_from_paper"]) == 6
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.parametrize("young_pa", [1e6, 1e5, 1e4])
def test_a_limp_rod_hangs_as_the_heavy_elastica(young_pa):
    """Against EI θ″ = −w (L − s) cos θ, solved here by finite differences."""
    rod = cosserat.build_rod(cosserat.Parameters(young_pa=young_pa))
    weight = 4 * 1250 * 9.8 * 0.12**3 / (young_pa * 0.008**2)
    count = 300
    beyond = 1 - (np.arange(count) + 0.5) / count
    second = (np.eye(count, k=1) + np.eye(count, k=-1) - 2 * np.eye(count)) * count**2
    second[0, 0], second[-1, -1] = -3 * count**2, -(count**2)
    slopes = np.full(count, 0.5)
    for _ in range(12):
        tangent = second - np.diag(weight * beyond * np.sin(slopes))
        slopes -= np.linalg.solve(tangent, second @ slopes + weight * beyond * np.cos(slopes))
    assert -rod.shape(rest(rod)).tip_m[2] == approx(0.12 * np.sin(slopes).mean(), rel=1e-3)


def test_a_target_out_of_reach_is_reported_with_the_true_distance():
    findings = cosserat.run(cosserat.Parameters(modes=3, target_m=(0.2, 0.0, 0.0)))
    assert findings.figures["tip_error_m"] == approx(0.08, abs=1e-4)
    assert any("not reached" in note for note in findings.notes)


def test_the_table_owns_up_to_other_parameters_and_the_plots_are_drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(commands, ["reproduce", "cosserat", *QUICK], catch_exceptions=False)
    assert "Printed sign" in result.output
    assert "not the paper's parameters (modes=3 target_m=0.11,0,-0.03)" in result.output
    assert (tmp_path / "reproduce-cosserat.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--set", "lenght_m=1"], "did you mean `length_m`"),
        (["--set", "modes=0"], "modes: 0 is not allowed"),
        (["--set", "modes=2.5"], "whole number"),
        (["--set", "young_pa=nan"], "finite"),
        (["--set", "target_m=1,2"], "a list of 3"),
        (["--set", "target_m"], "key=value"),
        (["--set", "loop.rate_hz=0"], "loop.rate_hz"),
        (["--config", "nowhere.yaml"], "nowhere.yaml"),
        (["--plot", "rod.doc"], "must end in"),
    ],
)
def test_bad_input_is_named(arguments, said):
    with pytest.raises(InputError, match=said):
        CliRunner().invoke(commands, ["reproduce", "cosserat", *arguments], catch_exceptions=False)


@pytest.mark.parametrize(("study", "key"), [("vhc", "ct"), ("concertina", "froude"), ("cosserat", "modes")])
def test_help_lists_the_keys(study, key):
    assert (
        f"  {key}="
        in CliRunner().invoke(commands, ["reproduce", study, "--help"], catch_exceptions=False).output
    )


def test_a_study_of_hours_is_refused_with_its_remedy():
    with pytest.raises(InputError, match=r"about 120 minutes.*lower duration_s"):
        refuse_if_slow(7200, "lower duration_s")
