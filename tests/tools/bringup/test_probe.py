"""`doctor --probe`, judged against how the mock servo truly is."""

import click
import numpy as np
import pytest
from click.testing import CliRunner

from drivers.st3035 import registers as reg
from drivers.trouble import DeviceError
from robot.errors import InputError, RunError
from robot.service.latch import set_latch
from robot.settings.configuration import load
from robot.settings.dotted_keys import flatten
from robot.settings.sim_section import SimServo
from tests.support.bringup import Workshop
from tools.cli import doctor, snakebot

PROBE = "doctor --probe --no-prompt"
OTHER_WAY = {
    "sim.echo": True,
    "sim.adapter": "urt1",
    "sim.servo.goal_turns_torque_on": False,
    "sim.servo.torque_on_reseeds_goal": True,
    "sim.servo.silent_after_gap": True,
    "sim.servo.acceleration_limit": 50,
    "sim.servo.acceleration_limit_writable": False,
    "sim.servo.swallows_after_half_frame": True,
    "sim.servo.return_delay_works": True,
    "sim.servo.locked_at_power_up": False,
    "sim.servo.new_id_acknowledges": False,
    "sim.servo.load_negative_when_rising": False,
    "sim.servo.reboot_s": 0.7,
    "sim.servo.model": 777,
    "sim.servo.factory_offset": 85,
}


def sets(truth):
    return [f"{key}={value}" for key, value in truth.items()]


def assert_left_alone(shop, before):
    assert [bytes(each.memory.live[:40] + each.memory.live[80:]) for each in shop.servos] == before
    assert (shop.rig.servos.any_torque_on, shop.rig.servos.eeprom_saves) == (False, 0)
    assert shop.servos[8].memory[reg.TORQUE_LIMIT] == 1000


def settings_of(shop):
    return [bytes(each.memory.saved[:40] + each.memory.saved[80:]) for each in shop.servos]


@pytest.mark.parametrize(
    "truth",
    [{}, *({key: value} for key, value in OTHER_WAY.items()), {"sim.servo.can_reboot": False}, OTHER_WAY],
    ids=lambda truth: " ".join(truth)[:40],
)
def test_it_finds_each_switch_either_way_gently_and_leaves_no_trace(monkeypatch, truth):
    shop, motion = Workshop(monkeypatch, *sets(truth)), []
    before, world = settings_of(shop), shop.rig.world
    shop.each_step(lambda: motion.append((world.angles_rad[8], world.rates_rad_s[8])))
    report = shop.run(PROBE)
    true = flatten(load(None, sets(truth)).sim, "sim.")
    assert report["found"] == pytest.approx({key: true[key] for key in report["found"]}, abs=0.11)
    assert set(truth or OTHER_WAY) <= set(report["found"])
    every = [*flatten(SimServo(), "sim.servo."), "sim.echo", "sim.adapter"]
    assert sorted([*report["found"], *report["untried"]]) == sorted(every)
    assert (np.degrees(np.abs(motion).max(axis=0)) < (11, 40)).all()
    assert [bool(servo.goal_writes) for servo in shop.servos] == [False] * 8 + [True]
    assert_left_alone(shop, before)


def test_what_it_prints_is_a_settings_file_for_a_mock_like_that_servo(monkeypatch, tmp_path):
    truth = OTHER_WAY | {"sim.adapter": "forwarder", "bus.baud": 115200}
    Workshop(monkeypatch, *sets(truth), "body.joints.2.sign=-1")
    result = CliRunner().invoke(snakebot, [*PROBE.split(), "--servo=3", "--mock", "--set=bus.baud=115200"])
    (path := tmp_path / "found.yaml").write_text(result.stdout)
    found, true = (flatten(each.sim, "sim.") for each in (load(str(path)), load(None, sets(truth))))
    assert found.pop("sim.servo.reboot_s") == pytest.approx(true.pop("sim.servo.reboot_s"), abs=0.11)
    assert found == true
    assert "sim.servo.overload_clears_by: it would take stalling" in result.stdout


def interrupt(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("mishap", "error"),
    [
        (lambda shop: shop.rig.inject("jam:servo=9"), RunError),
        (lambda shop: set_latch(load().paths.state, True), RunError),
        (interrupt, click.Abort),
    ],
)
@pytest.mark.parametrize("goals", [1, 2])
def test_every_way_out_lets_go_and_leaves_no_trace(monkeypatch, mishap, error, goals):
    shop, waiting = Workshop(monkeypatch), [mishap]
    before = settings_of(shop)
    shop.each_step(lambda: waiting and shop.servos[8].goal_writes >= goals and waiting.pop()(shop))
    with pytest.raises(error):
        shop.run(PROBE)
    assert_left_alone(shop, before)


def test_a_servo_that_never_comes_back_from_its_restart_is_told_of(monkeypatch):
    shop = Workshop(monkeypatch)
    shop.at(0.5, lambda: shop.rig.inject("detach:servo=9"))
    with pytest.raises(DeviceError, match="told to restart"):
        shop.run(PROBE)


def test_it_is_refused_without_consent_after_a_stop_and_beside_the_service(monkeypatch):
    shop = Workshop(monkeypatch)
    with pytest.raises(InputError, match="--no-prompt"):
        shop.run("doctor --probe")
    with monkeypatch.context() as patch, pytest.raises(click.Abort):
        patch.setattr(click.testing._NamedTextIOWrapper, "isatty", lambda _: True, raising=False)
        CliRunner().invoke(
            snakebot, ["doctor", "--probe"], "\n", catch_exceptions=False, standalone_mode=False
        )
    with monkeypatch.context() as patch, pytest.raises(RunError, match="service is running"):
        patch.setattr(doctor, "is_served", lambda _: True)
        shop.run(PROBE)
    set_latch(load().paths.state, True)
    with pytest.raises(RunError, match="emergency stop"):
        shop.run(PROBE)
    assert (shop.rig.servos.goal_writes, shop.clock.now_s < 0.2) == (0, True)
