"""One mock servo: what its registers do to its motor, and what its sensors put in its registers."""

import math
import struct
from random import Random

from drivers.mock.st3035.drives import Drives, Shaft
from drivers.mock.st3035.figures import AMBIENT_C, STEPS_PER_RAD, Mounting, Quirks
from drivers.mock.st3035.memory import Memory
from drivers.mock.st3035.protection import Protection
from drivers.st3035 import registers as reg
from drivers.st3035.protocol import HEAT_FLAG, to_signed
from drivers.st3035.registers import COARSE_SPEED_STEPS_S, RATED_V, STEPS_PER_TURN, Register

_POSITION_MODE, _SPEED_MODE, _PWM_MODE, _STEP_MODE = range(4)
_DAMPING = 2  # in `torque`
_NOMINAL_GAIN = 32
_MIDDLE = STEPS_PER_TURN // 2
_FAR_RAD = 1e6
_FEEDBACK = struct.Struct("<HHHBBBBBHH")

# Plain integers, since these are used for every servo on every tick.
_TORQUE, _ACCELERATION, _GOAL, _PWM = (r.address for r in (reg.TORQUE, reg.ACCELERATION, reg.GOAL, reg.PWM))
_TORQUE_LIMIT, _POSITION = reg.TORQUE_LIMIT.address, reg.POSITION.address


