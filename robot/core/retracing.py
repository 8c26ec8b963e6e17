"""Going back along the trail, last piece first. docs/reference/retrace.md explains it."""

import cmath
import math
from collections.abc import Iterator

import msgspec

from control.gait import AnyGait, Goal
from control.scalars import clamp, nearest_turn, smoothed
from control.senses import Senses
from robot.core.goals import given
from robot.core.tipping import tipped_over
from robot.core.trail import Piece, Trail
from robot.core.tuning import Setup
from robot.errors import InputError, RunError
from robot.link.messages import Drive, Goals, Outcome

RIGHTING = "upright"
LEAST_M = 0.05
LOOKAHEAD_LENGTHS = 0.5  # of the body, for a gait that does not say how it turns
REJOINING_M, MOST_REJOINING_RAD = 1.5, math.radians(20)
DOUBT, DOUBT_WITHOUT_SERVOS, LEAST_DOUBT_M = 0.15, 0.25, 0.15  # the first two are shares of the way
TURN_DRIFT_LENGTHS = 0.6  # of the body, for each
PASSED_M, RUN_UP_M, MOST_PASSES = 0.6, 0.5, 4  # beyond a side opening, and before it on the next pass
WIDER_M = 0.3  # each run-up is this much longer, since the count may be what made it miss
ASTRAY_M, ASTRAY_AT_END_M = 1.2, 0.5  # beyond the doubt
FORGETTING_RAD = 0.3  # of a corner, in which most of the sideways error is put down to the count
LEVEL_RAD, CORNER_RAD = math.radians(10), math.radians(40)


class Retracing(msgspec.Struct):
    length_m: float  # when it began
    off_m: tuple[float, float] = (0.0, 0.0)  # from the end of the trail, by dead reckoning
    behind_rad: float | None = None  # the trail's heading over the last body length
    seeking: bool = False  # the trail has turned, and the robot has not
    unseen_m: float = 0.0  # how far turning on the spot or rolling over may have carried it
    righted: bool = False
    passed_rad: float | None = None  # its heading as it ran past an opening, until it is back before that
    passes: int = 0

    def follow(self, trail: Trail, gait: AnyGait, moved_m: float, heading_rad: float, *, done: bool) -> None:
        """Shorten the trail by what `moved_m` has undone. `done` is whether the gait says that it has finished."""
        self.righted = done and gait.name == RIGHTING
        if done:
            self.unseen_m += TURN_DRIFT_LENGTHS * _body_m(gait)
            if trail.pieces and trail.pieces[-1].gait == gait.name:
                trail.pieces.pop()
        running_up = self.passed_rad is not None and trail.pieces
        if running_up and _apart_rad(trail.pieces[-1], heading_rad + math.pi) < CORNER_RAD:
            # On the run-up its other end has found the opening, and that serves as well.
            trail.turn_about(math.copysign(math.pi, heading_rad - trail.pieces[-1].heading_rad))
            self.passed_rad = self.behind_rad = None
        off_m = complex(*self.off_m) + cmath.rect(moved_m, heading_rad)
        while self.passed_rad is None and trail.pieces and (piece := trail.pieces[-1]).gait == gait.name:
            if gait.explores and _apart_rad(piece, heading_rad) > CORNER_RAD:
                if self._is_late(piece, heading_rad) or not _turned_early(trail, heading_rad, _body_m(gait)):
                    self.seeking = True
                    break
                trail.pieces.pop()
                off_m = 0j
                continue
            if self.seeking and self.passes:
                off_m = 0j  # the corner tells where it is better than the count does
            self.seeking = False
            back = _way_back(piece)
            undone_m = min((off_m / back).real, abs(piece.length_m))
            if undone_m <= 0:
                break
            off_m -= undone_m * back
            if gait.explores and self.behind_rad is not None:  # so does every corner, between walls
                off_m *= math.exp(
                    -undone_m / _body_m(gait) * _apart_rad(piece, self.behind_rad) / FORGETTING_RAD
                )
            behind_rad = (
                nearest_turn(heading_rad, piece.heading_rad) if self.behind_rad is None else self.behind_rad
            )
            self.behind_rad = smoothed(behind_rad, piece.heading_rad, 1 / _body_m(gait), undone_m)
            piece.length_m -= math.copysign(1.0, piece.length_m) * undone_m
            if piece.length_m:
                break
            trail.pieces.pop()
        changes_gait = bool(trail.pieces) and trail.pieces[-1].gait != gait.name
        self.off_m = (0.0, 0.0) if changes_gait else (off_m.real, off_m.imag)

    def steer(self, trail: Trail, gait: AnyGait, goal: Goal, senses: Senses, speed_m_s: float | None) -> None:
        """`speed_m_s` is the operator's, whose sign does not count."""
        piece, heading_rad = trail.pieces[-1], senses.heading_rad
        if piece.gait != gait.name:
            return
        if not piece.length_m:
            goal.heading_rad, goal.heading_given = nearest_turn(piece.heading_rad, heading_rad), True
            return
        goal.speed_m_s = -math.copysign(piece.speed_m_s if speed_m_s is None else speed_m_s, piece.length_m)
        if gait.explores and self._missed_opening(piece, heading_rad):
            goal.speed_m_s, goal.heading_rad = -goal.speed_m_s, self.passed_rad or 0.0
            return
        lookahead_m = gait.turning.lag_m if gait.turning else LOOKAHEAD_LENGTHS * _body_m(gait)
        headings_rad = [nearest_turn(each.heading_rad, heading_rad) for each in _ahead(trail, lookahead_m)]
        sharpest_rad = max((each - heading_rad for each in headings_rad), key=abs)
        if gait.explores and abs(sharpest_rad) > CORNER_RAD:
            # Between two close corners the body never lay along the stretch, so its heading tells only the side.
            goal.heading_given = True
            goal.heading_rad = heading_rad + math.copysign(math.pi / 2, sharpest_rad)
        else:
            left_m = (complex(*self.off_m) / _way_back(piece)).imag
            goal.heading_rad = headings_rad[-1] - clamp(left_m / REJOINING_M, MOST_REJOINING_RAD)

    def _is_late(self, piece: Piece, heading_rad: float) -> bool:
        """Whether it still goes the old way, though the trail has turned."""
        behind_rad = heading_rad if self.behind_rad is None else self.behind_rad
        return (
            abs(math.remainder(heading_rad - behind_rad, math.tau))
            < _apart_rad(piece, heading_rad) - CORNER_RAD / 4
        )

    def _missed_opening(self, piece: Piece, heading_rad: float) -> bool:
        """Whether it is on its way back to a side opening that it has run past."""
        facing_rad = heading_rad if self.passed_rad is None else self.passed_rad
        past_m = (complex(*self.off_m) / cmath.rect(-math.copysign(1.0, piece.length_m), facing_rad)).real
        if (
            self.passed_rad is None
            and self._is_late(piece, heading_rad)
            and past_m > PASSED_M
            and self.passes < MOST_PASSES
        ):
            self.passed_rad, self.passes = heading_rad, self.passes + 1
        elif past_m < -RUN_UP_M - WIDER_M * self.passes:
            self.passed_rad = None
        return self.passed_rad is not None

    def next_gait(self, trail: Trail, setup: Setup, senses: Senses | None, running: str | None) -> str:
        """That of the last piece, unless the robot must first roll onto its belly for it."""
        gait, catalogue = trail.pieces[-1].gait, setup.catalogue
        if running == RIGHTING and not self.righted:
            return RIGHTING
        if gait == running or senses is None or not catalogue.gaits[gait].needs_belly:
            return gait
        able = not catalogue.obstacle(RIGHTING, setup.settings, setup.model)
        return RIGHTING if able and tipped_over(setup.chassis, senses) else gait

    def ending(self, trail: Trail, *, without_servos: bool) -> tuple[Outcome, str] | None:
        if trail.broken:
            return "failed", f"It has lost the way back, because {trail.broken}"
        share = DOUBT_WITHOUT_SERVOS if without_servos else DOUBT
        doubt_m, astray_m = max(share * self.length_m, LEAST_DOUBT_M), math.hypot(*self.off_m)
        if astray_m > doubt_m + (ASTRAY_M + WIDER_M * self.passes if trail.pieces else ASTRAY_AT_END_M):
            trail.lose(f"it strayed from it by {astray_m:.1f} m")
            return (
                "failed",
                f"It has strayed {astray_m:.1f} m from the way that it came, by its own reckoning",
            )
        if trail.pieces:
            return None
        doubt_m += astray_m + self.unseen_m
        return (
            "done",
            f"Retraced {self.length_m:.1f} m to the start, by its own reckoning, give or take {doubt_m:.1f} m",
        )


