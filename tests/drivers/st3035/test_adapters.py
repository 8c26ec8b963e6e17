"""Each way in which a port fails or is slow has its own words. The kernel's folders are made up here."""

import errno
import os
import termios

import pytest
import serial

from drivers.st3035 import adapters, troubles
from drivers.st3035.port import open_port
from drivers.trouble import DeviceError
from tools.bringup.doctor import host

PI_4 = {"sys/firmware/devicetree/base/model": "Raspberry Pi 4 Model B Rev 1.4\0"}
PI_5 = {"sys/firmware/devicetree/base/model": "Raspberry Pi 5 Model B Rev 1.0\0"}
CONSOLE = "sys/class/tty/console/active"
USB = "sys/bus/usb/devices/1-1"


def on_usb(name, driver, product="USB Serial"):
    port = f"{USB}/1-1:1.0/{name}"
    return {
        f"{USB}/product": product,
        f"{port}/driver": f"-> sys/drivers/{driver}",
        f"sys/class/tty/{name}/device": f"-> {port}",
    }


def ftdi(name, timer_ms):
    return on_usb(name, "ftdi_sio") | {f"{USB}/1-1:1.0/{name}/latency_timer": f"{timer_ms}\n"}


@pytest.fixture(autouse=True)
def computer(tmp_path, monkeypatch):
    """Makes these files and links, and gives the folder of devices."""

    def build(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if content.startswith("-> "):
                (tmp_path / name).symlink_to(tmp_path / content[3:])
            else:
                (tmp_path / name).write_text(content)
        return tmp_path / "dev"

    monkeypatch.setattr(adapters, "ROOT", tmp_path)
    return build


@pytest.fixture
def terminal():
    ends = os.openpty()
    yield os.ttyname(ends[1])
    for end in ends:
        os.close(end)


def said(action, *arguments):
    with pytest.raises(DeviceError) as caught:
        action(*arguments)
    return str(caught.value)


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize(
    ("files", "name", "words"),
    [
        (PI_4 | {CONSOLE: "tty1 ttyAMA0"}, "ttyAMA0", ["console", "do_serial_cons"]),
        (PI_4 | {"dev/serial0": "-> dev/ttyS0"}, "serial0", ["mini UART", "disable-bt"]),
        (PI_4 | {"dev/serial1": "-> dev/ttyAMA0"}, "ttyAMA0", ["Bluetooth", "disable-bt"]),
        (PI_5 | {"dev/serial0": "-> dev/ttyAMA10", CONSOLE: "ttyAMA10"}, "serial0", ["debug", "uart0=on"]),
        (on_usb("ttyUSB0", "cp210x", "CP2102 USB to UART Bridge"), "ttyUSB0", ["921600", "CP2102N"]),
    ],
)
def test_an_obstacle_is_named_by_the_doctor_and_beside_a_silent_bus(computer, files, name, words):
    port = str(computer(files) / name)
    (check,) = host.check_adapter(port, 1_000_000)
    silent = str(troubles.silence([1, 2], [1, 2], port, 1_000_000)[0])
    assert check.result == "warning"
    assert all(word in f"{check.seen} {check.remedy}" and word in silent for word in words)


@pytest.mark.parametrize(
    ("files", "name", "kind"),
    [
        (PI_4 | {"dev/serial1": "-> dev/ttyS0", CONSOLE: "tty1"}, "ttyAMA0", "UART"),
        (on_usb("ttyUSB0", "cp210x", "CP2102N USB to UART Bridge"), "ttyUSB0", "CP210x"),
        (on_usb("ttyUSB0", "ch341-uart"), "ttyUSB0", "CH340"),
        (on_usb("ttyACM0", "cdc_acm"), "ttyACM0", "CH343"),
        (ftdi("ttyUSB0", 1), "ttyUSB0", "FTDI"),
    ],
)
def test_a_sound_adapter_is_named_and_not_blamed(computer, files, name, kind):
    (check,) = host.check_adapter(str(computer(files) / name), 1_000_000)
    assert (check.result, kind in check.seen) == ("ok", True)


@pytest.mark.parametrize(
    ("files", "words", "result"),
    [(ftdi("ttyUSB0", 16), "up to 16 ms", "warning"), (on_usb("ttyUSB0", "ch341-uart"), "3 ms", "ok")],
)
def test_a_slow_bus_is_put_down_to_its_adapter(computer, files, words, result):
    port = str(computer(files) / "ttyUSB0")
    slow = troubles.rate_too_high(port, 100, 0.017, 40)
    assert words in slow.seen
    assert "`loop.rate_hz` to 40" in slow.remedy
    assert [check.result for check in host.check_adapter(port, 1_000_000)] == [result]


@pytest.mark.parametrize(("timer_ms", "requests"), [(16, [True]), (1, [])])
def test_opening_asks_for_a_short_latency_timer_and_bears_a_refusal(
    computer, terminal, monkeypatch, timer_ms, requests
):
    def refuse(_, wanted):
        asked.append(wanted)
        raise ValueError("Failed to update ASYNC_LOW_LATENCY flag")

    asked = []
    computer(ftdi(terminal.rpartition("/")[2], timer_ms))
    monkeypatch.setattr(serial.Serial, "set_low_latency_mode", refuse)
    open_port(terminal, 1_000_000).close()
    assert asked == requests


@pytest.mark.parametrize(
    ("files", "name", "words"),
    [
        (PI_4, "ttyAMA0", "enable_uart=1"),
        (PI_5, "ttyAMA0", "dtparam=uart0=on"),
        ({f"{USB}/idVendor": "1a86", f"{USB}/idProduct": "7523"}, "ttyUSB0", "CH340 is plugged in, but"),
        (
            {f"{USB}/idVendor": "1a86", f"{USB}/idProduct": "55d3", f"{USB}/1-1:1.0/tty/ttyACM0/dev": ""},
            "ttyUSB0",
            "a CH343 is at /dev/ttyACM0",
        ),
    ],
)
def test_a_missing_port_is_explained(computer, files, name, words):
    port = str(computer(files) / name)
    check = host.check_port(port)
    assert words in said(open_port, port, 1_000_000)
    assert words in f"{check.seen} {check.remedy}"


@pytest.mark.parametrize("step", ["open", "tcgetattr", "tcsetattr"])
@pytest.mark.parametrize(
    ("code", "words"),
    [
        (errno.EPERM, "policy"),
        (errno.EBUSY, "bus_in_use...ModemManager"),
        (errno.EIO, "hardware does not answer"),
        (errno.ENXIO, "no adapter is behind it"),
        (errno.EPROTO, "USB packets are corrupt"),
        (errno.ETIMEDOUT, "does not answer on USB"),
        (errno.EINVAL, "cannot be set to 1000000 bit/s...bus.baud"),
        (errno.EMFILE, "no more files"),
        (errno.ENOSPC, "No space left...dmesg"),
    ],
)
def test_each_error_of_opening_and_configuring_has_its_own_cause(terminal, monkeypatch, step, code, words):
    module, kind = (os, OSError) if step == "open" else (termios, termios.error)
    with monkeypatch.context() as patch:
        patch.setattr(module, step, failing(kind(code, "refused")))
        text = said(open_port, terminal, 1_000_000)
    assert all(word in text for word in words.split("..."))


def test_a_console_that_may_not_be_opened_is_not_put_down_to_the_groups_alone(computer, monkeypatch):
    port = str(computer(PI_4 | {CONSOLE: "ttyAMA0"}) / "ttyAMA0")
    monkeypatch.setattr(serial, "Serial", failing(serial.SerialException(errno.EACCES, "denied")))
    assert "system's console" in said(open_port, port, 1_000_000)


@pytest.mark.parametrize(
    ("code", "words"),
    [(errno.ENODEV, "has gone"), (errno.EPROTO, "corrupt"), (errno.EPIPE, "does not answer on USB")],
)
def test_each_error_of_a_port_in_use_has_its_own_cause(terminal, monkeypatch, code, words):
    port = open_port(terminal, 1_000_000)
    with monkeypatch.context() as patch:
        for call in ("read", "write"):
            patch.setattr(os, call, failing(OSError(code, "failed")))
        patch.setattr(termios, "tcdrain", failing(termios.error(code, "failed")))
        texts = said(port.read, 1, 0.0), said(port.write, b"0"), said(port.set_baud, 500_000)
    port.close()
    assert all(words in text for text in texts)
