"""What a running service can say about the devices that it holds."""

import time
from collections.abc import Iterator
from contextlib import suppress

from drivers.trouble import Fault
from robot.errors import RunError
from robot.link.connection import Connection
from robot.link.messages import Status, Tune
from robot.settings.paths import Paths
from tools.bringup.doctor.check import Check
from tools.bringup.imu_access import FREE_THE_DEVICES

_START_PATIENCE_S = 10.0
_SUPPLY_FAULTS = {Fault.BATTERY_LOW, Fault.BATTERY_EMPTY, Fault.SERVO_VOLTAGE}


def check_service(paths: Paths) -> Iterator[Check]:
    try:
        status = _settled_status(paths)
    except RunError as error:
        yield Check("service", "failed", str(error).removesuffix("."), "See `journalctl -u snakebot`")
        yield Check(
            "devices", "skipped", "the service holds the bus, the IMU and the camera", FREE_THE_DEVICES
        )
        return
    if status.state == "starting":
        yield Check("service", "failed", "it does not finish starting", "See `journalctl -u snakebot`")
    else:
        yield Check("service", "ok", f"running, in the state {status.state}")
    for each in status.troubles:
        failed = each.severity == "fault" or (each.part == "camera" and each.name != Fault.PROCESS_ENDED)
        yield Check(each.name, "failed" if failed else "warning", f"{each.part}: {each.seen}", each.remedy)

    names, parts = {each.name for each in status.troubles}, {each.part for each in status.troubles}
    joints, loop = status.joints, status.loop
    if None not in joints.angles_deg:
        yield Check("chain", "ok", f"all {len(joints.ids)} servos answer the service")
        if "loop" not in parts:
            yield Check("loop rate", "ok", f"{loop.rate_hz:g} Hz, with {loop.missed_ticks} ticks missed")
    if status.battery_v is not None and not names & _SUPPLY_FAULTS:
        yield Check("voltage", "ok", f"the servos have {status.battery_v:.1f} V")
    if status.heading_deg is not None and "IMU" not in parts:
        yield Check("imu", "ok", "it gives the service a heading")
    if status.parts.get("camera", {}).get("state") == "running":
        yield Check("camera", "ok", "frames come to the service")
    seen = "echo, each servo's registers, the highest loop rate and the IMU's tilt need the devices"
    yield Check("devices", "skipped", seen, FREE_THE_DEVICES)


def service_port(paths: Paths) -> str | None:
    """It may have been started with other settings than the doctor's. None if it does not say."""
    with suppress(RunError), Connection(paths.socket) as connection:
        return str(connection.ask(Tune())["settings"]["bus.port"])
    return None


def _settled_status(paths: Paths) -> Status:
    give_up_s = time.monotonic() + _START_PATIENCE_S
    with Connection(paths.socket) as connection:
        while (status := connection.status()).state == "starting" and time.monotonic() < give_up_s:
            time.sleep(0.1)
    return status
