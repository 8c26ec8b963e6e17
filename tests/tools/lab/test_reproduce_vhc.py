import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from control.model import dynamics
from control.model.chain import Chain
from robot.errors import RunError
from tools.lab.reproduce import vhc, vhc_model


def reduced():
    parameters = vhc.Parameters()
    return vhc.simulate("Test", vhc.closed_loop(parameters), parameters.duration_s)


@pytest.mark.slow
def test_the_printed_gains_settle_where_an_independent_simulation_did():
    figures = reduced().figures()
    assert figures["speed_m_s"] == pytest.approx(0.04863, abs=1e-5)
    assert figures["phase_rate_rad_s"] == pytest.approx(1.370, abs=1e-3)
    assert figures["position_m"] == pytest.approx([7.929, 5.797], abs=0.002)
    assert figures["head_error_deg"] < 0.001
    assert figures["offset_deg"] == pytest.approx(29.1, abs=0.1)
    assert figures["peak_offset_deg"] == pytest.approx(66, abs=0.5)
    assert figures["peak_phase_rate_rad_s"] == pytest.approx(48, abs=0.5)


@pytest.mark.slow
def test_the_command_is_right_for_other_values(snakebot, tmp_path):
    sets = "links=6 link_mass_kg=0.3 cn=2 speed_m_s=0.03 heading_deg=-10 duration_s=30 kl1=400 kz=50 kl2=0"
    plot = tmp_path / "study.png"
    done = snakebot(
        "reproduce", "vhc", "--json", "--plot", str(plot), *(f"--set={text}" for text in sets.split())
    )
    figures = json.loads(done.stdout)
    for each in figures, figures["full_model"]:
        # The proportional law's own fixed point.
        assert each["speed_m_s"] == pytest.approx(0.03 - each["phase_rate_rad_s"] / 400, abs=1e-6)
        assert each["head_error_deg"] < 0.01
        assert math.hypot(*each["position_m"]) == pytest.approx(30 * each["speed_m_s"], rel=0.1)
    assert figures["full_model"]["constraint_error_deg"] < 0.1
    assert plot.stat().st_size > 10_000


@pytest.mark.slow
def test_started_on_the_constraint_the_full_model_moves_as_the_reduced_one():
    loop = vhc.closed_loop(vhc.Parameters(links=5))
    short = loop.start(full=False)
    long = np.concatenate([short, loop.directions_rad(short)[1:], np.zeros(4)])
    short, long = (
        solve_ivp(lambda _, state, model: model(state), (0, 2), start, "LSODA", args=[model], rtol=1e-8).y[
            :, -1
        ]
        for model, start in ((loop.reduced, short), (loop.full, long))
    )
    assert long[: vhc_model.REDUCED_SIZE] == pytest.approx(short, abs=1e-3)


def test_the_mass_matrix_is_the_papers():
    count, half, mass = 6, 0.07, 0.4
    directions = np.random.default_rng(0).normal(size=count)
    a, d = (np.eye(count - 1, count) + sign * np.eye(count - 1, count, 1) for sign in (1, -1))
    v = a.T @ np.linalg.inv(d @ d.T) @ a
    s, c = np.diag(np.sin(directions)), np.diag(np.cos(directions))
    printed = mass * half**2 * (np.eye(count) / 3 + s @ v @ s + c @ v @ c)
    chain = Chain(np.full(count, 2 * half), np.full(count, mass), np.arange(count))
    assert dynamics.mass_matrix(chain, directions[::-1])[::-1, ::-1] == pytest.approx(printed)


def test_without_scipy_only_the_stiff_studies_are_refused_and_they_name_the_extra():
    def reproduce(*arguments):
        program = "import sys; sys.modules['scipy'] = None; from tools.cli import main; main()"
        command = [sys.executable, "-c", program, "reproduce", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    for refused in map(reproduce, ("vhc", "cosserat")):
        assert (refused.returncode, "`plot` extra" in refused.stderr) == (2, True)
    assert "duration_s=200" in reproduce("vhc", "--help").stdout
    assert json.loads(reproduce("concertina", "--json").stdout)["min_force"] > 0


def test_a_loop_that_runs_away_is_reported():
    loop = replace(vhc.closed_loop(vhc.Parameters(links=5)), kp=-1e308)
    with pytest.raises(RunError, match="runs away"):
        vhc.simulate("Test", loop, 1.0, full=True)


def test_a_study_that_gets_nowhere_is_given_up_with_advice(monkeypatch):
    monkeypatch.setattr(vhc, "MOST_EVALUATIONS", 100)
    monkeypatch.setattr(vhc, "MORE_A_SECOND", 0)
    with pytest.raises(RunError, match="Shorten duration_s"):
        reduced()
