"""The list of captures and logs, and their downloads: what is served, and that none of it holds up a stop."""

import contextlib
import json
import os
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from drivers.camera import Picture
from robot.head.caption import Caption
from robot.head.media_store import MediaStore
from robot.web import files, listing, pace, reports
from tests.support.service import wait_for
from tests.support.web import get, shared_service
from tools.client import Robot

pytestmark = pytest.mark.slow

JPEG = b"\xff\xd8\xff\xe0\x00\x04ab picture %d \xff\xd9"


@pytest.fixture(scope="module")
def running():
    with shared_service() as service:
        yield service


@pytest.fixture
def folder(service):
    yield service.paths.logs
    for path in service.paths.logs.glob("0*"):
        path.unlink()


def listed(link, query=""):
    return json.load(get(link, f"/files?{urlsplit(link).query}{query}", token=False))


def children(process_id):
    return [
        int(each) for path in Path(f"/proc/{process_id}/task").glob("*/children") for each in _words(path)
    ]


def _words(path):
    with contextlib.suppress(OSError):  # its thread has ended
        return path.read_text().split()
    return []


def test_a_video_is_listed_pictured_played_and_downloaded(link, folder):
    store = MediaStore(folder, (16, 16), 15, 1e8, caption=lambda: Caption(position_m=(1.0, 2.0)))
    video = Path(store.record().result()["file"])
    for number, time_s in enumerate((5.0, 5.1, 65.0)):
        store.offer(Picture(JPEG % number, time_s))
    store.stop().result()
    (entry,) = listed(link)["captures"]
    assert (entry["kind"], entry["duration_s"], entry["caption"]["position_m"]) == ("video", 60, [1, 2])
    assert get(link, f"/files/{video.name}/picture").read() == JPEG % 0
    played = get(link, f"/files/{video.name}/play").read()
    assert played.index(JPEG % 0) < played.index(JPEG % 1) < played.index(JPEG % 2)
    for name in (video.name, *entry["companions"]):
        download = get(link, f"/files/{name}")
        assert download.headers["Content-Disposition"] == f'attachment; filename="{name}"'
        assert download.read() == (folder / name).read_bytes()
        assert get(link, f"/files/{name}", token=False).status == 401


def test_only_what_the_robot_recorded_is_served(link, folder):
    (folder / "000001-aaaa.jpg").symlink_to(folder / "token")
    os.mkfifo(folder / "000002-aaaa.mcap")
    for name in ("000003-aaaa.html", "000004-aaaa.csv", "000005-aaaa.mkv", "0notes.jpg"):
        (folder / name).write_text("not a picture")
    assert [each["name"] for each in listed(link)["captures"] + listed(link)["logs"]] == ["000005-aaaa.mkv"]
    unlisted = [path.name for path in folder.iterdir() if path.suffix != ".mkv"]
    views = [f"000005-aaaa.mkv/{view}" for view in ("picture", "report", "../token")]
    for name in (*unlisted, *views, "", "..", f"../{folder.name}/token", "%2e%2e/token", "%00", "9" * 300):
        assert get(link, f"/files/{name}").status == 404, name


def test_a_long_list_comes_in_parts(link, folder):
    for number in range(1, listing.MOST_LISTED + 4):
        (folder / f"{number:06d}-aaaa.jpg").touch()
    newest = listed(link)
    assert (newest["captures"][-1]["number"], newest["older_captures"]) == (4, 3)
    assert [each["number"] for each in listed(link, "&before=4")["captures"]] == [3, 2, 1]
    assert get(link, f"/files?{urlsplit(link).query}&before=nan", token=False).status == 400


def test_a_damaged_log_gets_words_and_no_report(link, folder):
    (folder / "000001-aaaa.mcap").write_text("not a log")
    refusal = get(link, "/files/000001-aaaa.mcap/report")
    assert refusal.status == 422 and b"may be damaged" in refusal.read()


def test_a_drive_is_steered_and_stopped_while_downloads_and_a_report_hang(service, link, folder):
    with (folder / "000001-aaaa.mcap").open("wb") as log:
        log.truncate(200_000_000)
    web, address = service.process_ids()["web"], urlsplit(link)
    with contextlib.ExitStack() as unread, Robot(link) as robot:
        asker = unread.enter_context(socket.create_connection((address.hostname, address.port)))
        asker.sendall(
            f"GET /files/000001-aaaa.mcap/report?{address.query} HTTP/1.1\r\nHost: x\r\n\r\n".encode()
        )
        (maker,) = wait_for(lambda: children(web), "the report's process")
        wait_for(lambda: os.getpriority(os.PRIO_PROCESS, maker) >= reports.NICENESS, "it to give way")
        os.kill(maker, signal.SIGSTOP)
        assert get(link, "/files/000001-aaaa.mcap/report").status == 503

        def take_place():
            return unread.enter_context(contextlib.closing(get(link, "/files/000001-aaaa.mcap"))).status

        for _ in range(files.MOST_DOWNLOADS - 1):
            wait_for(lambda: take_place() == 200, "a place")
        assert take_place() == 503
        robot.drive("open-loop", detach=True)
        robot.steer()
        robot.stop()
        assert service.status().state == "holding"
    wait_for(lambda: not children(web), "the unwanted report to be given up")


def test_a_download_is_slowed_while_someone_drives(service, link, folder):
    (folder / "000001-aaaa.mcap").write_bytes(bytes(pace.DRIVING_BYTES_A_SECOND))
    with Robot(link) as robot:
        robot.drive("open-loop", detach=True)
        began_s = robot.status().time_s
        assert len(get(link, "/files/000001-aaaa.mcap").read()) == pace.DRIVING_BYTES_A_SECOND
        assert robot.status().time_s - began_s > 0.8  # a busy machine only makes it longer
