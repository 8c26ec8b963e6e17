"""`calibrate joints`, with the mock's hands for an owner."""

import math
from unittest import mock

import pytest

from drivers.mock.st3035.figures import Mounting
from drivers.st3035 import registers as reg
from drivers.trouble import DeviceError
from robot.errors import InputError, RunError
from robot.settings.calibration import Calibration, ServoCalibration, save_calibration
from robot.settings.configuration import load
from tests.support.bringup import Workshop
from tests.support.simulated import fault_names
from tests.support.stepped import SteppedSimulation
from tools.bringup import centring, joint_survey, owner
from tools.bringup.joint_survey import shortest_way
from tools.sim import parts, simulation
from tools.sim.requests import BendJoints

# Straight at the wrap, just either side of it, and already near the middle.
HORNS = [Mounting(1, -1, 0), Mounting(2, 1, 4095), Mounting(3, -1, 300), Mounting(4, 1, 2100)]
MIXED = "body.joints=[{id: 1}, {id: 2, axis: pitch}, {id: 3, axis: pitch}, {id: 4}]"


@pytest.fixture
def four(tmp_path):
    path = tmp_path / "four.yaml"
    path.write_text("body: {joints: [{id: 1}, {id: 2}, {id: 3}, {id: 4}]}\nimu: {model: none}\n")
    return path


@pytest.fixture
def build(monkeypatch, four):
    def workshop(*sets, horns=HORNS, config=four):
        with mock.patch.object(parts, "_mountings", return_value=horns):
            return Workshop(monkeypatch, *sets, config=config)

    return workshop


def assert_true_to(shop):
    joints = load(shop.config).settings.body.joints
    for joint, servo, truth in zip(joints, shop.servos, shop.truth().servos, strict=True):
        assert (joint.axis, joint.sign) == (truth.axis, truth.sign)
        assert abs(shortest_way(joint.zero - truth.zero)) < 3
        assert abs(joint.zero - 2048) < 171
        assert (reg.OFFSET.decode(servo.memory.saved), servo.memory[reg.LOCK]) == (joint.offset, 1)
    assert shop.rig.servos.goal_writes == 0
    return joints


def test_it_finds_axes_signs_zeros_and_ranges_across_the_wrap(build):
    shop = build(MIXED, "sim.echo=true", "sim.faults=['start:drop:rate=0.03']")
    shop.servos[2].preset(reg.OFFSET, -1000)
    shop.run("calibrate joints --mock")
    assert all(88 <= joint.limit_deg <= 91 for joint in assert_true_to(shop))
    assert [bool(servo.eeprom_saves) for servo in shop.servos] == [True, True, True, False]


