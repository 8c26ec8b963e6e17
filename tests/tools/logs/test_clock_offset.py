"""`log add-fixes` with no --offset."""

import math

import numpy as np
import pytest

from robot.errors import InputError
from tests.support.fleet_drive import fleet_drive
from tests.support.logs import MARKER_LINK, log_command, log_json, watched, write_log
from tools.logs.arrays import load

OFFSET_S = -1000.37


def add_fixes(log, sightings, *options, run=log_json):
    table = log.with_name("tracker.csv")
    table.write_text("\n".join(",".join(map(str, (time_s - OFFSET_S, *rest))) for time_s, *rest in sightings))
    return run("add-fixes", log, table, *options)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return write_log(tmp_path_factory.mktemp("clock") / "run.mcap", watched())


def test_the_offset_and_the_link_are_found_and_used(log):
    told = add_fixes(log, watched().sightings)
    assert abs(told["offset_s"] - OFFSET_S) < told["offset_uncertainty_s"] < 0.1
    fixes = load(told["file"], []).fixes
    added = fixes["added"] == 1
    assert set(fixes["link"][added]) == {MARKER_LINK}
    assert fixes["time_s"][added][0] == pytest.approx(watched().sightings[0][0], abs=0.05)


def test_gaps_and_glitches_do_not_mislead_it_and_it_says_how_sure_it_is(log):
    sightings = [
        (time_s, x_m + (at % 41 == 0), y_m, heading_deg + 90 * (at % 53 == 0))
        for at, (time_s, x_m, y_m, heading_deg) in enumerate(watched().sightings)
        if not 100 < at < 130
    ]
    words = add_fixes(log, sightings, "--link", MARKER_LINK, run=log_command).output.split()
    assert (float(words[3]), words[4]) == (pytest.approx(OFFSET_S, abs=0.05), "±")


def test_positions_alone_give_it_less_surely_and_only_with_a_start_or_stop(log):
    places = [row[:3] for row in watched().sightings]
    with pytest.raises(InputError, match="no headings, and shows no start or stop"):
        add_fixes(log, places[30:], "--link", MARKER_LINK)
    resting = [(places[0][0] - 0.1 * before, *places[0][1:]) for before in range(1, 30)]
    told = add_fixes(log, resting + places, "--link", MARKER_LINK)
    assert abs(told["offset_s"] - OFFSET_S) < told["offset_uncertainty_s"]
    assert told["offset_uncertainty_s"] > 0.1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[-55:], "the motion repeats itself"),
        (lambda rows: [(row[0], 1, 2, 30) for row in rows], "under 4 s of motion"),
        (lambda rows: rows[:1], "under 4 s of motion"),
        (lambda rows: [(1.6 * time_s, *rest) for time_s, *rest in rows], "same drive"),
        (lambda rows: [*rows, (1e6, 0, 0, 0)], "over the limit of 4 hours"),
    ],
)
def test_motion_that_does_not_tell_is_refused_with_the_reason(log, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        add_fixes(log, change(watched().sightings), "--link", MARKER_LINK, "-o", tmp_path / "out.mcap")
    assert not (tmp_path / "out.mcap").exists()


def test_a_miscounted_link_is_not_taken_for_another_offset(log):
    with pytest.raises(
        InputError, match=f"moves like link {MARKER_LINK}, and not like link {MARKER_LINK + 1}"
    ):
        add_fixes(log, watched().sightings, "--link", MARKER_LINK + 1)


def sighted(drive, link, times_s, random):
    """By a tracker in a frame of its own, with noise of 2 mm and 0.3°."""
    centres_m, forward = drive.centres_m[:, link], drive.attitudes[:, link, :, 0]
    turn = random.uniform(0, math.tau)
    noise = random.normal(0, 1, (3, len(times_s)))
    places = np.interp(times_s, drive.times_s, centres_m[:, :2] @ [1, 1j]) * np.exp(1j * turn)
    headings = np.interp(times_s, drive.times_s, np.unwrap(np.arctan2(forward[:, 1], forward[:, 0]))) + turn
    rows = [
        places.real + 0.002 * noise[0],
        places.imag + 0.002 * noise[1],
        np.degrees(headings) + 0.3 * noise[2],
    ]
    return np.column_stack([times_s, *rows])


@pytest.mark.study
def test_the_figures_on_the_fleet(tmp_path, publish):
    # From and to, in seconds after the gait began; whether the link is given; and the table's columns.
    cases = {
        "A drive of 32 s, with its start and stop": (-3, 35, True, 4),
        "The same, with no `--link`": (-3, 35, False, 4),
        "12 s of crawling straight, soon after the start": (8, 20, True, 4),
        "The whole drive, with no headings": (-3, 35, True, 3),
    }
    found = {name: [] for name in cases}
    for seed in range(101, 121):
        drive, random = fleet_drive.__wrapped__(seed), np.random.default_rng(seed)
        log, link = write_log(tmp_path / "run.mcap", drive), int(random.integers(drive.centres_m.shape[1]))
        for name, (from_s, to_s, is_given, columns) in cases.items():
            times_s = drive.began_s + np.arange(from_s, to_s, 1 / 30) + random.uniform(0, 0.03)
            rows = sighted(drive, link, times_s, random)[:, :columns]
            try:
                told = add_fixes(log, rows, *["--link", link] * is_given)
            except InputError:
                continue
            found[name].append(
                (abs(told["offset_s"] - OFFSET_S), told["offset_uncertainty_s"], told["link"] == link)
            )
    for name, rows in found.items():
        errors_s, stated_s, links = np.array(rows).T
        is_given = cases[name][2]
        cells = {
            "Found, of 20": len(rows)
            if is_given
            else f"{len(rows)}, and {links.sum():.0f} with the right link",
            "Median error": f"{np.median(errors_s):.3f} s",
            "Worst": f"{errors_s.max():.3f} s",
            "Stated uncertainty": f"{np.median(stated_s):.2f} s, which held for {(errors_s < stated_s).sum()}",
        }
        publish("logs.md", name, cells)
    assert len(found["A drive of 32 s, with its start and stop"]) == 20
    assert all(row[0] < 0.1 for name, rows in found.items() if cases[name][3] == 4 for row in rows)
