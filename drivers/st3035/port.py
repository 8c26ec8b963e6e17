"""The serial port beneath the bus."""

import errno
import os
import select
import termios
import time
from contextlib import suppress
from typing import Protocol

import serial

from drivers.st3035.adapters import SerialAdapter, with_adapters_cause
from drivers.st3035.protocol import wire_time_s
from drivers.trouble import DeviceError, Fault, Trouble

_READ_SIZE = 4096
_SHORTEST_NAP_S = 0.0002

_REPLUG = "Unplug it and plug it in again"
_KERNEL_LOG = "See what `sudo dmesg` says of it"
_USB_FAULTS = {
    **dict.fromkeys(
        (errno.EPROTO, errno.EILSEQ, errno.EOVERFLOW),
        ("its USB packets are corrupt", "Use a short USB lead with no hub, away from the servos' power"),
    ),
    **dict.fromkeys((errno.EPIPE, errno.ETIMEDOUT), ("the adapter does not answer on USB", _REPLUG)),
    errno.ENOMEM: ("the kernel is out of memory", "Close other programs, or reboot"),
}
_UNOPENED = {
    errno.EACCES: (
        "no permission to open the port",
        "Run `sudo usermod -aG dialout $USER`, then log in again",
    ),
    errno.EPERM: (
        "the system's policy forbids the port, whatever your groups",
        "Pass the device to the container, or take PrivateDevices and DevicePolicy out of the unit",
    ),
    errno.EAGAIN: (
        "another process holds the port",
        "Stop it first: `sudo systemctl stop snakebot` for the service, or Ctrl-C in `snakebot run`",
    ),
    errno.EBUSY: (
        "another process holds the port, as a terminal program or ModemManager does",
        "Close that program; `sudo snakebot doctor` names it",
    ),
    errno.EIO: ("the port is there, but its hardware does not answer", f"{_REPLUG}, or check `bus.port`"),
    **dict.fromkeys(
        (errno.ENODEV, errno.ENXIO), ("the port's name is there, but no adapter is behind it", _REPLUG)
    ),
    **dict.fromkeys(
        (errno.ENOTTY, errno.EISDIR, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG),
        ("it does not work as a serial port", "Check `bus.port`"),
    ),
    **dict.fromkeys((errno.EMFILE, errno.ENFILE), ("no more files can be opened", "Restart the service")),
}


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


def explain_missing(path: str) -> DeviceError:
    if cause := SerialAdapter(path).absence():
        return adapter_lost(path, f"there is no such port: {cause.seen}", cause.remedy)
    return adapter_missing(path)


def open_port(path: str, baud: int, exclusive: bool = True) -> "SerialPort":
    """Raises DeviceError. Only a torque-off may pass `exclusive=False`, to get past a hung holder."""
    try:
        # None leaves the lock alone, where False would try to release it.
        device = serial.Serial(path, baud, timeout=0, exclusive=exclusive or None)
    except (OSError, termios.error, ValueError) as error:
        raise _explain_unopened(path, baud, error) from error
    if SerialAdapter(path).latency_timer_ms > 1:
        with suppress(ValueError):  # then the timer is named as the cause of a slow bus
            device.set_low_latency_mode(True)
    return SerialPort(device)


def _error_number(error: BaseException | None) -> int | None:
    """pyserial puts some of the kernel's errors into words, and termios has a class of its own."""
    while error and not (error.args and isinstance(error.args[0], int)):
        error = error.__context__
    return error.args[0] if error else None


def _explain_unopened(path: str, baud: int, error: Exception) -> DeviceError:
    code = _error_number(error)
    if code == errno.ENOENT:
        return explain_missing(path)
    if code == errno.EINVAL or (isinstance(error, ValueError) and "baud" in str(error)):
        return _refused_rate(path, baud, error)
    if code is None:
        return adapter_lost(path, f"it does not work as a serial port ({error})", "Check `bus.port`")
    seen, remedy = _UNOPENED.get(code) or _USB_FAULTS.get(code) or ("it cannot be opened", _KERNEL_LOG)
    fault = Fault.BUS_IN_USE if code in (errno.EAGAIN, errno.EBUSY) else Fault.ADAPTER_LOST
    if code not in (errno.EACCES, errno.EAGAIN):  # whose own words would mislead, or add nothing
        seen += f" ({os.strerror(code)})"
    return DeviceError(with_adapters_cause(Trouble(fault, f"bus {path}", seen, remedy), path))


def _refused_rate(name: str, baud: int, error: Exception) -> DeviceError:
    remedy = "Use another `bus.baud`, or an adapter that has this rate"
    return adapter_lost(name, f"it cannot be set to {baud} bit/s ({error})", remedy)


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
            raise adapter_lost(self.name, "the adapter takes no more bytes", _REPLUG)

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
            is_refusal = isinstance(error, ValueError) or _error_number(error) == errno.EINVAL
            raise (_refused_rate(self.name, baud, error) if is_refusal else self._gone(error)) from error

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

    def _gone(self, error: Exception) -> DeviceError:
        code = _error_number(error) or errno.EIO
        seen, remedy = _USB_FAULTS.get(code, ("the adapter has gone", "Check the adapter's USB lead"))
        lost = adapter_lost(self.name, f"{seen} ({os.strerror(code)}); servos keep their last goal", remedy)
        return DeviceError(with_adapters_cause(lost.trouble, self.name))  # a login prompt hangs a port up
