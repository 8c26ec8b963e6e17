"""What to try next when the strides get nowhere."""

import math
from typing import Literal, NamedTuple

import msgspec

from control.gait import Headway
from control.scalars import along_m

Move = Literal["going", "lifting", "turning", "backing", "withdrawing"]

# These distances are in the strides of a body that meets nothing.
POOR, POOR_INCHING = 0.16, 0.04  # in the mean of the last few
BACK_OFF, LEAST_WITHDRAWN, FURTHEST_WITHDRAWN = 0.4, 1.3, 3.0
FRESH_GROUND = 0.8  # this far beyond where it was held up, the tries count anew
# And these are in body lengths.
TURN_HELD, TURN_FORCED, REAR_HELD, LIFT_HELD, RIPPLE_HELD, INCHING_HELD = 0.8, 0.25, 0.13, 1.2, 2.5, 1.5
JUDGED, JUDGED_LIFTING, JUDGED_INCHING, INCHED_ASIDE = 2, 3, 8, 5  # strides
CLEAR_RAD = math.radians(10)  # a goal that is this far to one side chooses that side
ROUNDING_RAD = math.radians(45)  # a body that is bent this far is part of the way round a corner


class StrideReport(NamedTuple):
    """Lengths count the way that the drive is to go, and directions as headings do."""

    length_m: float
    lead_m: complex  # how the end that leads moved, as if it were the head
    share: float  # of the usual phase
    leading_rad: float  # the two halves of the body
    trailing_rad: float
    goal_rad: float

    @property
    def bent_rad(self) -> float:
        return self.leading_rad - self.trailing_rad


class WaySearch(msgspec.Struct):
    straight_rad: float  # its heading when it last lay about straight
    move: Move = "going"
    gone_m: float = 0.0
    began_m: float = 0.0  # this move
    strides: list[float] = []  # its last few
    held_up_m: float | None = None  # the furthest place at which it was
    tries: int = 0  # there
    turns: int = 0  # among those
    from_rad: float = 0.0  # that, when it was held up
    side: float = 1.0  # of the turn: 1 for the left
    ripple_until_m: float | None = None
    slick: bool = False  # the wave has failed both ways, as it does on a plain belly
    inching_until_m: float | None = None

    @property
    def aside_rad(self) -> float:
        return self.from_rad + self.side * math.pi / 2

    @property
    def moved_m(self) -> float:
        return self.gone_m - self.began_m

    @property
    def past_m(self) -> float:
        """How far it has got beyond where this move met what holds it up."""
        return self.gone_m - max(self.began_m, self.began_m if self.held_up_m is None else self.held_up_m)

    def wanted_rad(self, stride: StrideReport) -> float:
        """The goal's side, from the way that it has been going."""
        return math.remainder(stride.goal_rad - self.straight_rad, math.tau)

    @property
    def backs(self) -> bool:
        return self.move in ("backing", "withdrawing")

    @property
    def ripples(self) -> bool:
        return self.ripple_until_m is not None and self.gone_m < self.ripple_until_m

    @property
    def inches(self) -> bool:
        return self.inching_until_m is not None

    def begin(self, move: Move) -> None:
        self.move, self.began_m, self.strides = move, self.gone_m, []


