"""The mock robot on the simulated clock, seen through the real drivers."""

import math
import sys

import numpy as np
import pytest

from control.estimation.attitude import Attitude
from drivers.mock.clock import SimulatedClock
from drivers.st3035 import registers as reg
from drivers.st3035.bus import Bus
from drivers.trouble import DeviceError
from robot.errors import InputError
from robot.settings.configuration import load
from tools.sim.injection import KINDS
from tools.sim.rig import Rig

IDS = list(range(1, 10))


class Robot:
    def __init__(self, *sets):
        configuration = load(sets=sets)
        self.clock = SimulatedClock()
        self.rig = Rig(configuration.settings, configuration.sim, self.clock)
        self.imu = self.rig.start_sampler()
        self.bus = Bus(self.rig.open_port(), self.clock)
        self.attitude = Attitude()

    def wait(self, seconds, still=True):
        self.samples, self.told = [], set()
        for _ in range(round(seconds * 100)):
            self.clock.sleep(0.01)
            self.report = self.imu.collect()
            self.samples += self.report.samples
            self.told |= set(map(str, self.report.troubles))
            for sample in self.report.samples:
                self.attitude.update(sample.time_s, sample.gyro_rad_s, sample.acceleration_m_s2, still)
        return self

    def finish_handling(self):
        while self.rig.hands_busy:
            self.wait(0.1, still=False)
        return self

    def aim(self, servo_id, count):
        self.bus.write_block(servo_id, reg.GOAL.address, reg.GOAL.encode(count))

    def answering(self):
        return [servo_id for servo_id in IDS if self.bus.ping(servo_id) is not None]

    def counts(self):
        return [self.bus.read(servo_id, reg.POSITION) for servo_id in IDS]

    @property
    def angles_deg(self):
        return np.degrees(self.rig.truth().angles_rad)

    @property
    def yaw_error_deg(self):
        return math.degrees(self.attitude.yaw_rad - self.rig.truth().head_yaw_rad)

    def wag(self):
        for count in (2448, 1748, 2548):
            self.aim(1, count)
            self.wait(0.7, still=False)
        return self


@pytest.mark.parametrize("model", ["bno055", "mpu6050", "icm20948"])
def test_the_filter_follows_the_true_head_through_bytes_alone(model):
    robot = Robot(f"imu.model={model}", "imu.mounting_deg=[90, 20, -45]").wait(4).wag()
    assert math.degrees(robot.rig.truth().head_yaw_rad) > 20
    assert abs(robot.yaw_error_deg) < 0.5


def test_gyro_drift_appears_only_in_motion():
    robot = Robot("sim.gyro_drift_deg_s=2").wait(4)
    assert np.degrees(robot.attitude.watch.bias_rad_s) == pytest.approx(
        robot.rig.i2c.chip.sensor.bias_deg_s, abs=0.03
    )
    assert 2 < robot.wag().yaw_error_deg < 4.7


def test_the_same_seed_gives_the_same_run_and_another_seed_another():
    def run(seed):
        robot = Robot(
            f"sim.seed={seed}", "imu.model=mpu6050", "sim.faults=['start:late:rate=0.3,delay=0.001']"
        )
        return robot.wag().samples, robot.counts(), robot.clock.now_s

    assert run(3) == run(3)
    assert all(first != second for first, second in zip(run(3), run(4), strict=True))


def test_signs_and_zeros_are_the_settings_but_for_a_seeded_error():
    robot = Robot("body.joints=[{id: 7, sign: -1, zero: 1000}, {id: 2}, {id: 3}, {id: 4}]")
    assert 0 < abs(robot.bus.read(7, reg.POSITION) - 1000) <= 12
    robot.aim(7, 1000 + 341)
    assert robot.wait(1.5).angles_deg[0] == pytest.approx(-30, abs=2)


def test_the_true_servo_follows_the_settings_unless_told_otherwise():
    def reached_deg(*sets):
        robot = Robot(*sets)
        robot.aim(1, 3000)
        return robot.wait(0.3).angles_deg[0]

    assert reached_deg("servo.top_speed_deg_s=50") < 15 < 40 < reached_deg()
    assert reached_deg("servo.top_speed_deg_s=50", "sim.servo.top_speed_deg_s=270") == reached_deg()


