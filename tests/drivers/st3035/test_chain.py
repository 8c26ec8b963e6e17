"""The loop's driver on a healthy bus, with each unconfirmed behaviour of the servos either way."""

import math
import re
import time

import numpy as np
import pytest

from drivers.mock.st3035.figures import STEPS_PER_RAD, Mounting
from drivers.st3035 import registers as reg
from drivers.st3035.chain import ServoChain
from drivers.st3035.port import open_port
from tests.support.service import wait_for
from tests.support.servo_bench import Bench, Loop


def spy_on_requests(bench):
    heard, hear = [], bench.bank.hear
    bench.bank.hear = lambda request, baud: heard.append(request) or hear(request, baud)
    return heard


@pytest.mark.parametrize(
    "quirks",
    [
        {},
        {"echo": True},
        {"echo": True, "adapter": "urt1"},
        {"adapter": "none"},
        {"goal_turns_torque_on": False},
        {"torque_on_reseeds_goal": True},
        {"silent_after_gap": True},
        {"acceleration_limit": 50, "locked_at_power_up": False},
        {"swallows_after_half_frame": True},
        {"model": 777},
        {"load_negative_when_rising": False},
    ],
    ids=str,
)
def test_it_starts_limp_follows_goals_and_lets_go(quirks):
    bench = Bench([Mounting(7), Mounting(0, -1, 1000), Mounting(253, 1, 3000), Mounting(2)], **quirks)
    loop = Loop(bench).start(within_s=0.3)
    report = loop.run(0.1)[-1]
    assert report.counts == [2048, 1000, 3000, 2048]
    assert report.voltages_v == pytest.approx([12] * 4, abs=0.11)
    assert (report.temperatures_c, report.flags, report.currents_a) == ([25] * 4, [0] * 4, [0] * 4)
    assert (bench.bank.goal_writes, bench.bank.any_torque_on) == (0, False)

    goals = [2248, 1200, 2800, 2048]
    reports = loop.run(0.4, goals)
    assert reports[-1].counts == pytest.approx(goals, abs=10)
    assert bench.angles * STEPS_PER_RAD == pytest.approx([200, -200, -200, 0], abs=10)
    assert [np.sign(load) for load in reports[10].loads] == [1, 1, -1, 0]

    loop.tick(None)
    assert not bench.bank.any_torque_on
    assert (loop.seen, loop.report.lost_frames, bench.bank.eeprom_saves) == (set(), 0, 0)


@pytest.mark.parametrize("streaming", [False, True])
def test_a_settled_tick_is_one_sync_read_and_at_most_one_sync_write(streaming):
    loop = Loop(Bench()).start()
    loop.run(0.1, [2048] * 4)
    goals = [2048] * 4 if streaming else None
    loop.run(0.1, goals)
    heard = spy_on_requests(loop.bench)
    loop.run(0.5, goals)
    assert [request.code for request in heard] == ([0x82, 0x83] if streaming else [0x82]) * 50


def test_torque_left_on_by_an_earlier_host_goes_off_on_the_first_tick():
    bench = Bench()
    bench.bus().write(2, reg.GOAL, 2048)
    Loop(bench).tick()
    assert not bench.bank.any_torque_on


@pytest.mark.parametrize("lost_ticks", range(4))
@pytest.mark.parametrize("goal_turns_torque_on", [False, True])
def test_lost_frames_cannot_bring_torque_on_with_a_stale_goal(lost_ticks, goal_turns_torque_on):
    bench = Bench(goal_turns_torque_on=goal_turns_torque_on)
    loop = Loop(bench).start()
    bench.wire.drop_rate = 1
    for _ in range(lost_ticks):
        loop.tick([2048] * 4)
    bench.wire.drop_rate = 0
    loop.run(0.15, [2048] * 4)
    assert all(servo.torque_on for servo in bench.servos)
    assert not bench.angles.any()


def test_goals_before_it_is_ready_go_nowhere():
    loop = Loop(Bench())
    loop.run(0.5, [1000] * 4)
    assert (loop.report.ready, loop.bench.bank.goal_writes) == (False, 0)
    loop.start()


def test_goals_past_the_ends_are_clamped_not_wrapped():
    loop = Loop(Bench()).start()
    loop.tick([-5, 4100, 0, 4095])
    assert [servo.memory[reg.GOAL] for servo in loop.bench.servos] == [0, 4095, 0, 4095]


