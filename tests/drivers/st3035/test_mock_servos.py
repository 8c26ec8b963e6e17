"""The mock is as awkward as the servos that it stands for."""

import math
import struct
from statistics import median

import pytest
import scservo_sdk

from drivers.mock.st3035.figures import STEPS_PER_RAD, Battery, Mounting, ServoRatings
from drivers.st3035 import registers as reg
from drivers.st3035.exchange import Exchange
from drivers.st3035.protocol import (
    BROADCAST,
    CURRENT_FLAG,
    HEAT_FLAG,
    OVERLOAD_FLAG,
    VOLTAGE_FLAG,
    Instruction,
    encode,
    sync_read_request,
)
from drivers.st3035.release import TORQUE_OFF
from tests.support.service import wait_for
from tests.support.servo_bench import Bench, Loop


def one(mounting=None, **options):
    bench = Bench([mounting or Mounting(1)], **options)
    return bench, bench.bus(), bench.servos[0]


def tell(bus, instruction, data=b"", servo_id=1):
    return bus.run(Exchange(encode(servo_id, instruction, data), [servo_id], 0, False), 0.05)


def test_the_makers_sdk_pings_reads_and_moves_it(tmp_path):
    bench = Bench([Mounting(1), Mounting(2, -1, 1000), Mounting(3)])
    with bench.on_terminal(tmp_path / "tty") as name:
        port = scservo_sdk.PortHandler(name)
        assert port.openPort()
        servos = scservo_sdk.sms_sts(port)
        wait_for(lambda: servos.ping(2) == (bench.bank.quirks.model, scservo_sdk.COMM_SUCCESS, 0), "a ping")
        group = scservo_sdk.GroupSyncRead(servos, 56, 4)
        for servo_id in (1, 2, 3):
            group.addParam(servo_id)

        def near(*counts):
            group.txRxPacket()
            return all(
                group.isAvailable(each, 56, 4)[0] and abs(group.getData(each, 56, 2) - count) < 12
                for each, count in enumerate(counts, 1)
            )

        wait_for(lambda: near(2048, 1000, 2048), "a sync read")
        servos.WritePosEx(1, 2300, 2000, 200)
        servos.SyncWritePosEx(2, 1200, 2000, 200)
        servos.groupSyncWrite.txPacket()
        servos.RegWritePosEx(3, 1900, 2000, 200)
        servos.RegAction()
        wait_for(lambda: near(2300, 1200, 1900), "the moves")
        port.closePort()
        wait_for(lambda: not bench.rates.any(), "rest")
    assert bench.angles * STEPS_PER_RAD == pytest.approx([252, -200, -148], abs=12)
    assert bench.bank.any_torque_on  # although the host has gone


@pytest.mark.parametrize(
    ("adapter", "servos", "expected_ms"), [("waveshare", 1, 0.77), ("waveshare", 9, 3.09), ("urt1", 1, 3.1)]
)
def test_a_sync_read_takes_as_long_as_on_published_benches(adapter, servos, expected_ms):
    bus, ids = Bench(servos, adapter).bus(), range(1, servos + 1)
    times_s = [bus.run(Exchange(sync_read_request(ids, 56, 15), ids, 15)).took_s for _ in range(31)]
    assert median(times_s) * 1000 == pytest.approx(expected_ms, rel=0.04)


@pytest.mark.parametrize("reseeds", [False, True])
def test_torque_without_a_goal_heads_for_count_zero(reseeds):
    bench, bus, _ = one(torque_on_reseeds_goal=reseeds)
    bus.write(1, reg.TORQUE, 1)
    bench.wait(1.2)
    assert bench.angles[0] * STEPS_PER_RAD == pytest.approx(0 if reseeds else -2048, abs=10)


@pytest.mark.parametrize("turns_on", [False, True])
def test_a_goal_may_turn_torque_on(turns_on):
    _, bus, servo = one(goal_turns_torque_on=turns_on)
    bus.write(1, reg.GOAL, 2100)
    assert (servo.torque_on, servo.goal_writes) == (turns_on, 1)
    bus.write(1, reg.MODE, 0)
    assert not servo.torque_on


