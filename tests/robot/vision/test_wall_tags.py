"""Fixes from tags on walls, judged by the world's truth."""

import cmath
import importlib.util
import math

import pytest

from robot.errors import InputError
from robot.link.messages import SeenTag, Sight, Zero
from robot.service.devices import runs_vision
from robot.settings.configuration import load
from tests.support.navigation import errors
from tests.support.sight import ROOM, SQUARE_M, rms, watched
from tests.support.simulated import QUICK, driving, said
from tools.lab.fleet.robots import with_fleet_errors

DRIFTING = ("loop.rate_hz=25", "sim.gyro_drift_deg_s=0.3", "sim.along=0.15")
PLACES_M = {1: 4 + 1j, 2: 5 - 1j}


@pytest.fixture
def room(tmp_path):
    (path := tmp_path / "room.yaml").write_text(ROOM)
    return str(path)


def show_tags(simulation, seconds, frame=lambda place_m: place_m, places_m=PLACES_M):
    """Perfect sightings, once a second. `frame` takes the world's places to those of the tags file."""
    for _ in range(seconds):
        yaw_rad, nose_m = simulation.rig.truth().head_yaw_rad, complex(*simulation.rig.world.nose_m()[:2])
        tags = []
        for number, true_m in places_m.items():
            stated_m, offset_m = frame(PLACES_M[number]), (true_m - nose_m) * cmath.rect(1, -yaw_rad)
            yaw_deg = math.degrees(yaw_rad + cmath.phase(frame(1) - frame(0)))
            place, offset = (stated_m.real, stated_m.imag), (offset_m.real, offset_m.imag)
            tags.append(
                SeenTag(tag=number, place_m=place, offset_m=offset, head_yaw_deg=yaw_deg, doubt_deg=3)
            )
        simulation.send(Sight(time_s=simulation.rig.time_s, tags=tags))
        simulation.run(1)


def test_it_keeps_its_own_frame_however_the_tags_file_s_lies():
    simulation = driving(*DRIFTING, speed_m_s=0.08, seconds=0.2)
    show_tags(simulation, 30, lambda place_m: 7 - 3j + place_m * cmath.rect(1, 2.0))
    off_m, off_deg = errors(simulation)
    assert off_m < 0.06 and off_deg < 1.5 and simulation.status().fixes == "live"

    blind = driving(*DRIFTING, speed_m_s=0.08, seconds=31)
    assert errors(blind)[0] > 0.2 and errors(blind)[1] > 8


def test_it_takes_up_a_frame_that_nearly_agrees_with_its_own():
    simulation = driving(*DRIFTING, speed_m_s=0.08, seconds=0.2)
    show_tags(simulation, 20, frame := lambda place_m: 0.05j + place_m * cmath.rect(1, math.radians(2)))
    true_m = complex(*simulation.rig.truth().centre_m)
    assert (
        abs(complex(*simulation.status().position_m) - frame(true_m)) < 0.04 < abs(frame(true_m) - true_m) / 2
    )


def test_a_tag_that_has_been_moved_is_outvoted_and_none_in_view_is_no_trouble():
    simulation = driving(*DRIFTING, speed_m_s=0.05, seconds=0.2)
    show_tags(simulation, 10)
    rejected = simulation.status().counters["rejected_fixes"]
    show_tags(simulation, 10, places_m=PLACES_M | {2: 5 - 2j})
    assert errors(simulation)[0] < 0.06 and simulation.status().counters["rejected_fixes"] == rejected + 10
    simulation.run(12)
    assert simulation.status().fixes == "none" and not said(simulation, "warning")


def test_a_robot_that_was_carried_finds_itself_again():
    simulation = driving(*DRIFTING, speed_m_s=0.05, seconds=0.2, duration_s=10)
    show_tags(simulation, 12)
    show_tags(simulation, 9, places_m={number: place_m - 1j for number, place_m in PLACES_M.items()})
    assert simulation.status().position_m[1] - simulation.rig.truth().centre_m[1] == pytest.approx(1, abs=0.1)
    from_origin_m = math.hypot(*simulation.status().position_m)
    simulation.send(Zero())
    show_tags(simulation, 3)
    assert simulation.status().fixes == "live"
    assert math.hypot(*simulation.status().position_m) == pytest.approx(from_origin_m, abs=0.03)


def test_the_camera_s_pictures_of_a_tag_keep_a_drifting_gyro_true(room):
    _, moments = watched(load(None, [*QUICK, *DRIFTING, f"camera.tags={room}"]), 22, speed_m_s=0.15)
    assert abs(moments[-1].heading_error_deg) < 2.5  # it has drifted by 6.6°
    assert abs(moments[-1].believed_m - moments[-1].true_m) < 0.2


def test_tags_that_the_head_cannot_use_are_refused(tmp_path):
    (path := tmp_path / "floor.yaml").write_text("size_m: 0.1\nfloor: {1: [0, 0]}\n")
    with pytest.raises(InputError, match="lists no `walls`"):
        watched(load(None, [f"camera.tags={path}"]), 1)


def test_without_opencv_vision_is_left_out_unless_tags_need_it(monkeypatch, room):
    assert runs_vision(load().settings.camera)
    monkeypatch.setattr(importlib.util, "find_spec", lambda _name: None)
    assert not runs_vision(load().settings.camera)
    assert runs_vision(load(None, [f"camera.tags={room}"]).settings.camera)


@pytest.mark.study
@pytest.mark.parametrize("seed", range(11_000, 11_003))
def test_ten_minutes_round_a_square(room, seed, publish):
    """Nothing is calibrated: not the ground, the IMU or the lens."""
    configuration = with_fleet_errors(("planar", "planar", "orthogonal")[seed % 3], "wheels", seed)
    changes = {"camera.tags": room, "sim.gyro_drift_deg_s": 0.1 * (-1) ** seed, "loop.rate_hz": 50}
    _, moments = watched(configuration.changed(changes), 600, path_m=SQUARE_M * 6, speed_m_s=0.1)
    later = moments[next(k for k, each in enumerate(moments) if k > 300 and abs(each.true_m) < 0.7) :]
    misses_m, misses_deg = (
        [each.believed_m - each.true_m for each in later],
        [each.heading_error_deg for each in later],
    )
    worst_m, worst_deg = max(map(abs, misses_m)), max(map(abs, misses_deg))
    cells = {
        "Position, m RMS": f"{rms(misses_m):.3f}",
        "Worst, m": f"{worst_m:.3f}",
        "Heading, ° RMS": f"{rms(misses_deg):.2f}",
        "Worst, °": f"{worst_deg:.2f}",
    }
    publish("vision.md", str(seed), cells, missed=rms(misses_m) > 0.15 or worst_deg > 2)
    assert "stuck" not in {each.progress for each in moments}
    assert len(moments) > 2900 and rms(misses_m) <= 0.15 and worst_deg <= 2