class MockServo:
    """Set the public attributes to inject faults. Those that act on the motor do so within 50 ms."""

    def __init__(self, index: int, mounting: Mounting, drives: Drives, quirks: Quirks) -> None:
        self.plugged = True  # to data and power; the servos behind it are not affected
        self.mute = False  # obeys, and never answers
        self.deaf = False  # neither obeys nor answers, but keeps its power and its goal
        self.jammed = False
        self.ignores_torque_off = False
        self.sync_read_broken = False  # its answers to sync reads are corrupt
        self.latched_flags = 0  # shown in every reply
        self.temperature_c = AMBIENT_C
        self.forced_v: float | None = None  # in place of what the supply gives it

        self.goal_writes = 0
        self.silent_s = 0.0  # until it has started
        self.powered = True
        self.volts = RATED_V
        self.mounting, self.ratings = mounting, drives.ratings[index]
        self.memory = Memory(mounting.id, quirks)
        self.held_write: tuple[int, bytes] | None = None
        self._live = self.memory.live
        self._protection = Protection(self.memory, quirks)
        self._index, self._drives, self._quirks = index, drives, quirks
        self._steps_per_rad = mounting.sign * STEPS_PER_RAD
        self._shown_volts, self._shown_heat = round(RATED_V * 10), round(AMBIENT_C)
        self._driving = False
        self._goal = 0
        self._turns = 0
        self._pace: tuple[int, bytearray] | None = None
        self.restart(0.0)

    @property
    def torque_on(self) -> bool:
        return self._live[_TORQUE] == 1

    @property
    def eeprom_saves(self) -> int:
        return self.memory.saves

    @property
    def flags(self) -> int:
        return self._protection.flags | self.latched_flags

    def preset(self, register: Register, value: int) -> None:
        """Give a register the value that an earlier owner, or the factory, left in it."""
        self.memory.preset(register, value)
        self._reconfigure()

    def set_multi_turn(self, turns: int = 1) -> None:
        """Turn multi-turn feedback on, as if the shaft had since been wound round."""
        self.preset(reg.PHASE, self.memory[reg.PHASE] | reg.MULTI_TURN)
        self._turns += turns
        self._reconfigure()

    def brown_out(self, silent_s: float | None = None) -> None:
        """Lose power for an instant. The servo comes back with no error bit to say so."""
        self.restart(self._quirks.reboot_s if silent_s is None else silent_s)

    def restart(self, silent_s: float) -> None:
        self.silent_s = silent_s
        self.memory.power_up()
        self._protection.notice("power_cycle")
        self.held_write = None
        self._goal = 0
        self.clear_turns()

    def restore(self) -> None:
        self.memory.restore()
        self._goal = 0
        self._reconfigure()

    def clear_turns(self) -> None:
        self._turns = -math.floor(self._unwrapped_count() / STEPS_PER_TURN)
        self._reconfigure()

    def calibrate(self, position: int = _MIDDLE) -> None:
        """Rewrite the offset so that the shaft reads `position`. The goal keeps its number."""
        offset = round(self._unwrapped_count()) + self.memory[reg.OFFSET] - position
        offset = max((offset + _MIDDLE) % STEPS_PER_TURN - _MIDDLE, 1 - _MIDDLE)
        self.memory.write(reg.OFFSET.address, reg.OFFSET.encode(offset))
        self.clear_turns()

    def read(self, address: int, length: int) -> bytearray:
        self._sense(self._drives.shafts()[self._index])
        return self._live[address : address + length]

    def write(self, address: int, data: bytes) -> None:
        live, end = self._live, address + len(data)
        if address > _TORQUE and end <= _TORQUE_LIMIT and self._driving and not self._protection.flags:
            live[address:end] = data  # the stream of goals, which changes nothing else
            if address <= _GOAL < end:
                self._take_goal()
            self._aim()
            return

        was_on = self.torque_on
        self.memory.write(address, data)
        if address <= reg.MODE.address < end:
            live[_TORQUE] = 0
        if address <= _GOAL < end:
            self._take_goal()
            self._protection.notice("goal")
            if self._quirks.goal_turns_torque_on:
                live[_TORQUE] = 1
        elif self.torque_on and not was_on and self._quirks.torque_on_reseeds_goal:
            self._goal = self.memory[reg.GOAL] = round(self._unwrapped_count()) % STEPS_PER_TURN
        if live[_TORQUE] == reg.CALIBRATE_MIDDLE:
            live[_TORQUE] = 0
            self.calibrate()
        if was_on and self.ignores_torque_off:
            live[_TORQUE] = 1
        if address <= _TORQUE < end and not self.torque_on:
            self._protection.notice("torque_off")
        self._reconfigure()

    def age(self, step_s: float, shaft: Shaft, volts: float, random: Random) -> None:
        """Everything slow: heat, the protections, and the flicker of the last digit."""
        ratings = self.ratings
        _, _, duty, current_a = shaft
        self.volts = volts
        settled_c = AMBIENT_C + ratings.stall_rise_c * (current_a / ratings.stall_current_a) ** 2
        self.temperature_c += (settled_c - self.temperature_c) * step_s / ratings.cooling_s
        self._protection.watch(step_s, duty, current_a, volts, self.temperature_c)
        self._shown_volts = min(int(volts * 10 + random.random()), 255)
        self._shown_heat = min(max(int(self.temperature_c + random.random()), 0), 255)
        self._set_output()

    def _unwrapped_count(self) -> float:
        angle_rad = self._drives.angle_rad(self._index)
        return self.mounting.straight + angle_rad * self._steps_per_rad - self.memory[reg.OFFSET]

    def _reconfigure(self) -> None:
        """Work out again all that follows from the registers."""
        memory = self.memory
        phase = memory[reg.PHASE]
        self.id = memory[reg.ID]
        self.baud = reg.BAUD_RATES[memory[reg.BAUD] % len(reg.BAUD_RATES)]
        self.return_delay_s = memory[reg.RETURN_DELAY] * 2e-6 * self._quirks.return_delay_works
        self._mode = memory[reg.MODE]
        self._multi_turn = bool(phase & reg.MULTI_TURN)
        self._speed_unit = 1 if phase & reg.FINE_SPEED else COARSE_SPEED_STEPS_S
        self._counts_per_amp = 0.0 if phase & reg.NO_CURRENT_SENSOR else 1 / reg.AMPS_PER_COUNT
        limits = memory[reg.MIN_POSITION], memory[reg.MAX_POSITION]
        self._lowest, self._highest = limits if any(limits) else (-0x7FFF, 0x7FFF)
        self._torque_share = min(memory[reg.TORQUE_LIMIT] / reg.FULL_TORQUE, 1.0)
        if not (self._multi_turn or self._driving):
            # A goal across the count's wrap is reached the long way round.
            self._turns = -math.floor((self._unwrapped_count() + 0.5) / STEPS_PER_TURN)
        self._origin = self.mounting.straight - memory[reg.OFFSET] + self._turns * STEPS_PER_TURN
        self._pace = None
        self._aim()
        self._set_output()

    def _take_goal(self) -> None:
        self.goal_writes += 1
        goal = self._live[_GOAL] | self._live[_GOAL + 1] << 8
        if goal >> 15:
            goal = to_signed(goal, 15)
        if self._mode == _STEP_MODE:
            goal += round(self._unwrapped_count()) + self._turns * STEPS_PER_TURN
        self._goal = goal

    def _aim(self) -> None:
        live, goal = self._live, self._goal
        pace = live[_ACCELERATION], live[_PWM:_TORQUE_LIMIT]
        if pace != self._pace:
            self._pace = pace
            self._set_pace()
        if self._mode in (_SPEED_MODE, _PWM_MODE):
            direction = self.memory[reg.SPEED_LIMIT if self._mode == _SPEED_MODE else reg.PWM]
            self._drives.goal_rad[self._index] = math.copysign(_FAR_RAD, direction * self._steps_per_rad)
            return
        if not self._lowest <= goal <= self._highest:
            goal = self._lowest if goal < self._lowest else self._highest
        self._drives.goal_rad[self._index] = (goal - self._origin) / self._steps_per_rad

    def _set_pace(self) -> None:
        memory, drives = self.memory, self._drives
        top_rad_s = self.ratings.top_speed_rad_s
        steps_s = abs(memory[reg.SPEED_LIMIT]) * self._speed_unit
        if self._mode == _PWM_MODE:
            speed_rad_s = top_rad_s * abs(memory[reg.PWM]) / 1000
        elif steps_s:
            speed_rad_s = max(steps_s, COARSE_SPEED_STEPS_S) / STEPS_PER_RAD
        else:
            speed_rad_s = top_rad_s * bool(
                self._mode != _SPEED_MODE and memory[reg.PHASE] & reg.ZERO_IS_TOP_SPEED
            )
        drives.speed_rad_s[self._index] = min(speed_rad_s, top_rad_s)
        counts = min(memory[reg.ACCELERATION] or math.inf, memory[reg.ACCELERATION_LIMIT] or math.inf)
        asked_rad_s2 = counts * reg.ACCELERATION_STEPS_S2 / STEPS_PER_RAD
        drives.acceleration_rad_s2[self._index] = min(asked_rad_s2, self.ratings.acceleration_rad_s2)

    def _set_output(self) -> None:
        live = self._live
        share: float | None = self._torque_share
        if self._protection.flags:
            if self._protection.tripped & HEAT_FLAG:
                live[_TORQUE] = 0
            allowed = self._protection.allowed_share()
            share = None if allowed is None else min(allowed, self._torque_share)
        if live[_TORQUE] != 1:
            share = 0.0 if live[_TORQUE] == _DAMPING and self._quirks.has_damping_mode else None
        if share and not self._driving:
            self._drives.start_from_shaft(self._index)
        self._driving = bool(share)
        gain = live[reg.GAIN_P.address] / _NOMINAL_GAIN
        self._drives.set_output(self._index, share, self.volts, gain, self.jammed)

    def _sense(self, shaft: Shaft) -> None:
        angle_rad, rate_rad_s, duty, current_a = shaft
        scale, live = self._steps_per_rad, self._live
        position = round(self._origin + angle_rad * scale)
        if not self._multi_turn:
            position %= STEPS_PER_TURN
        speed = round(rate_rad_s * scale / COARSE_SPEED_STEPS_S) * COARSE_SPEED_STEPS_S // self._speed_unit
        load = round(duty * (1000 if (scale > 0) != self._quirks.load_negative_when_rising else -1000))
        _FEEDBACK.pack_into(
            live,
            _POSITION,
            (position if position >= 0 else 0x8000 - position) & 0xFFFF,
            (speed if speed >= 0 else 0x8000 - speed) & 0xFFFF,
            load if load >= 0 else 0x400 - load,
            self._shown_volts,
            self._shown_heat,
            self.held_write is not None,
            self._protection.flags | self.latched_flags,
            self._driving and speed != 0,
            live[_GOAL] | live[_GOAL + 1] << 8,
            int(current_a * self._counts_per_amp) & 0x7FFF,
        )
