"""Stuck or moving, from pictures of the simulated world, judged by its truth."""

import pytest

from robot.link.messages import Sight, Steer
from robot.settings.configuration import load
from tests.support.figures import spread
from tests.support.sight import WALL, watched
from tests.support.simulated import QUICK, driving, outcomes, run_beside_a_twin, said
from tools.lab.fleet.robots import fleet_configuration, with_fleet_errors
from tools.sim.remote import RemoteRobot

SMALL = ("loop.rate_hz=50", "camera.width_px=320", "camera.height_px=240")
PLAIN = ("sim.friction=coulomb", "sim.along=0.5", "sim.across=0.5")
BRISK = {"speed_m_s": 0.15}


def flat_world(*sets):
    return load(None, [*QUICK, *SMALL, *sets])


def test_wriggling_on_a_plain_belly_it_takes_back_its_count_and_gives_up():
    simulation, moments = watched(flat_world(*PLAIN), 30, **BRISK)
    stuck = [moment for moment in moments if moment.progress == "stuck"]
    assert stuck[0].cycles < 2 and stuck[-1] == moments[-1]
    assert max(abs(moment.believed_m - moment.true_m) for moment in moments) > 0.3
    assert abs(stuck[1].believed_m - stuck[1].true_m) < 0.1 and stuck[-1].believed_m == stuck[1].believed_m
    assert outcomes(simulation) == ["failed"] and "It is stuck" in said(simulation, "ended")[0]
    assert simulation.status().progress == "stuck" and simulation.status().way_m < 0.15


def test_a_drive_whose_time_runs_out_while_it_is_stuck_has_failed():
    simulation, _ = watched(flat_world(*PLAIN), 30, duration_s=8, **BRISK)
    assert outcomes(simulation) == ["failed"] and "It is stuck" in said(simulation, "ended")[0]


@pytest.mark.parametrize("speed_m_s", [0.12, -0.12])
def test_a_robot_that_moves_is_seen_to_and_is_unknown_once_it_stops(speed_m_s):
    simulation, moments = watched(flat_world(), 30, duration_s=10, speed_m_s=speed_m_s)
    assert {moment.progress for moment in moments} == {"unknown", "moving"}
    assert outcomes(simulation) == ["done"] and simulation.status().progress == "unknown"


@pytest.mark.parametrize("scene", ["sim.camera.light=0", "sim.camera.texture=0"])
@pytest.mark.parametrize("ground", [(), PLAIN], ids=["moving", "stuck"])
def test_in_the_dark_or_on_a_blank_floor_it_does_not_know(scene, ground):
    _, moments = watched(flat_world(scene, *ground), 8, **BRISK)
    assert moments[-1].cycles > 1.7 and {moment.progress for moment in moments} == {"unknown"}


def test_what_it_saw_is_among_the_inputs_so_a_replay_is_exact():
    simulation = driving(*SMALL, *PLAIN, "sim.camera.enabled=true", **BRISK)
    ticks = run_beside_a_twin(simulation, 6)
    assert simulation.status().progress == "stuck"
    assert any(isinstance(command, Sight) for tick in ticks for command in tick.inputs.commands)


@pytest.mark.slow
def test_it_counts_again_as_it_backs_away_from_a_wall():
    configuration = with_fleet_errors("planar", "wheels", 1).changed({"sim.scene": WALL, "loop.rate_hz": 50})
    simulation, moments = watched(configuration, 10.5, holder="pilot", heading_deg=0, speed_m_s=0.12)
    assert moments[-1].progress == "stuck" and simulation.status().speed_m_s == 0
    simulation.send(Steer(holder="pilot", speed_m_s=-0.12))
    simulation.run(14)
    status, true_m = simulation.status(), simulation.rig.truth().centre_m[0]
    assert (status.state, status.progress) == ("driving", "moving")
    assert true_m < -0.5 and status.position_m[0] == pytest.approx(true_m, abs=0.35)
    simulation.run(4)  # the wall has not been taken for a slippery floor
    assert (simulation.rig.truth().centre_m[0] - true_m) / 4 == pytest.approx(-0.12, rel=0.3)


@pytest.mark.slow
def test_a_short_body_on_poor_scales_is_slow_and_not_stuck():
    _, moments = watched(fleet_configuration(7006), 14, heading_deg=45, speed_m_s=0.05)
    assert abs(moments[-1].true_m) < 0.4 * abs(moments[-1].believed_m)
    assert {moment.progress for moment in moments} == {"unknown", "moving"}


@pytest.mark.slow
def test_a_head_that_is_drawn_back_as_the_body_curls_is_not_stuck():
    _, moments = watched(fleet_configuration(9008), 15, path_m=[(0.8, 0), (0.8, 4)], speed_m_s=0.05)
    assert {moment.progress for moment in moments} == {"unknown", "moving"}


