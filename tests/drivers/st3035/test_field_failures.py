"""What owners of these servos have reported, each met by the loop's driver."""

import math
from random import Random

import numpy as np
import pytest

from drivers.mock.st3035.figures import STEPS_PER_RAD, Mounting
from drivers.st3035 import registers as reg
from drivers.st3035.protocol import OVERLOAD_FLAG, VOLTAGE_FLAG
from tests.support.servo_bench import Bench, Loop

HOLD = [2048] * 6


def holding(servos=6, **options):
    loop = Loop(Bench(servos, **options)).start()
    loop.run(0.1, [2048] * servos)
    return loop


def has(name):
    return lambda report: any(trouble.name == name for trouble in report.troubles)


@pytest.mark.parametrize(
    ("noise", "counter"),
    [
        ({"drop_rate": 0.05}, "lost_frames"),
        ({"corrupt_rate": 0.05}, "corrupt_frames"),
        ({"burst_rate": 0.01, "burst_s": 0.04}, "lost_frames"),
        ({"late_rate": 0.05, "late_s": 0.009}, "late_frames"),
        ({"late_rate": 0.05, "late_s": 0.025, "echo": True}, "late_frames"),
    ],
    ids=str,
)
def test_noise_is_ridden_through_and_counted_and_nothing_stale_is_shown(noise, counter):
    bench = Bench(6, seed=2)
    vars(bench.wire).update(noise)
    loop = Loop(bench).start(2)
    start_s, measured = bench.clock.now_s, 0
    for _ in range(300):
        before = 2048 + bench.angles * STEPS_PER_RAD
        report = loop.tick(lambda time_s: [2048 + round(500 * math.sin(2 * (time_s - start_s)))] * 6)
        after = 2048 + bench.angles * STEPS_PER_RAD
        assert report.ready
        assert np.abs(after - before).max() < 20
        for count, ends in zip(report.counts, zip(before, after, strict=True), strict=True):
            assert count is None or min(ends) - 1.5 <= count <= max(ends) + 1.5
            measured += count is not None
    assert measured > 0.8 * 300 * 6
    assert getattr(report, counter) > 20
    assert loop.seen == {"bus_noisy"}


@pytest.mark.parametrize("seed", range(8))
def test_a_noisy_start_up_calls_no_servo_silent(seed):
    bench = Bench(24, seed=seed, step_s=0.05)
    bench.wire.drop_rate = bench.wire.corrupt_rate = 0.025
    assert Loop(bench).start(3).seen == set()


def test_the_warning_of_noise_names_the_worst_servo_and_clears():
    loop = holding()
    for tick in range(210):
        loop.bench.servos[2].mute = tick % 3 == 0
        loop.tick(HOLD)
    assert "servo 3" in loop.report.troubles[0].seen
    loop.until(lambda report: not report.troubles, 4.5, HOLD)


def test_a_stall_of_the_host_is_not_silence():
    loop = holding()
    loop.bench.wire.drop_rate = 1
    loop.tick(HOLD)
    loop.bench.wait(1)
    loop.tick(HOLD)
    loop.bench.wire.drop_rate = 0
    loop.run(0.1, HOLD)
    assert loop.seen == set()


@pytest.mark.parametrize("echo", [False, True])
def test_servos_from_the_shop_are_a_possible_duplicate_id(echo):
    bench = Bench([Mounting(1, 1, straight) for straight in (100, 2000, 3333, 950)], echo=echo)
    loop = Loop(bench, ids=[1, 2, 3, 4])
    loop.run(1)
    for _ in range(100):
        loop.tick()
        assert loop.troubles() == [("duplicate_id", "servo 1"), ("servo_silent", "servo 2")]
    assert "possible duplicate id" in loop.report.troubles[0].seen


def test_a_twin_among_good_servos_is_named_and_never_driven():
    bench = Bench([Mounting(1), Mounting(2, 1, 1500), Mounting(2, 1, 2600), Mounting(3)])
    loop = Loop(bench, ids=[1, 2, 3])
    loop.run(0.7)
    assert loop.troubles() == [("duplicate_id", "servo 2")]
    loop.run(0.1, [2048] * 3)
    assert [servo.torque_on for servo in bench.servos] == [True, False, False, True]


