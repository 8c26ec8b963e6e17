"""The firmware's core: `step(inputs) -> outputs`, with no clock, thread or I/O, so that logs replay exactly."""

import math
from collections.abc import Mapping
from typing import Any, Self

import msgspec

from control.senses import Senses
from drivers.reports import BusReport
from drivers.trouble import Fault, Response, Trouble
from robot.core.commands import obey
from robot.core.events import TickEvents
from robot.core.guards import lost_grip
from robot.core.leaving_out import reminder, unexcused
from robot.core.motion import Motion
from robot.core.progress import STUCK
from robot.core.readings import Readings
from robot.core.records import Estimates, Inputs, Outputs
from robot.core.shaping import ShapeState
from robot.core.state import CoreState, MotionState, load, save
from robot.core.timeliness import Timeliness
from robot.core.tuning import Setup, Tuning, is_tunable
from robot.core.whereabouts import HEMMED_IN
from robot.link.messages import CoreCommand, Drive, State
from robot.settings.calibration import Surfaces
from robot.settings.dotted_keys import with_changes
from robot.settings.sections import Settings


class Core:
    def __init__(
        self, settings: Settings, now_s: float, *, estopped: bool = False, surfaces: Surfaces | None = None
    ) -> None:
        setup, joints = Setup(settings), len(settings.body.joints)
        self.state = CoreState(
            mode="estop" if estopped else "starting",
            readings=Readings.unknown(joints),
            estimator=setup.estimator.start(),
            timeliness=Timeliness(now_s, now_s, now_s),
        )
        self._events = TickEvents()
        limp = MotionState(estopped=estopped, shape=ShapeState([0.0] * joints))
        self.motion = Motion(limp, Tuning.of(setup, surfaces or {}, {}, {}), self.state, self._events)
        self._standing_warnings = _short_travel(setup)
        self.senses: Senses | None = None  # the last tick's, for the status
        self._saved: tuple[Setup, dict[str, msgspec.Raw]] | None = None

    @property
    def settings(self) -> Settings:
        """Those in force now, with any tuning."""
        return self.motion.setup.settings

    def step(self, inputs: Inputs) -> Outputs:
        motion, state = self.motion, self.state
        self._events.begin(inputs.time_s)
        senses = self.senses = self._sense(inputs)
        self._guard(inputs)
        replies = [
            obey(motion, each, senses, ready=self._is_ready(inputs.bus, each)) for each in inputs.commands
        ]
        aims = motion.advance(senses) if senses else None
        mode = self._mode()
        if mode != state.mode:
            state.mode = mode
            self._events.say("state", mode)
        goals = motion.state.shape.goals_rad
        return Outputs(
            state=mode,
            goal_counts=None if goals is None else motion.setup.joints.counts(goals),
            goals_rad=goals,
            estimates=self._estimates(senses),
            aims=aims,
            replies=replies,
            events=self._events.said,
            left_out=motion.state.left_out,
        )

    def snapshot(self) -> bytes:
        """JSON of the whole core: the `settings` in force, those it `started` with, and its `state`."""
        tuning = self.motion.tuning
        if not self._saved or self._saved[0] is not tuning.in_force:
            settings = {"settings": self.settings, "started": tuning.at_start.settings}
            self._saved = tuning.in_force, {name: msgspec.Raw(save(one)) for name, one in settings.items()}
        state = msgspec.structs.asdict(self.state) | msgspec.structs.asdict(self.motion.state)
        state |= {
            "tuned": tuning.live_changes,
            "for_drive": tuning.drive_changes,
            "surfaces": tuning.surfaces,
        }
        return save({**self._saved[1], "state": state})

    @classmethod
    def restore(cls, snapshot: bytes | msgspec.Raw, changes: Mapping[str, Any] | None = None) -> Self:
        """The core that gave `snapshot`, with any `changes` to its settings laid over its tuning."""
        saved, changes = msgspec.json.decode(snapshot), changes or {}
        live, for_drive = (
            # Only what is tunable, so that a log cannot choose what code runs.
            {
                key: value
                for key, value in dict(saved["state"][name]).items()
                if is_tunable(key) and key not in changes
            }
            for name in ("tuned", "for_drive")
        )
        core = cls(with_changes(load(saved["started"], Settings), changes), 0.0)
        core.state, motion = load(saved["state"], CoreState), load(saved["state"], MotionState)
        tuning = Tuning.of(
            core.motion.tuning.at_start, load(saved["state"]["surfaces"], Surfaces), live, for_drive
        )
        if running := motion.running:
            running.state = load(running.state, tuning.in_force.catalogue.gaits[running.name].state_type)
        core.motion = Motion(motion, tuning, core.state, core._events)
        return core

    def _sense(self, inputs: Inputs) -> Senses | None:
        motion, readings = self.motion, self.state.readings
        left_out = motion.left_out_joints()
        readings.update(
            inputs.time_s, inputs.bus, motion.setup.joints, motion.state.shape.steps_rad, left_out
        )
        if not readings.complete:  # a servo may have been dead since start-up
            ids = self.settings.body.ids
            asked = {
                each for command in inputs.commands if isinstance(command, Drive) for each in command.without
            }
            readings.do_without([joint for joint, each in enumerate(ids) if each in asked])
        if not readings.complete:
            return None
        if readings.guessed or self.state.estimator.silent:
            silent = readings.guessed if motion.state.running and not motion.is_spatial() else []
            readings.angles_rad = motion.setup.estimator.with_silent_joints(
                self.state.estimator, readings.angles_rad, silent
            )
        samples = [
            (sample.time_s, sample.gyro_rad_s, sample.acceleration_m_s2) for sample in inputs.imu.samples
        ]
        stuck = motion.state.whereabouts.progress.verdict == "stuck"
        return motion.setup.estimator.step(
            self.state.estimator,
            inputs.time_s,
            readings.angles_rad,
            readings.loads,
            samples,
            motion.is_spatial(),
            inputs.imu.temperature_c,
            motion.is_crawling() and not (readings.guessed or motion.is_hemmed_in() or stuck),
            stuck,
        )

    def _is_ready(self, bus: BusReport, command: CoreCommand) -> bool:
        if bus.wanting is not None and isinstance(command, Drive) and command.without:
            return all(each in command.without for each in bus.wanting)
        return self.state.started and bus.ready

    def _guard(self, inputs: Inputs) -> None:
        motion, state, running = self.motion, self.state, self.motion.state.running
        goals, gait = motion.state.shape.goals_rad, running.name if running else None
        troubles = state.timeliness.check(inputs, self.settings, gait, torque=goals is not None)
        troubles += inputs.bus.troubles
        troubles += motion.setup.guards.check(state.guards, inputs.time_s, state.readings, goals)
        troubles += self._standing_warnings
        if motion.state.anchored and inputs.bus.troubles:
            troubles += lost_grip(inputs.bus)
        if motion.state.gait_warning:
            seen = motion.state.gait_warning.rstrip(".")
            troubles.append(Trouble(Fault.GAIT_WARNING, f"gait {gait}", seen, "It carries on as best it can"))
        if motion.is_hemmed_in():
            troubles.append(HEMMED_IN)
        elif motion.is_stuck():
            troubles.append(STUCK)
        if left_out := motion.state.left_out:
            troubles = [*unexcused(troubles, left_out), reminder(left_out, inputs.bus)]
        faults = []
        if troubles or state.book.present:
            state.book.update(troubles, self._events)
            faults = state.book.at_least(Response.HOLD_IF_STEERING)
            for trouble in faults:
                motion.respond(trouble)
        if not state.started:
            imu_known = (
                state.timeliness.imu_heard_s is not None or self.settings.imu.model == "none" or faults
            )
            state.started = bool(inputs.bus.ready and state.readings.complete and imu_known)

    def _mode(self) -> State:
        state, motion = self.state, self.motion.state
        if motion.estopped:
            return "estop"
        if motion.lease:
            return "driving"
        if state.book.latched or (state.book.present and state.book.at_least(Response.HOLD)):
            return "fault"
        if motion.shape.goals_rad is not None:
            return "holding"
        return "idle" if state.started else "starting"

    def _estimates(self, senses: Senses | None) -> Estimates:
        motion, readings = self.motion, self.state.readings
        angles = readings.shown(readings.angles_rad)
        if senses is None or not (senses.oriented and readings.current):
            return Estimates(
                angles_rad=angles, heading_rad=None, head_yaw_rad=None, speed_m_s=None, position_m=None
            )
        modelled = (not motion.state.running or motion.is_crawling()) and not readings.guessed
        modelled = modelled and not motion.is_hemmed_in()
        placed = modelled and (not motion.state.whereabouts.no_position or motion.estimate.is_fixed)
        if modelled:
            speed_m_s: float | None = 0.0 if motion.is_stuck() else float(senses.speed_m_s)
        else:
            speed_m_s = motion.gait_speed_m_s
        return Estimates(
            angles_rad=angles,
            heading_rad=float(senses.heading_rad),
            head_yaw_rad=float(senses.head_yaw_rad),
            speed_m_s=speed_m_s,
            position_m=(float(senses.position_m[0]), float(senses.position_m[1])) if placed else None,
        )


def _short_travel(setup: Setup) -> list[Trouble]:
    """A warning for each joint whose zero is so near the end of the count that it loses travel."""
    limits = zip(setup.settings.body.joints, setup.model.body.limits_rad.tolist(), strict=True)
    return [
        Trouble(
            Fault.SHORT_TRAVEL,
            f"joint {number} (servo {joint.id})",
            f"its zero of {joint.zero} leaves {math.degrees(limit):.0f}° before the encoder wraps",
            "`snakebot calibrate joints` centres it",
        )
        for number, (joint, limit) in enumerate(limits, start=1)
        if math.degrees(limit) < joint.limit_deg - 1
    ]
