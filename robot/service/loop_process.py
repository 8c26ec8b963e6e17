"""The loop's process: it is handed the real clock and the devices, and asks for real-time treatment."""

import ctypes
import functools
import gc
import os
import resource
import signal
import socket
import sys
import time
from contextlib import closing, suppress

from drivers.imu.sampler import ImuSampler, sampling
from drivers.st3035.port import open_port
from robot.core.core import Core
from robot.link.direct import DirectListener
from robot.link.line import LineClosedError
from robot.service.launch import Launch
from robot.service.loop import Loop, servo_chain
from robot.service.operator import LineOperator
from robot.service.plugin_paths import located
from robot.service.torque_off import LOOP_SIGNALS
from robot.settings.configuration import naming_sources

LOCK_NOW_AND_LATER_WHEN_TOUCHED = 1 | 2 | 4  # MCL_CURRENT, MCL_FUTURE, MCL_ONFAULT


def serve(launch: Launch) -> None:
    configuration = located(launch.configuration)
    settings, imu = configuration.settings, configuration.settings.imu
    open_i2c = functools.partial(launch.devices.open_i2c, configuration)
    records = socket.socket(fileno=launch.records_fd) if launch.records_fd >= 0 else None
    operator = LineOperator(
        socket.socket(fileno=launch.commands_fd), records, DirectListener(configuration.paths.socket)
    )
    halts = {number: kind for kind, number in LOOP_SIGNALS.items()}
    for number in halts:
        signal.signal(number, lambda caught, _frame: operator.interject(halts[signal.Signals(caught)]()))
    chain = servo_chain(settings, lambda: open_port(launch.port, settings.bus.baud), time, launch.port)
    sampler = ImuSampler(open_i2c, time, imu.model, imu.address, imu.mounting_deg, 1 / imu.rate_hz)
    with naming_sources(configuration.layers), suppress(LineClosedError):
        core = Core(
            settings, time.monotonic(), estopped=launch.estopped, surfaces=configuration.calibration.frictions
        )
        become_real_time(settings.loop.priority)  # before the IMU's thread, which inherits it
        try:
            with sampling(sampler), closing(chain):
                loop = Loop(core, time, chain, sampler.collect, operator)
                while True:
                    operator.tell(loop, loop.tick())
        finally:
            operator.flush_records()


def become_real_time(priority: int) -> None:
    gc.collect()
    gc.freeze()  # later collections then look at a handful of objects
    if not priority:
        return
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
    except OSError:
        print("note: real-time priority is not allowed here; the installed service has it", file=sys.stderr)
    # Under a finite limit, locking later pages would make some allocation fail.
    if resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] == resource.RLIM_INFINITY:
        ctypes.CDLL(None).mlockall(LOCK_NOW_AND_LATER_WHEN_TOUCHED)