def test_24_joints_need_four_presses_of_enter(build, tmp_path, monkeypatch):
    (config := tmp_path / "long.yaml").write_text(f"body: {{joints: {[{'id': n} for n in range(1, 25)]}}}")
    truth = [{"id": n, "axis": ("pitch", "yaw")[n % 2]} for n in range(1, 25)]
    horns = [Mounting(n, (-1) ** (n // 3), n * 997 % 4096) for n in range(1, 25)]
    shop, presses = build(f"body.joints={truth}", horns=horns, config=config), []
    monkeypatch.setattr(owner, "typed_line", lambda: presses.append(1) or "")
    shop.run("calibrate joints --mock")
    assert_true_to(shop)
    assert len(presses) == 4


def test_a_wrong_joint_a_forgotten_one_and_a_half_range_are_each_noticed(build, monkeypatch):
    shop, told, answers = build(), [], ["", "n"]
    sweeps = iter([[{1: 60, 2: -60, 4: 60}, {1: -60, 2: 60}], [{3: 50}, {3: -40}]])
    slips = {2: [BendJoints({3: -30}), BendJoints({3: 0})]}

    def tell(self, text):
        told.append(text)
        if "one side only" in text:
            self._gestures.append(BendJoints({4: -70}))

    monkeypatch.setattr(owner.Owner, "tell", tell)
    monkeypatch.setattr(owner, "typed_line", lambda: answers.pop(0) if answers else "")
    monkeypatch.setattr(joint_survey, "working", lambda _: lambda _: list(map(BendJoints, next(sweeps))))
    monkeypatch.setattr(
        joint_survey,
        "bending",
        lambda joint, angle: lambda _: [*slips.get(joint, []), BendJoints({joint: angle})],
    )
    shop.run("calibrate joints --mock")
    assert [joint.limit_deg for joint in assert_true_to(shop)] == pytest.approx([55, 55, 35, 55], abs=1.5)
    for words in ("Joint 3 did not move", "bent servo 3", "Joint 4 went to one side only"):
        assert sum(words in text for text in told) == 1, told


def test_without_prompts_it_takes_lists_then_keeps_them_and_the_other_parts(build):
    shop, state = build(MIXED), load().paths.state
    servo = ServoCalibration(0.05, 2.0, 200, 1000)
    save_calibration(state, Calibration(servo=servo))
    shop.run("calibrate joints --no-prompt --signs -1,+ --limits 70 --axes", "yaw, Pitch,pitch,yaw")
    first, saves = (state / "calibration.json").read_text(), shop.rig.servos.eeprom_saves
    shop.run("calibrate joints --no-prompt")
    assert [joint.limit_deg for joint in assert_true_to(shop)] == [70] * 4
    assert (load().calibration.servo, shop.rig.servos.eeprom_saves) == (servo, saves)
    assert (state / "calibration.json.bak").read_text() == first


@pytest.mark.parametrize(
    "option", ["--signs 1,0", "--signs 1,1,1", "--axes roll", "--limits nan", "--limits 1,,"]
)
def test_a_bad_list_is_refused_by_name(build, option):
    with pytest.raises(InputError, match=option.split()[0]):
        build().run(f"calibrate joints --no-prompt {option}")


def test_a_robot_that_is_still_being_handled_is_not_measured(build):
    shop = build()
    shop.each_step(lambda: shop.rig.bend({2: 40 * math.sin(6 * shop.rig.time_s)}))
    with pytest.raises(RunError, match="Joint 2 will not lie still"):
        shop.run("calibrate joints --no-prompt")


def test_position_limits_in_a_servo_are_named_before_anything_is_saved(build):
    shop = build()
    shop.servos[0].preset(reg.MIN_POSITION, 1000)
    shop.servos[0].preset(reg.MAX_POSITION, 2000)
    with pytest.raises(DeviceError, match=r"write 1 min_position 0 --save.*write 1 max_position 4095 --save"):
        shop.run("calibrate joints --no-prompt")
    assert (shop.rig.servos.eeprom_saves, load().calibration) == (0, Calibration())


def test_an_offset_that_was_written_but_never_saved_is_saved(build):
    shop = build()
    shop.servos[2].write(reg.OFFSET.address, reg.OFFSET.encode(300 - 2048))
    shop.run("calibrate joints --no-prompt --signs -1,1")
    assert_true_to(shop)


def serve(shop, monkeypatch):
    """The firmware, started on this very robot after its power has been off."""
    for servo in shop.servos:
        servo.restart(0.0)
    monkeypatch.setattr(simulation, "SimulatedClock", lambda: shop.clock)
    monkeypatch.setattr(simulation, "Rig", lambda *_: shop.rig)
    firmware = SteppedSimulation(load(shop.config))
    firmware.run(1.5)
    return firmware


@pytest.mark.parametrize("saved", [0, 2])
def test_after_a_power_cut_among_the_saves_the_firmware_refuses_until_it_is_done_again(
    build, monkeypatch, saved
):
    shop, save = build(), centring.save

    def cut_short(bus, servo_id, *rest, **options):
        if servo_id > saved:
            raise OSError("power cut")
        save(bus, servo_id, *rest, **options)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="power cut"):
        patch.setattr(centring, "save", cut_short)
        shop.run("calibrate joints --no-prompt --signs -1,1")
    firmware = serve(shop, monkeypatch)
    assert fault_names(firmware) == ["servo_setup"] * (3 - saved)
    assert "calibrate joints" in firmware.drive(gait="open-loop").refusal

    shop.run("calibrate joints --no-prompt")
    assert_true_to(shop)
    assert serve(shop, monkeypatch).status().state == "idle"


def test_a_servo_whose_count_ignores_its_offset_is_not_trusted(build, monkeypatch):
    shop = build()
    reconfigure = shop.servos[0]._reconfigure

    def ignoring_offset():
        reconfigure()
        shop.servos[0]._origin = 0

    shop.servos[0]._reconfigure = ignoring_offset
    with pytest.raises(DeviceError, match="refit its horn"):
        shop.run("calibrate joints --no-prompt")
    assert "servo 1: its offset is 0" in serve(shop, monkeypatch).status().faults[0]


def test_the_mock_robot_is_built_with_the_saved_offsets(build, four):
    build().run("calibrate joints --no-prompt")
    firmware = SteppedSimulation(load(four))
    firmware.run(1.5)
    assert firmware.status().joints.angles_deg == pytest.approx([0] * 4, abs=1.1)
    assert firmware.status().state == "idle"
