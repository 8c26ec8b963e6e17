"""The mock robot with the firmware's limits, estimator and guards, and no bytes between them."""

import math

from control.body import GRAVITY_M_S2, Floats
from control.estimation.estimator import ImuSample
from control.senses import Senses
from drivers.imu.mounting import apply, chip_to_head
from drivers.mock.clock import SimulatedClock
from drivers.mock.imu import SensorSetup
from drivers.reports import BusReport
from drivers.st3035 import registers as reg
from drivers.trouble import Response, Trouble
from robot.core.guards import GuardState
from robot.core.readings import Readings
from robot.core.shaping import ShapeState
from robot.core.tuning import Setup
from robot.service.loop import speed_limit_steps_s
from robot.settings.sim_section import SimSettings
from tools.sim.rig import Rig

# About what the drivers ask of each chip.
IMU_SETUP = SensorSetup(counts_per_deg_s=32.8, counts_per_g=4096, bandwidth_hz=47, rate_hz=100)
REST_S = 3.0  # over which the gyro's bias is measured


class DirectRig:
    """It begins as a drive does: rested, with torque on. Call `tick` on each tick, and `sense` now and then."""

    def __init__(self, setup: Setup, sim: SimSettings) -> None:
        settings, joints = setup.settings, setup.model.body.joint_count
        self.rig = Rig(settings, sim, SimulatedClock())
        self.energy_j = 0.0
        self._setup, self._servos = setup, self.rig.servos.servos
        self._estimate, self._readings, self._guarded = (
            setup.estimator.start(),
            Readings.unknown(joints),
            GuardState(),
        )
        self._shape = ShapeState([0.0] * joints, rejoin="new")
        self._samples: list[ImuSample] = []
        self._flags = [0] * joints
        self._to_head = chip_to_head(settings.imu.mounting_deg)
        # The driver finds this out by itself.
        self._load_sign = -1 if sim.servo.load_negative_when_rising else 1
        self._rest()
        self._switch_on()

    def tick(self, angles_rad: Floats) -> None:
        """On a bus, too, the goals go out a few milliseconds into the tick."""
        setup, rig = self._setup, self.rig
        setup.shaper.follow(self._shape, angles_rad.tolist(), self._readings.angles_rad)
        assert self._shape.goals_rad is not None
        rig.catch_up(self._time_s + rig.world.step_s)
        for place, count in enumerate(setup.joints.counts(self._shape.goals_rad)):
            servo = self._servos[place]
            self._flags[place] |= servo.flags  # a goal may clear them
            servo.write(reg.GOAL.address, count.to_bytes(reg.GOAL.size, "little"))
        self._time_s += setup.model.step_s
        rig.catch_up(self._time_s)
        self._sample_imu()
        self.energy_j += rig.motor_power_w() * setup.model.step_s

    def sense(self) -> Senses:
        readings, samples, self._samples = self._readings, self._samples, []
        readings.update(self._time_s, self._read_servos(), self._setup.joints, self._shape.steps_rad)
        temperature_c = self._chip.sensor.measure_temperature_c()
        return self._setup.estimator.step(
            self._estimate, self._time_s, readings.angles_rad, readings.loads, samples, True, temperature_c
        )

    def fault(self) -> Trouble | None:
        """One that would end a drive, by the last `sense`."""
        troubles = self._setup.guards.check(
            self._guarded, self._time_s, self._readings, self._shape.goals_rad
        )
        return next((each for each in troubles if each.name.response is not Response.WARN), None)

    def _rest(self) -> None:
        """Nothing moves, so the physics is left out."""
        assert self.rig.i2c.chip
        self._chip, step_s = self.rig.i2c.chip, self._setup.model.step_s
        self._chip.sensor.bandwidth_hz = IMU_SETUP.bandwidth_hz
        self.rig.catch_up(self.rig.time_s + 2 * step_s)
        self._chip.sensor.feel(REST_S, *self.rig.world.head_motion())
        for ticks_left in reversed(range(round(REST_S / step_s))):
            self._time_s = self.rig.time_s - ticks_left * step_s
            self._sample_imu()
        self.sense()

    def _switch_on(self) -> None:
        settings = self._setup.settings
        for servo, count in zip(
            self._servos, self._setup.joints.counts(self._readings.angles_rad), strict=True
        ):
            for register, value in (
                (reg.TORQUE_LIMIT, round(settings.servo.torque_limit * reg.FULL_TORQUE)),
                (reg.ACCELERATION, reg.TOP_ACCELERATION),
                (reg.SPEED_LIMIT, reg.speed_setting(speed_limit_steps_s(settings), servo.memory[reg.PHASE])),
                (reg.GOAL, count),
                (reg.TORQUE, 1),
            ):
                servo.write(register.address, register.encode(value))

    def _sample_imu(self) -> None:
        chip = self._chip
        counts = chip.sensor.measure(IMU_SETUP, chip.gyro_density, chip.force_density)
        rate, force = math.radians(1 / IMU_SETUP.counts_per_deg_s), GRAVITY_M_S2 / IMU_SETUP.counts_per_g
        x, y, z = apply(self._to_head, *counts[:3])
        p, q, r = apply(self._to_head, *counts[3:])
        self._samples.append(
            (self._time_s, (p * rate, q * rate, r * rate), (x * force, y * force, z * force))
        )

    def _read_servos(self) -> BusReport:
        first = reg.POSITION.address
        blocks = [bytes(servo.read(first, reg.TEMPERATURE.end - first)) for servo in self._servos]
        flags, self._flags = self._flags, [0] * len(blocks)
        return BusReport(
            ready=True,
            counts=[reg.POSITION.decode(block, first) for block in blocks],
            loads=[self._load_sign * reg.LOAD.decode(block, first) / reg.FULL_TORQUE for block in blocks],
            voltages_v=[reg.VOLTAGE.decode(block, first) / 10 for block in blocks],
            temperatures_c=[reg.TEMPERATURE.decode(block, first) for block in blocks],
            currents_a=[None] * len(blocks),
            flags=list(flags),
        )