def test_quirks_and_the_supply_have_keys():
    robot = Robot("sim.servo.goal_turns_torque_on=false", "sim.battery_v=10", "sim.echo=true").wait(0.1)
    robot.aim(1, 2048)
    assert not robot.rig.servos.any_torque_on
    assert robot.bus.read(1, reg.VOLTAGE) in (99, 100)
    assert robot.bus.echoes()
    robot = Robot("sim.battery_ah=0.001")
    assert robot.wait(0.1).bus.read(1, reg.VOLTAGE) > robot.wait(3).bus.read(1, reg.VOLTAGE) + 2


def test_a_robot_from_the_shop_owes_nothing_to_the_settings():
    robot = Robot("sim.from_shop=true").wait(1.3)
    calibrated = Robot("sim.from_shop=true", "body.joints.0.zero=5", "imu.mounting_deg=[180, 0, 0]")
    mountings = [servo.mounting for servo in robot.rig.servos.servos]
    assert mountings == [servo.mounting for servo in calibrated.rig.servos.servos]
    assert {mounting.sign for mounting in mountings} == {1, -1}
    assert robot.answering() == [1]
    assert robot.attitude.up[2] < -0.99
    assert calibrated.wait(1.3).attitude.up[2] > 0.99
    robot.rig.plug([4])
    assert robot.bus.read(1, reg.POSITION) == round(mountings[3].straight)


def test_worlds_that_cannot_be_had_are_refused(monkeypatch):
    with pytest.raises(InputError, match="--world mujoco"):
        Robot("sim.channel_width_m=0.16")
    monkeypatch.setitem(sys.modules, "mujoco", None)
    monkeypatch.delitem(sys.modules, "tools.sim.mujoco_world", raising=False)
    with pytest.raises(InputError, match="`sim` extra"):
        Robot("sim.world=mujoco")


@pytest.mark.parametrize("sets", [(), ("sim.friction=coulomb", "sim.across=0.5"), ("sim.world=mujoco",)])
def test_hands_bend_a_joint_and_lay_the_robot_straight(sets):
    robot = Robot(*sets).wait(2)
    robot.rig.bend({5: -40})
    assert robot.finish_handling().angles_deg == pytest.approx([0, 0, 0, 0, -40, 0, 0, 0, 0], abs=0.2)
    assert abs(robot.yaw_error_deg) < 0.5
    robot.rig.straighten()
    assert robot.finish_handling().angles_deg == pytest.approx([0] * 9, abs=0.2)
    robot.aim(1, 2389)  # the hands let go of a servo that starts to drive
    assert robot.wait(1.5).angles_deg[0] == pytest.approx(30, abs=2)
    with pytest.raises(InputError, match="relax"):
        robot.rig.straighten()


def test_the_imu_feels_a_head_that_is_held_in_a_pose():
    robot = Robot().wait(3)
    for pose, up in [((0, -90, 0), (1, 0, 0)), ((90, 0, 0), (0, 1, 0)), ((180, 0, 0), (0, 0, -1))]:
        robot.rig.hold_head(*pose)
        assert robot.finish_handling().wait(0.1).attitude.up == pytest.approx(up, abs=0.03)
    robot.rig.hold_head(10, 20, 70)
    assert np.degrees(robot.finish_handling().rig.head_attitude_rad()) == pytest.approx((10, 20, 70))
    robot.rig.release()
    assert abs(robot.finish_handling().wait(0.1).yaw_error_deg) < 2


def test_scheduled_faults_count_from_the_schedules_start_and_may_overlap():
    robot = Robot("sim.faults=['start:mute:servo=9', '1:mute:servo=3,for=2', '2:mute:servo=3,for=2']")
    assert robot.wait(2).answering() == IDS[:8]
    robot.rig.start_schedule()
    began_s, heard = robot.clock.now_s, []
    for time_s in (0.9, 1.1, 3.5, 4.1):
        robot.wait(began_s + time_s - robot.clock.now_s)
        heard.append(robot.bus.ping(3) is not None)
    assert heard == [True, False, False, True]
    robot.rig.inject("clear")
    assert robot.answering() == IDS


