"""What every simulated world offers. The firmware sees none of it but through bytes and registers."""

from dataclasses import dataclass
from typing import Protocol

from control.body import Floats, Vector
from drivers.mock.mechanics import Motors


@dataclass(slots=True)
class Truth:
    """How the robot really lies. The ground is the x, y plane, and the robot starts along x."""

    centre_m: tuple[float, float]  # of mass, from where it started
    heading_rad: float  # the mean link direction, running on past a full turn
    head_yaw_rad: float  # runs on too
    angles_rad: Floats
    torques_nm: Floats  # at the shafts
    head_roll_rad: float = 0.0  # the head's attitude is Rz(yaw) Ry(pitch) Rx(roll)
    head_pitch_rad: float = 0.0
    nose_m: Vector | None = None  # in a world that has heights


class World(Protocol):
    """Made by `World(body, sim_settings)`, lying straight and at rest. Angles have the firmware's signs."""

    step_s: float
    angles_rad: Floats
    rates_rad_s: Floats

    def advance(self, motors: Motors) -> None:
        """Move on by `step_s`. `motors.target_rad` holds joint angles."""

    def place(self, angles_rad: Floats) -> None:
        """Lay the robot on its belly in this shape, at rest, keeping its centre and its mean direction."""

    def head_motion(self) -> tuple[Vector, Vector]:
        """The head's angular velocity and specific force in its own frame: what a perfect IMU reads."""

    def nose_m(self) -> Vector: ...

    def truth(self) -> Truth: ...
