"""Driving on without servos that have failed. docs/reference/faults.md gives the rules."""

from collections.abc import Collection, Iterable

from drivers.reports import BusReport
from drivers.trouble import Fault, Response, Trouble
from robot.core.faults import FaultBook
from robot.errors import InputError

# Faults of one servo that do no further harm once it is left limp. Heat is not among them.
EXCUSABLE = frozenset(
    {
        Fault.SERVO_SILENT,
        Fault.BROWN_OUT,
        Fault.SERVO_SETUP,
        Fault.TORQUE_STUCK,
        Fault.STALLED,
        Fault.TRACKING,
        Fault.SERVO_OVERLOAD,
        Fault.ENCODER,
    }
)
FEWEST_JOINTS = 3  # that can still make a wave


def is_excused(trouble: Trouble, without: Collection[int]) -> bool:
    return (
        trouble.name in EXCUSABLE and bool(trouble.servos) and all(each in without for each in trouble.servos)
    )


def unexcused(troubles: Iterable[Trouble], without: Collection[int]) -> list[Trouble]:
    return [trouble for trouble in troubles if not is_excused(trouble, without)]


def check_ids(without: Collection[int], ids: list[int]) -> None:
    for servo_id in without:
        if servo_id not in ids:
            raise InputError(f"There is no servo {servo_id} to leave out; the ids are {_listed(ids)}.")
    if without and len(set(ids) - set(without)) < FEWEST_JOINTS:
        raise InputError(f"That leaves under {FEWEST_JOINTS} joints, which cannot crawl.")


def offer(book: FaultBook, ids: list[int]) -> list[int]:
    """The servos without which a drive would be accepted, if they are all that is wrong."""
    faults = [*book.latched.values(), *book.at_least(Response.HOLD)]
    failed = [each for each in ids if any(each in trouble.servos for trouble in faults)]
    return [] if unexcused(faults, failed) or len(ids) - len(failed) < FEWEST_JOINTS else failed


def offer_words(without: list[int], *, retrace: bool = False) -> str:
    """A sentence to follow another, or nothing."""
    them = "it" if len(without) == 1 else "them"
    drive = "drive --retrace" if retrace else "drive"  # or taking the advice would send it further in
    return (
        f" `snakebot {drive} --without {','.join(map(str, without))}` goes on without {them}."
        if without
        else ""
    )


def reminder(without: list[int], bus: BusReport) -> Trouble:
    """One that is silent has not confirmed either."""
    powered = [each for each in without if each in bus.may_pull]
    part = f"servo{'s' * (len(without) > 1)} {_listed(without)}"
    if not powered:
        return Trouble(Fault.LEFT_OUT, part, "left out, with torque off", "Expect a slower, looser drive")
    seen = f"left out, but {_listed(powered)} did not confirm torque-off and may still be powered"
    return Trouble(
        Fault.LEFT_OUT,
        part,
        seen,
        "Keep it short: their heat is unseen, the heading is a guess, and there is no position",
    )


def _listed(ids: Iterable[int]) -> str:
    return ", ".join(map(str, ids))