@pytest.mark.parametrize("silent_after_gap", [False, True])
@pytest.mark.parametrize("mute", [[2], [2, 4]])
def test_a_silent_servo_is_named_after_300_ms_and_the_others_go_on(silent_after_gap, mute):
    loop = holding(silent_after_gap=silent_after_gap)
    for servo_id in mute:
        loop.bench.servos[servo_id - 1].mute = True
    loop.run(0.28, HOLD)
    assert (loop.seen, loop.report.ready) == (set(), True)
    loop.run(0.04, HOLD)
    assert loop.troubles() == [("servo_silent", f"servo {each}") for each in mute]
    assert loop.report.counts == [None if each in mute else 2048 for each in loop.ids]
    loop.run(0.3, [2100] * 6)
    assert [servo.memory[reg.GOAL] for servo in loop.bench.servos] == [
        2048 if each in mute else 2100 for each in loop.ids
    ]

    for servo in loop.bench.servos:
        servo.mute = False
    loop.until(lambda report: report.ready and not report.troubles, 0.1, [2100] * 6)
    assert all(servo.torque_on and servo.memory[reg.GOAL] == 2100 for servo in loop.bench.servos)


@pytest.mark.parametrize("mid_run", [False, True])
@pytest.mark.parametrize("adapter_at_tail", [False, True])
def test_a_broken_chain_names_the_lead(mid_run, adapter_at_tail):
    loop = Loop(Bench(6), ids=[6, 5, 4, 3, 2, 1] if adapter_at_tail else None)
    if mid_run:
        loop.start().run(0.1, HOLD)
    loop.bench.bank.reach = 2
    loop.until(has("servo_silent"), 0.7, HOLD if mid_run else None).run(1)
    assert loop.troubles() == [("servo_silent", "servo 3")]
    assert "between servos 2 and 3" in loop.report.troubles[0].remedy
    loop.bench.bank.reach = None
    loop.start(2)


@pytest.mark.parametrize("echo", [False, True])
def test_unpowered_servos_show_no_default_and_are_set_up_when_they_come(echo):
    bench = Bench(6, echo=echo)
    bench.bank.powered = False
    loop = Loop(bench).until(has("servo_silent"), 0.5)
    assert all(report.counts == report.voltages_v == [None] * 6 for report in loop.run(1))
    assert loop.troubles() == [("servo_silent", "bus bench")]
    assert "unpowered" in loop.report.troubles[0].seen
    bench.bank.powered = True
    loop.start(1.2)
    assert (loop.report.troubles, bench.bank.goal_writes) == ([], 0)


def test_a_flagged_servo_is_present_with_its_volts():
    bench = Bench()
    bench.bank.supply_v = 16
    report = Loop(bench).start().run(0.1)[-1]
    assert (report.flags, report.troubles) == ([VOLTAGE_FLAG] * 4, [])
    assert report.voltages_v == pytest.approx([16] * 4, abs=0.11)


@pytest.mark.parametrize("clears_by", ["goal", "torque_off", "power_cycle"])
def test_an_overload_shows_in_the_report_and_does_not_hinder_letting_go(clears_by):
    loop = holding(4, overload_clears_by=clears_by)
    loop.bench.servos[0].jammed = True
    reports = loop.run(2.5, [3000, 2048, 2048, 2048])
    assert max(report.loads[0] for report in reports) > 0.99
    assert clears_by == "goal" or reports[-1].flags[0]  # streamed goals hide the flag, so the load must tell
    assert (loop.chain.close(), loop.bench.bank.any_torque_on, loop.seen) == ([], False, set())


@pytest.mark.parametrize("echo", [False, True])
def test_closing_lets_go_of_every_servo_past_a_flagged_one_and_a_mute_one(echo):
    loop = holding(echo=echo, silent_after_gap=True)
    loop.bench.servos[0].latched_flags = OVERLOAD_FLAG
    loop.bench.servos[1].mute = True
    assert loop.chain.close() == [2]
    loop.run(1, HOLD)
    assert not loop.bench.bank.any_torque_on


