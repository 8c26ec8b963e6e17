"""A reply says only that the robot has heard. That torque is off is for each servo to confirm."""

from collections.abc import Callable, Sequence

from robot.errors import RunError
from robot.link.messages import Status

CONFIRM_S, CONFIRM_TICKS = 0.7, 12  # both must have passed: by then the bus has named the cause
LOOK_EVERY_S, MOST_LOOKS = 0.005, 600  # for a loop that has stopped ticking
SWITCH_OFF = "If the servos have power, switch it off."


def unconfirmed(ids: Sequence[int], cause: str = "") -> RunError:
    servos = f"servo{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}"
    return RunError(
        " ".join(filter(None, [f"Torque-off was sent, but {servos} did not confirm it.", cause, SWITCH_OFF]))
    )


def confirm_torque_off(
    first: Status, look: Callable[[], Status | None], wait: Callable[[float], object]
) -> None:
    """Look until every servo has confirmed, or else raise with their ids."""
    status = first
    for _ in range(MOST_LOOKS):
        if not status.may_pull or status.drive:  # someone may have started another drive since
            return
        if status.time_s > first.time_s + CONFIRM_S and status.loop.ticks > first.loop.ticks + CONFIRM_TICKS:
            break
        wait(LOOK_EVERY_S)
        if (later := look()) is None:
            break
        status = later
    causes = [str(each) for each in status.troubles if each.severity == "fault" and each.present]
    raise unconfirmed(status.may_pull, causes[0] if causes else "")
