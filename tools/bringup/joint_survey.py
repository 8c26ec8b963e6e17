"""Finding each joint's axis, range, zero and sign by watching the encoders while the owner bends the robot."""

from collections.abc import Sequence
from statistics import median
from typing import Literal

from drivers.st3035 import registers as reg
from drivers.st3035.bus import Bus
from drivers.st3035.registers import STEPS_PER_DEGREE, STEPS_PER_TURN
from robot.errors import RunError
from tools.bringup.owner import Gestures, Owner, bending, straightening, working

Axis = Literal["yaw", "pitch"]

STOP_MARGIN_DEG = 5.0  # a limit stays this far from the nearer stop
WIDEST_LIMIT_DEG = 160.0  # for a joint with no stops: the encoder's wrap must stay out of reach

_BENT_STEPS = 15 * STEPS_PER_DEGREE
_STILL_STEPS = 1.5 * STEPS_PER_DEGREE
_STILL_S = 0.3
_SETTLE_PATIENCE_S = 5.0
_BEND_PATIENCE_S = 300.0
_POLL_S = 0.02
_DIRECTIONS = {"yaw": "to the robot's LEFT", "pitch": "UP"}


def shortest_way(steps: float) -> float:
    """A difference of counts, whichever side of the encoder's wrap they lie on."""
    return (steps + STEPS_PER_TURN / 2) % STEPS_PER_TURN - STEPS_PER_TURN / 2


class JointSurvey:
    """Counts here run on past the wrap. Lists go from head to tail, and places count from 0."""

    def __init__(self, bus: Bus, ids: Sequence[int], owner: Owner) -> None:
        self._bus, self._ids, self._owner = bus, ids, owner
        self._counts: list[float] = list(self._read())
        self._lowest, self._highest = list(self._counts), list(self._counts)
        self.zeros = list(self._counts)

    def find_axes(self) -> list[Axis]:
        """This also takes each joint to its stops."""
        request = (
            "Keep the robot flat on its belly. Bend each joint that goes SIDEWAYS gently to both its stops, "
            "in any order. Then press Enter."
        )
        while True:
            self._ask(request, working("yaw"))
            others = self._unworked()
            if not others:
                break
            question = f"{self._name(others)} did not move. Press Enter if they go up and down, else type n."
            if not self._ask(question).startswith("n"):
                break
            request = "Bend the remaining sideways joints to both stops. Then press Enter."
        while left := self._unworked():
            request = f"{self._name(left)}: bend UP and DOWN gently to both stops. Then press Enter."
            self._ask(request, working("pitch"))
        return ["pitch" if place in others else "yaw" for place in range(len(self._ids))]

    def lay_straight(self) -> None:
        request = "Lay the robot straight and flat, along a straight edge. Let go, and press Enter."
        self._ask(request, straightening)
        self.take_zeros()

    def take_zeros(self) -> None:
        give_up_s = self._bus.clock.monotonic() + _SETTLE_PATIENCE_S
        while True:
            seen = self._watch_briefly()
            if not (moving := _moving(seen)):
                self.zeros = [median(counts) for counts in seen]
                return
            if self._bus.clock.monotonic() > give_up_s:
                raise RunError(
                    f"{self._name(moving)} will not lie still. Let go of the robot, and try again."
                )

    def find_sign(self, place: int, axis: Axis) -> Literal[1, -1]:
        """Needs no key, since the owner has both hands on the robot."""
        request = f"{self._name([place])}: bend it by 20° or more, so that the part ahead of it swings "
        self._owner.request(f"{request}{_DIRECTIONS[axis]}, and pause.", bending(place + 1, 25))
        give_up_s = self._bus.clock.monotonic() + _BEND_PATIENCE_S
        while True:
            gains = self._wait_for_bend(give_up_s)
            other = max((each for each in range(len(gains)) if each != place), key=gains.__getitem__)
            if gains[place] >= max(_BENT_STEPS, 2 * gains[other]):
                return 1 if self._counts[place] > self.zeros[place] else -1
            self._owner.tell(
                f"That bent servo {self._ids[other]}, which the settings list as joint {other + 1}. Straighten "
                f"it, and bend joint {place + 1} alone. If you did bend joint {place + 1} from the head, the "
                "servos are in another order: press Ctrl-C, and list them as they are in `body.joints`."
            )

    def find_limits_deg(self) -> list[float]:
        while True:
            ends = zip(self._lowest, self.zeros, self._highest, strict=True)
            rooms = [min(zero - lowest, highest - zero) for lowest, zero, highest in ends]
            if not (short := [place for place, room in enumerate(rooms) if room < _BENT_STEPS]):
                return [min(room // STEPS_PER_DEGREE - STOP_MARGIN_DEG, WIDEST_LIMIT_DEG) for room in rooms]
            self._ask(f"{self._name(short)} went to one side only. Bend to both stops, then press Enter.")

    def _wait_for_bend(self, give_up_s: float) -> list[float]:
        """How far each joint has been bent away from straight. Straightening one counts for nothing."""
        clock = self._bus.clock
        straightest, resting, moved_s = self._bends(), self._counts, clock.monotonic()
        while (now_s := clock.monotonic()) < give_up_s:
            self._poll()
            straightest = list(map(min, straightest, self._bends()))
            gains = [bend - least for bend, least in zip(self._bends(), straightest, strict=True)]
            if _moving(list(zip(resting, self._counts, strict=True))):
                resting, moved_s = self._counts, now_s
            elif max(gains) >= _BENT_STEPS and now_s - moved_s >= _STILL_S:
                return gains
        raise RunError(f"No joint was bent as asked within {_BEND_PATIENCE_S:g} s. Nothing was saved.")

    def _bends(self) -> list[float]:
        return [abs(count - zero) for count, zero in zip(self._counts, self.zeros, strict=True)]

    def _unworked(self) -> list[int]:
        spans = enumerate(zip(self._lowest, self._highest, strict=True))
        return [place for place, (lowest, highest) in spans if highest - lowest < _BENT_STEPS]

    def _ask(self, request: str, gestures: Gestures | None = None) -> str:
        return self._owner.ask(request, gestures, self._poll)

    def _watch_briefly(self) -> list[tuple[float, ...]]:
        """Each joint's counts over a moment."""
        end_s, rows = self._bus.clock.monotonic() + _STILL_S, [self._counts]
        while self._bus.clock.monotonic() < end_s:
            self._poll()
            rows.append(self._counts)
        return list(zip(*rows, strict=True))

    def _poll(self) -> None:
        self._owner.handle()
        self._bus.clock.sleep(_POLL_S)
        pairs = zip(self._counts, self._read(), strict=True)
        self._counts = [old + shortest_way(new - old) for old, new in pairs]
        self._lowest = list(map(min, self._lowest, self._counts))
        self._highest = list(map(max, self._highest, self._counts))

    def _read(self) -> list[int]:
        address = reg.POSITION.address
        replies = self._bus.sync_read(self._ids, address, reg.POSITION.size)
        return [
            reg.POSITION.decode(replies[each].data, address)
            if each in replies
            else self._bus.read(each, reg.POSITION)
            for each in self._ids
        ]

    def _name(self, places: Sequence[int]) -> str:
        return f"Joint{'s' * (len(places) > 1)} {', '.join(str(place + 1) for place in places)}"


def _moving(seen: list[tuple[float, ...]]) -> list[int]:
    return [place for place, counts in enumerate(seen) if max(counts) - min(counts) > _STILL_STEPS]
