"""Ground truth in logs, judged against the simulated world's own."""

import math
import re

import numpy as np
import pytest
from msgspec.structs import replace

from robot.core.records import Tick
from robot.errors import InputError
from robot.link.messages import Fix
from tests.support.logs import (
    MARKER_LINK,
    OBSERVER_ORIGIN,
    OBSERVER_TURN_DEG,
    log_command,
    log_json,
    watched,
    write_log,
)
from tests.support.trackers import Crawl, motive, tum, vicon
from tools.logs.agreement import disagreement
from tools.logs.plot import plot
from tools.logs.reader import Log

OFFSET_S = -1000.0
FRAME = f"{OBSERVER_ORIGIN.real},{OBSERVER_ORIGIN.imag},{OBSERVER_TURN_DEG}"


def without_fixes(after_s=0.0):
    def strip(tick):
        commands = [one for one in tick.inputs.commands if not isinstance(one, Fix) or one.time_s < after_s]
        return replace(tick, inputs=replace(tick.inputs, commands=commands))

    return [strip(record) if isinstance(record, Tick) else record for record in watched().records]


@pytest.fixture
def bare(tmp_path):
    return write_log(tmp_path / "bare.mcap", watched(), without_fixes())


def add_fixes(bare, header, row, *options):
    table = bare.with_name("tracker.csv")
    rows = [row(time_s - OFFSET_S, *place) for time_s, *place in watched().sightings]
    table.write_text("\n".join([header, *rows]))
    log_command("add-fixes", bare, table, "--offset", OFFSET_S, "--link", MARKER_LINK, *options)
    return bare.with_name("bare-fixes.mcap")


def assert_true_figures(path):
    (drive,), truth = log_json("summary", path)["drives"], watched().figures
    assert set(drive["sources"].values()) == {"measured"}
    assert drive["speed_m_s"] == pytest.approx(truth.speed_m_s, rel=0.02)
    assert drive["heading_error_deg"] == pytest.approx(truth.heading_error_deg, abs=0.4)
    assert drive["head_sway_deg"] == pytest.approx(truth.head_sway_deg, abs=0.1)
    assert drive["displacement_m"] == pytest.approx(truth.displacement_m, abs=0.015)


def test_without_fixes_the_figures_are_the_robots_own_and_here_wrong(bare):
    (drive,), truth = log_json("summary", bare)["drives"], watched().figures
    assert drive["sources"]["speed_m_s"] == drive["sources"]["heading_error_deg"] == "estimated"
    assert drive["speed_m_s"] > 1.3 * truth.speed_m_s
    assert drive["heading_error_deg"] < truth.heading_error_deg - 1.5


def test_late_fixes_that_were_only_recorded_give_the_true_figures_and_are_plotted(tmp_path):
    path = write_log(tmp_path / "live.mcap", watched())
    assert_true_figures(path)
    path_axes, heading_axes = plot([Log(path)], ["path", "heading"], [], 6.5).axes
    measured, estimated = path_axes.lines
    assert (measured.get_linestyle(), estimated.get_linestyle()) == ("-", ":")
    legend = [text.get_text().strip() for text in path_axes.figure.legends[0].get_texts()]
    assert legend == ["watched", "goal", "measured", "estimated"]
    assert measured.get_xydata()[-20] == pytest.approx(watched().figures.displacement_m, abs=0.03)
    assert heading_axes.lines[0].get_ydata()[-20] < heading_axes.lines[1].get_ydata()[-20] - 5


def test_fixes_that_stop_early_are_not_passed_off_as_measurements(tmp_path):
    path = write_log(tmp_path / "early.mcap", watched(), without_fixes(after_s=14))
    assert log_json("summary", path)["drives"][0]["sources"]["speed_m_s"] == "estimated"


def test_fixes_added_in_a_given_frame_give_the_true_figures_and_the_log_still_replays(bare):
    path = add_fixes(bare, "", lambda *cells: ",".join(map(str, cells)), "--frame", FRAME)
    assert_true_figures(path)
    assert log_command("replay", path).exit_code == 0


def test_a_motion_capture_export_with_y_up_millimetres_and_dropouts(bare):
    def row(time_s, x_m, y_m, heading_deg):
        lost = round(time_s * 10) % 17 == 0
        cells = ["", "", "", ""] if lost else [x_m * 1000, 30, -y_m * 1000, math.radians(heading_deg)]
        return ";".join(map(str, [time_s, *cells])).replace(".", ",")

    header = "Take 3\nSecs;PosX;PosY;PosZ;RotY (rad)"
    assert_true_figures(add_fixes(bare, header, row, "--up=y", "--unit=mm", "--columns=Secs,PosX,PosZ,RotY"))


