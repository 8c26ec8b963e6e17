"""Steer and watch the robot, on the robot or over Wi-Fi. docs/reference/python.md is the reference.

Bad arguments raise `InputError`. A refusal, a lost link or a drive cut short raises `RunError`.
"""

import contextlib
import math
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import msgspec

from robot.errors import InputError, RunError
from robot.link import messages
from robot.link.confirming import confirm_torque_off
from robot.link.connection import Connection
from robot.link.messages import LEASE_S, Event, Status
from robot.settings.configuration import load
from tools.client.live import LiveSession, Transport
from tools.client.session import SILENCE_S, OwnDrive, Session

FIX_CHECK_S = 0.25
MOST_UNCHECKED_FIXES = 25

CommandT = TypeVar("CommandT", bound=messages.Command)


class CutShort(RunError):
    """The drive ended otherwise than as `done`. `outcome` says how."""

    def __init__(self, ending: Event) -> None:
        super().__init__(f"the drive ended ({ending.outcome}): {ending.text}")
        self.ending, self.outcome = ending, ending.outcome


class Robot:
    """A connection to the running service. Its drive stops when the script ends or closes it."""

    def __init__(
        self, link: str | None = None, *, socket: Path | str | None = None, rate_hz: float = 20.0
    ) -> None:
        """Give the `link` that `snakebot status` prints, a command `socket`, or neither on the robot.

        Statuses come at `rate_hz`, from 1 up to the loop's rate.
        """
        if not 1 <= rate_hz <= 1000:
            raise InputError(f"rate_hz must be from 1 to 1000, not {rate_hz}")
        self._begin(LiveSession(_connect(link, socket)), rate_hz)

    def _begin(self, session: Session, rate_hz: float) -> None:
        self._session = session
        self._drive: OwnDrive | None = None
        self._fix_checked_s, self._unchecked_fixes = -math.inf, 0
        # A client too many may still stop the robot. Any other call will raise the same refusal.
        with contextlib.suppress(RunError):
            self._ask(messages.Subscribe, rate_hz=rate_hz)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop this script's drive, unless it is detached, and disconnect."""
        if self._drive and not self._drive.detached:
            with contextlib.suppress(RunError):  # unheard, the lease runs out instead
                self._stop_own_drive(LEASE_S)
        if self._drive:
            self._drive.over.set()
        self._session.close()

    def drive(self, gait: str = "serpentine", **goals: Any) -> None:
        """Start moving, and return at once. `goals` are the `drive` message's, such as `heading_deg`."""
        drive, session = OwnDrive(detached=bool(goals.get("detach"))), self._session
        self.status()  # a drive must show that it knows the robot's present time
        command = _build(
            messages.Drive, holder=drive.holder, gait=gait, **{"issued_s": session.latest_s} | goals
        )
        session.drives[drive.holder] = drive  # before sending, since a drive may end before its reply is read
        session.request(command)
        self._drive = drive
        session.keep_renewed(drive, self._wants_renewal)

    def steer(self, **goals: Any) -> None:
        """Change the goals of this script's drive. Once the drive is over, this raises and nothing moves."""
        drive = self._own_drive()
        try:
            self._ask(messages.Steer, holder=drive.holder, **goals)
        except RunError:
            if drive.ending and drive.ending.outcome != "done":
                raise CutShort(drive.ending) from None
            raise

    def wait(self, timeout_s: float | None = None) -> Event | None:
        """Wait for this script's drive to end. Returns its `ended` event, or None if time runs out."""
        drive = self._own_drive()
        self._session.wait_for(lambda: drive.ending is not None, timeout_s)
        if drive.ending and drive.ending.outcome != "done":
            raise CutShort(drive.ending)
        return drive.ending

    @property
    def driving(self) -> bool:
        """Whether this script's drive is under way."""
        return self._drive is not None and not self._drive.over.is_set()

    def pose(self, angles_deg: Iterable[float]) -> None:
        """Ease to a shape, head to tail, and return when the robot holds it."""
        self.drive("pose", angles_deg=list(angles_deg))
        self.wait()

    def stream(self, targets_deg: Iterable[Iterable[float]], rate_hz: float = 50.0) -> None:
        """Send each shape in turn, at this rate, and then stop. The robot's joint limits apply."""
        if not 0 < rate_hz <= 200:
            raise InputError(f"rate_hz must be above 0 and at most 200, not {rate_hz}")
        session, started = self._session, False
        due_s = session.now_s()
        try:
            for angles_deg in targets_deg:
                if started:
                    self.steer(angles_deg=list(angles_deg))
                else:
                    self.drive("joints", angles_deg=list(angles_deg))
                    started = True
                now_s = session.now_s()
                due_s = max(due_s + 1 / rate_hz, now_s)  # no burst after a stall
                session.wait_for(lambda: False, due_s - now_s)
        finally:
            if started:
                self._stop_own_drive()

    def stop(self) -> None:
        """Hold still, whoever is driving."""
        self._ask(messages.Stop)

    def relax(self) -> None:
        """Take torque off. Raises, naming them, unless all the servos confirm that."""
        self._take_torque_off(messages.Relax)

    def estop(self) -> None:
        """As `relax`, and nothing moves until `reset`."""
        self._take_torque_off(messages.Estop)

    def reset(self) -> None:
        """Clear a latched stop or fault. Nothing moves."""
        self._ask(messages.Reset)

    def zero(self) -> None:
        """Make the present heading 0."""
        self._ask(messages.Zero)

    def tune(self, settings: Mapping[str, Any] | None = None, *, reset: bool = False) -> dict[str, Any]:
        """Change settings, by dotted key, until the service restarts. Returns all those now in force."""
        return dict(self._ask(messages.Tune, settings=dict(settings or {}), reset=reset)["settings"])

    def fix(
        self,
        position_m: Iterable[float] | None = None,
        heading_deg: float | None = None,
        *,
        age_s: float = 0.0,
        link: int | None = None,
        use: bool = True,
    ) -> None:
        """Say where an outside observer saw the robot `age_s` ago. The time on the way there is allowed for.

        `link` carries the marker, with 0 the head and None the whole body. `use=False` only records the fix.
        Only some calls wait for the answer, so a fast tracker is not held to the loop's pace.
        """
        position = None if position_m is None else list(position_m)
        fix = _build(
            messages.Fix, position_m=position, heading_deg=heading_deg, age_s=age_s, link=link, use=use
        )
        fix = msgspec.structs.replace(
            fix, time_s=max(self._session.robot_time_s() - fix.age_s, 0.0), age_s=0.0
        )
        if (
            self._session.now_s() - self._fix_checked_s < FIX_CHECK_S
            and self._unchecked_fixes < MOST_UNCHECKED_FIXES
        ):
            self._session.send(fix)
            self._unchecked_fixes += 1
        else:
            self._session.request(fix)
            self._fix_checked_s, self._unchecked_fixes = self._session.now_s(), 0

    def lamp(self, level: float) -> None:
        """Set the lamp, from 0 to 1."""
        self._ask(messages.Lamp, level=level)

    def camera(self, action: Literal["still", "record", "stop"]) -> str | None:
        """Take a still, or start or stop recording. Returns the file's path on the robot, if there is one."""
        file: str | None = self._ask(messages.Camera, action=action)["file"]
        return file

    def gaits(self) -> list[dict[str, Any]]:
        """Each gait's `name`, `summary`, the goals that it `accepts`, and any `obstacle` on this body."""
        return list(self._ask(messages.Gaits)["gaits"])

    def status(self) -> Status:
        """The robot as it is now."""
        self._ask(messages.Ask)
        assert self._session.status is not None  # it came ahead of the reply
        return self._session.status

    def telemetry(self, duration_s: float | None = None, *, backlog: int = 1) -> Iterator[Status]:
        """Statuses as they come, for ever or for a time. A slow reader gets only the newest `backlog`."""
        if backlog < 1:
            raise InputError(f"backlog must be at least 1, not {backlog}")
        key, feed = object(), deque[Status](maxlen=backlog)
        end_s = None if duration_s is None else self._session.now_s() + duration_s
        with self._session.changed:
            self._session.feeds[key] = feed
        try:
            while (left_s := None if end_s is None else end_s - self._session.now_s()) is None or left_s > 0:
                if not self._session.wait_for(lambda: bool(feed), left_s):
                    return
                yield feed.popleft()
        finally:
            with self._session.changed:
                del self._session.feeds[key]

    def events(self) -> list[Event]:
        """The events since the last call, oldest first. The last 1000 are kept."""
        with self._session.changed:
            events = list(self._session.events)
            self._session.events.clear()
        return events

    def _take_torque_off(self, kind: type[messages.Command]) -> None:
        """It asks for statuses, since one client too many may stop the robot but may not subscribe."""
        self._ask(kind)
        confirm_torque_off(self.status(), self.status, partial(self._session.wait_for, lambda: False))

    def _ask(self, kind: type[messages.Command], **fields: Any) -> dict[str, Any]:
        return self._session.request(_build(kind, **fields)).data

    def _own_drive(self) -> OwnDrive:
        if self._drive is None:
            raise RunError("this script has started no drive; call `drive` first")
        return self._drive

    def _stop_own_drive(self, timeout_s: float = SILENCE_S) -> None:
        if self._drive and self.driving:
            self._drive.over.set()
            self._session.request(messages.Stop(holder=self._drive.holder), timeout_s)

    def _wants_renewal(self) -> bool:
        return True


def _connect(link: str | None, socket: Path | str | None) -> Transport:
    if link is None:
        return Connection(Path(socket or load(os.environ.get("SNAKEBOT_CONFIG")).paths.socket))
    if socket is not None:
        raise InputError("give either a link or a socket, not both")
    from tools.client.remote import RemoteConnection  # scripts on the robot start quicker without it

    return RemoteConnection(link)


def _build(kind: type[CommandT], **fields: Any) -> CommandT:
    """Checked here, since JSON would turn NaN into null, which means "no goal"."""
    try:
        return msgspec.convert(plain(fields), kind)
    except msgspec.ValidationError as error:
        raise InputError(f"bad {kind.__name__.lower()}: {error}") from None


def plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """Without numpy's arrays and numbers, and without paths."""
    return dict(msgspec.to_builtins(dict(values), enc_hook=_from_numpy))


def _from_numpy(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if not hasattr(value, "tolist"):
        raise InputError(f"a {type(value).__name__} cannot be sent to the robot; give numbers, text or lists")
    return value.tolist()
