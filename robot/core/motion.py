"""The life of a drive: how it begins, what it is steered by, and each way in which it ends."""

import copy

from control.estimation.chassis import TIPPED_FOR_S
from control.estimation.hemming import Hemming
from control.gait import Goal
from control.path import PathState, start_path
from control.senses import Senses
from drivers.trouble import Fault, Response, Trouble
from robot.core import route
from robot.core.events import TickEvents
from robot.core.gait_errors import BlameGait, GaitError
from robot.core.goals import amended, turn
from robot.core.joint_goals import LeftOut
from robot.core.leaving_out import offer, offer_words
from robot.core.preparing import forewarnings, get_ready, has_rested, opening_goal
from robot.core.progress import ADVICE, Progress
from robot.core.records import Aims
from robot.core.retracing import Retracing, is_level
from robot.core.running_gait import step_gait
from robot.core.state import CoreState, Lease, MotionState, Running, save
from robot.core.tipping import tipped_over
from robot.core.trail import Trail
from robot.core.tuning import Setup, Tuning
from robot.link.messages import LEASE_S, Drive, Outcome, Steer

FIXES_LOST = Trouble(
    Fault.FIXES_LOST,
    "outside fixes",
    "none that can be believed has come lately",
    "It carries on by its gyro and odometry; look at the tracker and its marker",
)