class Tactics:
    def __init__(self, length_m: float, free_stride_m: float, *, can_lift: bool, can_inch: bool) -> None:
        self._length_m, self._stride_m = length_m, free_stride_m
        self._can_lift, self._can_inch = can_lift, can_inch

    def is_held_up(self, search: WaySearch) -> bool:
        return search.move != "going" and search.past_m < self._stride_m

    def headway(self, search: WaySearch) -> Headway:
        if search.move in ("lifting", "turning", "backing") and self.is_held_up(search) and not search.inches:
            return "stuck"
        return "moving" if search.strides or search.gone_m > self._stride_m else "unknown"

    def rears(self, search: WaySearch) -> bool:
        return search.move == "lifting" and search.past_m < REAR_HELD * self._length_m

    def forces_turn(self, search: WaySearch) -> bool:
        return search.move == "turning" and search.past_m < TURN_FORCED * self._length_m

    def judge(self, search: WaySearch, stride: StrideReport) -> None:
        gain_m = -stride.length_m if search.backs else stride.length_m
        if self.forces_turn(search) and not search.inches:
            # Turned into a blind corner, the body buckles, and its middle goes on while its end does not.
            gain_m = along_m(stride.lead_m, search.aside_rad)
        search.gone_m += stride.length_m
        if abs(stride.bent_rad) < ROUNDING_RAD / 2:
            search.straight_rad = stride.trailing_rad + stride.bent_rad / 2
        elif abs(stride.trailing_rad - search.straight_rad) > ROUNDING_RAD:  # one corner follows another
            search.straight_rad = stride.trailing_rad
        judged = JUDGED_INCHING if search.inches else JUDGED_LIFTING if search.move == "lifting" else JUDGED
        search.strides = [*search.strides, gain_m / self._stride_m / stride.share][-judged:]
        least = POOR_INCHING if search.inches else POOR
        poor = len(search.strides) == judged and sum(search.strides) < least * judged
        if search.inching_until_m is not None:
            self._judge_inching(search, stride, search.inching_until_m, poor=poor)
        elif search.backs:
            self._judge_backing(search, stride, poor=poor)
        elif poor and search.slick:
            search.inching_until_m = search.gone_m + INCHING_HELD * self._length_m
            search.begin("turning" if search.tries and not self._is_fresh(search) else "going")
        elif poor:
            self._note_place(search, stride)
            if search.tries and search.move != "lifting":
                search.begin("backing")
            else:
                self._try(search)
        elif self._strayed(search, stride):
            self._note_place(search, stride)
            search.side, search.tries = math.copysign(1.0, search.wanted_rad(stride)), 1
            search.begin("withdrawing")
        elif search.move == "turning" and self._went_straight(search, stride):
            search.move = "going"
        elif search.past_m >= self._length_m * (TURN_HELD if search.move == "turning" else LIFT_HELD):
            search.move, search.slick = "going", False

    def _judge_inching(self, search: WaySearch, stride: StrideReport, until_m: float, *, poor: bool) -> None:
        """The wave gets another chance now and then, since the floor may have changed."""
        if poor:
            self._note_place(search, stride)
            search.tries, search.side = search.tries + 1, -search.side
        if poor or search.gone_m > until_m:
            search.inching_until_m = None
            search.begin("going")
        elif search.move == "turning" and len(search.strides) >= INCHED_ASIDE:
            search.begin("going")

    def _judge_backing(self, search: WaySearch, stride: StrideReport, *, poor: bool) -> None:
        backed = -search.moved_m / self._stride_m
        out = abs(stride.leading_rad - search.from_rad) < ROUNDING_RAD / 2
        enough = BACK_OFF if search.move == "backing" else LEAST_WITHDRAWN if out else FURTHEST_WITHDRAWN
        if poor and self._can_inch:
            search.slick, search.inching_until_m = True, search.gone_m + INCHING_HELD * self._length_m
            search.begin("going")
        elif poor or backed >= enough:
            self._try(search)

    def _strayed(self, search: WaySearch, stride: StrideReport) -> bool:
        """Whether it has slid into a branch that leads away from the goal, and has not tried the other."""
        wanted_rad = search.wanted_rad(stride)
        away = stride.bent_rad * wanted_rad < 0 and abs(wanted_rad) > 2 * CLEAR_RAD
        tried = search.turns and not self._is_beyond(search, self._length_m)
        return away and abs(stride.bent_rad) > ROUNDING_RAD and not tried

    def _went_straight(self, search: WaySearch, stride: StrideReport) -> bool:
        """What held it up has let go, and there is no corner."""
        return (
            not self.forces_turn(search)
            and search.side * (stride.leading_rad - search.from_rad) < ROUNDING_RAD / 2
        )

    def _is_fresh(self, search: WaySearch) -> bool:
        return self._is_beyond(search, FRESH_GROUND * self._stride_m)

    def _is_beyond(self, search: WaySearch, distance_m: float) -> bool:
        return search.held_up_m is None or search.gone_m > search.held_up_m + distance_m

    def _note_place(self, search: WaySearch, stride: StrideReport) -> None:
        if self._is_fresh(search):
            search.held_up_m, search.tries, search.turns = search.gone_m, 0, 0
            choosing = abs(search.wanted_rad(stride)) > CLEAR_RAD and abs(stride.bent_rad) < ROUNDING_RAD
            search.from_rad = search.straight_rad
            search.side = math.copysign(1.0, search.wanted_rad(stride) if choosing else stride.bent_rad)

    def _try(self, search: WaySearch) -> None:
        """Over it, then round it on the likelier side, then on the other, and so on."""
        lifts = self._can_lift and search.tries % 3 == 0
        search.tries += 1
        if lifts:
            search.ripple_until_m = search.gone_m + RIPPLE_HELD * self._length_m
        else:
            search.side *= -1 if search.turns else 1
            search.turns += 1
        search.begin("lifting" if lifts else "turning")
