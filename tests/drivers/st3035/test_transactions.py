"""The port, single transactions, saving, and the stand-alone torque-off."""

import errno
import os
import subprocess
import sys
import time

import pytest
import serial

from drivers.mock.st3035.endpoint import SerialEndpoint
from drivers.mock.st3035.figures import Mounting
from drivers.st3035 import registers as reg
from drivers.st3035.eeprom import save, set_until_power_off
from drivers.st3035.port import open_port
from drivers.st3035.protocol import VOLTAGE_FLAG
from drivers.st3035.release import broadcast_torque_off, release
from drivers.trouble import DeviceError
from tests.support.service import wait_for
from tests.support.servo_bench import Bench


@pytest.fixture
def terminal():
    far, near = os.openpty()
    with os.fdopen(far, "r+b", buffering=0) as far_end, os.fdopen(near, "rb"):
        yield far_end, os.ttyname(near)


def refusal(path):
    with pytest.raises(DeviceError) as caught:
        open_port(str(path), 1_000_000)
    return str(caught.value)


def test_a_port_that_cannot_be_opened_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr("drivers.st3035.adapters.ROOT", tmp_path)  # whatever is plugged in here
    assert "brltty" in refusal(tmp_path / "ttyUSB0")
    (tmp_path / "notes").write_text("text")
    assert "does not work as a serial port" in refusal(tmp_path / "notes")

    def denied(*_, **__):  # file modes do not stop root, who may be running this
        raise serial.SerialException(errno.EACCES, "denied")

    monkeypatch.setattr(serial, "Serial", denied)
    assert "dialout" in refusal(tmp_path / "ttyUSB0")


def test_a_second_holder_is_refused_but_a_torque_off_gets_in(terminal):
    _, name = terminal
    holder = open_port(name, 1_000_000)
    open_port(name, 1_000_000, exclusive=False).close()
    assert refusal(name).startswith("bus_in_use")
    holder.close()
    open_port(name, 1_000_000).close()


def test_an_adapter_that_is_wedged_or_gone_raises_and_does_not_block(terminal):
    far_end, name = terminal
    port = open_port(name, 1_000_000)
    with pytest.raises(DeviceError, match="takes no more bytes"):
        for _ in range(10_000):
            port.write(bytes(200))
    far_end.close()
    with pytest.raises(DeviceError, match="adapter has gone"):
        port.read(1, time.monotonic() + 0.01)
        port.write(b"\0")
    port.close()


def test_the_mock_serves_a_real_serial_port_in_pieces(terminal):
    far_end, name = terminal
    bench = Bench()
    endpoint = SerialEndpoint(bench.wire, name, 1_000_000)
    os.set_blocking(far_end.fileno(), False)
    far_end.write(bytes.fromhex("FF FF 01"))
    endpoint.serve(0.0)
    far_end.write(bytes.fromhex("02 01 FB"))
    assert wait_for(lambda: endpoint.serve(0.005) or far_end.read(99)) == bytes.fromhex("FF FF 01 02 00 FC")
    endpoint.close()


@pytest.mark.parametrize("echo", [False, True])
def test_an_echo_is_not_a_reply_and_a_voltage_flag_is_not_an_echo(echo):
    bench = Bench(2, echo=echo)
    bench.servos[0].latched_flags = VOLTAGE_FLAG
    bus = bench.bus()
    assert (bus.echoes(), bus.ping(1), bus.ping(2), bus.ping(9)) == (echo, VOLTAGE_FLAG, 0, None)
    assert bus.read(2, reg.POSITION) == 2048
    with pytest.raises(DeviceError, match="servo_silent: servo 9"):
        bus.read(9, reg.POSITION)


def test_a_late_reply_is_not_taken_for_the_next_register():
    bench = Bench(1, seed=1)
    bench.wire.late_rate, bench.wire.late_s = 0.4, 0.04
    bus = bench.bus()
    assert {(bus.read(1, reg.GAIN_P), bus.read(1, reg.MAX_TEMPERATURE)) for _ in range(40)} == {(32, 70)}


def test_twins_are_told_from_noise():
    bench = Bench([Mounting(1, 1, 100), Mounting(1, 1, 2000), Mounting(2)])
    bench.wire.corrupt_rate = 0.05
    bus = bench.bus()
    assert all(bus.has_twins(1) and not bus.has_twins(2) for _ in range(20))


