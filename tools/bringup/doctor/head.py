"""The IMU and the camera."""

import math
import multiprocessing
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection

from drivers.camera import CHECK_RIBBON, FRAME_PATIENCE_S, OPEN_PATIENCE_S, START_UP_FRAMES, CameraDriver
from drivers.imu.chip import GRAVITY_M_S2
from drivers.trouble import DeviceError, Fault, Trouble
from robot.settings.configuration import Configuration
from tools.bringup.doctor.check import Check
from tools.bringup.imu_access import open_imu
from tools.bringup.imu_survey import AT_REST_DEG_S
from tools.sim.devices import devices_for

CAMERA_PATIENCE_S = OPEN_PATIENCE_S + FRAME_PATIENCE_S + START_UP_FRAMES + 1  # at as little as 1 Hz

_SAMPLING_S = 1.0
_LEVEL_DEG = 20.0
_CLOSING_S = 1.0


def check_imu(configuration: Configuration, mock: bool) -> Iterator[Check]:
    settings = configuration.settings.imu
    if settings.model == "none":
        yield Check("imu", "skipped", "`imu.model` is none")
        return
    try:
        with open_imu(configuration, mock, settings.mounting_deg) as imu:
            measured = imu.measure(_SAMPLING_S)
    except DeviceError as error:
        yield Check("imu", "failed", error.trouble.seen, error.trouble.remedy)
        return
    checks = [Check("imu", "warning", trouble.seen, trouble.remedy) for trouble in measured.report.troubles]
    x, y, z = measured.acceleration_m_s2.mean
    force_g, tilt_deg = math.hypot(x, y, z) / GRAVITY_M_S2, math.degrees(math.atan2(math.hypot(x, y), z))
    if not 0.8 < force_g < 1.2:
        checks.append(
            Check("imu", "failed", f"it feels {force_g:.2f} g", "Keep the robot still; else replace it")
        )
    elif tilt_deg > _LEVEL_DEG:
        remedy = "Lay the robot on its belly. If it is, run `snakebot calibrate imu`"
        checks.append(Check("imu", "warning", f"it says that the head is {tilt_deg:.0f}° from level", remedy))
    if measured.shake_deg_s > AT_REST_DEG_S:
        seen = f"the gyro shakes by {measured.shake_deg_s:.1f}°/s, too much to measure its bias"
        checks.append(
            Check("imu", "warning", seen, "Keep the robot still. If it was, see docs/reference/imu.md")
        )
    bias = "{:.1f}, {:.1f}, {:.1f}°/s".format(*measured.rate_deg_s)
    seen = f"{settings.model}, {force_g:.2f} g, {tilt_deg:.0f}° from level, gyro bias {bias}"
    yield from checks or [Check("imu", "ok", seen)]


def check_camera(configuration: Configuration, mock: bool) -> Check:
    """In a process of its own, since nothing less gets out of a call that hangs in the camera's library."""
    camera = configuration.settings.camera
    if not camera.enabled:
        return Check("camera", "skipped", "`camera.enabled` is false")
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_try_camera, args=(configuration, mock, sender), daemon=True)
    process.start()
    sender.close()
    trouble: Trouble | None = Trouble(Fault.CAMERA_HUNG, "camera", "it stopped answering", CHECK_RIBBON)
    try:
        if receiver.poll(CAMERA_PATIENCE_S):
            trouble = receiver.recv()
            process.join(_CLOSING_S)
    except EOFError:
        trouble = Trouble(Fault.CAMERA_FAILED, "camera", "its library crashed", CHECK_RIBBON)
    finally:
        receiver.close()
        process.kill()
        process.join(_CLOSING_S)
    if trouble:
        return Check("camera", "failed", trouble.seen, trouble.remedy)
    return Check("camera", "ok", f"frames come at {camera.width_px} × {camera.height_px}")


def _try_camera(configuration: Configuration, mock: bool, sender: Connection) -> None:
    camera = configuration.settings.camera
    try:
        library = devices_for(mock).camera_importer(configuration)
    except DeviceError as error:
        sender.send(error.trouble)
        return
    size_px = camera.width_px, camera.height_px
    driver = CameraDriver(size_px, camera.rate_hz, camera.upside_down, lambda _: None, library)
    while not (driver.running or driver.trouble):
        driver.tend(encode=False)
        time.sleep(0.02)
    sender.send(driver.trouble)
    driver.close()
