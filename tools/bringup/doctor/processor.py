"""Whether this computer is fast enough for `loop.rate_hz`, found by timing the core on made-up readings."""

import math
import time
from functools import cache, partial

from drivers.imu.chip import GRAVITY_M_S2
from drivers.reports import BusReport, ImuReport, ImuSample
from drivers.st3035.plan import FEEDBACK
from drivers.st3035.protocol import OVERHEAD, wire_time_s
from drivers.st3035.registers import RATED_V
from robot.core.core import Core
from robot.core.records import Inputs
from robot.errors import InputError, RunError
from robot.link.messages import Drive
from robot.service.plugin_paths import located
from robot.settings.configuration import Configuration
from robot.settings.sections import LOWEST_IMU_HZ
from tools.bringup.doctor.check import Check

# Roughly what the rest of a tick costs, and each sample of the IMU's thread, in steps of the core at the usual rate.
# `snakebot bench loop` measures the whole.
STEPS_AROUND, STEPS_A_SAMPLE, USUAL_HZ = 1.3, 0.7, 100.0
MARGIN = 1.5  # that estimate can be a third too low, where system calls are dear
BUSY_SHARE = 0.9  # of a period, that the tick and the wait for the servos' replies may fill
LOWER_RATES_HZ = (150, 100, 75, 50, 40, 30, 25, 20, 15, 10)
TIMED_TICKS, MOST_REST_S = 60, 5.0
_LEVEL = (0.0, 0.0, 0.0), (0.0, 0.0, GRAVITY_M_S2)
# So that it need not be waited for, and nothing but its speed ends the drive.
_EASY = {"imu.model": "mpu6050", "imu.rest_s": 0.5, "safety.battery_cells": 0}


def check_processor(configuration: Configuration) -> Check:
    try:
        return _check(configuration)
    except (InputError, RunError) as error:
        return Check("processor", "warning", f"it cannot be timed: {error}".removesuffix("."), "Mend that")


def _check(configuration: Configuration) -> Check:
    settings, cost = configuration.settings, _Cost(configuration)
    rate_hz, joints = settings.loop.rate_hz, len(settings.body.joints)
    imu_hz = 0.0 if settings.imu.model == "none" else settings.imu.rate_hz
    replies_s = wire_time_s(joints * (FEEDBACK.length + OVERHEAD), settings.bus.baud)
    tick_s = cost.tick_s(rate_hz, imu_hz)
    seen = f"a tick takes about {1000 * tick_s:.1f} ms here"
    share = f"{seen}, of the {1000 / rate_hz:.3g} ms that {rate_hz:g} Hz allow"
    # Replies that fill the period by themselves are the bus's fault, and its check says so.
    allowed_s = BUSY_SHARE / rate_hz - min(replies_s, 0.5 / rate_hz)
    if MARGIN * tick_s <= allowed_s:
        return Check("processor", "ok", share)
    remedy = _remedy(cost, rate_hz, imu_hz, replies_s)
    if tick_s <= allowed_s:
        return Check("processor", "warning", f"{share}, so some may be missed", remedy)
    return Check("processor", "failed", f"{seen}, so it cannot hold {rate_hz:g} Hz", remedy)


class _Cost:
    """A slower loop's step does more chores, so it is timed anew. The rest of a tick goes by the usual step."""

    def __init__(self, configuration: Configuration) -> None:
        self._step_s = cache(partial(_step_s, configuration))
        self._usual_s = self._step_s(USUAL_HZ, USUAL_HZ)

    def tick_s(self, rate_hz: float, imu_hz: float, *, timed: bool = True) -> float:
        step_s = self._step_s(rate_hz, imu_hz or USUAL_HZ) if timed else self._usual_s
        return step_s + self._usual_s * (STEPS_AROUND + STEPS_A_SAMPLE * imu_hz / rate_hz)


def _remedy(cost: _Cost, rate_hz: float, imu_hz: float, replies_s: float) -> str:
    def fits(loop_hz: float, samples_hz: float, margin: float = MARGIN) -> bool:
        """Timing takes seconds on a slow computer, so hopeless rates are spared it."""
        ticks_s = (cost.tick_s(loop_hz, samples_hz, timed=timed) for timed in (False, True))
        return all(margin * tick_s + replies_s <= BUSY_SHARE / loop_hz for tick_s in ticks_s)

    lowest_hz, fewest_hz = LOWER_RATES_HZ[-1], min(imu_hz, LOWEST_IMU_HZ)
    fewer = f", and `imu.rate_hz` to {fewest_hz:g}" if fewest_hz < imu_hz else ""
    for lower_hz in LOWER_RATES_HZ:
        if lower_hz < rate_hz and fits(lower_hz, fewest_hz):
            return f"Set `loop.rate_hz` to {lower_hz} or less{'' if fits(lower_hz, imu_hz) else fewer}"
    if (lowest_hz < rate_hz or fewer) and fits(lowest_hz, fewest_hz, margin=1):
        return f"Use a faster computer, or try setting `loop.rate_hz` to {lowest_hz}{fewer}"
    return "Use a faster computer"


def _step_s(configuration: Configuration, rate_hz: float, imu_hz: float) -> float:
    settings = located(configuration).changed(_EASY | {"loop.rate_hz": rate_hz}).settings
    core, counts, spent_s = Core(settings, 0.0), [joint.zero for joint in settings.body.joints], []
    drive, setup = Drive(holder="doctor", issued_s=0.0, detach=True, gait="serpentine"), core.motion.setup
    if setup.catalogue.obstacle(drive.gait, settings, setup.model):
        drive.gait, drive.angles_deg = "joints", [0.0] * len(counts)
    for tick in range(1, math.ceil(MOST_REST_S * rate_hz) + TIMED_TICKS):
        inputs = _readings((tick - 1) / rate_hz, tick / rate_hz, imu_hz, counts)
        if core.state.mode == "idle":
            drive.issued_s, inputs.commands = inputs.time_s, [drive]
        began_s = time.thread_time()
        outputs = core.step(inputs)
        if outputs.aims and outputs.goal_counts:
            spent_s.append(time.thread_time() - began_s)
            counts = outputs.goal_counts
            time.sleep(0.002)  # as the loop does, which cools the caches
        if len(spent_s) > TIMED_TICKS:
            return sum(spent_s[1:]) / TIMED_TICKS  # the first sets the gait up
    raise RunError(f"the gait {drive.gait} does not run with these settings; `snakebot sim` says why")


def _readings(before_s: float, time_s: float, imu_hz: float, counts: list[int]) -> Inputs:
    """Of servos that are wherever they were sent. The IMU keeps its own rate, so a slow loop gets more samples."""
    joints = len(counts)
    bus = BusReport(
        ready=True,
        counts=list(counts),
        loads=[0.0] * joints,
        voltages_v=[RATED_V] * joints,
        temperatures_c=[20.0] * joints,
        currents_a=[0.0] * joints,
        flags=[0] * joints,
    )
    numbers = range(round(before_s * imu_hz), round(time_s * imu_hz))
    samples = [ImuSample(number / imu_hz, *_LEVEL) for number in numbers]
    return Inputs(time_s=time_s, bus=bus, imu=ImuReport(samples=samples))
