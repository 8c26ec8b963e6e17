"""The `sim` section: how a simulated world really is. Here it is only checked; the firmware never acts on it."""

from typing import Annotated, Literal

from control.section import Section, about, within
from robot.settings.sections import Length, Mass
from robot.settings.sim_camera import SimCamera
from robot.settings.sim_imu import SimImu
from robot.settings.sim_scene import MOST_THINGS, Thing

MOST_FLOORS = 32


class SimBody(Section, frozen=True):
    link_length_m: (
        Annotated[Length | tuple[Length, ...], about("The true lengths; left out, `body.link_length_m`")]
        | None
    ) = None
    link_mass_kg: Annotated[Mass | tuple[Mass, ...], about("The true masses, likewise")] | None = None


class SimFloor(Section, frozen=True):
    from_x_m: Annotated[float, within(-1e3, 1e3, "This floor begins here, and lasts until the next")]
    along: Annotated[float, within(0, 1e3, "As `sim.along`")]
    across: Annotated[float, within(0, 1e3, "As `sim.across`")]


class SimServo(Section, frozen=True):
    """The switches are behaviour that nobody has confirmed on an ST3035."""

    lag_s: Annotated[float, within(0.005, 0.5, "The true lag; left out, `servo.lag_s`")] | None = None
    play_deg: Annotated[float, within(0, 10, "The true play, likewise")] | None = None
    top_speed_deg_s: Annotated[float, within(5, 2000, "The true top speed, likewise")] | None = None
    acceleration_deg_s2: Annotated[float, within(10, 1e5, "The true top acceleration, likewise")] | None = (
        None
    )
    stiffness_nm_rad: Annotated[float, within(1, 200, "The true stiffness, likewise")] | None = None
    stall_torque_nm: Annotated[float, within(0.1, 100, "The true stall torque, likewise")] | None = None
    spread_percent: Annotated[
        float, within(0, 50, "Each servo's own figures differ from the six above by up to this much")
    ] = 0.0

    goal_turns_torque_on: Annotated[bool, about("Writing a goal turns torque on")] = True
    torque_on_reseeds_goal: Annotated[bool, about("Torque-on makes the present position the goal")] = False
    silent_after_gap: Annotated[bool, about("In a sync read, nobody answers after an absent servo")] = False
    overload_clears_by: Annotated[
        Literal["goal", "torque_off", "power_cycle"], about("What clears an overload")
    ] = "goal"
    heat_hysteresis_c: Annotated[float, within(0, 40, "How far a servo that cut out must cool")] = 5.0
    acceleration_limit: Annotated[int, within(0, 254, "Register 85 as it leaves the factory")] = 254
    acceleration_limit_writable: Annotated[bool, about("Register 85 can be changed")] = True
    swallows_after_half_frame: Annotated[bool, about("Half a frame takes the next one's bytes")] = False
    return_delay_works: Annotated[bool, about("Register 7 delays replies")] = False
    locked_at_power_up: Annotated[bool, about("The EEPROM starts locked")] = True
    new_id_acknowledges: Annotated[bool, about("A change of id is acknowledged by the new id")] = True
    restore_needs_unlock: Annotated[bool, about("Restoring the parameters lasts only if unlocked")] = False
    can_reboot: Annotated[bool, about("The reboot instruction works")] = True
    has_damping_mode: Annotated[bool, about("Torque 2 brakes the shaft")] = True
    load_negative_when_rising: Annotated[bool, about("The load is negative while it drives the count up")] = (
        True
    )
    start_s: Annotated[float, within(0, 10, "Silence after power comes")] = 0.2
    reboot_s: Annotated[float, within(0, 10, "Silence after a reboot")] = 1.8
    model: Annotated[int, within(0, 65535, "The model number; the real one is unpublished")] = 0x7F09
    factory_offset: Annotated[int, within(-2047, 2047, "The position offset of a new servo")] = 0


class SimSettings(Section, frozen=True):
    world: Annotated[Literal["planar", "mujoco"], about("The physics; `--world` sets it too")] = "planar"
    seed: Annotated[int, within(0, 2**32 - 1, "Seeds the noise, the gyro's bias and the zero errors")] = 1
    friction: Annotated[
        Literal["viscous", "coulomb"], about("The planar world's ground; MuJoCo's is Coulomb")
    ] = "viscous"
    along: Annotated[float, within(0, 1e3, "Friction along a link: N·s/m if viscous, else a coefficient")] = (
        0.1
    )
    across: Annotated[float, within(0, 1e3, "Friction across a link, in the same unit")] = 1.0
    belly: Annotated[
        Literal["flat", "round", "wheels"],
        about(
            "What it lies on (MuJoCo). On wheels, `along` is rolling resistance and `across` the tyres' grip"
        ),
    ] = "flat"
    floors: Annotated[tuple[SimFloor, ...], about(f"Up to {MOST_FLOORS} other floors, further along x")] = ()
    roll_deg: Annotated[float, within(-180, 180, "It starts rolled by this much, to its right (MuJoCo)")] = (
        0.0
    )
    slope_deg: Annotated[float, within(-80, 80, "The ground rises by this much along x")] = 0.0
    channel_width_m: (
        Annotated[float, within(0.01, 5, "Distance between two walls along x (MuJoCo)")] | None
    ) = None
    channel_taper: Annotated[float, within(-0.2, 0.2, "Metres that the channel widens a metre along x")] = 0.0
    wall_friction: Annotated[float, within(0, 5, "The walls' Coulomb coefficient")] = 0.3
    scene: Annotated[
        tuple[Thing, ...] | str,
        about("A [scene](scenes.md): its things, a shipped one's name, or a file (MuJoCo)"),
    ] = ()
    gyro_drift_deg_s: Annotated[
        float, within(-10, 10, "Gyro bias that appears only while the robot moves, so rest cannot reveal it")
    ] = 0.0
    zero_error_deg: Annotated[float, within(0, 20, "Each joint's zero is wrong by up to this much")] = 1.0
    adapter: Annotated[
        Literal["waveshare", "urt1", "none", "forwarder"],
        about("Whose USB latency the bus has; `forwarder` takes 115200 bit/s to 1 Mbit/s"),
    ] = "waveshare"
    echo: Annotated[bool, about("The adapter hands back what it is sent")] = False
    battery_v: Annotated[float, within(0, 25, "A steady supply; left out, 4 V a cell, or 12 V")] | None = None
    battery_ah: Annotated[float, within(0.001, 100, "In its place, a full battery that runs down")] | None = (
        None
    )
    body: SimBody = SimBody()
    servo: SimServo = SimServo()
    imu: SimImu = SimImu()
    camera: SimCamera = SimCamera()
    from_shop: Annotated[
        bool, about("Every servo has id 1, horns are at random, some joints reversed, the IMU upside down")
    ] = False
    faults: Annotated[tuple[str, ...], about("Faults to inject, each as `--inject` takes it")] = ()

    def __post_init__(self) -> None:
        if self.battery_v is not None and self.battery_ah is not None:
            raise ValueError("give `battery_v` for a steady supply or `battery_ah` for a battery, not both")
        if len(self.floors) > MOST_FLOORS:
            raise ValueError(f"`floors` lists {len(self.floors)} floors; list at most {MOST_FLOORS}")
        if not isinstance(self.scene, str) and len(self.scene) > MOST_THINGS:
            raise ValueError(f"`scene` lists {len(self.scene)} things; list at most {MOST_THINGS}")
        if len({floor.from_x_m for floor in self.floors}) < len(self.floors):
            raise ValueError("two of `floors` begin at the same `from_x_m`")