@pytest.mark.parametrize(
    "quirks", [{}, {"new_id_acknowledges": False}, {"echo": True}, {"locked_at_power_up": False}], ids=str
)
@pytest.mark.parametrize(
    ("register", "value"), [(reg.OFFSET, -700), (reg.ID, 9), (reg.BAUD, 4), (reg.RESPONSE_LEVEL, 0)]
)
def test_a_save_outlives_the_power_and_leaves_the_servo_limp_and_locked(quirks, register, value):
    bench = Bench(1, **quirks)
    bus, servo = bench.bus(), bench.servos[0]
    bus.write(1, reg.GOAL, 2048)
    save(bus, 1, register, value)
    save(bus, servo.id, register, value)
    assert (servo.memory[reg.LOCK], servo.torque_on, servo.eeprom_saves) == (1, False, 1)
    servo.brown_out(0)
    assert bus.read(servo.id, register) == value
    assert not bench.angles.any()


def test_an_unsaved_write_is_lost_even_on_a_servo_left_unlocked_and_can_be_saved_later():
    bench = Bench(1, locked_at_power_up=False)
    bus, servo = bench.bus(), bench.servos[0]
    set_until_power_off(bus, 1, reg.GAIN_P, 16)
    assert (bus.read(1, reg.GAIN_P), servo.eeprom_saves) == (16, 0)
    save(bus, 1, reg.GAIN_P, 16, always=True)
    servo.brown_out(0)
    assert bus.read(1, reg.GAIN_P) == 16


@pytest.mark.parametrize(("register", "value"), [(reg.ID, 9), (reg.BAUD, 4)])
@pytest.mark.parametrize("writes", range(1, 7))
def test_an_interrupt_after_any_request_leaves_the_servo_locked(register, value, writes):
    bench = Bench(1)
    bus, sent = bench.bus(), []
    write = bus.port.write

    def interrupting(data):
        write(data)
        sent.append(data)
        if len(sent) == writes:
            raise KeyboardInterrupt

    bus.port.write = interrupting
    with pytest.raises(KeyboardInterrupt):
        save(bus, 1, register, value, always=True)
    assert bench.servos[0].memory[reg.LOCK] == 1


def test_a_write_that_does_not_take_is_an_error():
    bench = Bench(1, acceleration_limit_writable=False)
    with pytest.raises(DeviceError, match="does not read 100"):
        save(bench.bus(), 1, reg.ACCELERATION_LIMIT, 100)
    assert bench.servos[0].memory[reg.LOCK] == 1


def pulling(**options):
    bench = Bench(**options)
    bus = bench.bus()
    for servo in bench.servos:
        bus.write(servo.id, reg.GOAL, 2048)
    return bench, bus.port


def test_a_broadcast_gets_past_the_longest_half_frame():
    bench, port = pulling(swallows_after_half_frame=True)
    port.write(b"\xff\xff\xfe\xff\x83")
    start_s = bench.clock.now_s
    broadcast_torque_off(port, bench.clock)
    assert not bench.bank.any_torque_on
    assert bench.clock.now_s - start_s < 0.02


@pytest.mark.parametrize("seed", range(4))
def test_release_names_just_those_that_did_not_confirm(seed):
    bench, port = pulling(servos=6, echo=seed % 2, silent_after_gap=seed > 1, seed=seed)
    bench.wire.drop_rate = 0.03
    bench.servos[0].mute = True
    bench.servos[1].latched_flags = 0x20
    bench.servos[2].sync_read_broken = True
    bench.servos[3].ignores_torque_off = True
    assert release(port, bench.clock, range(1, 7)) == [1, 4]
    assert [servo.id for servo in bench.servos if servo.torque_on] == [4]


def test_release_gives_up_on_24_unpowered_servos_within_a_second():
    bench = Bench(24)
    bench.bank.powered = False
    assert len(release(bench.open_port(), bench.clock, range(1, 25))) == 24
    assert bench.clock.now_s < 1


def test_the_driver_needs_no_numpy():
    code = "import sys, drivers.st3035.chain, drivers.st3035.eeprom; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
