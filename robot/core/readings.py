"""The last good reading of each servo, with lost frames bridged."""

from collections.abc import Iterable, Sequence
from operator import mul
from typing import Self, TypeVar, cast

import msgspec

from drivers.reports import BusReport
from robot.core.joints import JointMap

BRIDGED_S = 0.3  # a reading older than this is no longer shown
Value = TypeVar("Value")


class Readings(msgspec.Struct):
    """For a servo that has not been heard lately, the first two hold the best guess, and the others None."""

    angles_rad: list[float]
    loads: list[float]
    heard_s: list[float | None]
    voltages_v: list[float | None]
    temperatures_c: list[float | None]
    flags: list[int | None]
    complete: bool = False  # every joint has been measured at least once
    current: bool = False  # and lately, unless it is left out
    guessed: list[int] = []  # the joints that are left out, and silent

    @classmethod
    def unknown(cls, joints: int) -> Self:
        return cls([0.0] * joints, [0.0] * joints, *([None] * joints for _ in range(4)))  # type: ignore[arg-type]

    def update(
        self,
        now_s: float,
        bus: BusReport,
        joints: JointMap,
        goal_steps_rad: list[float],
        left_out: Sequence[int] = (),
    ) -> None:
        """`goal_steps_rad` is how far each goal moved on the last tick: a joint not heard is taken to follow."""
        if None not in bus.counts and None not in bus.loads:
            self.angles_rad = joints.angles(cast("list[int]", bus.counts))
            self.loads = list(map(mul, joints.signs, bus.loads))
            self.heard_s = [now_s] * len(bus.counts)
            self.voltages_v, self.temperatures_c, self.flags = bus.voltages_v, bus.temperatures_c, bus.flags
            self.complete = self.current = True
            self.guessed = []
            return
        self.heard_s = [
            now_s if count is not None else at for count, at in zip(bus.counts, self.heard_s, strict=True)
        ]
        lately = [at is not None and now_s - at <= BRIDGED_S for at in self.heard_s]
        self.guessed = [joint for joint in left_out if not lately[joint]]
        # A limp one is towed along.
        following = [fresh or joint in left_out for joint, fresh in enumerate(lately)]
        angles_rad = joints.angles(count or 0 for count in bus.counts)
        self.angles_rad = [
            self.angles_rad[joint] + goal_steps_rad[joint] * following[joint]
            if count is None
            else angles_rad[joint]
            for joint, count in enumerate(bus.counts)
        ]
        self.loads = [
            self.loads[joint] * lately[joint] if load is None else joints.signs[joint] * load
            for joint, load in enumerate(bus.loads)
        ]
        self.voltages_v = _kept(bus.voltages_v, self.voltages_v, lately)
        self.temperatures_c = _kept(bus.temperatures_c, self.temperatures_c, lately)
        self.flags = _kept(bus.flags, self.flags, lately)
        self.complete = None not in self.heard_s
        self.current = all(following)

    def do_without(self, joints: Sequence[int]) -> None:
        """Take these joints as known, if they are the only ones never heard."""
        if all(at is not None or joint in joints for joint, at in enumerate(self.heard_s)):
            self.heard_s = [-BRIDGED_S if at is None else at for at in self.heard_s]
            self.complete = True

    def shown(self, values: Iterable[float]) -> list[float | None]:
        """`values`, with None for each servo that has not been heard lately."""
        if self.current and not self.guessed:
            return list(values)
        return [None if flags is None else value for value, flags in zip(values, self.flags, strict=True)]

    def battery_v(self) -> float | None:
        """The median, which one servo at the end of a thin lead cannot drag down."""
        known = sorted(volts for volts in self.voltages_v if volts is not None)
        return known[len(known) // 2] if known else None


def _kept(new: list[Value | None], old: list[Value | None], lately: list[bool]) -> list[Value | None]:
    return [
        (was if now is None else now) if fresh else None
        for now, was, fresh in zip(new, old, lately, strict=True)
    ]
