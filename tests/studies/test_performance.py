"""The tables of docs/reference/performance.md. Nothing is judged by a time: they only have to be measured."""

import json
import subprocess

import msgspec
import pytest

from tests.support.service import SNAKEBOT
from tools.lab.bench.rows import Row

pytestmark = pytest.mark.study

# By part: its heading, its scale, and a row that it must give.
PARTS = {
    "bus": ("The bus", 2, "bus_18_sdk"),
    "loop": ("The loop", 2, "memory_all"),
    "stages": ("Where a tick goes", 3, "stage_laws"),
    "instructions": ("Instructions", 1, "instructions_laws"),
    "tail": ("The dearest ticks", 1, "tail_goals"),
    "gaits": ("Other gaits, and more joints", 2, "tick_compliant"),
    "stress": ("Under stress", 1, "stress_lateness_p99"),
    "vision": ("With vision", 1, "vision_share"),
    "soak": ("Over hours", 1, "soak_memory"),
    "start": ("Starting", 2, "start_estop_numpy"),
    "sim": ("The simulator", 1, "sim_wheels_speed"),
}


@pytest.mark.timeout(0)
@pytest.mark.parametrize("part", PARTS)
def test_each_part_is_measured(part, publish_table):
    heading, scale, name = PARTS[part]
    done = subprocess.run([*SNAKEBOT, "bench", part, f"--scale={scale}", "--json"], capture_output=True)
    report = json.loads(done.stdout)
    assert done.returncode == 0, report["notes"]
    rows = msgspec.convert(report["rows"], list[Row])
    publish_table(
        "performance.md", heading, [([*map(str.strip, row.cells()[:4])], row.met is False) for row in rows]
    )
    assert name in {row.name for row in rows}
