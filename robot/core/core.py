"""The firmware's core: `step(inputs) -> outputs`, with no clock, thread or I/O, so that logs replay exactly."""

import math
from collections.abc import Mapping
from typing import Any, Self

import msgspec
import numpy as np

from control.senses import Senses
from drivers.trouble import Trouble
from robot.core.commands import obey
from robot.core.faults import Response
from robot.core.motion import Motion
from robot.core.readings import Readings
from robot.core.records import Estimates, Inputs, Outputs
from robot.core.shaping import ShapeState
from robot.core.state import CoreState, load, save
from robot.core.timeliness import Timeliness
from robot.core.tuning import Setup, is_tunable
from robot.link.messages import State
from robot.settings.dotted_keys import with_changes
from robot.settings.sections import Settings


class Core:
    def __init__(self, settings: Settings, now_s: float, *, estopped: bool = False) -> None:
        started = Setup(settings)
        joints = len(settings.body.joints)
        state = CoreState(
            mode="estop" if estopped else "starting",
            estopped=estopped,
            readings=Readings.unknown(joints),
            estimator=started.estimator.start(),
            shape=ShapeState(np.zeros(joints)),
            timeliness=Timeliness(now_s, now_s, now_s),
        )
        self.motion = Motion(started, state)
        self._standing_warnings = _short_travel(started)
        self._saved: tuple[Setup, msgspec.Raw, msgspec.Raw] | None = None

    @property
    def state(self) -> CoreState:
        return self.motion.state

    @property
    def settings(self) -> Settings:
        """Those in force now, with any tuning."""
        return self.motion.tuned.settings

    def step(self, inputs: Inputs) -> Outputs:
        motion, state = self.motion, self.motion.state
        motion.now_s, motion.events = inputs.time_s, []
        senses = self._sense(inputs)
        self._guard(inputs)
        replies = [obey(motion, command, senses) for command in inputs.commands]
        aims = motion.advance(senses) if senses else None
        mode = self._mode()
        if mode != state.mode:
            state.mode = mode
            motion.say("state", mode)
        goals = state.shape.goals_rad
        return Outputs(
            state=mode,
            goal_counts=None if goals is None else motion.tuned.joints.counts(goals),
            goals_rad=None if goals is None else goals.tolist(),
            estimates=self._estimates(senses),
            aims=aims,
            replies=replies,
            events=motion.events,
        )

    def snapshot(self) -> bytes:
        """JSON of the whole core: the `settings` in force, those it `started` with, and its `state`."""
        motion = self.motion
        if not self._saved or self._saved[0] is not motion.tuned:
            self._saved = (
                motion.tuned,
                msgspec.Raw(save(self.settings)),
                msgspec.Raw(save(motion.started.settings)),
            )
        return save({"settings": self._saved[1], "started": self._saved[2], "state": motion.state})

    @classmethod
    def restore(cls, snapshot: bytes | msgspec.Raw, changes: Mapping[str, Any] | None = None) -> Self:
        """The core that gave `snapshot`, with any `changes` to its settings laid over its tuning."""
        saved, changes = msgspec.json.decode(snapshot), changes or {}
        state = load(saved["state"], CoreState)
        for tuning in (state.tuned, state.for_drive):
            for key in list(tuning):
                if key in changes or not is_tunable(key):  # so that a log cannot choose what code runs
                    del tuning[key]
        core = cls(with_changes(load(saved["started"], Settings), changes), state.timeliness.started_s)
        core.motion = Motion(core.motion.started, state)
        if running := state.running:
            running.state = load(running.state, core.motion.tuned.catalogue.gaits[running.name].state_type)
        return core

    def _sense(self, inputs: Inputs) -> Senses | None:
        state, tuned = self.motion.state, self.motion.tuned
        readings = state.readings
        readings.update(inputs.time_s, inputs.bus, tuned.joints, state.shape.steps_rad)
        state.bus_ready = inputs.bus.ready
        if not readings.complete:
            return None
        samples = [
            (sample.time_s, sample.gyro_rad_s, sample.acceleration_m_s2) for sample in inputs.imu.samples
        ]
        if state.running:
            state.spatial = tuned.catalogue.gaits[state.running.name].spatial
        return tuned.estimator.step(
            state.estimator, inputs.time_s, readings.angles_rad, readings.loads, samples, state.spatial
        )

    def _guard(self, inputs: Inputs) -> None:
        motion, state = self.motion, self.motion.state
        goals, gait = state.shape.goals_rad, state.running.name if state.running else None
        troubles = state.timeliness.check(inputs, motion.tuned.settings, gait, torque=goals is not None)
        troubles += inputs.bus.troubles
        troubles += motion.tuned.guards.check(state.guards, inputs.time_s, state.readings, goals)
        troubles += self._standing_warnings
        if state.gait_warning:
            seen = state.gait_warning.rstrip(".")
            troubles.append(Trouble("gait_warning", f"gait {gait}", seen, "It carries on as best it can"))
        faults = []
        if troubles or state.book.present:
            state.book.update(inputs.time_s, troubles, motion.events)
            faults = state.book.at_least(Response.HOLD_IF_STEERING)
            for trouble in faults:
                motion.respond(trouble)
        if not state.started:
            imu_known = (
                state.timeliness.imu_heard_s is not None or self.settings.imu.model == "none" or faults
            )
            state.started = bool(inputs.bus.ready and state.readings.complete and imu_known)

    def _mode(self) -> State:
        state = self.motion.state
        if state.estopped:
            return "estop"
        if state.lease:
            return "driving"
        if state.book.latched or (state.book.present and state.book.at_least(Response.HOLD)):
            return "fault"
        if state.shape.goals_rad is not None:
            return "holding"
        return "idle" if state.started else "starting"

    def _estimates(self, senses: Senses | None) -> Estimates:
        motion, readings = self.motion, self.motion.state.readings
        angles = readings.shown(readings.angles_rad)
        if senses is None or not (senses.oriented and readings.current):
            return Estimates(
                angles_rad=angles, heading_rad=None, head_yaw_rad=None, speed_m_s=None, position_m=None
            )
        running = motion.state.running
        modelled = not running or motion.tuned.catalogue.gaits[running.name].odometry
        return Estimates(
            angles_rad=angles,
            heading_rad=float(senses.heading_rad),
            head_yaw_rad=float(senses.head_yaw_rad),
            speed_m_s=float(senses.speed_m_s)
            if modelled
            else motion.action.speed_m_s
            if motion.action
            else None,
            position_m=(float(senses.position_m[0]), float(senses.position_m[1])) if modelled else None,
        )


def _short_travel(tuned: Setup) -> list[Trouble]:
    """A warning for each joint whose zero is so near the end of the count that it loses travel."""
    limits = zip(tuned.settings.body.joints, tuned.model.body.limits_rad.tolist(), strict=True)
    return [
        Trouble(
            "short_travel",
            f"joint {number} (servo {joint.id})",
            f"its zero of {joint.zero} leaves {math.degrees(limit):.0f}° before the encoder wraps",
            "`snakebot calibrate joints` centres it",
        )
        for number, (joint, limit) in enumerate(limits, start=1)
        if math.degrees(limit) < joint.limit_deg - 1
    ]
