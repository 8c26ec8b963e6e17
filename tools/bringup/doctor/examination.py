"""Every check in turn, each going on as far as the ones before it allow."""

from collections.abc import Iterator, Sequence

import msgspec

from drivers.trouble import DeviceError, Fault
from robot.errors import InputError
from robot.service.latch import is_latched
from robot.settings.calibration import Calibration
from robot.settings.configuration import Configuration, load
from robot.settings.last_run import locate
from robot.settings.paths import is_served
from robot.settings.sections import BusSettings, Joint, Settings
from robot.settings.sim_section import SimSettings
from tools.bringup.bus_access import open_bus, port_name
from tools.bringup.doctor import host
from tools.bringup.doctor.check import Check, from_trouble
from tools.bringup.doctor.head import check_camera, check_imu
from tools.bringup.doctor.processor import check_processor
from tools.bringup.doctor.service import check_service, service_port
from tools.bringup.doctor.servos import check_bus
from tools.sim.remote import is_serving


def examine(config: str | None, sets: Sequence[str], mock: bool) -> Iterator[Check]:
    try:
        configuration = load(config, sets)
        joints: Sequence[Joint] = configuration.settings.body.joints
        yield Check("settings", "ok", configuration.name or "the defaults")
        yield _check_calibration(configuration)
        sound = True
    except InputError as error:
        remedy = "Mend that. The checks below use the port of the last `run` or of --set, and defaults for the rest"
        yield Check("settings", "failed", str(error).removesuffix("."), remedy)
        (configuration, joints), sound = _last_known(config, sets), False
    paths = configuration.paths
    if is_latched(paths.state):
        yield Check(
            "emergency stop", "warning", "it is latched, so nothing will move", "Run `snakebot reset`"
        )
    yield host.check_clock()
    yield host.check_pi_supply()
    if sound:
        yield check_processor(configuration)

    service_runs = is_served(paths.socket)
    is_mock = mock or (service_runs and is_serving(paths))
    served_port = service_port(paths) if service_runs and not is_mock else None
    name = (served_port or port_name(configuration, is_mock)).replace("\0", "\\0")  # no path may hold one
    port, baud = host.check_port(name), configuration.settings.bus.baud
    if port.result == "ok" or not service_runs:  # the service says which port it misses
        yield port
    yield from host.check_permissions(name, paths)
    yield from host.check_thieves(name, service_runs=service_runs)
    if service_runs:
        if port.result == "ok":
            yield from host.check_adapter(name, baud)
        yield from check_service(paths)
        return

    if port.result != "ok":
        yield Check(
            "servos", "skipped", "without the port, neither echo, servos nor loop rate can be checked"
        )
    else:
        try:
            with open_bus(configuration, mock) as bus:
                yield from check_bus(bus, configuration.settings, joints)
        except DeviceError as error:
            yield from_trouble("servos", "failed", error.trouble)
            if error.trouble.name == Fault.BUS_IN_USE:
                yield Check(
                    "devices", "skipped", "whatever holds the bus may hold the IMU and the camera too"
                )
                return
        yield from host.check_adapter(name, baud)
    camera = check_camera(configuration, mock)  # it forks, so it goes before the IMU's thread
    yield from check_imu(configuration, mock)
    yield camera


def _check_calibration(configuration: Configuration) -> Check:
    saved, settings = configuration.calibration, configuration.settings
    if "body.joints" in saved.changes(settings.body):
        parts = {"joints": True, "imu": saved.imu, "servos": saved.servo, "ground": saved.surfaces}
        return Check("calibration", "ok", f"saved for {', '.join(name for name in parts if parts[name])}")
    seen = "the saved one is for other servo ids" if saved.joints else "none is saved for the joints"
    remedy = "Run `snakebot calibrate joints`, unless the settings' signs and zeros are right"
    return Check("calibration", "warning", seen, remedy)


def _last_known(config: str | None, sets: Sequence[str]) -> tuple[Configuration, list[Joint]]:
    known = locate(config, sets)
    bus = msgspec.convert({"port": known.port, "baud": known.baud}, BusSettings)
    configuration = Configuration(
        Settings(bus=bus), SimSettings(), known.paths, Calibration(), None, {}, {}, ()
    )
    return configuration, [Joint(servo_id) for servo_id in known.ids]
