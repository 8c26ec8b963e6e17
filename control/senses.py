"""What a gait is told about the robot on each tick."""

import msgspec

from control.body import Floats, Servo, Vector
from control.chores import CHORES, Chore


class Senses(msgspec.Struct, kw_only=True):
    """Measurements and estimates. Arrays hold every joint, head to tail, and must not be changed.

    Directions are counter-clockwise from heading 0 and run on past a full turn. While `oriented` is false
    there is no fresh IMU sample, and what depends on the IMU is the last known value.
    """

    time_s: float
    step_s: float  # how far to advance: one period, even after an overrun, so that nothing jumps
    angles_rad: Floats
    rates_rad_s: Floats
    loads: Floats  # drive duty from -1 to 1, positive towards a positive angle
    oriented: bool
    attitude: tuple[float, float, float, float]  # head to world: w, x, y, z
    up: Vector  # unit vector against gravity, in the head's frame
    head_yaw_rad: float
    head_yaw_rate_rad_s: float
    heading_rad: float  # the body's mean direction; the virtual chassis's under a spatial gait
    speed_m_s: float  # along the heading, from the embedded model
    position_m: tuple[float, float]  # the centre of mass, by odometry
    velocity_m_s: tuple[float, float] = (0.0, 0.0)  # of the centre of mass, from the embedded model
    force_m_s2: Vector = (0.0, 0.0, 0.0)  # the accelerometer's mean since the last tick, in the head's frame
    yielded_rad: Floats | None = None  # each angle last asked for, less the goal sent; see `Action.soft`
    # Joints, counted from 0, that `--without` leaves out, and that are silent or swing freely.
    limp: list[int] = []
    chores: frozenset[Chore] = frozenset(CHORES)  # the firmware's own slow work that is due on this tick
    chore_ticks: int = 1  # from one turn of a chore to its next

    @property
    def chore_step_s(self) -> float:
        return self.step_s * self.chore_ticks


def shaft_torques_nm(servo: Servo, senses: Senses) -> Floats:
    """Part of each duty only keeps up the joint's speed."""
    return servo.stall_torque_nm * (senses.loads - senses.rates_rad_s / servo.unloaded_rad_s)
