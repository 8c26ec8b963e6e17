import msgspec
import pytest

from robot.core.core import Core
from robot.core.records import Record, Snapshot, Tick
from robot.link.messages import Tune
from tests.support.simulated import ready


@pytest.mark.slow
@pytest.mark.parametrize(
    "fields", [{"heading_deg": 30}, {"path_m": [(1, 0), (1, 1)]}, {"gait": "open-loop", "fresh": True}]
)
def test_a_core_restored_from_any_snapshot_carries_on_exactly(fields):
    lines = []
    simulation = ready(
        "imu.fresh_rest_s=0.5", on_record=lambda record: lines.append(msgspec.json.encode(record))
    )
    simulation.rig.inject("drop:rate=0.05")
    simulation.drive(settings={"ground.along": 0.2}, **fields)
    simulation.run(4)
    simulation.send(Tune(settings={"ground.across": 2}))
    simulation.rig.inject("1:mute:servo=2")
    simulation.run(2)

    cores, compared = [], 0
    for line in lines:
        record = msgspec.json.decode(line, type=Record)
        if isinstance(record, Snapshot):
            cores = [*cores[-1:], Core.restore(record.core)]
        elif isinstance(record, Tick):
            for core in cores:
                assert msgspec.json.encode(core.step(record.inputs)) == msgspec.json.encode(record.outputs)
                compared += record.outputs.goal_counts is not None
    assert compared > 800
    assert simulation.status().state == "fault"
