"""The mock robot in real time, through `snakebot mockbus` and `snakebot mock`."""

import contextlib
import errno
import json
import os
import signal
import socket
import subprocess
import sys
import time
import tty

import pytest

from drivers.imu.sampler import ImuSampler, sampling
from drivers.st3035 import registers as reg
from drivers.st3035.bus import Bus
from drivers.st3035.port import open_port
from robot.settings.configuration import load
from tests.support.service import SNAKEBOT, wait_for
from tools.sim.remote import RemoteI2c, RemoteRobot, is_serving, mock_socket
from tools.sim.requests import HoldHead


@pytest.fixture
def paths():
    return load().paths


@pytest.fixture
def mockbus():
    started = []

    def start(*arguments):
        process = subprocess.Popen([*SNAKEBOT, "mockbus", *arguments], stdout=subprocess.PIPE, text=True)
        started.append(process)
        process.port = process.stdout.readline().strip()
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


def open_bus(name):
    return contextlib.closing(open_port(str(name), 1_000_000))


def aim_until_there(port, robot, joint):
    """Repeats the goal, since on a loaded machine an answer may be late."""

    def is_there():
        Bus(port, time).write_block(joint, reg.GOAL.address, reg.GOAL.encode(2048 + 341))
        return abs(robot.truth().servos[joint - 1].angle_deg - 30) < 2

    wait_for(is_there, "the joint to arrive")


def test_the_real_drivers_move_it_and_feel_it_and_it_tidies_up(mockbus, paths, snakebot):
    process = mockbus("--inject", "mute:servo=9")
    assert process.port == str(paths.mock_port)
    sampler = ImuSampler(lambda: RemoteI2c(paths), time, "bno055", None, (0, 0, 0))
    with RemoteRobot(paths) as robot, open_bus(process.port) as port, sampling(sampler):
        aim_until_there(port, robot, 2)
        truth = robot.truth()
        assert [servo.torque_on for servo in truth.servos] == [False, True] + [False] * 7
        assert [bool(servo.goal_writes) for servo in truth.servos] == [False, True] + [False] * 7
        assert truth.faults == ["mute"]
        robot.handle(HoldHead((0, -60, 0)))
        assert robot.truth().head_deg[1] == pytest.approx(-60)
        wait_for(lambda: any(8.2 < s.acceleration_m_s2[0] < 8.8 for s in sampler.collect().samples))

    second = snakebot("mockbus")
    assert (second.returncode, "already" in second.stderr) == (1, True)
    process.terminate()
    assert process.wait() == 0
    assert not list(paths.socket.parent.iterdir())


def test_the_command_line_looks_breaks_and_handles(mockbus, paths, snakebot):
    mockbus("--set", "sim.from_shop=true")
    for words in ("hand plug 3", "hand bend 3 -25", "inject camera-stall imu-unplug"):
        assert snakebot("mock", *words.split()).returncode == 0
    truth = json.loads(snakebot("mock", "truth", "--json").stdout)
    assert [servo["plugged"] for servo in truth["servos"]] == [joint == 3 for joint in range(1, 10)]
    assert truth["servos"][2]["angle_deg"] == pytest.approx(-25, abs=0.2)
    assert "camera-stall, imu-unplug" in snakebot("mock", "truth").stdout
    with contextlib.closing(RemoteI2c(paths)) as i2c, pytest.raises(OSError) as caught:
        i2c.read_byte_data(0x28, 0)
    assert caught.value.errno == errno.EREMOTEIO
    refused = snakebot("mock", "hand", "bend", 12, 5)
    assert (refused.returncode, "no joint 12" in refused.stderr) == (2, True)


def test_it_outlives_an_unplugged_adapter_a_stall_nonsense_and_a_kill(mockbus, paths):
    process = mockbus()
    with RemoteRobot(paths) as robot:
        robot.inject("unplug")
        wait_for(lambda: not paths.mock_port.exists(), "the port to vanish")
        robot.inject("clear")
        wait_for(paths.mock_port.exists, "the port to return")

        process.send_signal(signal.SIGSTOP)
        time.sleep(1.2)
        process.send_signal(signal.SIGCONT)
        wait_for(lambda: robot.truth().skipped_s > 1, "the stall to be owned up to")

        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as raw:
            raw.connect(str(mock_socket(paths)))
            for packet in (
                b"\xff\xfe",
                b"[" * 50000,
                b'{"type":"I2cRead","address":40,"register":0,"length":33}',
            ):
                raw.send(packet)
                assert b"refusal" in raw.recv(4096)
        with open_bus(paths.mock_port) as port:
            aim_until_there(port, robot, 1)

    process.kill()
    process.wait()
    assert not is_serving(paths)
    assert mockbus().port == str(paths.mock_port)
    assert is_serving(paths)


def test_it_serves_on_a_serial_port_that_it_is_given(mockbus, paths):
    host, device = os.openpty()
    tty.setraw(device)
    assert mockbus("--port", os.ttyname(device)).port == os.ttyname(device)
    os.write(host, bytes.fromhex("FF FF 01 02 01 FB"))
    assert os.read(host, 6) == bytes.fromhex("FF FF 01 02 00 FC")
    os.close(host)
    os.close(device)
    wait_for(lambda: not is_serving(paths), "it to end with its port")


def test_without_a_mock_robot_the_commands_say_how_to_start_one(snakebot):
    done = snakebot("mock", "truth")
    assert (done.returncode, "run --mock" in done.stderr) == (1, True)


def test_the_client_does_not_load_numpy():
    code = "import sys, tools.cli.mock; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
