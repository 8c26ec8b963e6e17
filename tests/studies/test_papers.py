"""The tables of docs/reference/papers.md. Each asserts what the page says does and does not reproduce."""

import json

import pytest
from pytest import approx

from tools.lab.reproduce import vhc

pytestmark = pytest.mark.study


def reproduced(snakebot, study):
    return json.loads(snakebot("reproduce", study, "--json").stdout)


def test_g_removes_most_of_the_error_only_at_a_far_greater_gain(snakebot, publish):
    ours, parameters = reproduced(snakebot, "vhc"), vhc.Parameters(kl2=2e6)
    plain_m_s, full = ours["without_g"]["speed_m_s"], ours["full_model"]
    # The command would also run the full model at that gain, which the page has no use for.
    strong_m_s = vhc.simulate("g", vhc.closed_loop(parameters), parameters.duration_s).figures()["speed_m_s"]
    removed = (strong_m_s - plain_m_s) / (parameters.speed_m_s - plain_m_s)
    for row, cell in {
        "Speed": "{speed_m_s:.5f} m/s, at λ̇ = {phase_rate_rad_s:.3f} rad/s".format(**ours),
        "Speed without g": f"{plain_m_s:.5f} m/s",
        "Speed error removed by g": f"**{100 * ours['error_removed_by_g']:.1f} %**",
        "Speed with `--set kl2=2e6`": f"{strong_m_s:.5f} m/s: {100 * removed:.0f} % removed",
        "Head's heading error": f"{ours['head_error_deg']:.4f}°",
        "Head offset": "within {offset_deg:.1f}°; first peak {peak_offset_deg:.0f}°".format(**ours),
        "Peak λ̇": f"{ours['peak_phase_rate_rad_s']:.0f} rad/s",
        "Body within 5 % and 3 % of 45°": f"{ours['body_within_5pct_s']:.0f} s and {ours['body_within_3pct_s']:.0f} s",
        "Full model under the torque law": f"{full['speed_m_s']:.5f} m/s; {full['torque_nm']:.3f} N·m once settled, "
        f"{full['peak_torque_nm']:.0f} N·m at the start",
    }.items():
        publish("papers.md", row, {"Ours": cell})
    assert plain_m_s == approx(0.04863, abs=1e-5)
    assert strong_m_s == approx(0.04960, abs=1e-5)


def test_the_crawler_has_the_papers_speed_and_slopes_but_needs_less_force(snakebot, publish):
    ours = reproduced(snakebot, "concertina")
    for row, form in {
        "Speed above the threshold (30°, force 2.1)": "{speed_ratio:.4f} ΔL/τ",
        "Steepest slope to lie on, awake and limp": "{holding_slope_deg[awake]:.1f}°, {holding_slope_deg[limp]:.1f}°",
        "Least wall force at 30°": "{min_force:.3f} weights; {min_force_search:.1f} by the search; "
        "{min_force_limp:.3f} with limp friction",
        "Least μb/μf to advance on the level": "{least_friction_ratio:g}",
        "Speed gained from μb/μf = 1.6 to 5": "{speed_gain_pct:.2f} %",
    }.items():
        publish("papers.md", row, {"Ours": form.format(**ours)})
    assert ours["speed_ratio"] == approx(1, abs=0.01)
    assert ours["holding_slope_deg"] == approx({"awake": 41, "limp": 19}, abs=0.5)
    assert ours["min_force_limp"] < 2 and ours["least_friction_ratio"] < 1.5 and ours["speed_gain_pct"] < 1


def test_the_rod_reaches_its_target_only_with_the_sign_corrected(snakebot, publish):
    ours = reproduced(snakebot, "cosserat")
    readings = {
        "Printed sign and gains": ours["printed_sign"],
        "Sign corrected, printed gains": ours["printed_gains"],
        "Sign corrected, λ1 = 10 in place of 0.1": ours["working_gain"],
    }
    for row, run in readings.items():
        cells = {
            "Tip error at 10 s": f"{1000 * run['error_at_10_s_m']:.3f} mm",
            "At 20 s": f"{1000 * run['error_at_20_s_m']:.3f} mm",
            "Within 1 mm from": f"{run['within_1_mm_s']:.4g} s" if run["within_1_mm_s"] else "never",
        }
        publish("papers.md", row, cells)
    assert [run["within_1_mm_s"] is not None for run in readings.values()] == [False, True, True]
