"""Trying on one real servo each behaviour that the mock has a switch for. Nothing is saved in it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from statistics import median

import msgspec

from drivers.mock.st3035.wire import ADAPTERS
from drivers.st3035 import registers as reg
from drivers.st3035.bus import TRIES, Bus
from drivers.st3035.eeprom import require, set_until_power_off
from drivers.st3035.exchange import Exchange
from drivers.st3035.protocol import (
    HIGHEST_ID,
    OVERHEAD,
    Instruction,
    encode,
    read_request,
    wire_time_s,
    write_request,
)
from drivers.st3035.registers import STEPS_PER_DEGREE, Register
from drivers.st3035.release import release
from drivers.st3035.troubles import servo_setup, torque_stuck
from drivers.trouble import DeviceError
from robot.service.signals import uninterrupted
from robot.settings.sections import Joint
from tools.bringup.nudge import NudgeLimits, holding
from tools.bringup.scan import read_sound_table
from tools.bringup.servo_moves import Mover

TURN_DEG = 10.0
GENTLE = NudgeLimits()

_CALIBRATED = "`snakebot calibrate servos` measures it"
_NEVER_TRIED = {
    "overload_clears_by": "it would take stalling the servo",
    "heat_hysteresis_c": "it would take overheating the servo",
    "restore_needs_unlock": "it would wipe the saved settings",
    "has_damping_mode": "it takes a hand on the shaft to feel it",
    "start_s": "it takes switching the servo's power",
    "stiffness_nm_rad": "it takes a known load",
    "stall_torque_nm": "it would take stalling the servo",
    "spread_percent": "it takes more than one servo",
    **dict.fromkeys(("lag_s", "play_deg", "top_speed_deg_s", "acceleration_deg_s2"), _CALIBRATED),
}
_TIMED_READS = 41
_LONGEST_DELAY, _LONGEST_DELAY_S = 254, 508e-6  # of `return_delay`
_SETTLE_S = 0.1
_LONGEST_REBOOT_S = 10.0
_LEAST_DRIVE_V = 0.1

Finding = bool | int | float | str


class ProbeReport(msgspec.Struct):
    servo_id: int
    firmware: str
    found: dict[str, Finding] = {}  # by the key of the mock's setting
    untried: dict[str, str] = {}  # why, likewise

    def as_settings(self) -> str:
        """A settings file, with what was not tried in comments."""
        sections: dict[str, dict[str, Finding]] = {"sim": {}, "sim.servo": {}}
        for key, value in self.found.items():
            section, _, name = key.rpartition(".")
            sections[section][name] = value
        text = msgspec.yaml.encode({"sim": {**sections["sim"], "servo": sections["sim.servo"]}}).decode()
        return text + "\n".join(["# Not tried:", *(f"#   {key}: {why}" for key, why in self.untried.items())])


class Probe:
    """`before_move` may raise, to stop the servo from being driven."""

    def __init__(self, bus: Bus, joint: Joint, before_move: Callable[[], None]) -> None:
        self._bus, self._joint, self._id, self._before_move = bus, joint, joint.id, before_move
        self._table = read_sound_table(bus, joint.id)
        self._speed = reg.speed_setting(GENTLE.speed_deg_s * STEPS_PER_DEGREE, reg.PHASE.decode(self._table))
        self._report = ProbeReport(joint.id, reg.firmware_version(self._table))

    def run(self) -> ProbeReport:
        """However it ends, torque is off."""
        self._let_go()
        self._try_reboot()  # first, so that what follows finds the registers as they are saved
        require(self._bus, self._id, reg.LOCK, 1)
        self._read_identity()
        self._try_wire()
        free_id = next(each for each in range(HIGHEST_ID - 1, 0, -1) if self._bus.ping(each) is None)
        self._try_gap(free_id)
        self._try_half_frame()
        self._try_acceleration_limit()
        with uninterrupted():
            self._try_new_id(free_id)
        try:
            self._try_moving()
        finally:
            self._let_go()
        for key, reason in _NEVER_TRIED.items():
            self._skip(reason, key)
        return self._report

    def _note(self, key: str, value: Finding) -> None:
        self._report.found[f"sim.servo.{key}"] = value

    def _skip(self, reason: str, *keys: str) -> None:
        self._report.untried |= {f"sim.servo.{key}": reason for key in keys}

    def _let_go(self) -> None:
        with uninterrupted():
            if release(self._bus.port, self._bus.clock, [self._id]):
                raise DeviceError(torque_stuck(self._id))

    @contextmanager
    def _changed(self, register: Register, value: int) -> Iterator[bool]:
        """Unsaved, and put back afterwards. Gives whether the servo took it."""
        bus, old = self._bus, self._bus.read(self._id, register)
        require(bus, self._id, reg.LOCK, 1)
        try:
            yield bus.write(self._id, register, value)
        finally:
            with uninterrupted():
                set_until_power_off(bus, self._id, register, old)

    def _try_reboot(self) -> None:
        bus, clock = self._bus, self._bus.clock
        # A restart copies the greatest torque into the limit.
        marker = reg.MAX_TORQUE.decode(self._table) // 2
        with self._changed_limit(marker):
            for _ in range(TRIES):
                bus.port.write(encode(self._id, Instruction.REBOOT))
                sent_s = clock.monotonic()
                clock.sleep(_SETTLE_S)
                while not bus.try_read(self._id, reg.ID.address, 1).answered:
                    if clock.monotonic() - sent_s > _LONGEST_REBOOT_S:
                        seen = "it has not answered since it was told to restart, with its torque off"
                        remedy = "Switch it off and on, then run `snakebot servo scan`"
                        raise DeviceError(servo_setup(self._id, seen, remedy))
                silent_s = clock.monotonic() - sent_s
                if rebooted := bus.read(self._id, reg.TORQUE_LIMIT) != marker:
                    break
        self._note("can_reboot", rebooted)
        if rebooted:
            self._note("reboot_s", min(round(silent_s, 1), _LONGEST_REBOOT_S))
            self._note("locked_at_power_up", bool(bus.read(self._id, reg.LOCK)))
            self._table = read_sound_table(bus, self._id)
        else:
            self._skip("the servo does not restart when told to", "reboot_s", "locked_at_power_up")

    @contextmanager
    def _changed_limit(self, limit: int) -> Iterator[None]:
        old = self._bus.read(self._id, reg.TORQUE_LIMIT)
        try:
            require(self._bus, self._id, reg.TORQUE_LIMIT, limit)
            yield
        finally:
            with uninterrupted(), suppress(DeviceError):  # a silent servo is told of by the caller
                require(self._bus, self._id, reg.TORQUE, 0)
                require(self._bus, self._id, reg.TORQUE_LIMIT, old)

    def _read_identity(self) -> None:
        self._note("model", reg.MODEL.decode(self._table))
        if self._joint.offset is None:
            self._note("factory_offset", reg.OFFSET.decode(self._table))
        else:
            self._skip("`calibrate joints` may have changed this servo's", "factory_offset")

    def _try_wire(self) -> None:
        bus, found = self._bus, self._report.found
        with self._changed(reg.RETURN_DELAY, 0):
            prompt_s = self._round_trip_s()
        with self._changed(reg.RETURN_DELAY, _LONGEST_DELAY) as taken:
            self._note("return_delay_works", taken and self._round_trip_s() - prompt_s > _LONGEST_DELAY_S / 2)
        found["sim.echo"] = bus.echoes()
        latency_s = prompt_s - wire_time_s(2 * OVERHEAD + 3, bus.port.baud)
        forwards = bool(bus.forwarded_baud(self._id))
        alike = [name for name, each in ADAPTERS.items() if bool(each.servo_baud) == forwards]
        found["sim.adapter"] = min(alike, key=lambda name: abs(ADAPTERS[name].latency_s - latency_s))

    def _round_trip_s(self) -> float:
        reads = [self._bus.try_read(self._id, reg.ID.address, 1) for _ in range(_TIMED_READS)]
        return median(read.took_s for read in reads)

    def _try_gap(self, absent_id: int) -> None:
        def answers(*ids: int) -> bool:
            return any(self._id in self._bus.sync_read(ids, reg.ID.address, 1) for _ in range(TRIES))

        if answers(self._id):
            self._note("silent_after_gap", not answers(absent_id, self._id))
        else:
            self._skip("the servo does not answer sync reads", "silent_after_gap")

    def _try_half_frame(self) -> None:
        """The half is of a read, so that whatever completes it writes nothing."""
        bus, heard = self._bus, False
        for _ in range(TRIES):
            bus.port.write(read_request(self._id, reg.ID.address, 1)[:5])
            bus.clock.sleep(_SETTLE_S)
            heard |= bus.try_read(self._id, reg.ID.address, 1).answered
            bus.read(self._id, reg.ID)  # until it is in step again
        self._note("swallows_after_half_frame", not heard)

    def _try_acceleration_limit(self) -> None:
        try:
            limit = self._bus.read(self._id, reg.ACCELERATION_LIMIT)
        except DeviceError:
            self._skip("the servo hides register 85", "acceleration_limit", "acceleration_limit_writable")
            return
        if self._report.found["sim.servo.can_reboot"] or limit < reg.TOP_ACCELERATION:
            self._note("acceleration_limit", min(limit, reg.TOP_ACCELERATION))
        else:
            self._skip(
                "it reads 254, but the service may have lifted it since power-up", "acceleration_limit"
            )
        with self._changed(reg.ACCELERATION_LIMIT, abs(limit - 1)) as taken:
            self._note("acceleration_limit_writable", taken)

    def _try_new_id(self, free_id: int) -> None:
        """The servo is locked, so the id would last only until power-off."""
        bus, ids = self._bus, (self._id, free_id)
        require(bus, self._id, reg.LOCK, 1)
        change = Exchange(write_request(self._id, reg.ID.address, reg.ID.encode(free_id)), ids, 0)
        try:
            bus.run(change)
            changed = bus.ping(free_id) is not None
        finally:
            for _ in range(TRIES):
                bus.write_block(free_id, reg.ID.address, reg.ID.encode(self._id))
            if bus.ping(self._id) is None:
                seen = (
                    f"it has not come back from id {free_id}, which it was given unsaved, with its torque off"
                )
                raise DeviceError(servo_setup(self._id, seen, "Switch it off and on"))
        if changed and change.replies:
            self._note("new_id_acknowledges", free_id in change.replies)
        else:
            self._skip("an unsaved change of id was not taken, or not answered", "new_id_acknowledges")

    def _try_moving(self) -> None:
        bus, servo_id = self._bus, self._id
        start = bus.read(servo_id, reg.POSITION)
        # Towards straight, unless that is where the count wraps.
        turn_deg = TURN_DEG if start < self._joint.zero else -TURN_DEG
        if abs(start + turn_deg * STEPS_PER_DEGREE - 2048) > 170 * STEPS_PER_DEGREE:
            turn_deg = TURN_DEG if start < 2048 else -TURN_DEG
        self._before_move()
        with holding(bus, servo_id, self._speed, GENTLE.torque):
            mover = Mover(bus, servo_id, reg.PHASE.decode(self._table), self._before_move)
            moves = [mover.move(to_deg, GENTLE.speed_deg_s) for to_deg in (turn_deg, 0.0)]
        # One move each way, so that a steady load cancels. Each counts its drive positive the way that it went.
        drive_v = sum(float(move.drives_v.mean()) for move in moves) / 2
        if abs(drive_v) > _LEAST_DRIVE_V:
            self._note("load_negative_when_rising", drive_v < 0)
        else:
            self._skip("the servo showed no load while it moved", "load_negative_when_rising")
        self._try_stale_goal(round(turn_deg / 2 * STEPS_PER_DEGREE))

    def _try_stale_goal(self, steps: int) -> None:
        """The goal is near, and is written while the servo has no strength, in case that turns its torque on."""
        bus, servo_id = self._bus, self._id
        start = bus.read(servo_id, reg.POSITION)
        self._before_move()
        with self._changed_limit(0):
            require(bus, servo_id, reg.SPEED_LIMIT, self._speed)
            require(bus, servo_id, reg.GOAL, start + steps)
            self._note("goal_turns_torque_on", bool(bus.read(servo_id, reg.TORQUE)))
            require(bus, servo_id, reg.TORQUE, 0)
            require(bus, servo_id, reg.TORQUE_LIMIT, round(GENTLE.torque * reg.FULL_TORQUE))
            self._before_move()
            require(bus, servo_id, reg.TORQUE, 1)
            bus.clock.sleep(TURN_DEG / GENTLE.speed_deg_s + _SETTLE_S)
            self._before_move()  # after a stop, lying still would prove nothing
            moved = (bus.read(servo_id, reg.POSITION) - start) / steps
            self._note("torque_on_reseeds_goal", moved < 0.3)
