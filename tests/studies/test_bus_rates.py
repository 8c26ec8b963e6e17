"""The bus's tables in docs/reference/hardware.md, timed as `doctor` does but on the simulated clock."""

import pytest

from drivers.st3035 import registers as reg
from drivers.st3035.plan import PLANS
from robot.settings.configuration import load
from robot.settings.sections import MOST_JOINTS
from tests.support.servo_bench import Bench
from tools.bringup.doctor.servos import _time

pytestmark = [
    pytest.mark.study,
    pytest.mark.parametrize(("adapter", "name"), [("waveshare", "Waveshare"), ("urt1", "URT-1")]),
]


def timing(servos, adapter, reads="auto"):
    settings = load(None, [f"bus.reads={reads}"]).settings
    return _time(Bench(servos, adapter).bus(), settings, list(range(1, servos + 1)))


@pytest.mark.parametrize(("reads", "row"), [("auto", "{}, Hz"), ("single", "{}, `bus.reads: single`")])
def test_each_added_servo_lowers_the_highest_rate(adapter, name, reads, row, publish):
    rates_hz = {
        str(servos): timing(servos, adapter, reads).holdable_hz() for servos in (4, 9, 12, 16, 20, 24)
    }
    publish("hardware.md", row.format(name), rates_hz)
    assert list(rates_hz.values()) == sorted(set(rates_hz.values()), reverse=True)


def test_everything_is_read_at_50_hz_and_less_at_100(adapter, name, publish):
    timings = [timing(servos, adapter) for servos in range(1, MOST_JOINTS + 1)]
    plans = {each.servo_count: plan for each in timings if (plan := each.plan_for(1 / 100))}
    for row, holds in {
        "Load, voltage and heat on every tick": lambda plan: plan.marker.holds(reg.TEMPERATURE),
        "Current": lambda plan: plan.feedback.holds(reg.CURRENT),
        "Positions on every tick": lambda _: True,
    }.items():
        publish("hardware.md", row, {name: max(servos for servos, plan in plans.items() if holds(plan))})
    assert {each.plan_for(1 / 50) for each in timings} == {PLANS[0]}
