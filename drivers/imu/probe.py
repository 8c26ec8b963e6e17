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
    if error.errno == errno.ENOENT:
        return missing(
            f"{device} does not exist",
            "Turn I2C on with `sudo raspi-config nonint do_i2c 0`, or set `imu.bus` to a bus in /dev/i2c-*",
        )
    if error.errno in (errno.EACCES, errno.EPERM):
        return missing(f"no permission to open {device}", "Run `sudo usermod -aG i2c $USER` and log in again")
    return missing(f"{device} cannot be opened ({error.strerror})", "Check `imu.bus`")


def explain_absent(i2c: I2c, model: str, address: int, seen: str) -> Trouble:
    """Add to what was seen at an address the settings that would reach an IMU that does answer."""
    for other in probe(i2c):
        if (other.model, other.address) != (model, address):
            return missing(
                f"{seen}, but {other.part} answers at {other.address:#04x}",
                f"Set `imu.model: {other.model}` and `imu.address: {other.address:#04x}`",
            )
    return missing(seen, "Check its power, SDA and SCL, and `imu.model`, `imu.bus` and `imu.address`")
