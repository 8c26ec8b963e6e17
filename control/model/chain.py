"""The constants of a robot that lies flat. Points in the plane are complex numbers, x + iy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from control.body import Body, Floats

Points = NDArray[np.complex128]


@dataclass(frozen=True, eq=False)
class Chain:
    """Links, head to tail, grouped into segments: links that a pitch joint joins share one direction.

    A yaw-only robot has one link a segment. Yaw joint j is the direction of segment j less that of j + 1.
    """

    lengths_m: Floats
    masses_kg: Floats
    segment_of: NDArray[np.intp]  # for each link

    @classmethod
    def of(cls, body: Body) -> "Chain":
        segment_of = np.cumsum([0, *(axis == "yaw" for axis in body.axes)], dtype=np.intp)
        return cls(body.link_lengths_m, body.link_masses_kg, segment_of)

    @cached_property
    def segment_count(self) -> int:
        return int(self.segment_of[-1]) + 1

    @cached_property
    def mass_kg(self) -> float:
        return float(self.masses_kg.sum())

    @cached_property
    def membership(self) -> Floats:
        """Links by segments: 1 where the link is part of the segment."""
        return np.eye(self.segment_count)[self.segment_of]

    @cached_property
    def arms_m(self) -> Floats:
        """Links by segments: the link centres lie at `arms_m @ exp(iθ)` from the centre of mass [9]."""
        count = len(self.lengths_m)
        from_nose = -(np.tri(count) - np.eye(count) / 2) * self.lengths_m
        arms: Floats = (from_nose - self.masses_kg @ from_nose / self.mass_kg) @ self.membership
        return arms

    @cached_property
    def inertias_kg_m2(self) -> Floats:
        """For each segment, the sum of its links' own inertias, as slender rods."""
        return (self.masses_kg * self.lengths_m**2 / 12) @ self.membership

    @cached_property
    def coupling_kg_m2(self) -> Floats:
        """The mass matrix of the straight body: J·I + m l² V of [24], for links that may differ."""
        coupling: Floats = (self.arms_m.T * self.masses_kg) @ self.arms_m + np.diag(self.inertias_kg_m2)
        return coupling

    @cached_property
    def difference(self) -> Floats:
        """D: the yaw joints' angles are `difference @ θ`."""
        count = self.segment_count
        return np.eye(count - 1, count) - np.eye(count - 1, count, 1)

    @cached_property
    def spread(self) -> Floats:
        """The way back [45]: θ is the head's yaw plus `spread @ yaw joint angles`."""
        return -np.tri(self.segment_count, self.segment_count - 1, -1)

    @cached_property
    def link_shares(self) -> Floats:
        """Each segment's share of the links, so that `link_shares @ θ` is the mean link direction."""
        shares: Floats = self.membership.mean(axis=0)
        return shares
