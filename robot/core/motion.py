"""The life of a drive: preparing, running its gait, and each way in which it ends."""

import copy
import math

import numpy as np

from control.gait import Action, AnyGait
from control.path import PathState, follow_path, start_path
from control.senses import Senses
from drivers.trouble import Trouble
from robot.core.faults import Response, response_to
from robot.core.goals import first_goal
from robot.core.records import Aims
from robot.core.state import CoreState, Lease, Running, save
from robot.core.tuning import Setup
from robot.link.messages import LEASE_S, Drive, Event, EventKind, Outcome

REST_PATIENCE_S = 20.0
STRAIGHT_FOR_S = 0.5
FIXES_LOST = Trouble(
    "fixes_lost",
    "outside fixes",
    "none that can be believed has come lately",
    "It carries on by its gyro and odometry; look at the tracker and its marker",
)


class GaitError(Exception):
    """A gait, which may be anyone's plugin, raised or gave nonsense."""


class BlameGait:
    """A context in which any exception is the gait's fault."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, GaitError):
            raise GaitError(f"raised {type(error).__name__}: {error}") from error


class Motion:
    """Acts on the core's state. `now_s` and `events` are the present tick's."""

    def __init__(self, started: Setup, state: CoreState) -> None:
        self.started = started
        self.state = state
        self.service = started.changed(state.tuned)  # what is in force between drives
        self.tuned = self.service.changed(state.for_drive)
        self.now_s = state.timeliness.previous_s
        self.events: list[Event] = []
        self.action: Action | None = None

    @property
    def gait(self) -> type[AnyGait] | None:
        """The kind of gait that is moving the joints, or is about to."""
        state = self.state
        name = state.lease.command.gait if state.lease else state.running.name if state.running else None
        return self.tuned.catalogue.gaits[name] if name else None

    def take_lease(self, command: Drive, tuned: Setup, senses: Senses) -> None:
        state = self.state
        self._close_lease("displaced", "Another drive took over")
        self.tuned = tuned
        if state.estimator.tracker and not state.running:
            state.estimator.tracker.forget_if_lost()
        # A copy, because the original is on its way into the log.
        state.lease = Lease(
            copy.copy(command), self.now_s, "straightening" if command.fresh else "resting", self.now_s
        )
        self.say("accepted", f"{command.gait} {command.label}".strip(), command.holder)
        if command.fresh:
            state.running = None
            state.shape.rejoin = "new"
        elif self._rested(state.lease, senses):
            self._begin(state.lease, senses)
        else:
            self._halt_gait()
            self.say("note", "Measuring the gyro's bias: keep the robot still")

    def end(self, outcome: Outcome, reason: str) -> None:
        """End the drive, if there is one, and hold the shape."""
        if self.state.lease:
            self.state.own_hold_s = self.state.for_drive.get("safety.hold_s")
            self._close_lease(outcome, reason)
            self._halt_gait()
            self.state.holding_since_s = self.now_s

    def go_limp(self, outcome: Outcome, reason: str) -> None:
        self.state.anchored = False
        self._close_lease(outcome, reason)
        self._halt_gait()
        self.state.shape.release()

    def respond(self, trouble: Trouble) -> None:
        """Do what a fault calls for. It latches if it met a robot that was moving or holding."""
        state, response = self.state, response_to(trouble)
        if response is Response.HOLD_IF_STEERING and not (state.lease and self.gait and self.gait.needs_imu):
            return
        if state.lease or state.shape.goals_rad is not None:
            state.book.latch(trouble)
            state.last_stop_s = self.now_s
            if response is Response.LET_GO or (response is Response.LIMP and not state.anchored):
                self.go_limp("fault", str(trouble))
            else:
                self.end("fault", str(trouble))
                if trouble.name.startswith("gait_"):
                    self._drop_gait()  # the last goals keep any grip

    def fail(self, name: str, error: GaitError) -> None:
        trouble = Trouble(
            "gait_failed", f"gait {name}", str(error), "Mend the gait, then run `snakebot reset`"
        )
        self.state.book.note(self.now_s, trouble, self.events)
        self.respond(trouble)

    def advance(self, senses: Senses) -> Aims | None:
        """Move the goals on by one tick."""
        state, lease = self.state, self.state.lease
        self.action = None
        if state.estimator.tracker and state.estimator.tracker.health == "lost":
            state.book.note(self.now_s, FIXES_LOST, self.events)
        if lease and not lease.command.detach and self.now_s - lease.renewed_s > LEASE_S:
            state.last_stop_s = self.now_s
            self.end("expired", f"Its holder was silent for {LEASE_S} s")
        elif lease and lease.stage != "moving":
            try:
                self._prepare(lease, senses)
            except GaitError as error:
                self.fail(lease.command.gait, error)
        elif lease:
            self._watch_progress(lease, senses)
        if running := state.running:
            try:
                return self._run_gait(running, senses)
            except GaitError as error:
                self.fail(running.name, error)
        elif state.shape.goals_rad is not None and not (state.lease or state.anchored):
            hold_s = state.own_hold_s or self.tuned.settings.safety.hold_s
            if self.now_s - state.holding_since_s > hold_s:
                self.go_limp("stopped", "")
                self.say("note", f"Relaxed after holding for {hold_s:g} s")
        return None

    def _rest_s(self, lease: Lease, senses: Senses) -> float:
        """Over how long the gyro's bias must have been measured before the gait may begin."""
        imu = self.tuned.settings.imu
        if self.tuned.catalogue.gaits[lease.command.gait].needs_imu:
            return imu.fresh_rest_s if lease.command.fresh else min(imu.rest_s, imu.fresh_rest_s)
        return imu.fresh_rest_s if lease.command.fresh and senses.oriented else 0.0

    def _rested(self, lease: Lease, senses: Senses) -> bool:
        return self.tuned.estimator.rested_s(self.state.estimator) >= self._rest_s(lease, senses)

    def _prepare(self, lease: Lease, senses: Senses) -> None:
        state, tuned = self.state, self.tuned
        if lease.stage == "straightening":
            tuned.shaper.follow(state.shape, np.zeros(len(senses.angles_rad)), senses.angles_rad)
            if state.shape.blend:
                lease.stage_began_s = self.now_s
            elif self.now_s - lease.stage_began_s >= STRAIGHT_FOR_S:
                # Held straight, the joints creep against a dry floor, and that would pass for the gyro's bias.
                state.shape.release()
                lease.stage, lease.stage_began_s = "resting", self.now_s
                if senses.oriented:
                    tuned.estimator.forget_bias(state.estimator)
                    self.say("note", f"Measuring the gyro's bias for {tuned.settings.imu.fresh_rest_s:g} s")
        elif self._rested(lease, senses):
            if lease.command.fresh:
                # The gait begins on the next tick, from senses that count from the new zero.
                tuned.estimator.restart(state.estimator)
                lease.command.fresh = False
                self.say("zeroed", "Heading and odometry start afresh")
            else:
                self._begin(lease, senses)
        elif self.now_s - lease.stage_began_s > self._rest_s(lease, senses) + REST_PATIENCE_S:
            self.end("failed", "The robot never lay still for long enough to measure the gyro's bias")

    def _begin(self, lease: Lease, senses: Senses) -> None:
        state, command = self.state, lease.command
        before = state.running if state.running and state.running.name == command.gait else None
        straight_on = before.goal.heading_rad if before and not before.goal.hold else senses.heading_rad
        with BlameGait():
            gait = self.tuned.gait(command.gait)
            goal = first_goal(command, gait, senses, straight_on)
            gait_state = before.state if before else gait.start(senses, goal)
            save(gait_state)  # a state that cannot be logged is found now, before anything moves
        state.running = Running(command.gait, gait_state, goal)
        state.shape.rejoin = "same" if before else "new"
        lease.stage, lease.stage_began_s = "moving", self.now_s
        if command.path_m:
            lease.path = start_path(command.path_m, senses.position_m, senses.heading_rad)
            command.path_m = None  # or every snapshot would hold it twice
        self.say("began", command.gait, command.holder)

    def _watch_progress(self, lease: Lease, senses: Senses) -> None:
        duration_s = lease.command.duration_s
        if duration_s is not None and self.now_s - lease.stage_began_s >= duration_s - 1e-6:
            self.end("done", f"Drove for {duration_s:g} s")
        elif lease.path and self.state.running:
            self._follow(lease.path, self.state.running, senses)

    def _follow(self, path: PathState, running: Running, senses: Senses) -> None:
        settings, goal = self.tuned.settings, running.goal
        speed_m_s = goal.speed_m_s or settings.gaits[running.name].get("speed_m_s") or 0.0
        lookahead_m = settings.motion.lookahead_m
        follow_path(path, senses.position_m, senses.heading_rad, lookahead_m, backwards=speed_m_s < 0)
        if path.miss_m is None:
            goal.heading_rad, goal.heading_given = path.heading_rad, True
        elif path.miss_m <= lookahead_m / 2:
            self.end("done", "Reached the end of the path")
        else:
            self.end(
                "failed", f"Passed {path.miss_m:.2f} m from the end of the path, whose last turn is too tight"
            )

    def _run_gait(self, running: Running, senses: Senses) -> Aims:
        state, goal = self.state, running.goal
        with BlameGait():
            gait = self.tuned.gait(running.name)
            action = _checked(gait.step(running.state, senses, goal), len(senses.angles_rad))
        self.tuned.shaper.follow(state.shape, action.angles_rad, senses.angles_rad)
        self.action, state.anchored, state.gait_warning = action, bool(action.anchored), action.warning
        if goal.hold and not action.anchored:
            state.holding_since_s = self.now_s
            self._halt_gait()
        elif state.lease and not goal.hold and not state.shape.blend:
            if action.failure:
                self.end("failed", str(action.failure))
            elif action.done and state.lease.command.duration_s is None:
                self.end("done", str(action.done))
        if state.lease and state.lease.path:
            action.signals |= state.lease.path.signals()
        steers = "heading" in gait.accepts and (goal.heading_given or gait.goes_straight)
        return Aims(
            heading_rad=goal.heading_rad if steers else None,
            speed_m_s=goal.speed_m_s,
            phase_rad=action.phase_rad,
            signals=action.signals,
        )

    def _close_lease(self, outcome: Outcome, reason: str) -> None:
        if lease := self.state.lease:
            self.events.append(
                Event(
                    time_s=self.now_s, kind="ended", text=reason, holder=lease.command.holder, outcome=outcome
                )
            )
            self.state.lease = None

    def _halt_gait(self) -> None:
        if self.state.anchored and self.state.running:
            self.state.running.goal.hold = True
        else:
            self._drop_gait()

    def _drop_gait(self) -> None:
        state = self.state
        state.running = state.gait_warning = None
        state.shape.hold()
        if not state.lease:
            state.for_drive, self.tuned = {}, self.service

    def say(self, kind: EventKind, text: str, holder: str | None = None) -> None:
        self.events.append(Event(time_s=self.now_s, kind=kind, text=text, holder=holder))


def _checked(action: Action, joints: int) -> Action:
    """The action in plain finite numbers, whatever the gait made it from."""
    angles = action.angles_rad = np.asarray(action.angles_rad, dtype=float)
    if angles.shape != (joints,):
        raise GaitError(f"gave {angles.size} angles for {joints} joints")
    if not math.isfinite(angles.dot(angles)):
        raise GaitError("gave an angle that is NaN or infinite")
    action.signals = {
        str(name): float(value) for name, value in action.signals.items() if math.isfinite(value)
    }
    action.phase_rad, action.speed_m_s = _finite(action.phase_rad), _finite(action.speed_m_s)
    action.warning = str(action.warning) if action.warning else None
    return action


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
