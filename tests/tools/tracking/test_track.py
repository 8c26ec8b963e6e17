"""`snakebot track` on rendered videos of MuJoCo drives, judged against the world's truth."""

import json
import os
import resource
import threading
from contextlib import suppress

import cv2
import numpy as np
import pytest

from robot.link.messages import Fix
from robot.recorder.layout import COMMAND
from tests.support.filming import Filming
from tests.support.fleet_drive import fleet_drive
from tests.support.logs import log_json, write_log
from tools.logs.reader import Log

TAGS = "size_m: 0.12\nfloor: {1: [0, 0], 2: [2, 0], 3: [2, 1.4]}\nrobot: {tag: 0, height_m: 0.06}\n"


def table(path):
    assert path.read_text().startswith("time_s,x_m,y_m,heading_deg\n")
    return np.genfromtxt(path, delimiter=",", skip_header=1)


def small_film(length_s, **options):
    drive = fleet_drive(5, 3.0, 0.5)
    return Filming(drive, 5, drive.began_s + 1, length_s, size_px=(1024, 576), **options)


@pytest.mark.slow
def test_a_hand_held_video_gives_every_frames_time_and_place_and_a_cut_one_says_so(snakebot, tmp_path):
    film = small_film(2.5, hand_held=True)
    video, tags = film.save(tmp_path / "run.mkv", rotation_deg=90), film.tags_file(tmp_path / "tags.yaml")
    done = snakebot("track", video, "--tags", tags)
    assert (done.returncode, done.stderr) == (0, "")
    track = table(tmp_path / "run-track.csv")
    assert track[:, 0] == pytest.approx(film.times_s, abs=0.001)
    errors_mm, errors_deg = film.errors(track)
    assert np.isfinite(errors_mm).mean() > 0.9
    assert np.nanmax(errors_mm) < 10
    assert np.nanmax(errors_deg) < 2
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 3])
    assert "is cut short" in snakebot("track", video, "--tags", tags).stderr


@pytest.mark.slow
def test_a_live_camera_sends_fixes_with_their_age(snakebot, start_service, tmp_path):
    film = small_film(0.04)
    jpeg = cv2.imencode(".jpg", next(film.frames()))[1].tobytes()
    service, camera = start_service("--set=loop.rate_hz=20"), tmp_path / "camera.mjpeg"
    service.wait_for_status(lambda status: status.parts.get("recorder", {}).get("file"))
    os.mkfifo(camera)

    def stream():
        """Until the robot has taken some fixes."""
        with suppress(BrokenPipeError), camera.open("wb") as pipe:
            while service.status().fixes == "none":
                pipe.write(jpeg)

    threading.Thread(target=stream, daemon=True).start()
    tags = film.tags_file(tmp_path / "tags.yaml")
    done = snakebot("track", camera, "--tags", tags, "--delay=0.5", "-o", tmp_path / "live.csv", "--json")
    assert done.returncode == 0, done.stderr
    assert np.isfinite(table(tmp_path / "live.csv")[:, 1]).sum() == json.loads(done.stdout)["located"]
    service.wait_for_status(lambda status: status.fixes != "none")
    service.close()
    (log,) = service.paths.logs.glob("*.mcap")
    sent = [(time_s, fix) for time_s, fix in Log(log).read(COMMAND) if isinstance(fix, Fix)]
    x_m, y_m, heading_deg = film.truth(0)
    assert min(time_s - fix.time_s for time_s, fix in sent) > 0.45
    for _, fix in sent:
        assert fix.position_m == pytest.approx((x_m, y_m), abs=0.01)
        assert (fix.heading_deg, fix.link, fix.use) == (pytest.approx(heading_deg, abs=2), film.link, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("video", "tags", "options", "status", "cause"),
    [
        (None, TAGS, [], 2, "does not exist"),
        (b"no video", TAGS, [], 2, "is not a video"),
        (b"no video", TAGS, ["--for=3"], 2, "--for is for a webcam"),
        (b"", TAGS.replace(", 3: [2, 1.4]", ""), [], 2, "lists 2 tags"),
        (cv2.imencode(".jpg", np.zeros((48, 64), np.uint8))[1].tobytes() * 3, TAGS, [], 1, "No tag was seen"),
    ],
    ids=["absent", "text", "live option", "few tags", "blank"],
)
def test_bad_input_is_named_and_an_earlier_track_is_kept(
    snakebot, tmp_path, video, tags, options, status, cause
):
    (tmp_path / "tags.yaml").write_text(tags)
    (tmp_path / "run-track.csv").write_text("earlier")
    if video is not None:
        (tmp_path / "run.mp4").write_bytes(video)
    done = snakebot("track", tmp_path / "run.mp4", "--tags", tmp_path / "tags.yaml", *options)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1)
    assert cause in done.stderr
    assert (tmp_path / "run-track.csv").read_text() == "earlier"


@pytest.mark.study
@pytest.mark.parametrize("seed", range(101, 107))
def test_the_figures_at_1080p_and_30_degrees(snakebot, tmp_path, seed, publish):
    drive = fleet_drive(seed, 6.0, 4.0)
    robot_size_m = 0.06 if seed % 4 > 1 else 0.12
    film = Filming(
        drive, seed, drive.began_s - 1.37, 12.0, hand_held=seed % 2 == 1, robot_size_m=robot_size_m
    )
    video, tags = film.save(tmp_path / "run.mp4", 90 * (seed % 3)), film.tags_file(tmp_path / "tags.yaml")
    before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert snakebot("track", video, "--tags", tags).returncode == 0
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s
    errors_mm, errors_deg = film.errors(table(tmp_path / "run-track.csv"))
    log = write_log(tmp_path / "run.mcap", drive)
    clock_s = (
        log_json("add-fixes", log, tmp_path / "run-track.csv", "--link", film.link)["offset_s"] - film.from_s
    )
    cells = {
        "Camera": "in the hand" if film.hand_held else "on a tripod",
        "Robot's tag, m": robot_size_m,
        "Position, mm": "{:.1f}; {:.1f}".format(*np.nanpercentile(errors_mm, [50, 100])),
        "Heading, °": "{:.2f}; {:.2f}".format(*np.nanpercentile(errors_deg, [50, 100])),
        "Frames placed, %": f"{100 * np.isfinite(errors_mm).mean():.1f}",
        "Clocks' offset wrong by, s": f"{abs(clock_s):.3f}",
        "CPU, of real time": f"{cpu_s / film.length_s:.2f}",
    }
    publish("tags.md", str(seed), cells)
    assert np.isfinite(errors_mm).mean() > 0.95
    assert np.nanmax(errors_mm) < 10
    assert np.nanmax(errors_deg) < 2
    assert abs(clock_s) < 0.1
