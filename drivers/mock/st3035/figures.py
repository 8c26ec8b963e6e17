"""What a mock servo is really like, whatever the firmware believes."""

import math
from dataclasses import dataclass
from typing import Literal

from drivers.st3035.registers import STEPS_PER_TURN

STEPS_PER_RAD = STEPS_PER_TURN / math.tau
AMBIENT_C = 25.0


@dataclass(frozen=True, slots=True)
class Mounting:
    """How one servo was built into the robot, and the id that it has saved."""

    id: int
    sign: int = 1  # -1 if the count falls as the joint's angle rises
    straight: float = 2048.0  # the encoder's count when the joint is straight


@dataclass(frozen=True, slots=True)
class ServoRatings:
    """At 12 V. Speed, torque and currents are the maker's ratings; the rest are fits to sibling servos."""

    lag_s: float = 0.04  # of the position loop, behind the trapezoid
    play_rad: float = math.radians(1.0)  # side to side, the dead band included
    stiffness_nm_rad: float = 18.0
    top_speed_rad_s: float = 4.71
    acceleration_rad_s2: float = 39.0
    stall_torque_nm: float = 3.43
    stall_current_a: float = 2.7
    idle_current_a: float = 0.032
    friction_nm: float = 0.06
    gear_damping_nm_s: float = 0.06
    inertia_kg_m2: float = 0.028
    # A guess: rated torque settles near 50 °C, and a stall reaches 70 °C in two minutes.
    stall_rise_c: float = 225.0
    cooling_s: float = 540.0


@dataclass(slots=True)
class Quirks:
    """Behaviour that nobody has confirmed on an ST3035. The firmware must work with each either way."""

    goal_turns_torque_on: bool = True
    torque_on_reseeds_goal: bool = False  # else the servo heads for whatever the goal register holds
    silent_after_gap: bool = False  # in a sync read, nobody listed behind an absent servo answers
    overload_clears_by: Literal["goal", "torque_off", "power_cycle"] = "goal"  # over-current too
    heat_hysteresis_c: float = 5.0
    acceleration_limit: int = 254  # register 85, as it leaves the factory
    acceleration_limit_writable: bool = True
    swallows_after_half_frame: bool = False  # else a pause discards the half
    return_delay_works: bool = False
    locked_at_power_up: bool = True
    new_id_acknowledges: bool = True  # else the old id answers the write that changes it
    restore_needs_unlock: bool = False
    can_reboot: bool = True
    has_damping_mode: bool = True  # torque = 2
    load_negative_when_rising: bool = True  # bit 10 is set while it drives the count up
    start_s: float = 0.2  # silence after power comes
    reboot_s: float = 1.8
    model: int = 0x7F09  # made up, since the real number is unpublished
    factory_offset: int = 0  # some new servos read 85


@dataclass(slots=True)
class Battery:
    """Lithium cells in series."""

    cells: int = 3
    capacity_ah: float = 2.2
    charge: float = 1.0  # the share that is left

    def open_circuit_v(self) -> float:
        """A long slope from 4.2 V a cell, with a knee in the last tenth."""
        charge = max(self.charge, 0.0)
        return self.cells * (3.6 + 0.6 * charge - 0.6 * math.exp(-charge / 0.05))
