"""The whole mock robot: a world, with the servos and the IMU in it. The same seed gives the same run."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from control.body import Vector
from control.estimation.attitude import Quaternion, multiply
from drivers.clock import Clock
from drivers.imu.sampler import ImuSampler
from drivers.mock.clock import SimulatedClock
from drivers.mock.i2c import MockSmbus, SteppedSampler
from drivers.mock.st3035.figures import ServoRatings
from drivers.mock.st3035.port import SimulatedPort
from drivers.mock.st3035.wire import Wire
from robot.errors import InputError
from robot.settings.sections import Settings
from robot.settings.sim_section import SimSettings
from tools.sim import imu_part, parts
from tools.sim.faults import Injector
from tools.sim.hands import BodyHold, HeadHold, from_angles, to_angles
from tools.sim.injection import AT_START
from tools.sim.world import Truth

_IDLE_A = ServoRatings().idle_current_a
_MOVING_RAD_S = 0.02
_ROUNDING_S = 1e-9
_UPRIGHT_RAD = math.radians(5)


class Rig:
    """Nothing happens in it until something calls `catch_up`, as its ports do. Raises InputError."""

    def __init__(self, settings: Settings, sim: SimSettings, clock: Clock) -> None:
        self.world = parts.build_world(settings, sim)
        self.servos = parts.build_servos(settings, sim)
        self.wire = Wire(self.servos, sim.adapter, sim.echo, sim.seed)
        self.time_s = clock.monotonic()  # how far the world has got
        self.i2c = imu_part.build_i2c(settings, sim, self.time_s)
        self.imu_mounting_deg = imu_part.imu_mounting_deg(settings, sim)
        self.axes = [joint.axis for joint in settings.body.joints]
        self.faults = Injector(settings.body.ids, self.wire, self.i2c)
        self._settings, self._clock = settings, clock
        self._drift_rad_s = math.radians(sim.gyro_drift_deg_s)
        self._sampler: SteppedSampler | None = None
        self._grip: BodyHold | None = None
        self._to_be_righted: BodyHold | None = None  # once this grip has done its bending
        self._head = HeadHold(sim.seed)
        faults = [self.faults.parse(text) for text in sim.faults]
        self._scheduled = [fault for fault in faults if fault.time_s != AT_START]
        self.faults.schedule([fault for fault in faults if fault.time_s == AT_START], self.time_s)

    def open_port(self) -> SimulatedPort:
        """The servo bus, on the simulated clock. Raises DeviceError while the adapter is unplugged."""
        assert isinstance(self._clock, SimulatedClock)
        self.catch_up(self._clock.now_s)
        return SimulatedPort(self.wire, self._clock, self.catch_up, self._settings.bus.baud)

    def start_sampler(self) -> SteppedSampler:
        """The firmware's sampler, which runs whenever the rig catches up, as its thread would."""
        imu, own_clock = self._settings.imu, SimulatedClock(self._clock.monotonic())
        bus = MockSmbus(self.i2c, own_clock)
        sampler = ImuSampler(
            lambda: bus, own_clock, imu.model, imu.address, imu.mounting_deg, 1 / imu.rate_hz
        )
        self._sampler = SteppedSampler(sampler, own_clock, self._clock, self.catch_up)
        return self._sampler

    def catch_up(self, time_s: float) -> None:
        """Take every whole step of the world that fits before `time_s`."""
        sampler, step_s = self._sampler, self.world.step_s
        while (next_s := self.time_s + step_s) <= time_s + _ROUNDING_S:
            if sampler:
                sampler.run_until(next_s - _ROUNDING_S)
            self._step(step_s)
            self.time_s = next_s
            if next_s + _ROUNDING_S >= self.faults.next_change_s:
                self.faults.update(next_s + _ROUNDING_S)
        if sampler:
            sampler.run_until(time_s)

    def truth(self) -> Truth:
        """The world as far as it has got."""
        return self.world.truth()

    def motor_power_w(self) -> float:
        """True volts times amperes. Like the servos' own readings, it leaves out their electronics."""
        bank = self.servos
        volts = [servo.volts for servo in bank.servos if servo.powered]
        motors_a = bank.current_a - _IDLE_A * len(volts)
        return max(motors_a, 0.0) * max(volts, default=0.0)

    def head_attitude_rad(self) -> Vector:
        """Roll, pitch and yaw, with what the hands add."""
        return to_angles(multiply(self._lying(), self._head.turn))

    def head_attitude_deg(self) -> Vector:
        roll, pitch, yaw = map(math.degrees, self.head_attitude_rad())
        return roll, pitch, yaw

    def inject(self, text: str) -> None:
        """A fault as `--inject` takes it. Its time counts from now."""
        self.faults.schedule([self.faults.parse(text)], self._clock.monotonic())

    def start_schedule(self) -> None:
        """Start the clock of `sim.faults`. Only the first call counts."""
        scheduled, self._scheduled = self._scheduled, []
        self.faults.schedule(scheduled, self._clock.monotonic())

    # An owner's hands. Joints count from 1 at the head, and movements take time: see `hands_busy`.

    @property
    def hands_busy(self) -> bool:
        return self._head.is_moving or bool(self._grip and self._grip.is_moving)

    def plug(self, joints: Collection[int] | None) -> None:
        """Leave only these joints' servos on the bus, or with None all of them."""
        self._check_joints(joints or ())
        for joint, servo in enumerate(self.servos.servos, 1):
            servo.plugged = joints is None or joint in joints

    def bend(self, angles_deg: Mapping[int, float]) -> None:
        """Bend these joints and hold every joint, until `release` or until a servo's torque comes on."""
        self._check_joints(angles_deg)
        if self.servos.any_torque_on:
            raise InputError("A servo has its torque on, and no hand bends that. Run `snakebot relax` first.")
        wanted_rad = {joint - 1: math.radians(angle) for joint, angle in angles_deg.items()}
        self._grip = BodyHold(self.world.angles_rad, wanted_rad)

    def straighten(self) -> None:
        """Lay the robot straight, and on its belly."""
        self.bend(dict.fromkeys(range(1, len(self.servos.servos) + 1), 0.0))
        self._to_be_righted = self._grip
        self.hold_head()

    def hold_head(self, roll_deg: float = 0.0, pitch_deg: float = 0.0, yaw_deg: float = 0.0) -> None:
        """Turn the head from how it lies, by the right-hand rule: a pitch of -90° points the nose up."""
        self._head.take_to((math.radians(roll_deg), math.radians(pitch_deg), math.radians(yaw_deg)))

    def turn_round(self, turns: float) -> None:
        """Carry the robot round to the left. As with `hold_head`, the world does not notice."""
        self._head.carry_round(turns)

    def release(self) -> None:
        self._grip = None
        self.hold_head()

    def _check_joints(self, joints: Collection[int]) -> None:
        count = len(self.servos.servos)
        for joint in joints:
            if not 1 <= joint <= count:
                raise InputError(f"There is no joint {joint}: they count from 1 at the head to {count}.")

    def _lying(self) -> Quaternion:
        truth = self.world.truth()
        return from_angles((truth.head_roll_rad, truth.head_pitch_rad, truth.head_yaw_rad))

    def _right(self) -> None:
        self._to_be_righted = None
        if abs(self.world.truth().head_roll_rad) > _UPRIGHT_RAD:
            lay = self._lying()
            self.world.place(self.world.angles_rad.copy())
            self._head.keep_attitude(lay, self._lying())

    def _step(self, step_s: float) -> None:
        world = self.world
        motors = self.servos.advance(step_s, world.angles_rad, world.rates_rad_s)
        if self._grip and self.servos.any_torque_on:
            self._grip = None
        world.advance(self._grip.motors(step_s) if self._grip else motors)
        if self._grip and self._grip is self._to_be_righted and not self._grip.is_moving:
            self._right()
        rate, force = self._head.felt(step_s, *world.head_motion())
        if self._drift_rad_s and np.abs(world.rates_rad_s).max() > _MOVING_RAD_S:
            rate = rate[0], rate[1], rate[2] + self._drift_rad_s
        if self.i2c.chip:
            self.i2c.chip.sensor.feel(step_s, rate, force)