class Motion:
    """The one owner of its `state` and of the `tuning`. Others read them, and call its methods."""

    def __init__(self, state: MotionState, tuning: Tuning, core: CoreState, events: TickEvents) -> None:
        self.state, self.tuning, self.events = state, tuning, events
        self.estimate, self.book, self.readings = core.estimator, core.book, core.readings
        self.gait_speed_m_s: float | None = None  # the gait's own estimate, on this tick

    @property
    def now_s(self) -> float:
        return self.events.now_s

    @property
    def setup(self) -> Setup:
        return self.tuning.in_force

    def is_spatial(self) -> bool:
        """Whether the body may be lifted or rolled. It stays so when the gait that did it ends."""
        if running := self.state.running:
            self.state.spatial = self.setup.catalogue.gaits[running.name].spatial
        return self.state.spatial or self.state.whereabouts.tipped

    def is_crawling(self) -> bool:
        """Whether a gait that the embedded model describes is running."""
        running = self.state.running
        return running is not None and self.setup.catalogue.gaits[running.name].odometry

    def is_hemmed_in(self) -> bool:
        return self.is_crawling() and self.state.whereabouts.hemming.hemmed_in

    def is_stuck(self) -> bool:
        """Whether such a gait is going nowhere."""
        return self.state.whereabouts.progress.verdict == "stuck" and self.is_crawling()

    def zero(self) -> None:
        self.setup.estimator.zero(self.estimate)
        self.state.whereabouts.trail = Trail()
        self.state.zeroed_s = self.now_s

    def left_out_joints(self) -> list[int]:
        left_out = self.state.left_out
        return [self.setup.settings.body.ids.index(each) for each in left_out] if left_out else []

    def offer_words(self, command: Drive) -> str:
        return offer_words(offer(self.book, self.setup.settings.body.ids), retrace=command.retrace)

    def retune(self, tuning: Tuning) -> None:
        self.tuning = tuning
        if self.state.running:
            self.state.shape.rejoin = self.state.shape.rejoin or "same"

    def take_lease(self, command: Drive, tuning: Tuning, senses: Senses) -> None:
        state = self.state
        self._close_lease("displaced", "Another drive took over")
        self.tuning = tuning
        state.left_out = [each for each in self.setup.settings.body.ids if each in command.without]
        if self.estimate.tracker and not state.running:
            self.estimate.tracker.forget_if_lost()
        # A copy, because the original is on its way into the log.
        state.lease = Lease(
            copy.copy(command), self.now_s, "straightening" if command.fresh else "resting", self.now_s
        )
        if command.retrace:
            state.lease.retracing = Retracing(state.whereabouts.trail.length_m)
        self.events.say("accepted", f"{command.gait} {command.label}".strip(), holder=command.holder)
        state.lease.forewarnings = forewarnings(
            command, self.setup, 0.0 if command.fresh else senses.heading_rad
        )
        if command.fresh:
            state.running = None
            state.shape.rejoin = "new"
        elif has_rested(state.lease, self.setup, self.estimate, senses):
            self._begin(state.lease, senses)
        else:
            self._halt_gait()
            self.events.say("note", "Measuring the gyro's bias: keep the robot still")

    def renew(self, lease: Lease) -> None:
        lease.renewed_s = self.now_s

    def steer(self, lease: Lease, command: Steer, goal: Goal | None, senses: Senses) -> None:
        self.renew(lease)
        if goal and self.state.running and lease.stage == "moving":
            self.state.running.goal = goal
        lease.command = amended(lease.command, command)
        if command.path_m:
            lease.forewarnings = forewarnings(lease.command, self.setup, senses.heading_rad)
            if lease.stage == "moving":
                self._start_path(lease, senses)

    def stop(self, outcome: Outcome, reason: str) -> None:
        """End the drive, and hold the shape. No drive that was issued before now may start."""
        self.state.last_stop_s = self.now_s
        self._end(outcome, reason)

    def halt(self) -> None:
        """Stop whoever is driving. The status tells of it, for a client that is between drives."""
        self.state.halted_s = self.now_s
        self.stop("stopped", "Stopped")

    def relax(self, *, estop: bool) -> None:
        self.state.last_stop_s = self.state.halted_s = self.now_s
        self.state.estopped |= estop
        self._go_limp("stopped", "Emergency stop" if estop else "Relaxed")

    def reset(self) -> None:
        """A refused one changes nothing, so an emergency stop outlasts it."""
        stopped = self.state.estopped or self.book.latched
        self.book.unlatch()
        self.state.estopped = False
        if stopped:
            self.state.last_stop_s = self.now_s  # what was sent while it was stopped must not move it now

    def _end(self, outcome: Outcome, reason: str) -> None:
        """End the drive, if there is one, and hold the shape. Servos are left out for that drive alone."""
        if self.state.lease and self.state.left_out and not self.state.anchored:
            self._go_limp(outcome, reason)
        elif self.state.lease:
            self.state.own_hold_s = self.tuning.drive_changes.get("safety.hold_s")
            self._close_lease(outcome, reason)
            self._halt_gait()
            self.state.holding_since_s = self.now_s

    def _go_limp(self, outcome: Outcome, reason: str) -> None:
        self.state.anchored, self.state.left_out = False, []
        self._close_lease(outcome, reason)
        self._halt_gait()
        self.state.shape.release()

    def respond(self, trouble: Trouble) -> None:
        """Do what a fault calls for. It latches if it met a robot that was moving or holding."""
        state, response = self.state, trouble.name.response
        steering = state.lease and self.setup.catalogue.gaits[state.lease.command.gait].needs_imu
        if response is Response.HOLD_IF_STEERING and not steering:
            return
        if state.lease or state.shape.goals_rad is not None:
            # An anchored robot comes here on every tick while the fault lasts.
            if state.lease or trouble.key not in self.book.latched:
                state.last_stop_s = self.now_s
            self.book.latch(trouble)
            reason = f"{trouble}{self.offer_words(state.lease.command)}" if state.lease else ""
            if response is Response.LET_GO or (response is Response.LIMP and not state.anchored):
                self._go_limp("fault", reason)
            else:
                self._end("fault", reason)
                state.strained |= trouble.name in (Fault.STALLED, Fault.TRACKING, Fault.SERVO_OVERLOAD)
                if trouble.name in (Fault.GAIT_FAILED, Fault.GAIT_OVERRAN):
                    self._drop_gait()  # the last goals keep any grip

    def fail(self, name: str, error: GaitError) -> None:
        trouble = Trouble(
            Fault.GAIT_FAILED, f"gait {name}", str(error), "Mend the gait, then run `snakebot reset`"
        )
        self._report(trouble)

    def _report(self, trouble: Trouble) -> None:
        self.book.note(trouble, self.events)
        self.respond(trouble)

    def advance(self, senses: Senses) -> Aims | None:
        """Move the goals on by one tick."""
        state, lease = self.state, self.state.lease
        self.gait_speed_m_s = None
        # A gait that needs the belly is about to be stopped, and until then steers by the model.
        steers_by_model = state.running and self.setup.catalogue.gaits[state.running.name].needs_belly
        state.whereabouts.tipped = not steers_by_model and bool(tipped_over(self.setup.chassis, senses))
        if self.estimate.tracker and self.estimate.tracker.health == "lost":
            self.book.note(FIXES_LOST, self.events)
        for trouble in lease.forewarnings if lease else ():
            self.book.note(trouble, self.events)
        if lease and not lease.command.detach and self.now_s - lease.renewed_s > LEASE_S:
            self.stop("expired", f"Its holder was silent for {LEASE_S} s")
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
            hold_s = state.own_hold_s or self.setup.settings.safety.hold_s
            if self.now_s - state.holding_since_s > hold_s:
                self._go_limp("stopped", "")
                self.events.say("note", f"Relaxed after holding for {hold_s:g} s")
        return None

    def _prepare(self, lease: Lease, senses: Senses) -> None:
        readiness = get_ready(lease, self.state, self.setup, self.estimate, senses, self.events)
        if readiness == "ready":
            self._begin(lease, senses)
        elif readiness == "restless":
            self._end("failed", "The robot never lay still for long enough to measure the gyro's bias")

    def _begin(self, lease: Lease, senses: Senses) -> None:
        command = lease.command
        self._start_gait(lease, senses)
        lease.stage, lease.stage_began_s = "moving", self.now_s
        self._start_path(lease, senses)
        self.events.say("began", command.gait, holder=command.holder)

    def _start_path(self, lease: Lease, senses: Senses) -> None:
        if lease.command.path_m:
            lease.path = start_path(lease.command.path_m, senses.position_m, senses.heading_rad)
            lease.command.path_m = None  # or every snapshot would hold it twice

    def _start_gait(self, lease: Lease, senses: Senses) -> None:
        state, command = self.state, lease.command
        before = state.running if state.running and state.running.name == command.gait else None
        straight_on = before.goal.heading_rad if before and not before.goal.hold else senses.heading_rad
        with BlameGait():
            gait = self.setup.gait(command.gait)
            goal = opening_goal(command, gait, state.whereabouts.trail, senses, straight_on)
            gait_state = before.state if before else gait.start(senses, goal)
            save(gait_state)  # a state that cannot be logged is found now, before anything moves
        state.running = Running(command.gait, gait_state, goal)
        state.shape.rejoin = "same" if before else "new"
        state.strained, state.shape.eased_rad = False, None
        if not before:
            state.whereabouts.hemming = Hemming()
        state.whereabouts.progress = Progress()

    def _watch_progress(self, lease: Lease, senses: Senses) -> None:
        duration_s = lease.command.duration_s
        over = duration_s is not None and self.now_s - lease.stage_began_s >= duration_s - 1e-6
        if trouble := self._tipped_over(lease, senses):
            if self.now_s - max(self.state.on_belly_s, lease.stage_began_s) >= TIPPED_FOR_S:
                self._report(trouble)
        elif self.is_stuck() and (over or self.state.whereabouts.progress.hopeless):
            self._end("failed", f"It is stuck: it crawls, and goes nowhere. {ADVICE}")
        elif over:
            zigzags = self.setup.catalogue.gaits[lease.command.gait].zigzags
            miss = lease.pursuit and lease.pursuit.miss(on_path=lease.path is not None, zigzags=zigzags)
            self._end("failed" if miss else "done", miss or f"Drove for {duration_s:g} s")
        elif lease.path and self.state.running:
            self._follow(lease.path, self.state.running, senses)
        elif lease.retracing and self.state.running:
            self._retrace(lease, lease.retracing, self.state.running, senses)
        elif lease.command.turn_deg_s and self.state.running:
            turn(self.state.running.goal, lease.command.turn_deg_s, senses)

    def _tipped_over(self, lease: Lease, senses: Senses) -> Trouble | None:
        """Between walls that it grips, the robot may lie any way up."""
        matters = self.setup.catalogue.gaits[lease.command.gait].needs_belly and not self.state.anchored
        trouble = tipped_over(self.setup.chassis, senses) if matters else None
        if trouble is None:
            self.state.on_belly_s = self.now_s
        return trouble

    def _follow(self, path: PathState, running: Running, senses: Senses) -> None:
        setup = self.setup
        gait = setup.gait(running.name)
        route.steer_along(path, gait, running.goal, senses, setup.settings.motion.lookahead_m)
        if self.is_hemmed_in() and not self.estimate.is_fixed:
            self._end("failed", "Walls squeeze the robot, so it cannot tell where it is on the path")
        elif path.miss_m is not None:
            uncertainty = setup.estimator.speed_uncertainty(self.estimate)
            self._end(*route.ending(path, path.miss_m, gait, uncertainty, fixed=self.estimate.is_fixed))

    def _retrace(self, lease: Lease, retracing: Retracing, running: Running, senses: Senses) -> None:
        state, trail = self.state, self.state.whereabouts.trail
        if ending := retracing.ending(trail, without_servos=bool(state.left_out)):
            self._end(*ending)
        elif (gait := retracing.next_gait(trail, self.setup, senses, running.name)) == running.name:
            retracing.steer(trail, self.setup.gait(gait), running.goal, senses, lease.command.speed_m_s)
        elif state.anchored and not is_level(self.setup, senses):
            self._end("failed", f"The way goes on by the gait {gait}, which would let go on this slope")
        else:
            lease.command.gait, state.anchored = gait, False
            self.events.say("note", f"Retracing by the gait {gait}")
            try:
                self._start_gait(lease, senses)
            except GaitError as error:
                self.fail(gait, error)

    def _run_gait(self, running: Running, senses: Senses) -> Aims:
        state, setup, goal = self.state, self.setup, running.goal
        left_out = LeftOut(self.left_out_joints(), self.readings.guessed)
        action, jam = step_gait(setup, state, running, self.estimate, senses, left_out)
        self.gait_speed_m_s = action.speed_m_s
        state.anchored, state.gait_warning = bool(action.anchored), action.warning
        if jam and not goal.hold:
            self._report(jam)
        elif goal.hold and not action.anchored:
            state.holding_since_s = self.now_s
            self._halt_gait()
        elif state.lease and not goal.hold and not state.shape.blend:
            if action.failure:
                self._end("failed", str(action.failure))
            elif action.done and state.lease.ends_when_done and state.on_belly_s == self.now_s:
                self._end("done", str(action.done))
        if state.lease and state.lease.path:
            action.signals |= state.lease.path.signals()
        gait = setup.catalogue.gaits[running.name]
        steers = "heading" in gait.accepts and (goal.heading_given or gait.goes_straight)
        return Aims(
            heading_rad=goal.heading_rad if steers else None,
            speed_m_s=goal.speed_m_s,
            phase_rad=action.phase_rad,
            signals=action.signals,
        )

    def _close_lease(self, outcome: Outcome, reason: str) -> None:
        if lease := self.state.lease:
            self.events.say("ended", reason, holder=lease.command.holder, outcome=outcome)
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
        if state.whereabouts.progress.verdict == "moving":  # "stuck" stays, until it is driven again
            state.whereabouts.progress = Progress()
        if not state.lease:
            self.tuning = self.tuning.for_drive({})
