"""What the kernel knows of the adapter behind a port, and why that one may fail or be slow."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from drivers.trouble import Fault, Trouble

ROOT = Path("/")

_DRIVERS = {
    "ch341-uart": "a CH340",
    "cdc_acm": "a CH343 or another USB modem chip",
    "ftdi_sio": "an FTDI chip",
    "cp210x": "a CP210x",
}
_USB_IDS = {
    "1a86:7523": "a CH340",
    "1a86:55d3": "a CH343",
    "0403:6001": "an FTDI chip",
    "0403:6014": "an FTDI chip",
    "0403:6015": "an FTDI chip",
    "10c4:ea60": "a CP210x",
}
_CP2102_MOST_BAUD = 921_600
_BOOT_SETTINGS = "in /boot/firmware/config.txt, set `bus.port` to /dev/ttyAMA0, and reboot"
_FREE_THE_UART = f"Put enable_uart=1 and dtoverlay=disable-bt {_BOOT_SETTINGS}"
_PI_5_UART = f"Put dtparam=uart0=on {_BOOT_SETTINGS}"


class Cause(NamedTuple):
    seen: str
    remedy: str


class SerialAdapter:
    """Each answer is read afresh from /sys, which never waits for a disk or for the adapter."""

    def __init__(self, port: str) -> None:
        self._name = _final_name(port)
        self._device = ROOT / "sys/class/tty" / self._name / "device"

    @property
    def kind(self) -> str | None:
        if self._is_pi_uart:
            return "the Pi's own UART"
        return _DRIVERS.get(self._driver)

    @property
    def latency_timer_ms(self) -> int:
        """For how long an FTDI chip holds a short reply back. Others have no such timer."""
        return int(_text(self._device / "latency_timer") or 0)

    def obstacle(self, baud: int = 0) -> Cause | None:
        """What keeps bytes from passing soundly, though the port is there."""
        if self._name in _text(ROOT / "sys/class/tty/console/active").split() and not self._is_debug_socket:
            return Cause(
                f"{self._name} is the system's console, so its messages and login prompt go to the servos",
                "Run `sudo raspi-config nonint do_serial_cons 1`, and reboot",
            )
        if self._is_debug_socket:
            return Cause("this is a Pi 5's debug socket, and not GPIO 14 and 15", _PI_5_UART)
        if self._is_pi_uart and self._name == "ttyS0":
            return Cause("this is the Pi's mini UART, which drops bytes at speed", _FREE_THE_UART)
        if self._is_pi_uart and self._name == _final_name(ROOT / "dev/serial1"):
            return Cause(
                "this UART is wired to the Pi's Bluetooth, and not to GPIO 14 and 15", _FREE_THE_UART
            )
        if baud > _CP2102_MOST_BAUD and _text(self._device / "../../product").startswith("CP2102 "):
            return Cause(
                f"a CP2102 is made for at most {_CP2102_MOST_BAUD} bit/s",
                "Use an adapter with a CH343, a CP2102N or an FTDI chip",
            )
        return None

    def slowness(self) -> Cause | None:
        if (timer_ms := self.latency_timer_ms) > 1:
            return Cause(
                f"the FTDI chip's latency timer holds each reply back for up to {timer_ms} ms",
                f"Run `echo 1 | sudo tee /sys/class/tty/{self._name}/device/latency_timer`",
            )
        if self._driver == "ch341-uart":
            return Cause(
                "a CH340 is reported to take 3 ms for each exchange, and has no setting for that",
                "Use an adapter with a CH343, which takes under 1 ms",
            )
        return None

    def absence(self) -> Cause | None:
        """Why there is no such port, if more can be said than that nothing is plugged in."""
        if self._is_pi_uart or self._name == "serial0":
            is_pi_5 = _pi_model().startswith("Raspberry Pi 5")
            return Cause(
                "the Pi's UART is off, or serves Bluetooth", _PI_5_UART if is_pi_5 else _FREE_THE_UART
            )
        for device in sorted((ROOT / "sys/bus/usb/devices").glob("*")):
            if kind := _USB_IDS.get(f"{_text(device / 'idVendor')}:{_text(device / 'idProduct')}"):
                return _elsewhere(device, kind)
        return None

    @property
    def _driver(self) -> str:
        return _final_name(self._device / "driver")

    @property
    def _is_pi_uart(self) -> bool:
        return self._name.startswith(("ttyAMA", "ttyS")) and _pi_model().startswith("Raspberry Pi")

    @property
    def _is_debug_socket(self) -> bool:
        return self._is_pi_uart and self._name == "ttyAMA10"


def with_adapters_cause(trouble: Trouble, port: str, baud: int = 0) -> Trouble:
    """A trouble of the whole bus, with whatever in its adapter would explain it."""
    adapter = SerialAdapter(port)
    cause = adapter.slowness() if trouble.name == Fault.RATE_TOO_HIGH else adapter.obstacle(baud)
    if cause is None:
        return trouble
    otherwise = trouble.remedy[0].lower() + trouble.remedy[1:]
    return msgspec.structs.replace(
        trouble, seen=f"{trouble.seen}; {cause.seen}", remedy=f"{cause.remedy}. Failing that, {otherwise}"
    )


def _elsewhere(device: Path, kind: str) -> Cause:
    ports: list[Path] = []
    with suppress(OSError):  # it may be unplugged meanwhile
        ports = [*device.glob("*:*/ttyUSB*"), *device.glob("*:*/tty/tty*")]
    if ports:
        return Cause(
            f"{kind} is at /dev/{ports[0].name}",
            "If that is the adapter, set `bus.port` to its name under /dev/serial/by-id, "
            "or to /dev/snakebot-bus, which `snakebot install` gives a CH340 or a CH343",
        )
    return Cause(
        f"{kind} is plugged in, but the kernel gives it no port",
        "Remove the package brltty, and plug it in again. After an upgrade of the kernel, reboot",
    )


def _pi_model() -> str:
    return _text(ROOT / "sys/firmware/devicetree/base/model")


def _final_name(path: str | Path) -> str:
    return Path(os.path.realpath(path)).name


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace").strip()
    return ""
