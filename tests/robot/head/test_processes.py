"""The camera and the lamp as an owner meets them: through the command, on a running mock robot."""

import asyncio
import io
import json
import math
import signal
import subprocess
import sys
import time
from contextlib import aclosing, closing
from pathlib import Path

import pytest
from PIL import Image

from drivers.mock.camera import STALL, MockCamera
from drivers.mock.clock import SimulatedClock
from drivers.mock.scene import post_colour
from drivers.trouble import DeviceError
from robot.errors import RunError
from robot.head.camera import CameraPart
from robot.head.frames import frames_path, read_frames
from robot.link.connection import accepted
from robot.link.messages import Camera, Drive, Estop
from robot.settings.configuration import load
from tests.support.service import wait_for
from tools.sim.devices import MockDevices
from tools.sim.remote import RemoteRobot
from tools.sim.requests import HoldHead

SMALL = ("--set=camera.width_px=320", "--set=camera.height_px=240")


def wait_for_part(service, part, **expected):
    service.wait_for_status(
        lambda status: expected.items() <= status.parts.get(part, {}).items(), str(expected)
    )


def wait_for_warning(service, name):
    return wait_for(lambda: next((text for text in service.status().warnings if name in text), None), name)


def hold_straight(service):
    with service.connect() as connection:
        now = connection.status()
        straight = [0.0] * len(now.joints.ids)
        drive = Drive(holder="test", issued_s=now.time_s, gait="pose", angles_deg=straight, detach=True)
        accepted(connection.request(drive))
    service.wait_for_status(lambda status: status.torque, "torque")


def live_picture(paths):
    async def watch():
        async with aclosing(read_frames(frames_path(paths.socket))) as frames:
            return await anext(frames)

    return Image.open(io.BytesIO(asyncio.run(watch())))


@pytest.mark.slow
def test_live_pictures_stills_video_and_the_lamp(start_service, snakebot):
    service = start_service(*SMALL, camera=True, light=True)
    wait_for_part(service, "camera", state="running")
    wait_for_part(service, "lamp", level=0)
    began_s = service.status().time_s
    video = Path(json.loads(snakebot("camera", "record", "--json").stdout)["file"])
    assert service.status().parts["camera"]["recording"] == video.name

    with RemoteRobot(service.paths) as robot:
        robot.handle(HoldHead((0, 0, 60 - robot.truth().head_deg[2])))
    still = Image.open(snakebot("camera", "still").stdout.strip())
    for picture in (still, live_picture(service.paths)):
        assert math.dist(picture.getpixel((160, 110)), post_colour(60)) < 30

    assert str(video) in snakebot("camera", "stop").stdout
    times_s = [float(row.split(",")[1]) for row in video.with_suffix(".csv").read_text().split()[1:]]
    assert began_s < times_s[0] <= times_s[-1] < time.monotonic()  # a status may be older than the frame
    assert video.parent == service.paths.logs

    assert snakebot("lamp", "40%").stdout == "The lamp is at 40%.\n"
    assert service.status().parts["lamp"] == {"level": 0.4}
    assert service.close() == 0
    assert not any(word in service.output for word in ("Traceback", "Error")), service.output


@pytest.mark.slow
@pytest.mark.parametrize("vision", [False, True])
def test_the_camera_shows_the_scene_that_the_mock_robot_is_in(start_service, vision):
    wall = "--set=sim.scene=[{kind: wall, points_m: [[0.9, -1], [0.9, 1]]}]"
    service = start_service(*SMALL, wall, "--set=loop.rate_hz=25", camera=True, vision=vision)
    wait_for_part(service, "camera", state="running")
    red, green, blue = live_picture(service.paths).reduce(20).getpixel((8, 0))
    assert red < green < blue < 150  # grey stone, where the sky would be


@pytest.mark.slow
def test_libraries_that_fail_on_import_are_warnings_and_the_robot_still_moves(start_service, snakebot):
    service = start_service("--inject=camera-numpy", "--inject=lamp-broken", camera=True, light=True)
    assert "pip uninstall numpy" in wait_for_warning(service, "camera_library")
    assert "working directory" in wait_for_warning(service, "lamp_failed")
    for command, cause in ((("camera", "still"), "camera_library"), (("lamp", "on"), "lamp_failed")):
        refused = snakebot(*command)
        assert refused.returncode == 1
        assert cause in refused.stderr
    hold_straight(service)
    assert service.status().faults == []


@pytest.mark.slow
def test_a_stalled_camera_is_a_warning_and_holds_up_neither_a_stop_nor_the_exit(start_service):
    service = start_service(*SMALL, "--inject=camera-stall", camera=True)
    hold_straight(service)
    assert "ribbon" in wait_for_warning(service, "camera_stalled")
    camera = service.process_ids()["camera"]
    with service.connect() as connection:
        accepted(connection.request(Estop()))
    with RemoteRobot(service.paths) as robot:
        wait_for(lambda: not any(servo.torque_on for servo in robot.truth().servos), "torque off")
    service.process.send_signal(signal.SIGTERM)
    assert service.process.wait(30) == 0
    assert not Path(f"/proc/{camera}").exists()


def test_a_hung_library_is_told_and_then_ends_the_process_so_that_it_is_restarted():
    clock = SimulatedClock()
    mock = MockCamera(lambda: (0, 0, 0), lambda: [STALL], clock)
    with closing(CameraPart(load(), mock.import_module, clock)) as part:

        def warning():
            clock.sleep(1)
            return (trouble := part.tend()[1]) and trouble.name

        wait_for(lambda: warning() == "camera_stalled")
        wait_for(lambda: warning() == "camera_hung")
        with pytest.raises(DeviceError, match="camera_hung"):
            part.obey(Camera(action="still"))
        clock.sleep(10)
        with pytest.raises(RunError, match="leaves"):
            warning()


def test_a_call_that_freezes_every_thread_still_ends_the_process():
    script = (
        "import ctypes, types; from robot.head import part; part.FROZEN_S = 1; "
        "part.attend(None, 'camera', types.SimpleNamespace(tend=ctypes.PyDLL(None).pause))"
    )  # PyDLL keeps the interpreter's lock
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == -signal.SIGALRM


def test_without_pillow_the_warning_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    monkeypatch.delitem(sys.modules, "drivers.mock.camera")
    with pytest.raises(DeviceError, match="`mock` extra"):
        MockDevices().camera_importer(load())


@pytest.mark.parametrize("level", ["50", "-1", "nan", "101%", "0,5", "bright", ""])
def test_a_bad_lamp_level_is_refused_with_the_forms_that_are_allowed(snakebot, level):
    refused = snakebot("lamp", level)
    assert refused.returncode == 2
    assert "0 to 1" in refused.stderr