@pytest.mark.parametrize("servos", [4, 24])
def test_the_speed_and_torque_limits_reach_servos_of_either_speed_unit(servos):
    bench = Bench(servos)
    bench.servos[1].preset(reg.PHASE, 8)
    Loop(bench, torque_limit=0.5).start().run(0.1, [2048] * servos)
    assert [servo.memory[reg.SPEED_LIMIT] for servo in bench.servos[:2]] == [2730, 55]
    assert {servo.memory[reg.TORQUE_LIMIT] for servo in bench.servos} == {500}


@pytest.mark.parametrize(
    ("limit", "writable", "flattened"), [(254, False, False), (30, True, False), (30, False, True)]
)
def test_a_low_factory_limit_on_acceleration_is_lifted_or_named(limit, writable, flattened):
    bench = Bench(1, acceleration_limit=limit, acceleration_limit_writable=writable)
    loop = Loop(bench).start()
    counts = [
        r.counts[0] for r in loop.run(2, lambda time_s: [2048 + round(300 * math.sin(math.tau * time_s))])
    ]
    assert (np.ptp(counts[100:]) < 450) == flattened
    assert loop.seen == ({"acceleration_limited"} if flattened else set())
    assert bench.bank.eeprom_saves == 0


def test_a_limit_that_all_the_servos_share_is_named_once():
    (trouble,) = (
        Loop(Bench(3, acceleration_limit=50, acceleration_limit_writable=False)).start().report.troubles
    )
    assert ("439°/s²" in trouble.seen, "servos 1, 2, 3" in trouble.seen) == (True, True)
    assert "calibrate servos" in trouble.remedy


@pytest.mark.parametrize(
    ("servos", "adapter", "has_current"),
    [(16, "waveshare", True), (24, "waveshare", False), (9, "urt1", True)],
)
def test_100_hz_holds(servos, adapter, has_current):
    loop = Loop(Bench(servos, adapter)).start(within_s=0.5)
    reports = loop.run(1, [2100] * servos)
    assert loop.seen == set()
    assert sum(None in report.counts for report in reports) <= 1
    assert sum(None not in report.temperatures_c for report in reports) >= 70
    assert any(None not in report.currents_a for report in reports) == has_current


@pytest.mark.parametrize(
    ("servos", "adapter", "rate_hz", "options"),
    [
        (24, "urt1", 100, {}),
        (9, "waveshare", 1000, {}),
        (9, "urt1", 100, {"reads": "single"}),
        (9, "waveshare", 100, {"baud": 115200}),
    ],
)
def test_a_rate_that_is_too_high_is_refused_for_one_that_holds(servos, adapter, rate_hz, options):
    bench = Bench(servos, adapter)
    for servo in bench.servos:
        servo.preset(reg.BAUD, reg.BAUD_RATES.index(options.get("baud", 1_000_000)))
    loop = Loop(bench, rate_hz=rate_hz, **options).until(lambda report: report.troubles, 3)
    assert (loop.troubles(), loop.report.ready) == ([("rate_too_high", "bus bench")], False)
    named_hz = int(re.search(r"to (\d+) or less", loop.report.troubles[0].remedy)[1])
    loop.chain.close()
    slower = Loop(bench, rate_hz=named_hz, **options).start(3)
    assert slower.run(40 / named_hz, [2048] * servos)[-1].lost_frames <= 1


def test_a_few_slow_replies_do_not_get_the_rate_refused():
    bench = Bench(9)
    bench.wire.late_rate = 0.25
    assert "rate_too_high" not in Loop(bench).start(2).seen


def test_it_works_through_a_real_terminal_and_survives_a_replug(tmp_path):
    bench = Bench()
    with bench.on_terminal(tmp_path / "tty") as name:
        options = {"baud": 1_000_000, "period_s": 0.05, "speed_steps_s": 2000, "torque_limit": 1}
        chain = ServoChain(
            lambda: open_port(name, 1_000_000), time, [1, 2, 3, 4], name=name, reads="auto", **options
        )

        def tick(goals=None):
            report = chain.read(time.monotonic() + 0.04)
            chain.write(goals)
            return report

        wait_for(lambda: tick().ready)
        wait_for(lambda: (tick([2200] * 4).counts[3] or 0) > 2190)
        bench.wire.plugged = False
        wait_for(lambda: [trouble.name for trouble in tick([2200] * 4).troubles] == ["adapter_lost"])
        assert bench.bank.any_torque_on
        bench.wire.plugged = True
        wait_for(lambda: tick().ready and not bench.bank.any_torque_on)
        chain.close()