def first_drive(command: Drive, trail: Trail, setup: Setup, senses: Senses | None) -> Drive:
    """`command`, with the gait that the way back begins with."""
    check_goals(command)
    if command.fresh or command.gait != Drive(holder="", issued_s=0).gait:
        raise InputError(
            "`retrace` chooses the gait, and `fresh` would forget the way; give it without either."
        )
    if trail.broken:
        raise RunError(
            f"The way back is not known, because {trail.broken}. "
            "`snakebot drive --gait compliant --speed -0.1` backs out by feel."
        )
    if trail.length_m + abs(trail.sample.length_m if trail.sample else 0.0) < LEAST_M:
        raise RunError(
            "There is no way to retrace: the robot has not travelled since start-up, `fresh` or `zero`."
        )
    trail.close()
    return msgspec.structs.replace(command, gait=Retracing(0.0).next_gait(trail, setup, senses, None))


def check_goals(command: Goals) -> None:
    if words := [name.partition("_")[0] for name in given(command) if name != "speed_m_s"]:
        raise InputError(f"`retrace` finds its own way, so it takes no {words[0]}.")


def is_level(setup: Setup, senses: Senses) -> bool:
    return senses.oriented and abs(setup.chassis.posed(senses.angles_rad).slope_rad(senses.up)) < LEVEL_RAD


def _body_m(gait: AnyGait) -> float:
    return float(gait.model.body.link_lengths_m.sum())


def _apart_rad(piece: Piece, heading_rad: float) -> float:
    return abs(math.remainder(piece.heading_rad - heading_rad, math.tau))


def _turned_early(trail: Trail, heading_rad: float, within_m: float) -> bool:
    """Walls that turn the robot before its reckoning expects it tell where it really is."""
    ahead = list(_ahead(trail, within_m))
    nearest = min(ahead, key=lambda piece: _apart_rad(piece, heading_rad))
    return _apart_rad(nearest, heading_rad) < CORNER_RAD / 2


def _way_back(piece: Piece) -> complex:
    return cmath.rect(-math.copysign(1.0, piece.length_m), piece.heading_rad)


def _ahead(trail: Trail, distance_m: float) -> Iterator[Piece]:
    """The pieces within this distance, short of any change of gait or direction."""
    for piece in reversed(trail.pieces):
        if not piece.is_like(trail.pieces[-1]):
            return
        yield piece
        if (distance_m := distance_m - abs(piece.length_m)) <= 0:
            return
