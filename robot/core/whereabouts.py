"""What is known of where the robot has got to: its trail, and whether its odometry still holds."""

import msgspec

from control.estimation.fixes import Pair
from control.estimation.hemming import Hemming
from control.gait import Action, AnyGait, Goal
from control.senses import Senses
from drivers.trouble import Fault, Trouble
from robot.core.progress import FalseCount, Progress
from robot.core.trail import Trail

USUAL_CRAWL = "serpentine"
UNMODELLED_M = 0.05  # carried further than this, odometry is given up
HEMMED_IN = Trouble(
    Fault.HEMMED_IN,
    "body",
    "walls squeeze its wave, so it may be going nowhere or backwards, and has no speed or position",
    "`snakebot drive --gait compliant` fits itself between them",
)


class Whereabouts(msgspec.Struct):
    trail: Trail = msgspec.field(default_factory=Trail)
    hemming: Hemming = msgspec.field(default_factory=Hemming)
    progress: Progress = msgspec.field(default_factory=Progress)
    no_position: str | None = None  # why, until odometry starts afresh
    unmodelled_m: float = 0.0
    tipped: bool = False  # on its side or back, where the planar model would invent travel

    def follow(
        self, gait: AnyGait, action: Action, senses: Senses, before_m: float | None, *, guessed: bool
    ) -> float:
        """Returns how far it went in the last `senses.step_s`. `before_m` is `Action.travelled_m` before that."""
        if self.tipped:
            self.no_position = self.no_position or "it has moved while on its side or back"
        if action.travelled_m is not None:
            moved_m = action.travelled_m - (action.travelled_m if before_m is None else before_m)
        elif action.speed_m_s is not None and not gait.odometry:
            moved_m = action.speed_m_s * senses.step_s
        else:
            return self._follow_model(gait, senses, guessed=guessed)
        self._count_unmodelled(moved_m, f"the gait {gait.name} has moved it")
        return moved_m

    def judge(
        self, gait: AnyGait, action: Action, senses: Senses, goal: Goal, reckoned_m: Pair
    ) -> FalseCount | None:
        """Find whether it gets anywhere."""
        if not gait.odometry or action.phase_rad is None or goal.speed_m_s == 0:
            self.progress = Progress(action.progress)
            return None
        if (backwards := (goal.speed_m_s or 0.0) < 0) != self.progress.backwards:
            self.progress = Progress(backwards=backwards)
        return self.progress.follow(senses, reckoned_m, action.phase_rad, squeezed=self.hemming.hemmed_in)

    def record(self, gait: AnyGait, action: Action, senses: Senses, goal: Goal, moved_m: float) -> None:
        if not gait.goes_straight and "heading" in gait.accepts:
            self.trail.add_turn(gait.name, senses.heading_rad)
        elif "speed" in gait.accepts:
            own_m_s = getattr(gait.settings, "speed_m_s", None) or action.speed_m_s or senses.speed_m_s
            self.trail.add(gait.name, moved_m, trail_heading_rad(gait, senses), goal.speed_m_s or own_m_s)
        else:  # it cannot be told to go backwards
            self.trail.add(USUAL_CRAWL, moved_m, senses.heading_rad, 0.0)

    def _follow_model(self, gait: AnyGait, senses: Senses, *, guessed: bool) -> float:
        if gait.spatial:
            self._lose(f"the gait {gait.name} does not tell how far it goes")
            return 0.0
        if gait.odometry and not guessed:
            self.hemming.follow(gait.model.body, senses)
            if self.hemming.hemmed_in:
                self._lose(f"walls squeezed the gait {gait.name}")
        moved_m = senses.speed_m_s * senses.step_s
        if guessed:
            self._count_unmodelled(moved_m, "it has moved with a silent joint")
        return moved_m

    def _count_unmodelled(self, moved_m: float, why: str) -> None:
        self.unmodelled_m += abs(moved_m)
        if self.unmodelled_m > UNMODELLED_M:
            self.no_position = self.no_position or why

    def _lose(self, why: str) -> None:
        self.no_position = self.no_position or why
        self.trail.lose(why)


def trail_heading_rad(gait: AnyGait, senses: Senses) -> float:
    """A gait that takes no heading goes where its pipe leads, and only the distance counts."""
    return senses.heading_rad if "heading" in gait.accepts else 0.0
