"""What is known of each servo in the chain, and what is wrong with them."""

from collections.abc import Sequence
from dataclasses import dataclass

from drivers.st3035 import troubles
from drivers.trouble import Trouble

SILENT_S = 0.3

_FEWEST_MISSES = 3  # so that a stall of the host does not count as silence
_CONFIRM_S = 0.5
_NOISE_WINDOW_S = 2.0
_NOISY_SHARE, _QUIET_SHARE = 0.03, 0.01


@dataclass(slots=True)
class Member:
    id: int
    offset: int | None = None  # the one with which its zero was measured
    marker: int | None = None  # the torque limit that set-up gave it; None until it is set up
    phase: int = 0
    firmware: str = ""
    misses: int = 0  # in a row
    missing_since_s: float = 0.0
    recent_misses: int = 0
    silent: bool = False
    in_doubt: bool = False  # it has been out of touch, and may have restarted
    restarted: bool = False
    may_pull: bool = False  # it was given goals, or seen with torque on, and has not been seen off since
    confirmed: bool = False  # its torque has been seen to be as last commanded
    left_out: bool = False  # it is to stay limp while the others are driven
    fault: Trouble | None = None  # why it cannot be set up
    acceleration_limit: int | None = None  # a low one that could not be lifted

    @property
    def usable(self) -> bool:
        return self.marker is not None and not self.in_doubt

    def miss(self, now_s: float) -> None:
        if not self.misses:
            self.missing_since_s = now_s
        self.misses += 1

    def hear(self) -> None:
        self.misses, self.silent = 0, False

    def see_marker(self, marker: int) -> None:
        if self.marker is not None:
            self.in_doubt = False
            if marker != self.marker:
                self.marker, self.restarted, self.confirmed = None, True, False

    def see_torque(self, on: bool, wanted: bool) -> None:
        self.confirmed = on == wanted
        self.may_pull = on or wanted


class Roster:
    def __init__(self, ids: Sequence[int], bus_name: str, baud: int, period_s: float) -> None:
        self.members = [Member(servo_id) for servo_id in ids]
        self.bus_name, self.baud = bus_name, baud
        self._ids = ids
        self._period_s = period_s
        self._noise: Trouble | None = None
        self._silent: set[int] = set()
        self._silence: list[Trouble] = []
        self._window_reads = 0

    @property
    def settled(self) -> bool:
        """Nothing is in hand, so that a tick with every reply in it changes nothing here."""
        return not self._window_reads and all(
            each.usable and each.confirmed and not each.misses for each in self.members
        )

    def take_attendance(self, missing: Sequence[int], now_s: float) -> None:
        for place, member in enumerate(self.members):
            if place in missing:
                member.miss(now_s)
                member.recent_misses += member.usable
            else:
                member.hear()
        if missing or self._window_reads:
            self._window_reads += 1
            if self._window_reads * self._period_s >= _NOISE_WINDOW_S:
                self._judge_noise()

    def check_markers(self, markers: Sequence[int], missing: Sequence[int]) -> None:
        for place, marker in enumerate(markers):
            if place not in missing:
                self.members[place].see_marker(marker)

    def check_torques(self, switches: Sequence[int], missing: Sequence[int], streaming: bool) -> None:
        for place, switch in enumerate(switches):
            if place not in missing:
                member = self.members[place]
                member.see_torque(
                    bool(switch), wanted=streaming and member.marker is not None and not member.left_out
                )

    def lose_touch(self) -> None:
        self._silent, self._silence = set(), []
        for member in self.members:
            member.hear()
            member.in_doubt, member.confirmed = True, False

    def judge(self, now_s: float, relaxed_for_s: float) -> list[Trouble]:
        """Mark those that have fallen silent, and list all that is wrong."""
        found = []
        for member in self.members:
            silent_for_s = now_s - member.missing_since_s + self._period_s
            if member.misses >= _FEWEST_MISSES and silent_for_s >= SILENT_S and not member.silent:
                member.silent = member.in_doubt = True
                member.confirmed = False
                member.recent_misses = 0
            if member.restarted:
                found.append(troubles.brown_out(member.id))
            if member.fault:
                found.append(member.fault)
        if limits := {each.id: each.acceleration_limit for each in self.members if each.acceleration_limit}:
            found.append(troubles.acceleration_limited(self.bus_name, limits))

        # Garbled twins are not silent, though nothing of theirs can be read.
        silent = {each.id for each in self.members if each.silent and not each.fault}
        if silent != self._silent:  # finding the cause asks the kernel, which is too dear for every tick
            self._silent = silent
            self._silence = troubles.silence(self._ids, silent, self.bus_name, self.baud) if silent else []
        # Where the chain breaks cannot be told while some servo has neither answered nor failed to.
        if all(
            each.silent or each.fault or each.marker is not None or each.restarted for each in self.members
        ):
            found += self._silence
        if relaxed_for_s > _CONFIRM_S:
            # Servos that fell silent together have lost their power, and their torque with it.
            unpowered = silent if len(self._silence) < len(silent) else set()
            pulling = (each.id for each in self.members if each.may_pull and each.id not in unpowered)
            found += map(troubles.torque_stuck, pulling)
        versions = {each.id: each.firmware for each in self.members if each.firmware}
        if len(set(versions.values())) > 1:
            found.append(troubles.firmware_mix(self.bus_name, versions))
        if self._noise:
            found.append(self._noise)
        return found

    def _judge_noise(self) -> None:
        # A run of misses that is still going may yet turn out to be silence.
        counts = {each.id: max(each.recent_misses - each.misses, 0) for each in self.members}
        share = sum(counts.values()) / (self._window_reads * len(counts))
        if share < _QUIET_SHARE:
            self._noise = None
        elif share > _NOISY_SHARE and not self._noise:
            self._noise = troubles.bus_noisy(self.bus_name, share, max(counts, key=counts.__getitem__))
        for member in self.members:
            member.recent_misses = 0
        self._window_reads = int(self._noise is not None)
