"""Stills, video and logs on the page, and what it says when the camera or the whole service fails."""

import os
import re
import signal
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import BROWSER_TEST, count_pixels, insist, sent, start
from tests.support.service import wait_for
from tests.support.web import link_of, shared_service
from tools.sim.remote import RemoteRobot

pytestmark = BROWSER_TEST


@pytest.fixture(scope="module")
def running():
    with shared_service("--set=log.enabled=true", camera=True) as service:
        yield service


def record(service, page):
    """Until it holds a few frames. Gives its name."""
    name = insist(page, lambda: page.click("#record"), lambda: service.status().parts["camera"]["recording"])
    wait_for(lambda: (service.paths.logs / name).with_suffix(".csv").read_text().count("\n") > 15, "frames")
    expect(page.locator("#record")).to_have_text("Finish")
    return name


def downloaded(page, button):
    with page.expect_download(timeout=300_000) as download:
        button.click()
    return download.value.suggested_filename, Path(download.value.path())


def test_the_gallery_tells_when_and_where_and_downloads_each_kind(service, visit):
    page = visit()
    insist(page, lambda: page.click("#still"), lambda: "still" in page.text_content("#capture-note"))
    name = record(service, page)
    insist(page, lambda: page.dblclick("#record"), lambda: not service.status().parts["camera"]["recording"])
    expect(page.locator("#capture-note")).to_have_text(f"The video {name} is under Captures.")
    assert [command["action"] for command in sent(page, "camera")] == ["still", "record", "stop"]

    page.click("#open-captures")
    video, still = page.locator("#gallery li").nth(0), page.locator("#gallery li").nth(1)
    for entry in (video, still):
        expect(entry).to_contain_text(
            re.compile(r"\d:\d\d:\d\d.*At x .* m.*Heading −?\d+°; the camera faced")
        )
        expect(entry.locator("img")).to_have_js_property("naturalWidth", 640)
    with page.expect_response(re.compile("/play")) as played:
        video.locator(".picture").click()
    assert played.value.ok
    page.locator("#estop").click(trial=True)  # the gallery does not cover it

    assert Image.open(downloaded(page, still.get_by_text("Download"))[1]).size == (640, 480)
    saved_as, path = downloaded(page, video.get_by_text("Download"))
    assert (saved_as, path.read_bytes()) == (name, (service.paths.logs / name).read_bytes())
    log = page.locator("#logs li").first
    log_name, path = downloaded(page, log.get_by_text("Download"))
    assert (service.paths.logs / log_name).read_bytes().startswith(path.read_bytes()[:1000] or b"nothing")
    saved_as, path = downloaded(page, log.get_by_text("Report"))
    assert saved_as == log_name.replace(".mcap", ".html") and log_name in path.read_text()


def test_a_camera_that_stalls_while_recording_leaves_word_of_the_video(service, visit):
    page = visit()
    name = record(service, page)
    with RemoteRobot(service.paths) as mock:
        mock.inject("camera-stall")
        expect(page.locator("#events")).to_contain_text(
            f"stalled. The video so far is {name}, under Captures"
        )
        os.kill(service.process_ids()["camera"], signal.SIGKILL)  # as its hanging soon makes it end
        mock.inject("clear")
    expect(page.locator("#capture-note")).to_have_text(f"The video {name} is under Captures.")


def test_a_restart_is_told_and_clears_the_track_the_waypoints_and_the_goal(service, visit):
    page = visit(detach=True)
    page.fill("#pace", "0.15")
    for _ in range(3):
        page.click("#left")
    start(service, page)
    wait_for(lambda: count_pixels(page, "map", "track") > 3, "a track")
    page.click("#plan")
    page.click("#map", position={"x": 60, "y": 90})
    expect(page.locator("#go")).to_have_text("Follow 1 point")

    service.restart(f"--set=web.port={urlsplit(link_of(service)).port}")
    expect(page.locator("#restarted")).to_contain_text("has restarted")
    expect(page.locator("#go")).to_have_text("Go")
    expect(page.locator("#go")).to_be_enabled()
    assert count_pixels(page, "map", "track") == count_pixels(page, "map", "goal") == 0
    drive = start(service, page)
    assert (drive.path_m, drive.speed_m_s, drive.heading_deg) == (None, None, pytest.approx(0, abs=5))
