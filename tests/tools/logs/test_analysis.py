"""What comes out of a log: arrays, exports, figures and plots."""

import csv
import math
import re

import numpy as np
import pytest
from msgspec.structs import replace

from robot.errors import InputError
from tests.support.logs import ODD_LABEL, eventful, log_command, log_json, ticks_of, watched, write_log
from tools.logs import arrays, runs
from tools.logs.arrays import load
from tools.logs.plot import mean_and_spread, plot
from tools.logs.reader import Log


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """With a gait signal that first appears in the last drive."""
    records = list(eventful().records)
    at = records.index(next(tick for tick in reversed(ticks_of(records)) if tick.outputs.aims))
    outputs = records[at].outputs
    records[at] = replace(
        records[at], outputs=replace(outputs, aims=replace(outputs.aims, signals={"late_m": 7.5}))
    )
    return write_log(tmp_path_factory.mktemp("analysis") / "run.mcap", eventful(), records)


@pytest.mark.slow
def test_load_gives_every_tick_and_nan_for_what_was_not_measured(path):
    ticks, recording = ticks_of(eventful().records), load(path)
    signals = recording.ticks
    assert signals["time_s"].tolist() == [tick.inputs.time_s for tick in ticks]
    assert signals["angle_rad"].shape == (len(ticks), 9)
    unheard = [tick.inputs.bus.counts[2] is None for tick in ticks]
    assert np.isnan(signals["angle_rad"][:, 2]).tolist() == unheard
    assert np.isnan(signals["goal_rad"][:, 0]).tolist() == [tick.outputs.goals_rad is None for tick in ticks]
    assert set(signals["drive"]) == {0, 1, 2, 3}
    assert np.nansum(signals["gait.late_m"]) == 7.5
    assert "fault" in recording.events["kind"]
    assert list(load(path, ["heading_rad"]).ticks) == ["time_s", "heading_rad"]
    with pytest.raises(InputError, match="no signal headnig"):
        load(path, ["headnig"])


