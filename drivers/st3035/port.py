"""The serial port beneath the bus."""

import errno
import os
import select
import termios
import time
from contextlib import suppress
from typing import Protocol

import serial

from drivers.st3035.protocol import wire_time_s
from drivers.trouble import DeviceError, Fault, Trouble

_READ_SIZE = 4096
_SHORTEST_NAP_S = 0.0002


class Port(Protocol):
    """Every method but `close` raises DeviceError once the adapter has gone."""

    name: str
    baud: int

    def write(self, data: bytes) -> None:
        """Queue `data` and return before it has left."""

    def read(self, size: int, deadline_s: float) -> bytes:
        """Everything that has arrived, as soon as that is `size` bytes or the deadline has come."""

    def set_baud(self, baud: int) -> None: ...

    def close(self) -> None: ...


def adapter_lost(name: str, seen: str, remedy: str = "Check the adapter's USB lead") -> DeviceError:
    return DeviceError(Trouble(Fault.ADAPTER_LOST, f"bus {name}", seen, remedy))


def adapter_missing(name: str) -> DeviceError:
    return adapter_lost(
        name,
        "there is no such port",
        "Plug the adapter in, and set `bus.port` to /dev/snakebot-bus (the name that `snakebot install` "
        "gives it) or to its name under /dev/serial/by-id. "
        "If the port appears and then vanishes, remove the package brltty",
    )


def open_port(path: str, baud: int, exclusive: bool = True) -> "SerialPort":
    """Raises DeviceError. Only a torque-off may pass `exclusive=False`, to get past a hung holder."""
    try:
        # None leaves the lock alone, where False would try to release it.
        return SerialPort(serial.Serial(path, baud, timeout=0, exclusive=exclusive or None))
    except (OSError, termios.error, ValueError) as error:
        raise _explain(path, error) from error


def _explain(path: str, error: Exception) -> DeviceError:
    code = getattr(error, "errno", None)
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        return adapter_missing(path)
    if code in (errno.EACCES, errno.EPERM):
        remedy = "Run `sudo usermod -aG dialout $USER`, then log in again"
        return adapter_lost(path, "no permission to open the port", remedy)
    if code in (errno.EAGAIN, errno.EBUSY):
        remedy = "Stop it first: `sudo systemctl stop snakebot` for the service, or Ctrl-C in `snakebot run`"
        return DeviceError(Trouble(Fault.BUS_IN_USE, f"bus {path}", "another process holds the port", remedy))
    return adapter_lost(path, f"it does not work as a serial port ({error})", "Check `bus.port`")


class SerialPort:
    """pyserial opens and configures. Bytes go straight through the descriptor, in fewer system calls."""

    def __init__(self, device: serial.Serial) -> None:
        self.name = str(device.port)
        self.baud = device.baudrate
        self._device = device
        self._descriptor = device.fileno()

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: bytes) -> None:
        try:
            written = os.write(self._descriptor, data)
        except BlockingIOError:
            written = 0
        except OSError as error:
            raise self._gone(error) from error
        if written < len(data):
            # Stale goals must not leave later, and closing would wait for them.
            with suppress(termios.error):
                self._device.reset_output_buffer()
            raise adapter_lost(self.name, "the adapter takes no more bytes", "Unplug it and plug it in again")

    def read(self, size: int, deadline_s: float) -> bytes:
        data = self._take()
        woken = False
        while len(data) < size and (left_s := deadline_s - time.monotonic()) > 0:
            if woken:
                # The rest cannot outrun the wire, so sleep through it and not wake for each USB packet.
                time.sleep(min(left_s, max(wire_time_s(size - len(data), self.baud), _SHORTEST_NAP_S)))
            else:
                select.select((self._descriptor,), (), (), left_s)
            woken = not woken
            data += self._take()
        return data

    def set_baud(self, baud: int) -> None:
        try:
            self._device.flush()
            self._device.baudrate = self.baud = baud
        except (OSError, termios.error, ValueError) as error:
            raise adapter_lost(self.name, f"it cannot be set to {baud} bit/s ({error})") from error

    def close(self) -> None:
        with suppress(OSError):
            self._device.close()

    def _take(self) -> bytes:
        try:
            return os.read(self._descriptor, _READ_SIZE)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise self._gone(error) from error

    def _gone(self, error: OSError) -> DeviceError:
        return adapter_lost(
            self.name, f"the adapter has gone ({error.strerror}); servos keep their last goal"
        )