@pytest.mark.parametrize(
    ("acceleration", "speed", "phase", "factory_limit", "expected_s", "peak_steps_s"),
    [
        (10, 500, 12, 254, 2.5, 500),
        (0, 10, 8, 254, 2.02, 500),
        (0, 0, 12, 10, 2.0, 1000),
        (0, 0, 12, 254, 0.45, 3000),
    ],
)
def test_a_move_of_1000_steps_follows_the_trapezoid(
    acceleration, speed, phase, factory_limit, expected_s, peak_steps_s
):
    bench, bus, servo = one(acceleration_limit=factory_limit)
    servo.preset(reg.PHASE, phase)
    bus.write_block(1, 41, struct.pack("<BHHH", acceleration, 3048, 0, speed))
    # Flat out, the motor is saturated and cannot make up what its inertia cost it, so it trails by more.
    trailing_s = 0.04 if expected_s > 1 else 0.06
    bench.wait(expected_s / 2 + trailing_s)
    assert bus.read(1, reg.POSITION) == pytest.approx(2548, abs=40)
    assert bus.read(1, reg.MOVING) == 1
    steps_s = bus.read(1, reg.SPEED) * (1 if phase & reg.FINE_SPEED else 50)
    assert (steps_s, steps_s % 50) == (pytest.approx(peak_steps_s, rel=0.1), 0)
    bench.wait(expected_s / 2 + 0.19 - trailing_s)
    assert bus.read(1, reg.POSITION) == pytest.approx(3048, abs=12)


@pytest.mark.parametrize("lag_s", [0.02, 0.04, 0.08])
def test_a_joint_trails_a_slow_ramp_by_its_lag(lag_s):
    figures = ServoRatings(lag_s=lag_s, play_rad=0, friction_nm=0)
    bench, bus, _ = one(figures=figures, step_s=0.005)
    bus.write_block(1, 41, struct.pack("<BHHH", 0, 4000, 0, 1000))
    bench.wait(1.0)
    speeding_up_s = 1000 / 25400 / 2
    assert 1.0 - speeding_up_s - bench.angles[0] * STEPS_PER_RAD / 1000 == pytest.approx(lag_s, abs=0.001)
    assert -bus.read(1, reg.LOAD) == pytest.approx(1e6 / STEPS_PER_RAD / figures.top_speed_rad_s, rel=0.02)


def test_the_lock_decides_only_whether_a_write_lasts():
    bench, bus, servo = one()
    assert bus.write(1, reg.GAIN_P, 16)
    assert bus.write(1, reg.LOCK, 0)
    assert bus.write(1, reg.GAIN_D, 8)
    assert not bus.write(1, reg.FIRMWARE_MINOR, 99)
    assert not tell(bus, Instruction.REBOOT).answered
    bench.wait(1.5)
    assert bus.ping(1) is None
    bench.wait(0.3)
    assert [bus.read(1, each) for each in (reg.GAIN_P, reg.GAIN_D, reg.LOCK)] == [32, 8, 1]
    assert servo.eeprom_saves == 1


def test_calibrating_and_restoring():
    _, bus, servo = one(Mounting(1, 1, 1026))
    bus.write_block(1, reg.TORQUE.address, bytes([128]))
    assert [bus.read(1, each) for each in (reg.POSITION, reg.OFFSET, reg.TORQUE)] == [2048, -1022, 0]
    assert tell(bus, Instruction.CALIBRATE, (100).to_bytes(2, "little")).answered
    assert bus.read(1, reg.POSITION) == 100
    assert tell(bus, Instruction.RESTORE).took_s > 0.025
    assert bus.read(1, reg.POSITION) == 1026

    bus.write(1, reg.LOCK, 0)
    bus.write(1, reg.GAIN_P, 20)
    tell(bus, Instruction.BACK_UP)
    bus.write(1, reg.GAIN_P, 50)
    tell(bus, Instruction.RESTORE)
    assert bus.read(1, reg.GAIN_P) == 20
    servo.preset(reg.FIRMWARE_MINOR, 9)
    assert not tell(bus, Instruction.CALIBRATE).answered


def test_multi_turn_feedback_leaves_the_turn_until_it_is_cleared():
    _, bus, servo = one()
    servo.set_multi_turn(-1)
    assert bus.read(1, reg.POSITION) == -2048
    tell(bus, Instruction.CLEAR_TURNS)
    assert bus.read(1, reg.POSITION) == 2048


