"""The way that the robot came, as straight pieces, for `--retrace`. docs/reference/retrace.md explains it."""

import cmath
import itertools
import math

import msgspec

SAMPLE_M = 0.12
STRAIGHT_RAD = math.radians(8)  # a sample this near to the last piece's heading lengthens it
UNDOING_RAD = math.radians(45)  # and one this near, but the other way, shortens it
MOST_PIECES = 150  # each snapshot in the log holds them all
SLOWEST_M_S = 0.01


class Piece(msgspec.Struct, array_like=True):
    gait: str
    length_m: float  # less than 0 at a negative speed; 0 for a turn on the spot, which began at this heading
    heading_rad: float
    speed_m_s: float  # its size

    def is_like(self, other: "Piece") -> bool:
        return self.gait == other.gait and self.length_m * other.length_m > 0

    def join(self, other: "Piece") -> None:
        chord_m = cmath.rect(self.length_m, 0) + cmath.rect(
            other.length_m, other.heading_rad - self.heading_rad
        )
        sign = math.copysign(1.0, self.length_m)
        self.length_m, self.heading_rad = sign * abs(chord_m), self.heading_rad + cmath.phase(sign * chord_m)


class Trail(msgspec.Struct):
    pieces: list[Piece] = []
    sample: Piece | None = None  # not yet among them
    sampled_m: float = 0.0  # back and forth, over which its heading is the mean
    broken: str | None = None  # why part of the way is not known

    @property
    def length_m(self) -> float:
        return sum(abs(piece.length_m) for piece in self.pieces)

    def add(self, gait: str, moved_m: float, heading_rad: float, speed_m_s: float) -> None:
        if not moved_m or self.broken:
            return
        if self.sample and self.sample.gait != gait:
            self.close()
        sample = self.sample = self.sample or Piece(gait, 0.0, heading_rad, 0.0)
        self.sampled_m += abs(moved_m)
        sample.length_m += moved_m
        sample.heading_rad += (heading_rad - sample.heading_rad) * abs(moved_m) / self.sampled_m
        sample.speed_m_s = max(sample.speed_m_s, abs(speed_m_s), SLOWEST_M_S)
        if abs(sample.length_m) >= SAMPLE_M:
            self.close()

    def add_turn(self, gait: str, heading_rad: float) -> None:
        self.close()
        if not (self.broken or (self.pieces and self.pieces[-1].gait == gait)):
            self._append(Piece(gait, 0.0, heading_rad, 0.0))

    def close(self) -> None:
        """Put the sample among the pieces."""
        sample, self.sample, self.sampled_m = self.sample, None, 0.0
        while sample and sample.length_m:
            last = self.pieces[-1] if self.pieces and self.pieces[-1].gait == sample.gait else None
            apart_rad = abs(sample.heading_rad - last.heading_rad) if last else math.inf
            if last and last.is_like(sample) and apart_rad < STRAIGHT_RAD:
                last.join(sample)
                return
            if not last or last.is_like(sample) or apart_rad > UNDOING_RAD:
                self._append(sample)
                return
            if abs(sample.length_m) < abs(last.length_m):
                last.length_m += sample.length_m
                return
            sample.length_m += self.pieces.pop().length_m

    def turn_about(self, half_turn_rad: float) -> None:
        """Make it the same way as a robot would have gone with its other end first."""
        for piece in self.pieces:
            piece.length_m = -piece.length_m
            if piece.heading_rad:  # a pipe's pieces have none
                piece.heading_rad += half_turn_rad

    def lose(self, why: str) -> None:
        self.pieces, self.sample, self.broken = [], None, self.broken or why

    def _append(self, piece: Piece) -> None:
        self.pieces.append(piece)
        if len(self.pieces) <= MOST_PIECES:
            return
        # Join the two pieces whose corner is cut the least.
        cuts = [
            (min(abs(one.length_m), abs(other.length_m)) * abs(one.heading_rad - other.heading_rad), index)
            for index, (one, other) in enumerate(itertools.pairwise(self.pieces))
            if one.is_like(other)
        ]
        if cuts:
            index = min(cuts)[1]
            self.pieces[index].join(self.pieces.pop(index + 1))
        else:
            self.lose(f"it changed gait or direction over {MOST_PIECES} times")
