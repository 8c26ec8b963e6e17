"""`snakebot monitor`, in a pseudo-terminal and out of one."""

import io
import os
import pty
import select
import subprocess
import termios

import msgspec
import pytest
from rich.console import Console

from robot.link.messages import Event
from tests.support.service import SNAKEBOT, wait_for
from tests.support.web import WiFi, link_of, made_idle, shared_service
from tools.monitor.history import History
from tools.monitor.pictures import body_points
from tools.monitor.view import screen


@pytest.fixture(scope="module")
def running():
    with shared_service() as service:
        yield service


@pytest.fixture
def service(running):
    return made_idle(running)


def with_joints(status, angles_deg, **changes):
    count = len(angles_deg)
    joints = msgspec.structs.replace(
        status.joints,
        ids=list(range(101, 101 + count)),
        axes=["yaw"] * count,
        angles_deg=angles_deg,
        loads=[None] * count,
        temperatures_c=[None] * count,
    )
    return msgspec.structs.replace(status, joints=joints, link_lengths_m=[0.1] * (count + 1), **changes)


def drawn(status, events=(), width=80, height=24):
    history = History()
    history.add(status, list(events))
    console = Console(file=io.StringIO(), width=width, height=height)
    console.print(screen(history, console))
    return console.file.getvalue()


def test_out_of_a_terminal_it_prints_the_figures_once(service, snakebot):
    done = snakebot("monitor", "--set", f"paths.socket={service.paths.socket}")
    assert done.returncode == 0
    assert "idle" in done.stdout and "Loop 50 Hz" in done.stdout
    assert done.stdout.count("°C") == 9


def test_with_no_robot_or_a_bad_link_it_says_so(snakebot):
    absent, wrong = snakebot("monitor"), snakebot("monitor", "snake.local")
    assert (absent.returncode, wrong.returncode) == (1, 2)
    assert "No service" in absent.stderr and "snakebot status" in wrong.stderr


def test_in_a_terminal_it_shows_stale_data_reconnects_and_stops_the_robot(service):
    keyboard, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    modes = termios.tcgetattr(terminal)

    def shown():
        output = b""
        while select.select([keyboard], [], [], 0.02)[0]:
            output += os.read(keyboard, 1 << 16)
        return output.decode(errors="ignore")

    with WiFi(link_of(service)) as wifi:
        environment = os.environ | {"SNAKEBOT_LINK": wifi.link, "TERM": "xterm"}
        process = subprocess.Popen([*SNAKEBOT, "monitor"], stdin=terminal, stdout=terminal, env=environment)
        try:
            wait_for(lambda: "Joints" in shown())
            wifi.stall()
            wifi.cut()
            wait_for(lambda: "STALE" in shown())
            wifi.clear()
            wait_for(lambda: "idle" in (text := shown()) and "Joints" in text and "STALE" not in text)
            os.write(keyboard, b"e")
            wait_for(lambda: " estop " in shown())
            os.write(keyboard, b"q")
            wait_for(lambda: (shown(), process.poll())[1] is not None)
        finally:
            process.kill()
    assert process.returncode == 0
    assert service.status().state == "estop"
    assert termios.tcgetattr(terminal) == modes


def test_every_joint_of_the_longest_body_fits_a_small_terminal(service):
    text = drawn(
        with_joints(service.status(), [None] * 24, heading_deg=None, position_m=None, speed_m_s=None)
    )
    assert all(f"{servo_id} yaw" in text for servo_id in range(101, 125))
    assert "°C" not in text  # nothing was measured


@pytest.mark.parametrize("size", [(80, 24), (200, 60), (10, 3)])
def test_text_stays_text_at_any_size(service, size):
    nasty = "[red]x[/blue]\x1b[2J"
    status = msgspec.structs.replace(service.status(), faults=[nasty])
    text = drawn(status, [Event(time_s=0, kind="note", text=nasty)], *size)
    assert "\x1b" not in text
    assert text.count("[red]x[/blue]") == (2 if size[0] >= 80 else 0)


@pytest.mark.slow
def test_a_positive_angle_draws_the_head_turned_left(service):
    nose, neck, *_, tail = body_points(with_joints(service.status(), [60.0] + [0.0] * 8, heading_deg=90.0))
    assert nose[1] > 0 > tail[1]
    assert nose[0] < neck[0] - 0.05
