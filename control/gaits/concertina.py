"""Climbing between two walls that the robot has to feel for. docs/reference/concertina.md explains it."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import msgspec

from control.body import Model
from control.channel import corners
from control.channel.cells import CellLayout, layouts
from control.channel.cycle import Cycle, StepTiming
from control.channel.grip import Demand, Grip
from control.channel.settings import ConcertinaSettings
from control.channel.zigzag import Fit, Zigzag
from control.gait import Action, Gait, Goal
from control.scalars import approach, smoothed
from control.senses import Senses

FEWEST_YAW_JOINTS = 5
CALM_RAD_S = 0.06  # cells that close more slowly than this have met the walls
PROBE_CALM_S, LONGEST_PROBE_S, LONGEST_LANDING_S = 0.4, 15.0, 3.0
CORNER_LANDING_S = 0.5  # a cell in a corner creeps, and would never seem to have landed
CORNER_CYCLES = 5
LOADED = 0.35  # of the press asked for, which even a soft servo shows against a wall
UNFOLD_RAD_S = 1.2
SHORTEST_STROKE_M = 0.002
SLENDER = 1.5  # with less grip than this multiple of the need, a slicker wall than believed will slip
LEVEL_RAD = math.radians(5)  # on no more than this it is safe to let go and try longer legs


class Climb(msgspec.Struct):
    fit: Fit
    cycle: Cycle
    build: int = 0
    stage: Literal["probing", "unfolding", "braced"] = "probing"
    corner_cycles: int = 0  # for which it is still to yield, until its tail is round too
    refolding: bool = False  # it unfolds to change sides, and not for longer legs
    calm_s: float = 0.0  # since a cell last closed any further
    slope_rad: float = 0.0  # positive with the head uphill
    speed_m_s: float = 0.0  # predicted
    warning: str | None = None


class Build(NamedTuple):
    """One way of cutting the body into cells, with its geometry and its model."""

    layout: CellLayout
    zigzag: Zigzag
    grip: Grip


class Concertina(Gait[ConcertinaSettings, Climb]):
    """Climbs a channel of unknown width, gripping its walls as hard as the slope needs."""

    name = "concertina"
    needs_belly = True
    settings_type = ConcertinaSettings
    state_type = Climb
    accepts = frozenset({"speed", "heading"})
    needs_imu = True
    explores = True

    def __init__(self, settings: ConcertinaSettings, model: Model, laws: Mapping[str, type[Any]]) -> None:
        super().__init__(settings, model, laws)
        body, rated = model.body, model.body.servo.rated_torque_nm
        self._most_nm = min(settings.most_press * rated, body.servo.usable_torque_nm)
        self._least_nm = settings.least_press * rated
        self._lasting_nm = min(self._most_nm, rated)  # a stance may be kept for hours, and a step may not
        self._builds = [
            Build(layout, Zigzag(layout, body, self._most_nm), Grip(layout, body, settings))
            for layout in layouts(body, settings.flat_cells)
        ]

    @classmethod
    def obstacle(cls, model: Model) -> str | None:
        count = len(model.body.yaw_joints)
        if count < FEWEST_YAW_JOINTS:
            return (
                f"it needs {FEWEST_YAW_JOINTS} yaw joints to grip while it moves, and this body has {count}"
            )
        return None

    def start(self, senses: Senses, goal: Goal) -> Climb:
        return Climb(
            self._builds[0].zigzag.start(senses.angles_rad, corners.wanted_side(senses, goal)), Cycle()
        )

    def step(self, state: Climb, senses: Senses, goal: Goal) -> Action:
        if state.stage == "unfolding":
            return self._unfold(state, senses)
        layout, zigzag, _ = self._builds[state.build]
        fit, cycle, step_s = state.fit, state.cycle, senses.step_s
        angles: list[float] = senses.angles_rad.tolist()
        closing = zigzag.follow(fit, layout.anchors(cycle.stance, cycle.direction), angles, step_s)
        state.calm_s = state.calm_s + step_s if closing < CALM_RAD_S else 0.0
        cycle.paused_s += step_s
        if senses.oriented:
            state.slope_rad = smoothed(state.slope_rad, zigzag.slope_rad(senses.up, angles), 5.0, step_s)

        speed = 0.0 if goal.hold else goal.speed_m_s
        wanted = 1 if speed is None else (speed > 0) - (speed < 0)
        walled = zigzag.walled(fit)
        timing = StepTiming.of(layout, fit, self.settings, self.model.body.servo, speed or 0.0)
        failure = None
        if state.stage == "probing":
            self._probe(state, senses, walled)
        elif cycle.direction:
            # A step is finished even after a stop, since no fewer cells grip at its end.
            cycle.advance(layout, step_s / timing.fold_s)
        elif self._landed(state, timing):
            failure = self._choose_side(state, senses, goal) or self._decide(state, walled, goal, wanted)

        signals = self._press(state, senses, walled, goal, wanted)
        folds, body, soft = cycle.folds(layout), self.model.body, None
        goals = zigzag.shape(fit, folds, angles)
        if fit.cornering:
            goals += corners.leanings_rad(body, layout, folds, senses, goal.heading_rad, cycle.direction or 1)
            soft = corners.softness(body, layout, layout.anchors(cycle.stance, cycle.direction))
        return Action(
            goals,
            soft=soft,
            phase_rad=math.tau * cycle.cycles,
            signals=signals,
            speed_m_s=state.speed_m_s,
            anchored=state.stage == "braced" and any(walled),
            warning=state.warning,
            failure=failure,
        )

    def _probe(self, state: Climb, senses: Senses, walled: list[bool]) -> None:
        """Wait while every cell closes, and learn from the loads how stiff the servos really are."""
        zigzag, fit, elapsed_s = self._builds[state.build].zigzag, state.fit, state.cycle.paused_s
        shares = [torque / self._most_nm for torque in zigzag.torques_nm(fit, senses.loads, walled)]
        # Stillness without load is no wall: the servos may not have been given their goals yet.
        found = state.calm_s > PROBE_CALM_S and all(share > LOADED for share in shares)
        if found or elapsed_s > LONGEST_PROBE_S:
            if found and shares:
                zigzag.rescale_stiffness(fit, sum(shares) / len(shares))
            state.stage = "braced"
        elif shares and max(shares) > 1.1:
            zigzag.rescale_stiffness(fit, max(shares) ** (4 * senses.step_s))

    def _unfold(self, state: Climb, senses: Senses) -> Action:
        """Straighten, then probe again, with longer legs or to the other side."""
        layout, zigzag, _ = self._builds[state.build]
        fit, turn = state.fit, UNFOLD_RAD_S * senses.step_s
        fit.walls_rad = [approach(wall, 0.0, turn) for wall in fit.walls_rad]
        fit.offsets_rad = [approach(offset, 0.0, turn) for offset in fit.offsets_rad]
        fit.presses_nm = [smoothed(press, 0.0, 10.0, senses.step_s) for press in fit.presses_nm]
        goals = zigzag.shape(fit, state.cycle.folds(layout), [0.0] * len(senses.angles_rad))
        phase = math.tau * state.cycle.cycles
        if not any(fit.walls_rad):
            state.build += not state.refolding
            side, state.refolding = -fit.side if state.refolding else fit.side, False
            state.fit = self._builds[state.build].zigzag.start(goals, side)
            state.stage, state.cycle, state.calm_s = "probing", Cycle(cycles=state.cycle.cycles), 0.0
        return Action(goals, phase, speed_m_s=0.0)

    def _landed(self, state: Climb, timing: StepTiming) -> bool:
        """Whether the pause after a step is over. A cell that is still closing has not met the walls yet."""
        cycle = state.cycle
        rested = cycle.paused_s >= min(timing.dwell_s, self.settings.dwell_s)
        if (rested and state.calm_s) or cycle.paused_s > (
            CORNER_LANDING_S if state.fit.cornering else LONGEST_LANDING_S
        ):
            cycle.landing = None
        return cycle.landing is None and cycle.paused_s >= timing.dwell_s

    def _choose_side(self, state: Climb, senses: Senses, goal: Goal) -> str | None:
        """Between cycles, get ready for a corner. Returns why it cannot, if it cannot."""
        if state.cycle.stance or goal.hold or goal.speed_m_s == 0:
            return None
        fit, side = state.fit, corners.wanted_side(senses, goal)
        bent = fit.cornering and corners.is_bent(self.model.body, self._builds[state.build].layout, senses)
        state.corner_cycles = CORNER_CYCLES if side or bent else max(state.corner_cycles - 1, 0)
        fit.cornering = state.corner_cycles > 0
        if side == -fit.side and not bent:
            if abs(state.slope_rad) > LEVEL_RAD:
                return "it is folded for a corner to the other side, and cannot refold on this slope"
            state.stage, state.refolding = "unfolding", True
        return None

    def _decide(self, state: Climb, walled: list[bool], goal: Goal, wanted: int) -> str | None:
        """Start the next step if it is wanted and safe. Returns why the drive cannot go on, if it cannot."""
        layout, zigzag, grip = self._builds[state.build]
        fit, cycle = state.fit, state.cycle
        state.speed_m_s, state.warning = 0.0, None
        if cycle.stance == 0:
            zigzag.share_stroke(fit)
        stances = range(layout.stances) if wanted else [cycle.stance]
        demands = grip.demands(fit.walls_rad, walled, state.slope_rad, wanted, *stances)
        hardest = max(demands, key=Demand.press_nm)
        if not hardest.leverage or (
            wanted and not walled[0 if wanted > 0 else -1] and not state.fit.cornering
        ):
            return None if goal.hold else self._no_wall(state, walled)

        force = hardest.pulled_leverage * (self._most_nm if wanted else self._lasting_nm)
        if force < SLENDER * hardest.needed:
            verdict = "too little grip" if force < hardest.needed else "little grip to spare"
            state.warning = (
                f"{verdict} for a slope of {abs(math.degrees(state.slope_rad)):.0f}°: "
                f"the cells can press with {force:.1f} body weights, where {hardest.needed:.1f} just holds; "
                "see `gaits.concertina.most_press` and `wall_friction`"
            )
        if not wanted or state.refolding:
            return None
        if force < hardest.needed:
            return state.warning
        if fit.stroke_m < SHORTEST_STROKE_M:
            return f"the channel is too narrow to fold in: {zigzag.width_m(fit, walled):.3f} m"

        asked, advance = abs(goal.speed_m_s or 0.0), layout.flat * fit.stroke_m
        period = StepTiming.of(layout, fit, self.settings, self.model.body.servo, asked).period_s
        state.speed_m_s = wanted * grip.speed_m_s(wanted * state.slope_rad, force, advance, period)
        if not state.warning and asked > 1.05 * advance / period:
            state.warning = f"the top speed in this channel is {advance / period:.3f} m/s"
        cycle.direction = wanted
        return None

    def _no_wall(self, state: Climb, walled: list[bool]) -> str | None:
        safe = abs(state.slope_rad) < LEVEL_RAD or not any(walled)
        if safe and state.build + 1 < len(self._builds):
            state.stage = "unfolding"
            return None
        where = "" if not any(walled) else " at the head" if not walled[0] else " at the tail"
        reach = self._builds[state.build].zigzag.reach_m
        advice = "" if safe or state.build + 1 == len(self._builds) else " without letting go on this slope"
        return f"no wall{where}: the robot can grip a channel up to {reach:.3f} m wide{advice}"

    def _press(
        self, state: Climb, senses: Senses, walled: list[bool], goal: Goal, wanted: int
    ) -> dict[str, float]:
        """Press as hard as the step under way, or the one about to start, needs. Returns the signals."""
        layout, zigzag, grip = self._builds[state.build]
        fit, cycle = state.fit, state.cycle
        direction = cycle.direction or wanted
        (demand,) = grip.demands(fit.walls_rad, walled, state.slope_rad, direction, cycle.stance)
        most = self._most_nm if direction else self._lasting_nm
        if state.stage == "probing":
            press = self._most_nm
        elif goal.hold and not senses.oriented:
            press = most  # the slope may change unseen
        else:
            press = min(max(self.settings.margin * demand.press_nm(), self._least_nm), most)
        anchors = layout.anchors(cycle.stance, cycle.direction)
        for index, anchored in enumerate(anchors):
            # A landing cell may have further to go than last time, against the floor's friction.
            aim = max(press, self._lasting_nm) if index == cycle.landing else press * anchored
            quick = aim > fit.presses_nm[index] or not anchored
            fit.presses_nm[index] = smoothed(
                fit.presses_nm[index], aim, 20.0 if quick else 5.0, senses.step_s
            )

        signals = {"slope_rad": state.slope_rad, "press_nm": press}
        if state.stage == "braced" and demand.leverage:
            used = layout.anchors(cycle.stance, direction)
            torques = zigzag.torques_nm(
                fit, senses.loads, [a and b for a, b in zip(used, walled, strict=True)]
            )
            felt_nm = sum(torques) / len(torques)
            signals |= {
                "width_m": zigzag.width_m(fit, walled),
                "stroke_m": layout.flat * fit.stroke_m,
                "wall_force_weights": demand.leverage * felt_nm,
                "grip_weights": demand.pulled_leverage * felt_nm,
                "grip_needed_weights": demand.needed,
                "predicted_speed_m_s": state.speed_m_s,
            }
        return signals
