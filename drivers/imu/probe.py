"""Finds out which IMU is on an I2C bus, and says what is wrong when the expected one is not."""

import contextlib
import errno

from drivers.imu.bno055 import Bno055
from drivers.imu.chip import Chip, I2c, Identity
from drivers.imu.icm20948 import Icm20948
from drivers.imu.mpu6050 import Mpu6050
from drivers.trouble import Fault, Trouble

CHIPS: dict[str, type[Chip]] = {chip.model: chip for chip in (Bno055, Mpu6050, Icm20948)}
SOFTWARE_I2C = (
    "move SDA to GPIO 23 and SCL to GPIO 24, add dtoverlay=i2c-gpio,bus=3 to /boot/firmware/config.txt, "
    "set `imu.bus: 3` and reboot"
)
WIRING = "Shorten its leads, keep them from the servos' and check its supply"
STRETCHING = f"on a Pi 4 or older, give a BNO055 software I2C: {SOFTWARE_I2C}"


def probe(i2c: I2c) -> list[Identity]:
    """Every IMU that answers at a usual address. No chip is reset or set up."""
    found = []
    for address in sorted({address for chip in CHIPS.values() for address in chip.addresses}):
        with contextlib.suppress(OSError):
            kinds = [chip for chip in CHIPS.values() if address in chip.addresses]
            if identity := recognise(i2c, address, kinds):
                found.append(identity)
    return found


def recognise(i2c: I2c, address: int, kinds: list[type[Chip]]) -> Identity | None:
    """The first of these kinds that knows the chip at an address, or else the first that might."""
    guess = None
    for kind in kinds:
        identity = kind(i2c, address).identify()
        if identity and identity.known:
            return identity
        guess = guess or identity
    return guess


def missing(seen: str, remedy: str) -> Trouble:
    return Trouble(Fault.IMU_MISSING, "IMU", seen, remedy)


def explain_unopened(error: OSError) -> Trouble:
    """Why the bus itself could not be opened."""
    device = error.filename or "the I2C bus"
    match error.errno:
        case errno.ENOENT if device == "/dev/i2c-3":
            return missing(f"{device} does not exist", f"For software I2C, {SOFTWARE_I2C}")
        case errno.ENOENT:
            return missing(
                f"{device} does not exist",
                "Turn I2C on with `sudo raspi-config nonint do_i2c 0`, or set `imu.bus` to a bus in /dev/i2c-*",
            )
        case errno.EACCES:
            return missing(
                f"no permission to open {device}", "Run `sudo usermod -aG i2c $USER` and log in again"
            )
        case errno.EPERM:
            return missing(
                f"the system's policy forbids {device}, whatever your groups",
                "Pass the device to the container, or take PrivateDevices and DevicePolicy out of the unit",
            )
        case errno.ENODEV | errno.ENXIO:
            return missing(
                f"{device} is there, but no driver is behind it", "Run `sudo modprobe i2c-dev`, or reboot"
            )
        case errno.EMFILE | errno.ENFILE | errno.ENOMEM:
            return missing(f"{device} cannot be opened ({error.strerror})", "Restart the service")
    return missing(f"{device} cannot be opened ({error.strerror})", "Check `imu.bus`")


def explain_transfer(chip: Chip, error: OSError, if_unanswered: str) -> Trouble:
    """Why a read or a write failed, after the kernel's list of I2C fault codes."""
    whom = f"a {chip.model} at {chip.address:#04x}"
    match error.errno:
        case errno.EREMOTEIO | errno.ENXIO:  # from the Pi's controller, and from software I2C
            seen, remedy = f"no acknowledge from {whom}", if_unanswered
        case errno.EBUSY:
            seen = f"a driver in the kernel has claimed the address of {whom}"
            remedy = (
                "Take its dtoverlay (i2c-sensor or i2c-rtc) out of /boot/firmware/config.txt, "
                "or move the IMU to its other address"
            )
        case errno.ETIMEDOUT:
            seen = f"the bus timed out on {whom}, as when SCL is held low"
            remedy = "Look for a short or a missing pull-up on SCL, and switch the IMU off and on"
        case errno.EAGAIN:
            seen = f"the bus was lost on the way to {whom}, as when SDA is held low"
            remedy = "Look for a short on SDA or a second master, and switch the IMU off and on"
        case errno.EIO | errno.EPROTO | errno.EBADMSG:
            seen, remedy = f"a transfer with {whom} broke off", f"{WIRING}; {STRETCHING}"
        case errno.EOPNOTSUPP | errno.EINVAL | errno.ENOTTY:
            seen = f"this bus cannot make the transfers that {whom} needs"
            remedy = "Set `imu.bus` to the header's bus, which is 1, or 3 for software I2C"
        case errno.ENODEV | errno.ESHUTDOWN:
            seen, remedy = f"the bus to {whom} has gone", "Plug its adapter in again, or reboot"
        case _:
            seen, remedy = (
                f"a transfer with {whom} failed: {error.strerror}",
                "See what `sudo dmesg` says of it",
            )
    return missing(f"{seen} (errno {error.errno})", remedy)


def explain_absent(chip: Chip, trouble: Trouble) -> Trouble:
    """Add to what was seen at an address the settings that would reach an IMU that does answer."""
    for other in probe(chip.i2c):
        if (other.model, other.address) != (chip.model, chip.address):
            return missing(
                f"{trouble.seen}, but {other.part} answers at {other.address:#04x}",
                f"Set `imu.model: {other.model}` and `imu.address: {other.address:#04x}`",
            )
    return trouble