def test_goals_are_clamped_to_the_limits_and_speed_mode_spins():
    bench, bus, _ = one()
    bus.write(1, reg.MAX_POSITION, 2200)
    bus.write(1, reg.GOAL, 4000)
    bench.wait(0.5)
    assert bus.read(1, reg.POSITION) == pytest.approx(2200, abs=10)
    for register, value in ((reg.MODE, 1), (reg.SPEED_LIMIT, -2000), (reg.TORQUE, 1)):
        bus.write(1, register, value)
    bench.wait(3)
    assert bench.angles[0] < -math.tau
    assert bus.read(1, reg.SPEED) == -2000


def test_wrong_rate_wrong_checksum_and_broadcast_get_silence():
    bench, bus, servo = one()
    bus.port.write(
        encode(1, Instruction.PING)[:-1] + b"\0" + encode(BROADCAST, Instruction.READ, b"\x38\x02")
    )
    assert bus.port.read(1, bench.clock.now_s + 0.01) == b""
    servo.preset(reg.BAUD, 4)
    assert bus.ping(1) is None
    bus.port.set_baud(115200)
    assert bus.ping(1) == 0


@pytest.mark.parametrize("swallows", [False, True])
def test_half_a_frame_may_swallow_the_next(swallows):
    bench, bus, servo = one(swallows_after_half_frame=swallows)
    bus.write(1, reg.GOAL, 2048)
    bus.port.write(b"\xff\xff\xfe\x50\x83")
    bench.wait(0.1)
    bus.port.write(TORQUE_OFF)
    assert servo.torque_on == swallows


@pytest.mark.parametrize(("silent_after_gap", "heard"), [(False, [3, 1]), (True, [3])])
def test_sync_read_answers_in_the_order_asked(silent_after_gap, heard):
    assert list(Bench(3, silent_after_gap=silent_after_gap).bus().sync_read([3, 9, 1], 56, 2)) == heard


def test_return_delay_works_on_old_firmware():
    _, bus, servo = one(adapter="none", return_delay_works=True)
    servo.preset(reg.RETURN_DELAY, 250)
    assert tell(bus, Instruction.PING).took_s == pytest.approx(0.00012 + 0.0005)


@pytest.mark.parametrize("clears_by", ["goal", "torque_off", "power_cycle"])
def test_a_stall_trips_the_protections(clears_by):
    bench, bus, servo = one(overload_clears_by=clears_by)
    servo.jammed = True
    bus.write(1, reg.GOAL, 3000)
    bench.wait(1.5)
    assert (bus.ping(1), bus.read(1, reg.LOAD), bus.read(1, reg.VOLTAGE) < 120) == (0, -1000, True)
    bench.wait(1)
    assert bus.ping(1) & (OVERLOAD_FLAG | CURRENT_FLAG)
    assert abs(bus.read(1, reg.LOAD)) <= 200
    bus.write(1, reg.GOAL, 2048)
    assert bool(bus.ping(1)) == (clears_by != "goal")
    bus.write(1, reg.TORQUE, 0)
    assert bool(bus.ping(1)) == (clears_by == "power_cycle")
    servo.brown_out(0)
    assert bus.ping(1) == 0


def heat_after(share, seconds):
    """With the shaft held, so that a long step is safe."""
    bench, bus, servo = one(step_s=0.5)
    servo.jammed = True
    servo.preset(reg.PROTECTIONS, HEAT_FLAG)
    bus.write(1, reg.TORQUE_LIMIT, round(1000 * share))
    bus.write(1, reg.GOAL, 3000)
    bench.wait(seconds)
    return servo


def test_rated_torque_is_sustainable_and_a_stall_is_not():
    assert 45 < heat_after(1.14 / 3.43, 1500).temperature_c < 55
    assert heat_after(1, 90).torque_on
    overheated = heat_after(1, 140)
    assert overheated.flags & HEAT_FLAG
    assert not overheated.torque_on


def test_a_battery_runs_down_and_wrong_volts_are_flagged():
    bench, bus, servo = one()
    bench.bank.battery = Battery(3, capacity_ah=2e-5)
    bench.wait(0.1)
    assert bus.read(1, reg.VOLTAGE) > 120
    bench.wait(2.1)
    assert bus.read(1, reg.VOLTAGE) < 100
    servo.forced_v = 16
    bench.wait(0.1)
    assert bus.ping(1) == VOLTAGE_FLAG


def test_the_same_seed_gives_the_same_bytes():
    def run():
        bench = Bench(seed=5)
        bench.wire.drop_rate = bench.wire.corrupt_rate = 0.05
        return Loop(bench).run(0.6, None)

    assert run() == run()