def test_closing_reopens_an_adapter_that_has_come_back():
    loop = holding()
    loop.bench.wire.plugged = False
    loop.tick(HOLD)
    loop.bench.wire.plugged = True
    assert (loop.chain.close(), loop.bench.bank.any_torque_on) == ([], False)


def test_closing_without_an_adapter_confirms_nothing():
    loop = holding()
    loop.bench.wire.plugged = False
    assert loop.chain.close() == loop.ids


@pytest.mark.parametrize("fault", ["ignores_torque_off", "deaf"])
def test_a_servo_that_keeps_its_torque_is_named_until_it_lets_go(fault):
    loop = holding()
    setattr(loop.bench.servos[3], fault, True)
    loop.until(has("torque_stuck"), 0.6)
    assert ("torque_stuck", "servo 4") in loop.troubles()
    setattr(loop.bench.servos[3], fault, False)
    loop.until(lambda report: report.ready and not report.troubles, 1)
    assert not loop.bench.bank.any_torque_on


@pytest.mark.parametrize(
    ("register", "value", "remedy"),
    [
        (reg.PHASE, 28, "write 2 phase 12 --save"),
        (reg.MODE, 1, "write 2 mode 0 --save"),
        (reg.RESOLUTION, 2, "write 2 resolution 1 --save"),
        (reg.MAX_POSITION, 0, "write 2 max_position 4095 --save"),
        (reg.MAX_POSITION, 2750, "write 2 max_position 4095 --save"),
        (reg.MIN_POSITION, 1400, "write 2 min_position 0 --save"),
        (reg.MAX_TORQUE, 0, "write 2 max_torque 1000 --save"),
        (reg.MAX_TORQUE, 20, "write 2 max_torque 1000 --save"),
        (reg.GAIN_P, 0, "write 2 gain_p 32 --save"),
        (reg.BYTE_ORDER, 1, "STS family"),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_a_wrongly_set_servo_is_refused_with_the_command_that_mends_it(register, value, remedy):
    bench = Bench()
    bench.servos[1].preset(register, value)
    loop = Loop(bench)
    loop.run(0.3)
    loop.run(0.1, [2048] * 4)
    assert (loop.troubles(), loop.report.ready) == ([("servo_setup", "servo 2")], False)
    assert remedy in loop.report.troubles[0].remedy
    assert (bench.servos[1].goal_writes, bench.bank.eeprom_saves) == (0, 0)


def test_a_negative_multi_turn_count_is_decoded():
    bench = Bench()
    bench.servos[1].set_multi_turn(-1)
    Loop(bench).until(lambda report: report.counts[1] == -2048, 0.5)


@pytest.mark.parametrize("mid_run", [False, True])
@pytest.mark.parametrize("echo", [False, True])
def test_old_firmware_with_broken_sync_reads_is_read_singly(mid_run, echo):
    bench = Bench(6, echo=echo)
    bench.servos[2].preset(reg.FIRMWARE_MINOR, 9)
    loop = Loop(bench)
    if mid_run:
        loop.start()
    bench.servos[2].sync_read_broken = True
    loop.until(has("single_reads"), 1.5)
    assert loop.run(0.3, [2100] * 6)[-1].counts == pytest.approx([2100] * 6, abs=10)
    assert ("firmware_mix", "bus bench") in loop.troubles()
    assert (loop.report.ready, loop.chain.firmware[3]) == (True, "3.9")


def test_sync_reads_that_were_insisted_on_and_fail_are_explained():
    bench = Bench()
    bench.servos[2].sync_read_broken = True
    loop = Loop(bench, reads="sync").until(has("servo_setup"), 1)
    assert "bus.reads" in loop.report.troubles[0].remedy
    assert all(not report.ready and has("servo_setup")(report) for report in loop.run(1.5))


@pytest.mark.parametrize("anchored", [False, True])
def test_an_unplugged_adapter_is_reopened_at_a_bounded_rate(anchored):
    loop, opens = holding(), []
    bench, open_port = loop.bench, loop.bench.open_port
    bench.open_port = lambda baud: opens.append(baud) or open_port(baud)
    bench.wire.plugged = False
    reports = loop.run(2, HOLD if anchored else None)
    assert all([(t.name, t.part) for t in r.troubles] == [("adapter_lost", "bus bench")] for r in reports)
    assert (len(opens) <= 4, bench.bank.any_torque_on) == (True, True)

    bench.wire.plugged = True
    loop.until(lambda report: report.ready, 0.7, [2060] * 6 if anchored else None)
    loop.run(0.1, [2060] * 6 if anchored else None)
    assert loop.seen == {"adapter_lost"}
    assert {(s.torque_on, s.memory[reg.GOAL]) for s in bench.servos} == {
        (True, 2060) if anchored else (False, 2048)
    }


@pytest.mark.parametrize(("servos", "silent_s"), [(6, 0), (6, 0.1), (6, 1.8), (24, 0)])
@pytest.mark.parametrize("goal_turns_torque_on", [False, True])
def test_a_restarted_servo_stays_limp_while_the_others_keep_their_grip(
    servos, silent_s, goal_turns_torque_on
):
    loop, goals = holding(servos, goal_turns_torque_on=goal_turns_torque_on), [2048] * servos
    servo = loop.bench.servos[1]
    servo.brown_out(silent_s)
    loop.until(has("brown_out"), silent_s + 0.06, goals)
    written = servo.goal_writes
    loop.run(0.3, goals)
    assert (loop.troubles(), loop.report.ready) == ([("brown_out", "servo 2")], False)
    assert servo.goal_writes == written
    assert [each.torque_on for each in loop.bench.servos] == [each is not servo for each in loop.bench.servos]
    assert not loop.bench.angles.any()

    loop.start(0.3).run(0.1, goals)
    assert (servo.torque_on, loop.report.troubles, loop.bench.bank.eeprom_saves) == (True, [], 0)


@pytest.mark.parametrize("silent_s", [0, 0.33, 0.5, 0.8, 1.8])
def test_a_restart_while_idle_is_reported_and_mended(silent_s):
    loop = Loop(Bench()).start()
    loop.bench.servos[0].brown_out(silent_s)
    loop.until(has("brown_out"), 2).start()


@pytest.mark.parametrize("requests", range(4, 22))
def test_a_restart_in_the_middle_of_set_up_saves_nothing_and_is_mended(requests):
    bench = Bench(1, locked_at_power_up=False, acceleration_limit=50)
    hear, heard = bench.bank.hear, []

    def restarting(request, baud):
        heard.append(request)
        if len(heard) == requests:
            bench.servos[0].brown_out(0.05)  # no servo starts up between two frames sent back to back
        return hear(request, baud)

    bench.bank.hear = restarting
    Loop(bench).run(0.6)
    assert (bench.bank.eeprom_saves, bench.servos[0].memory[reg.ACCELERATION_LIMIT]) == (0, 254)


@pytest.mark.parametrize("seed", range(6))
def test_no_order_of_faults_moves_a_joint_saves_anything_or_leaves_torque_on(seed):
    random = Random(seed)
    bench = Bench(
        4,
        echo=seed % 2,
        goal_turns_torque_on=seed % 3,
        silent_after_gap=seed > 2,
        seed=seed,
        locked_at_power_up=False,
        acceleration_limit=50,
    )
    loop, wire, bank = Loop(bench), bench.wire, bench.bank
    switches = [
        (wire, "plugged", False),
        (wire, "drop_rate", 0.3),
        (wire, "corrupt_rate", 0.3),
        (wire, "late_rate", 0.3),
        (bank, "powered", False),
        (bank, "reach", 2),
        (bench.servos[1], "mute", True),
        (bench.servos[2], "deaf", True),
    ]
    for _ in range(25):
        if random.random() < 0.3:
            random.choice(bench.servos).brown_out(random.choice((0, 0.05)))
        owner, name, broken = random.choice(switches)
        sound, goals = getattr(owner, name), random.choice((None, None, [2048] * 4))
        setattr(owner, name, broken)
        loop.run(random.choice((0.01, 0.05, 0.35)), goals)
        setattr(owner, name, sound)
        loop.run(random.choice((0.02, 0.2)), random.choice((None, [2048] * 4)))
    loop.run(0.6)
    loop.start(2)
    assert (bank.any_torque_on, bank.eeprom_saves, bench.angles.any()) == (False, 0, False)
