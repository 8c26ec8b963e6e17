"""The client that `cmd_vel` drives. ROS has no token and repeats its commands, so each stop must outlast them."""

import math
from collections.abc import Sequence

from control.scalars import clamp
from robot.errors import InputError, RunError
from robot.link.messages import LEASE_S, Event, Status, Stop
from tools.analysis.travel import travel_bearing_rad
from tools.client.robot import Robot
from tools.client.session import SILENCE_S

COMPONENTS = tuple(f"{kind}.{axis}" for kind in ("linear", "angular") for axis in "xyz")
MOST_SPEED_M_S, MOST_TURN_DEG_S = 10.0, 180.0  # that the robot takes; it does what it can of them


class Pilot(Robot):
    """It moves only after `start`, and only velocities renew its lease. Drive it from one thread."""

    hindrance: str | None = "It has not been started"  # None while velocities are obeyed
    _gait, _along, _steers = "serpentine", "linear.x", True
    _started_s = 0.0  # on the robot's clock
    _holder = ""  # of its last drive, whose events may come after a pause

    def choose_gait(self, name: str) -> None:
        usable = {
            gait["name"]: gait
            for gait in self.gaits()
            if "speed" in gait["accepts"]
            and travel_bearing_rad(gait["name"]) is not None
            and not gait["obstacle"]
        }
        if name not in usable:
            raise InputError(
                f"cmd_vel cannot drive this robot with {name!r}; give --gait one of {', '.join(usable)}."
            )
        self._gait, self._steers = name, "heading" in usable[name]["accepts"]
        self._along = "linear.y" if travel_bearing_rad(name) else "linear.x"

    def start(self) -> None:
        """Obey velocities from now on. Nothing moves yet."""
        status = self._present_status()
        if status.halted_s is None:
            raise RunError("The robot's snakebot is too old to tell of its stops; upgrade it.")
        if unfit := _unfit(status):
            raise RunError(unfit)
        self.watch()
        if self.hindrance:
            self.hindrance, self._started_s, self._drive = None, status.time_s, None

    def obey(self, velocity: Sequence[float]) -> list[str]:
        """Take a twist's COMPONENTS, and return those that the gait cannot follow. A refusal stops the drive."""
        self.watch()
        try:
            return [] if self.hindrance else self._follow(dict(zip(COMPONENTS, velocity, strict=True)))
        except (InputError, RunError) as error:
            self.watch()  # which may know the cause behind a refusal
            self.give_up(str(error))
            return []

    def watch(self) -> None:
        """Notice a stop, a fault or a takeover. Raises RunError once the link is lost."""
        self._session.wait_for(lambda: False, 0)
        events = [event for event in self.events() if event.time_s > self._started_s]
        if self.hindrance is None and (status := self._session.status):
            halted = "It was stopped" if (status.halted_s or 0.0) > self._started_s else None
            if reason := next(filter(None, [*map(self._interruption, events), _unfit(status), halted]), None):
                self.give_up(reason)

    def give_up(self, reason: str) -> None:
        """Stop its own drive, and obey nothing until `start`."""
        self.hindrance = self.hindrance or reason.rstrip(".")
        self._stop_own_drive()

    def age_s(self, status: Status) -> float:
        return self._session.robot_time_s() - status.time_s

    def _follow(self, parts: dict[str, float]) -> list[str]:
        for name, value in parts.items():
            if not math.isfinite(value):
                raise InputError(f"cmd_vel had {value} in {name}")
        goals = {"speed_m_s": clamp(parts.pop(self._along), MOST_SPEED_M_S)}
        if not goals["speed_m_s"]:
            self._pause()
        else:
            if self._steers:
                goals["turn_deg_s"] = clamp(math.degrees(parts.pop("angular.z")), MOST_TURN_DEG_S)
            if self._drive:
                self.steer(**goals)
            else:
                self._set_off(goals)
        return [name for name, value in parts.items() if value]

    def _set_off(self, goals: dict[str, float]) -> None:
        """The robot refuses the drive after any stop that comes too late for `watch` to see."""
        issued_s = self._present_status().time_s
        self.watch()
        if not self.hindrance:
            self.drive(self._gait, issued_s=issued_s, label="cmd_vel", **goals)
            self._holder = self._own_drive().holder

    def _pause(self) -> None:
        """Hold still. This is the one stop that needs no `start` after it."""
        if drive := self._drive:
            self._session.request(Stop(holder=drive.holder))
            self._session.wait_for(drive.over.is_set, SILENCE_S)
            if not drive.ending or drive.ending.outcome != "stopped":
                raise RunError("The drive had already ended")
            self._drive = None

    def _present_status(self) -> Status:
        """`status` gives the service's latest, which may be from just before a stop that has been answered."""
        self.status()
        session, asked_s = self._session, self._session.latest_s
        if not session.wait_for(lambda: bool(session.status and session.status.time_s >= asked_s), SILENCE_S):
            raise RunError(f"The robot's loop has told nothing for {SILENCE_S:g} s.")
        assert session.status
        return session.status

    def _interruption(self, event: Event) -> str | None:
        if event.kind == "ended" and self._drive and event.holder == self._drive.holder:
            silence = f"cmd_vel was silent for {LEASE_S:g} s"
            return (
                silence if event.outcome == "expired" else f"The drive ended ({event.outcome}): {event.text}"
            )
        if event.kind == "accepted" and event.holder != self._holder:
            return "Someone else took over"
        return event.text if event.kind == "fault" else None

    def _wants_renewal(self) -> bool:
        return False


def _unfit(status: Status) -> str | None:
    return {
        "starting": "The robot is still starting.",
        "estop": "The emergency stop is latched; call `reset` first.",
        "fault": f"There is a fault. {' '.join(status.faults)}",
    }.get(status.state)
