"""Stills and video on a disk that stalls, fills, or loses power. ffmpeg is the judge of what plays."""

import errno
import io
import json
import os
import subprocess
import threading
from pathlib import Path

import imageio_ffmpeg
import pytest
from PIL import Image

from drivers.camera import Picture
from drivers.mock.clock import SimulatedClock
from drivers.mock.scene import Scene
from drivers.trouble import DeviceError
from robot.head.caption import Caption, read_caption
from robot.head.matroska import read_clusters
from robot.head.media_store import MOST_QUEUED_BYTES, MediaStore
from robot.recorder.folder import being_written
from tests.support.service import wait_for

SIZE_PX = (160, 120)


@pytest.fixture(scope="module")
def jpeg():
    picture = io.BytesIO()
    Scene(SIZE_PX).draw((0, 0, 0)).save(picture, "JPEG")
    return picture.getvalue()


@pytest.fixture
def clock():
    return SimulatedClock(500.0)


@pytest.fixture
def store(tmp_path, clock):
    store = MediaStore(tmp_path / "logs", SIZE_PX, 15, 1e8, clock)
    yield store
    store.stop().result()


def played_ms(video):
    """The time of each frame that ffmpeg decodes."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", video, "-fps_mode", "passthrough"]
    done = subprocess.run([*command, "-enc_time_base", "1:1000", "-f", "framecrc", "-"], capture_output=True)
    return [int(line.split(b",")[2]) for line in done.stdout.splitlines() if line.startswith(b"0,")]


def times_of(video):
    header, *rows = Path(video).with_suffix(".csv").read_text().splitlines()
    assert header == "frame,time_s"
    return [float(row.split(",")[1]) for row in rows]


def test_a_recording_plays_at_its_true_times_gaps_included(store, jpeg):
    times_s = [7000.0, 7000.067, 7000.133, 7045.5, 7045.567]
    video = store.record().result()["file"]
    assert store.record().result()["file"] == video
    assert being_written(Path(video))
    for time_s in times_s:
        store.offer(Picture(jpeg, time_s))
    assert store.stop().result() == {"file": video, "files": [video], "frames": 5, "dropped_frames": 0}
    assert played_ms(video) == [0, 67, 133, 45500, 45567]
    assert times_of(video) == times_s
    assert store.stop().result()["file"] is None


@pytest.mark.parametrize("tail", [b"", bytes(4096)], ids=["cut", "cut and padded with zeros"])
def test_after_a_power_cut_all_that_was_synced_plays(store, jpeg, clock, tmp_path, monkeypatch, tail):
    video = Path(store.record().result()["file"])
    synced = {}
    monkeypatch.setattr(os, "fsync", lambda fd: synced.update({os.fstat(fd).st_ino: os.fstat(fd).st_size}))
    for _ in range(50):
        store.offer(Picture(jpeg, clock.monotonic()))
        store.tend()
        store.record().result()  # waits for the disk, which the clock would otherwise outrun as if it had stalled
        clock.sleep(1 / 15)
    times = video.with_suffix(".csv")
    assert times.read_bytes()[: synced[times.stat().st_ino]].count(b"\n") > 50 - 15
    for into_next_frame in (0, 5, 700):
        cut = tmp_path / "cut.mkv"
        cut.write_bytes(video.read_bytes()[: synced[video.stat().st_ino] + into_next_frame] + tail)
        assert len(played_ms(cut)) >= 50 - 15


def test_a_long_recording_is_split_so_that_the_budget_can_remove_its_start(tmp_path, jpeg):
    store = MediaStore(tmp_path, SIZE_PX, 15, 4 * len(jpeg))
    store.record().result()
    for number in range(10):
        store.offer(Picture(jpeg, number))
    files = store.stop().result()["files"]
    assert [times_of(file) for file in files] == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    assert played_ms(files[-1]) == [0, 1000]


def test_a_stalled_disk_never_holds_the_encoder_and_costs_bounded_memory(store, clock, monkeypatch):
    video = store.record().result()["file"]
    answers = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: answers.wait(60))
    store.tend()
    wait_for(lambda: clock.sleep(1) or store.trouble, "the warning")
    assert "stalled" in store.trouble.seen
    large = bytes(MOST_QUEUED_BYTES // 10 + 1)
    for number in range(25):
        store.offer(Picture(large, number))
    assert store.dropped_frames == 15

    answers.set()
    store.record().result()
    store.offer(Picture(large, 99))
    store.stop().result()
    assert times_of(video) == [*range(10), 99]
    assert store.trouble is None


def test_a_full_disk_ends_the_recording_with_a_warning_and_keeps_what_was_written(store, jpeg, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    video = Path(store.record().result()["file"])
    store.offer(Picture(jpeg, 1.0))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        store.tend()
        assert "No space left on device, so the recording has ended" in str(wait_for(lambda: store.trouble))
        assert not store.recording
        for ask in (lambda: store.keep_still(Picture(jpeg, 2.0)), store.record):
            with pytest.raises(DeviceError, match="No space"):
                ask().result()
    assert played_ms(video) == [0]
    assert {path.name.partition(".")[0] for path in video.parent.glob("0*")} == {video.stem}
    store.record().result()
    assert store.trouble is None


def test_a_still_carries_its_time(store, jpeg):
    still = Image.open(store.keep_still(Picture(jpeg, 1234.5)).result()["file"])
    assert json.loads(still.info["comment"]).items() >= {"format": 2, "time_s": 1234.5}.items()
    assert still.tobytes() == Image.open(io.BytesIO(jpeg)).tobytes()


def test_a_still_and_a_video_carry_their_time_and_place(tmp_path, jpeg):
    caption = Caption(time_s=7.0, unix_s=1.8e9, position_m=(1.5, -2.0), way_m=3.0, head_yaw_deg=40.0)
    store = MediaStore(tmp_path, SIZE_PX, 15, 1e8, caption=lambda: caption)
    still = Path(store.keep_still(Picture(jpeg, 7.0)).result()["file"])
    video = Path(store.record().result()["file"])
    for time_s in (7.0, 7.5, 8.0):
        store.offer(Picture(jpeg, time_s))
    store.stop().result()
    assert read_caption(still) == read_caption(video) == caption
    told = subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-i", video], capture_output=True).stderr
    assert b'"position_m":[1.5,-2.0]' in told
    assert list(read_clusters(io.BytesIO(video.read_bytes()[:-1]))) == [(0.0, jpeg), (0.5, jpeg)]


@pytest.mark.parametrize(
    ("written", "time_s"),
    [
        (b'{"format": 1, "time_s": 4.5}', 4.5),
        (b'{"format":3,"time_s":4.5}', None),
        (b'{"format":\xff}', None),
    ],
)
def test_an_older_caption_is_read_and_a_newer_or_damaged_one_is_not_misread(tmp_path, written, time_s):
    (tmp_path / "still.jpg").write_bytes(b"\xff\xd8" + written)
    assert read_caption(tmp_path / "still.jpg").time_s == time_s