def test_npz_and_csv_hold_exactly_what_load_gives(path, tmp_path):
    recording = load(path)
    log_command("export", path, "-o", tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as exported:
        for name, values in recording.ticks.items():
            np.testing.assert_array_equal(exported[name], values)
        assert exported["events.text"].tolist() == recording.events["text"].tolist()
    log_command("export", path, "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        rows = list(csv.DictReader(file))
    for heading, values in {
        "heading_rad": recording.ticks["heading_rad"],
        "count.3": recording.ticks["count"][:, 2],
        "gyro_rad_s.z": recording.ticks["gyro_rad_s"][:, 2],
        "gait.late_m": recording.ticks["gait.late_m"],
    }.items():
        np.testing.assert_array_equal([float(row[heading] or "nan") for row in rows], values)
    assert {row["label"] for row in rows} == {"", "wave", f"'{ODD_LABEL}"}


def test_the_summary_tells_each_drive_and_how_it_ended(path):
    ticks, summary = ticks_of(eventful().records), log_json("summary", path)
    assert (summary["ticks"], summary["dropped_ticks"], summary["complete"]) == (len(ticks), 0, True)
    assert summary["duration_s"] == pytest.approx(ticks[-1].inputs.time_s - ticks[0].inputs.time_s)
    assert [(drive["label"], drive["gait"], drive["outcome"]) for drive in summary["drives"]] == [
        (ODD_LABEL, "serpentine", "displaced"),
        ("wave", "open-loop", "fault"),
        ("wave", "open-loop", "done"),
    ]
    assert "servo 3" in summary["faults"][0]
    sources = summary["drives"][0]["sources"]
    assert sources["speed_m_s"] == sources["energy_j_per_m"] == "estimated"
    assert sources["tracking_error_deg"] == "measured"
    assert re.search(r"energy per metre +[\d.]+ J/m +estimated", log_command("summary", path).stdout)


@pytest.mark.slow
def test_tracking_error_and_energy_are_those_of_the_ticks(tmp_path):
    (drive,) = log_json("summary", write_log(tmp_path / "run.mcap", watched()))["drives"]
    ticks = [tick for tick in ticks_of(watched().records) if tick.outputs.aims]
    counts = np.array([np.subtract(tick.outputs.goal_counts, tick.inputs.bus.counts) for tick in ticks])
    assert drive["tracking_error_deg"] == pytest.approx(math.sqrt(np.mean(counts**2)) * 360 / 4096, rel=0.01)
    energy_j = sum(np.dot(tick.inputs.bus.voltages_v, tick.inputs.bus.currents_a) for tick in ticks) / 50
    assert drive["energy_j"] == pytest.approx(energy_j, rel=0.01)
    assert drive["energy_j_per_m"] == pytest.approx(energy_j / drive["distance_m"], rel=0.01)


def test_a_long_drive_is_thinned_evenly_and_keeps_its_figures(tmp_path, monkeypatch):
    path = write_log(tmp_path / "run.mcap", watched())
    (exact,) = log_json("summary", path)["drives"]
    monkeypatch.setattr(runs, "MOST_ROWS", 200)
    monkeypatch.setattr(arrays, "BLOCK_TICKS", 77)
    (run,) = runs.read_runs(log := Log(path), arrays.read_blocks(log))
    assert len(run.track["time_s"]) <= 200
    *gaps_s, last_gap_s = np.diff(run.track["time_s"])
    assert gaps_s == pytest.approx([8 / 50] * len(gaps_s), abs=0.01)
    assert 0 < last_gap_s < 8 / 50 + 0.01
    (thinned,) = log_json("summary", path)["drives"]
    for key in ("speed_m_s", "heading_error_deg", "tracking_error_deg", "energy_j"):
        assert thinned[key] == pytest.approx(exact[key], rel=0.02)


def test_mean_and_spread_cover_the_drives_that_are_still_going():
    short, long = np.linspace(0, 1, 3), np.linspace(0, 2, 5)
    _, mean, spread = mean_and_spread([(short, np.full((3, 1), 1.0)), (long, np.full((5, 1), 3.0))])
    assert mean[:, 0].tolist() == [2, 2, 2, 3, 3]
    assert spread[:, 0] == pytest.approx([math.sqrt(2)] * 3 + [math.nan] * 2, nan_ok=True)


def test_a_plot_groups_drives_by_label_in_the_units_asked_for(path):
    figure = plot([Log(path)], ["heading", "angle_rad.3", "gait.late_m"], [], 6.5)
    assert [axes.get_ylabel() for axes in figure.axes] == [
        "estimated heading (°)",
        "angle 3 (rad)",
        "gait.late (m)",
    ]
    legend = [text.get_text().strip() for text in figure.legends[0].get_texts()]
    assert {ODD_LABEL, "goal", "wave (mean ± SD of 2)"} <= set(legend)
    signals = load(path, ["heading_rad", "drive"]).ticks
    drawn = figure.axes[0].lines[0].get_ydata()
    np.testing.assert_allclose(drawn, np.degrees(signals["heading_rad"][signals["drive"] == 1]))


@pytest.mark.parametrize(("name", "start"), [("a.pdf", b"%PDF"), ("a.svg", b"<?xml"), ("a.png", b"\x89PNG")])
def test_plots_are_written_in_each_format(path, tmp_path, name, start):
    signal = {"a.pdf": "path", "a.svg": "load", "a.png": "speed"}[name]
    log_command("plot", path, "-s", signal, "-o", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-s", "headnig"], "did you mean heading"),
        (["--label", "nope"], "label 'nope'"),
        (["-o", "a.doc"], ".pdf"),
    ],
)
def test_a_plot_that_cannot_be_made_says_why_and_leaves_nothing(path, options, cause):
    with pytest.raises(InputError, match=cause):
        log_command("plot", path, *options)
    assert list(path.parent.iterdir()) == [path]
