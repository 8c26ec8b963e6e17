"""A log's ticks as moments.

A tick holds the head's yaw, but not its tilt or the gyro's bias. So the robot's estimator runs over the logged
samples again, from its state in each snapshot. Nothing else of the core runs, and no plugin.
"""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
import numpy as np

from control.estimation.attitude import Attitude, turned_about_up
from control.estimation.estimator import Estimator
from robot.core.imu import imu_traits
from robot.core.model import build_model
from robot.core.records import Snapshot, Tick
from robot.core.state import load
from robot.errors import InputError
from robot.recorder import layout
from robot.settings.sections import Settings
from tools.logs.reader import Log
from tools.ros.moment import Moment


def log_moments(log: Log, settings: Settings) -> Iterator[Moment]:
    estimator, joints = Estimator(build_model(settings), imu_traits(settings.imu)), len(settings.body.joints)
    state, zeroed_s = estimator.start(), None
    angles_rad, loads = [0.0] * joints, [0.0] * joints
    for _, record in log.read(layout.SNAPSHOT, layout.TICK):
        if isinstance(record, Snapshot):
            # Past another version's snapshot, the estimator goes on as it is.
            with suppress(msgspec.DecodeError, LookupError, TypeError):
                saved = msgspec.json.decode(record.core)["state"]
                state.attitude = load(saved["estimator"]["attitude"], Attitude)
                state.first_temperature_c = saved["estimator"].get("first_temperature_c")
                zeroed_s = saved.get("zeroed_s", zeroed_s)
            continue
        inputs, outputs = record.inputs, record.outputs
        if {len(outputs.estimates.angles_rad), len(inputs.bus.loads)} != {joints}:
            raise InputError(f"{log.path}: tick {record.number} does not fit the body in its settings.")
        angles_rad, loads = _held(outputs.estimates.angles_rad, angles_rad), _held(inputs.bus.loads, loads)
        samples = [(each.time_s, each.gyro_rad_s, each.acceleration_m_s2) for each in inputs.imu.samples]
        # As if under a spatial gait, which spares it the odometry that the log already has.
        estimator.step(state, inputs.time_s, angles_rad, loads, samples, True, inputs.imu.temperature_c)
        if any(event.kind == "zeroed" for event in outputs.events):
            zeroed_s = inputs.time_s
        yield _moment(record, state.attitude, zeroed_s)


def _held(values: list[float | None], before: list[float]) -> list[float]:
    return [old if new is None else new for new, old in zip(values, before, strict=True)]


def _moment(tick: Tick, attitude: Attitude, zeroed_s: float | None) -> Moment:
    estimates, sampled, quaternion = tick.outputs.estimates, bool(tick.inputs.imu.samples), None
    if estimates.head_yaw_rad is not None and attitude.time_s is not None:
        quaternion = turned_about_up(attitude.quaternion, estimates.head_yaw_rad - attitude.yaw_rad)
    x, y, z = np.subtract(attitude.rates[0], attitude.bias_rad_s).tolist()
    return Moment(
        time_s=tick.inputs.time_s,
        zeroed_s=zeroed_s,
        angles_rad=estimates.angles_rad,
        attitude=quaternion,
        gyro_rad_s=(x, y, z) if sampled else None,
        acceleration_m_s2=attitude.forces[0] if sampled else None,
        heading_rad=estimates.heading_rad,
        position_m=estimates.position_m,
        speed_m_s=estimates.speed_m_s,
    )
