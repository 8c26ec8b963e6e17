"""What an earlier owner saved in a servo is named, and the command that is offered restores it."""

import re

import pytest
from click.testing import CliRunner

from drivers.st3035 import registers as reg
from drivers.trouble import DeviceError
from robot.settings.configuration import load
from tests.support.bringup import Workshop
from tests.support.servo_bench import Bench, Loop
from tools.bringup.doctor.servos import check_bus
from tools.bringup.register_access import find_register, write_register
from tools.cli import snakebot

FOUR = "body.joints=[{id: 1}, {id: 2}, {id: 3}, {id: 4}]"
# The first three are checked by other means, and the rest do nothing to a joint.
EXEMPT = "id", "baud", "offset", "acceleration_limit", "led_alarms", "speed_gain_p", "speed_gain_i"
SAVED = [
    each for each in reg.REGISTERS.values() if each.in_eeprom and each.limits and each.name not in EXEMPT
]


def complaints(bench):
    settings = load(None, [FOUR]).settings
    return [each for each in check_bus(bench.bus(), settings, settings.body.joints) if each.result != "ok"]


def follow(bench, remedy):
    for servo_id, name, value, force in re.findall(
        r"servo write (\d+) (\w+) (\d+) --save( --force)?`", remedy
    ):
        write_register(bench.bus(), int(servo_id), find_register(name), int(value), True, bool(force))


@pytest.mark.parametrize("register", SAVED, ids=lambda register: register.name)
def test_every_saved_change_is_named_and_only_a_harmful_one_stops_the_service(register):
    bench = Bench(step_s=0.05)
    servo = bench.servos[1]
    new = bytes(servo.memory.saved)
    servo.preset(register, 2 if register is reg.RESOLUTION else servo.memory[register] ^ 1)
    harmful = register in (reg.MODE, reg.RESOLUTION)
    (check,) = complaints(bench)
    assert (check.result, register.name in check.remedy) == ("failed" if harmful else "warning", True)
    assert Loop(bench).run(0.6)[-1].ready != harmful
    follow(bench, check.remedy)
    assert bytes(servo.memory.saved) == new


def test_all_that_is_wrong_with_a_servo_is_named_at_once_and_a_shared_oddity_only_once():
    bench = Bench(step_s=0.05)
    for register, value in {reg.MIN_POSITION: 1400, reg.MAX_POSITION: 2750, reg.MODE: 1}.items():
        bench.servos[2].preset(register, value)
    for servo in bench.servos:
        servo.preset(reg.GAIN_P, 16)
        servo.preset(reg.PHASE, 0)  # speeds in fifties, which the driver allows for
    failure, warning = complaints(bench)
    assert all(words in failure.seen for words in ("mode 1", "1400", "2750"))
    assert ("servos 1, 2, 3, 4: `gain_p` is 16" in warning.seen, "for 2, 3, 4" in warning.remedy) == (
        True,
        True,
    )
    follow(bench, failure.remedy)
    assert complaints(bench) == [warning]


@pytest.mark.parametrize("words", ["servo move 9 --to 0", "calibrate servos --no-prompt"])
def test_a_joint_beyond_its_servos_limits_is_not_moved(monkeypatch, words):
    shop = Workshop(monkeypatch, "sim.faults=['start:limits:servo=9']")
    shop.rig.bend({9: 75})
    shop.wait(1.2)
    with pytest.raises(DeviceError, match="write 9 max_position 4095 --save"):
        CliRunner().invoke(snakebot, words.split(), standalone_mode=False, catch_exceptions=False)
    assert shop.rig.servos.goal_writes == 0


def test_a_softened_servo_is_moved_with_a_warning(monkeypatch):
    shop = Workshop(monkeypatch)
    shop.servos[8].preset(reg.GAIN_P, 16)
    result = CliRunner().invoke(snakebot, ["servo", "move", "9", "--by", "5"])
    assert (result.exit_code, "servo write 9 gain_p 32 --save" in result.stderr) == (0, True)