def lost_the_adapter(robot):
    try:
        robot.bus.ping(1)
        robot.bus = Bus(robot.rig.open_port(), robot.clock)
    except DeviceError as error:
        return error.trouble.name == "adapter_lost"
    return False


def cannot_turn(robot):
    before = robot.angles_deg[1]
    robot.aim(2, 2400)
    return abs(robot.wait(0.5).angles_deg[1] - before) < 1


def stays_on(robot):
    robot.aim(2, 2048)
    return not robot.bus.write(2, reg.TORQUE, 0)


def misses_a_sync_read(robot):
    return len(robot.bus.sync_read(IDS, reg.POSITION.address, 2)) < 9


def misses_servo_2(robot):
    return robot.answering() == [1, *IDS[2:]]


def imu_says(words):
    return lambda robot: any(words in text for text in robot.wait(0.45).told)


SYMPTOMS = {
    "drop:rate=0.9": misses_a_sync_read,
    "corrupt:rate=0.9": misses_a_sync_read,
    "bursts:rate=1": misses_a_sync_read,
    "late:rate=1,delay=0.5": misses_a_sync_read,
    "echo": lambda robot: Bus(robot.bus.port, robot.clock).echoes(),
    "unplug": lost_the_adapter,
    "power-off": lambda robot: not robot.answering(),
    "supply:volts=16": lambda robot: robot.bus.ping(1) == 0x01,
    "break:servo=4": lambda robot: robot.answering() == [1, 2, 3, 4],
    "detach:servo=2": misses_servo_2,
    "mute:servo=2": misses_servo_2,
    "deaf:servo=2": misses_servo_2,
    "jam:servo=2": cannot_turn,
    "stuck-on:servo=2": stays_on,
    "bad-sync:servo=2": lambda robot: misses_a_sync_read(robot) and robot.answering() == IDS,
    "flags:servo=2": lambda robot: (robot.bus.ping(1), robot.bus.ping(2)) == (0, 0x20),
    "voltage:servo=2,volts=9": lambda robot: robot.bus.read(2, reg.VOLTAGE) == 90,
    "heat:servo=2": lambda robot: robot.bus.read(2, reg.TEMPERATURE) > 66,
    "brownout:servo=2": misses_servo_2,
    "multi-turn:servo=2": lambda robot: robot.counts()[1] > 4095,
    "id:servo=2,id=1": misses_servo_2,
    "baud:servo=2": misses_servo_2,
    "mode:servo=2": lambda robot: robot.bus.read(2, reg.MODE) == 1,
    "limits:servo=2": lambda robot: robot.bus.read(2, reg.MAX_POSITION) == 2750,
    "firmware:servo=2": lambda robot: robot.bus.read(2, reg.FIRMWARE_MINOR) == 9,
    "imu-errors": imu_says("no acknowledge"),
    "imu-glitch:rate=0.2": imu_says("imu_noisy"),
    "imu-slow:delay=5": imu_says("hangs"),
    "imu-freeze": imu_says("frozen"),
    "imu-unplug": imu_says("errno 121"),
    "imu-reset": imu_says("lost its settings"),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", SYMPTOMS)
def test_each_fault_shows_through_the_drivers(fault):
    healthy, struck = (Robot("imu.model=mpu6050").wait(0.4) for _ in range(2))
    struck.rig.inject(fault)
    assert not SYMPTOMS[fault](healthy.wait(0.06))
    assert SYMPTOMS[fault](struck.wait(0.06))


def test_every_fault_of_the_servos_and_the_imu_has_its_symptom_above():
    assert {fault.partition(":")[0] for fault in SYMPTOMS} == {
        kind for kind in KINDS if not kind.startswith(("camera", "lamp", "clear"))
    }


@pytest.mark.parametrize(
    ("sets", "fault", "words"),
    [((), "mute:servo=12", "ids are 1, 2"), (("imu.model=none",), "imu-freeze", "none")],
)
def test_a_fault_of_a_part_that_the_robot_lacks_is_refused_before_the_run(sets, fault, words):
    with pytest.raises(InputError, match=words):
        Robot(*sets, f"sim.faults=['50:{fault}']")
