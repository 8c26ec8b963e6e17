"""The camera driver on the stand-in. Frames come in real time; every deadline is on a clock wound by hand."""

import io
import math
import threading

import pytest
from PIL import Image

from drivers.camera import FRAME_PATIENCE_S, CameraDriver
from drivers.mock.camera import BUSY, MISSING, NUMPY, STALL, MockCamera
from drivers.mock.clock import SimulatedClock
from drivers.mock.scene import FLOOR, SKY, post_colour
from tests.support.service import wait_for


class Bench:
    def __init__(self, size_px=(320, 240), upside_down=False, rate_hz=50):
        self.clock = SimulatedClock(1000.0)
        self.faults = set()
        self.attitude = (0.0, 0.0, 0.0)
        self.frames = []
        self.imports = 0
        self.mock = MockCamera(lambda: self.attitude, lambda: set(self.faults), self.clock)
        self.driver = CameraDriver(
            size_px, rate_hz, upside_down, self.frames.append, self._import, self.clock
        )

    def _import(self, name):
        self.imports += name == "picamera2"
        return self.mock.import_module(name)

    def fresh_frame(self):
        enough = len(self.frames) + 2  # the first may have been under way
        wait_for(lambda: self.driver.tend(encode=True) or len(self.frames) >= enough, "a frame")
        return self.frames[-1]

    def picture(self):
        return Image.open(io.BytesIO(self.fresh_frame().jpeg))

    def wait_for_trouble(self):
        def troubled():
            self.clock.sleep(FRAME_PATIENCE_S + 0.1)
            self.driver.tend(encode=True)
            return self.driver.trouble

        return wait_for(troubled, "a warning")


@pytest.fixture
def make_bench():
    benches = []
    yield lambda **options: benches.append(Bench(**options)) or benches[-1]
    for bench in benches:
        bench.faults.clear()
        bench.driver.close()


def near(pixel, colour):
    return math.dist(pixel, colour) < 30


@pytest.mark.parametrize("heading_deg", [0, 45, -120, 180])
def test_the_post_in_the_middle_is_the_one_that_the_head_faces(make_bench, heading_deg):
    bench = make_bench()
    bench.attitude = (0.0, 0.0, heading_deg)
    picture = bench.picture()
    assert near(picture.getpixel((160, 110)), post_colour(heading_deg))
    assert near(
        picture.getpixel((72, 110)), post_colour(heading_deg + 15)
    )  # counter-clockwise is to the left


def test_a_raised_head_sees_sky_and_an_upside_down_camera_is_turned(make_bench):
    raised = make_bench()
    raised.attitude = (0.0, -60.0, 0.0)
    assert near(raised.picture().getpixel((5, 235)), SKY)
    turned = make_bench(upside_down=True).picture()
    assert near(turned.getpixel((5, 235)), SKY)
    assert near(turned.getpixel((319 - 72, 239 - 110)), post_colour(15))
    assert near(turned.getpixel((5, 239 - 128)), FLOOR)


def test_a_small_wide_picture_shows_the_lenss_whole_field(make_bench):
    picture = make_bench(size_px=(320, 180)).picture()
    assert near(picture.getpixel((18, 80)), post_colour(30))


@pytest.mark.parametrize(
    ("size_px", "rate_hz", "mode_px"),
    [((640, 480), 15, (2304, 1296)), ((640, 480), 100, (1536, 864)), ((3840, 2160), 10, (4608, 2592))],
)
def test_field_is_given_up_only_for_a_rate_that_needs_it(make_bench, size_px, rate_hz, mode_px):
    bench = make_bench(size_px=size_px, rate_hz=rate_hz)
    bench.driver.tend(encode=False)
    assert bench.mock.mode["size"] == mode_px


@pytest.mark.parametrize("has_autofocus", [True, False])
def test_a_camera_is_asked_to_focus_only_if_it_can(make_bench, has_autofocus):
    bench = make_bench()
    bench.mock.has_autofocus = has_autofocus
    bench.driver.tend(encode=False)
    assert (bench.mock.focusing, bench.driver.trouble) == (has_autofocus, None)


def test_at_one_frame_a_second_the_start_up_frames_are_waited_for(make_bench):
    bench = make_bench(rate_hz=1)
    bench.faults.add(STALL)
    for wait_s in (0, 8.5):
        bench.clock.sleep(wait_s)
        bench.driver.tend(encode=False)
    assert bench.driver.trouble is None
    assert bench.wait_for_trouble().seen == "no frame has come for 10 s"


def test_an_odd_size_is_made_even(make_bench):
    assert make_bench(size_px=(321, 241)).picture().size == (320, 240)


def test_frame_times_are_on_the_monotonic_clock_across_restarts_of_the_encoder(make_bench):
    bench = make_bench()
    for _ in range(2):
        for _ in range(2):
            bench.clock.sleep(0.25)
            assert bench.fresh_frame().time_s == bench.clock.monotonic()
        bench.driver.tend(encode=False)


def test_nothing_is_encoded_unless_wanted(make_bench):
    bench = make_bench()
    wait_for(lambda: bench.driver.tend(encode=False) or bench.driver.running)
    assert bench.frames == []


@pytest.mark.parametrize(
    ("fault", "name", "words"),
    [
        (NUMPY, "camera_library", ["binary incompatibility", "pip uninstall numpy"]),
        (MISSING, "camera_missing", ["ribbon", "camera.enabled"]),
        (BUSY, "camera_failed", ["resource busy", "other program"]),
    ],
)
def test_a_camera_that_will_not_open_says_why_is_tried_seldom_and_comes_back(make_bench, fault, name, words):
    bench = make_bench()
    bench.faults.add(fault)
    for _ in range(3000):
        bench.driver.tend(encode=True)
        bench.clock.sleep(0.1)
    assert bench.driver.trouble.name == name
    assert all(word in str(bench.driver.trouble) for word in words)
    assert 10 <= bench.imports <= 15  # in five minutes

    bench.faults.clear()
    bench.clock.sleep(30)
    bench.fresh_frame()
    assert bench.driver.running


def test_without_picamera2_the_remedy_is_apt():
    def absent(name):
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    driver = CameraDriver((640, 480), 15, False, print, absent)
    driver.tend(encode=True)
    assert "apt" in driver.trouble.remedy


def test_a_size_that_the_camera_refuses_is_a_warning_and_frees_the_camera(make_bench):
    bench = make_bench(size_px=(4096, 4096))
    bench.driver.tend(encode=True)
    assert "camera.width_px" in bench.driver.trouble.remedy
    assert not bench.mock.acquired


def test_frames_that_stop_bring_a_warning_which_clears_when_they_return(make_bench):
    bench = make_bench()
    bench.fresh_frame()
    bench.faults.add(STALL)
    assert bench.wait_for_trouble().name == "camera_stalled"
    bench.faults.clear()
    bench.fresh_frame()
    bench.driver.tend(encode=True)
    assert bench.driver.running


def test_a_stop_that_never_returns_is_seen_from_outside(make_bench):
    bench = make_bench()
    bench.faults.add(STALL)
    bench.wait_for_trouble()
    bench.clock.sleep(30)
    stuck = threading.Thread(target=bench.driver.tend, args=(True,), daemon=True)
    stuck.start()
    wait_for(lambda: bench.clock.sleep(1) or bench.driver.hung, "the hang to be seen")
    assert bench.driver.trouble.name == "camera_hung"
    assert stuck.is_alive()