@pytest.mark.slow
def test_sim_exits_with_1_against_a_cable(snakebot):
    wheels = ("sim.belly=wheels", "sim.along=0.03", "sim.across=0.7", "sim.scene=cable", "loop.rate_hz=50")
    done = snakebot("sim", "--speed=0.12", "--for=40", *(f"--set={each}" for each in wheels))
    assert done.returncode == 1 and "It is stuck" in done.stdout + done.stderr


@pytest.mark.slow
def test_the_service_s_own_vision_ends_a_drive_that_goes_nowhere(start_service, snakebot):
    sets = (*QUICK, *SMALL, *PLAIN, "loop.rate_hz=25", "camera.rate_hz=8", "camera.vision_share=1")
    service = start_service(*(f"--set={each}" for each in sets), camera=True, vision=True)
    service.wait_for_status(lambda status: status.parts.get("vision", {}).get("state") == "running")
    done = snakebot("drive", "--speed=0.15", "--for=120")
    assert done.returncode == 1 and "It is stuck" in done.stdout + done.stderr
    assert "Progress" in (shown := snakebot("status").stdout) and "stuck" in shown
    with RemoteRobot(service.paths) as robot:
        assert abs(complex(*robot.truth().centre_m)) < 0.5
    assert service.close() == 0 and "Traceback" not in service.output


@pytest.mark.slow
def test_a_bad_tags_file_is_a_warning_and_the_camera_works_on(start_service, snakebot, tmp_path):
    (tags := tmp_path / "tags.yaml").write_text("size_m: 0.16\nwalls: {10: [3, 0]}\n")
    service = start_service(
        f"--set=camera.tags={tags}", *(f"--set={each}" for each in SMALL), camera=True, vision=True
    )
    status = service.wait_for_status(lambda status: status.parts.get("vision") and status.warnings)
    assert "vision_failed" in status.warnings[0] and "walls.10" in status.warnings[0]
    service.wait_for_status(lambda status: status.parts.get("camera", {}).get("state") == "running")
    assert snakebot("camera", "still").returncode == 0


def stopped_by(belly, scene, seed):
    """The cycles until it is found stuck and until the drive ends, and how wrong its position then is."""
    configuration = with_fleet_errors(("planar", "orthogonal")[seed % 2], belly, seed)
    simulation, moments = watched(configuration.changed({"sim.scene": scene}), 80, heading_deg=0)
    found, last = next(moment for moment in moments if moment.progress == "stuck"), moments[-1]
    # It was stopped when it came within a cycle's jostling of the furthest that it had got by then.
    furthest_m = max(moment.true_m.real for moment in moments if moment.cycles <= found.cycles)
    stopped = next(each for each in moments if each.true_m.real > furthest_m - 0.15) if scene else moments[0]
    freed = scene == "cable" and last.true_m.real > 2
    assert (outcomes(simulation), last.progress) == (([], "moving") if freed else (["failed"], "stuck"))
    ended = None if freed else last.cycles - stopped.cycles
    return found.cycles - stopped.cycles, ended, abs(last.believed_m - last.true_m)


STOPPERS = {"A wall": ("wheels", WALL), "A 20 mm cable": ("wheels", "cable"), "A plain belly": ("flat", [])}


@pytest.mark.study
@pytest.mark.parametrize("name", STOPPERS)
def test_it_is_found_stuck_within_three_cycles(name, publish):
    found, ended, errors_m = zip(
        *(stopped_by(*STOPPERS[name], seed) for seed in range(11_000, 11_006)), strict=True
    )
    cells = {
        "Found stuck after, cycles": spread(found, digits=1),
        "The drive fails after, cycles": spread([each for each in ended if each], digits=1),
        "Freed itself": ended.count(None),
        "Its position is then wrong by, m": spread(errors_m, digits=2),
    }
    publish("vision.md", name, cells, missed=max(found) > 3)
    assert max(found) <= 3


@pytest.mark.study
def test_a_fleet_robot_that_moves_is_never_stuck(publish):
    """It takes a corner, where the head points far from the body."""
    percents, stuck = [], 0
    for seed in range(11_000, 11_020):
        _, moments = watched(fleet_configuration(seed), 45, path_m=[(0.8, 0), (0.8, 4)], speed_m_s=0.05)
        assert abs(moments[-1].true_m) > 0.5
        verdicts = [moment.progress for moment in moments if moment.cycles > 1.7]
        percents.append(100 * verdicts.count("moving") / len(verdicts))
        stuck += any(moment.progress == "stuck" for moment in moments)
    cells = {"Ever called stuck": stuck, "Time known to be moving, %": spread(percents)}
    publish("vision.md", "20 of the [fleet](fleet.md), round a corner", cells, missed=stuck > 0)
    assert not stuck
