"""Records a log that every later version must still read: `python tests/data/record_kept_log.py`.

Run it when the log format's number rises, and keep the older files. The JSON beside each log is taken from the
records themselves, not from the reader that it checks.
"""

import json
import tempfile
from pathlib import Path

from robot.core.records import Tick
from robot.link.messages import Fix, Relax, Tune
from robot.recorder.layout import FORMAT
from robot.settings.configuration import load
from tests.support.stepped import SteppedSimulation
from tools.sim.log_writer import LogWriter

with tempfile.TemporaryDirectory() as state:
    configuration = load(None, [f"paths.state={state}", "loop.rate_hz=25", "imu.rest_s=1"])
configuration = configuration.changed({"paths.state": None})
records = []
simulation = SteppedSimulation(configuration, records.append)
simulation.run(2)
simulation.drive(heading_deg=20, speed_m_s=0.05, label="kept")
simulation.run(2)
simulation.send(Tune(settings={"servo.lag_s": 0.05}))
simulation.send(Fix(position_m=(0.5, 0.25), use=False))
simulation.rig.inject("1:mute:servo=3")
simulation.run(2)
simulation.send(Relax())

path = Path(__file__).with_name(f"format{FORMAT}.mcap")
with LogWriter(path, configuration) as log:
    for record in records:
        log.write(record)
ticks = [record for record in records if isinstance(record, Tick)]
facts = {
    "ticks": len(ticks),
    "duration_s": ticks[-1].inputs.time_s - ticks[0].inputs.time_s,
    "events": len(simulation.events),
    "sum_of_goal_counts": sum(sum(tick.outputs.goal_counts or ()) for tick in ticks),
}
path.with_suffix(".json").write_text(json.dumps(facts, indent=2) + "\n")