@pytest.mark.parametrize("options", [(), ("--frame", FRAME)])
def test_positions_alone_measure_speed_but_not_heading(bare, options):
    path = add_fixes(bare, "t,x,y", lambda *cells: ",".join(map(str, cells[:3])), *options)
    (drive,), truth = log_json("summary", path)["drives"], watched().figures
    assert (drive["sources"]["speed_m_s"], drive["sources"]["heading_error_deg"]) == ("measured", "estimated")
    assert drive["speed_m_s"] == pytest.approx(truth.speed_m_s, rel=0.03)
    assert drive["displacement_m"] == pytest.approx(truth.displacement_m, abs=0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--offset=0"], "No fix falls within the log, which runs from 0.00 to"),
        (["--link=10"], "0 .the head. to 9"),
    ],
)
def test_a_wrong_offset_or_link_is_refused(bare, options, cause):
    with pytest.raises(InputError, match=cause):
        add_fixes(bare, "", lambda *cells: ",".join(map(str, cells)), *options)
    assert not bare.with_name("bare-fixes.mcap").exists()


def test_a_robot_with_no_imu_still_gets_a_measured_speed(bare):
    def blind(tick):
        unknown = dict.fromkeys(("heading_rad", "head_yaw_rad", "speed_m_s", "position_m"))
        return replace(
            tick, outputs=replace(tick.outputs, estimates=replace(tick.outputs.estimates, **unknown))
        )

    write_log(bare, watched(), [blind(one) if isinstance(one, Tick) else one for one in without_fixes()])
    assert log_json("summary", bare)["drives"][0]["speed_m_s"] is None
    (drive,) = log_json("summary", add_fixes(bare, "", lambda *cells: ",".join(map(str, cells[:3]))))[
        "drives"
    ]
    assert drive["speed_m_s"] == pytest.approx(watched().figures.speed_m_s, rel=0.05)
    assert drive["heading_error_deg"] is None


def sighted(**changes):
    """The observer's sightings, on its own clock."""
    times_s, x_m, y_m, headings_deg = np.array(watched().sightings).T
    return Crawl(times_s - times_s[0] + 0.1, x_m, y_m, headings_deg)._replace(**changes)


def add_export(bare, text, *options):
    table = bare.with_name("export.csv")
    table.write_text(text)
    offset_s = watched().sightings[0][0] - 0.1
    return log_json("add-fixes", bare, table, "--offset", offset_s, "--link", MARKER_LINK, *options)


def test_one_body_of_a_vicon_export_gives_the_true_figures_and_no_warning(bare):
    result = add_export(bare, vicon(sighted(), others=["wand"]), "--body", "snake", "--frame", FRAME)
    assert (result["added"], result["warnings"]) == (len(watched().sightings), [])
    assert_true_figures(result["file"])


def test_a_body_set_askew_brings_a_warning_that_gives_the_cure(bare):
    text = motive(sighted(), facing_deg=90)
    (warning,) = add_export(bare, text)["warnings"]
    assert float(re.search(r"add about (\S+) to --facing", warning)[1]) == pytest.approx(90, abs=15)
    result = add_export(bare, text, "--facing", 90)
    assert result["warnings"] == []
    assert_true_figures(result["file"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (lambda seen: {"x_m": seen.x_m * 100, "y_m": seen.y_m * 100}, "wildly unlike .* units"),
        (lambda seen: {"times_s": seen.times_s * 10}, "wildly unlike .* frame rate"),
        (lambda seen: {"times_s": seen.times_s / 100}, "cover too little of any drive"),
    ],
)
def test_truth_in_a_wrong_unit_brings_a_warning(bare, changes, cause):
    result = add_export(bare, tum(sighted(**changes(sighted()))))
    assert re.search(cause, result["warnings"][-1])
    if "wildly" in cause:
        assert re.search(cause, log_command("summary", result["file"]).stdout)


def test_headings_that_turn_quite_otherwise_than_the_gyro_are_doubted():
    times_s = np.arange(20.0)
    track = {"time_s": times_s, "heading_rad": times_s / 10}
    assert disagreement(track | {"measured_heading_rad": 1 + times_s / 8}) is None
    for wrong in (-times_s / 10, np.radians(times_s / 10)):
        assert "turns differ" in disagreement(track | {"measured_heading_rad": wrong})
