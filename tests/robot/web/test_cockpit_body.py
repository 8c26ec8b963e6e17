"""How the page shows an orthogonal robot that cannot be seen: its attitude, its place, its faults and its target."""

import math
import re
from statistics import mean

import pytest
from playwright.sync_api import expect

from robot.link.messages import Zero
from tests.support.browser import (
    BROWSER_TEST,
    amend_statuses,
    count_pixels,
    driven,
    insist,
    pixels,
    sent,
    start,
    stopped,
)
from tests.support.service import wait_for
from tests.support.web import shared_service
from tools.client import Robot
from tools.sim import requests
from tools.sim.remote import RemoteRobot

pytestmark = BROWSER_TEST


@pytest.fixture(scope="module")
def running():
    with shared_service("--config=orthogonal", "--set=imu.fresh_rest_s=0.5", camera=True) as service:
        yield service


@pytest.fixture
def mock(service):
    with RemoteRobot(service.paths) as mock:
        yield mock
        mock.inject("clear")
        mock.handle(requests.Release())
    service.wait_for_status(lambda status: status.lying == "belly", "it to lie flat")


def start_afresh(service, page):
    before = service.status().zeroed_s
    insist(page, lambda: page.click("#afresh"), lambda: service.status().zeroed_s != before)
    stopped(service)
    expect(page.locator("#map-note")).to_contain_text("by odometry")


def head_px(page):
    """Right of the map's middle, and above it."""
    return [mean(each) for each in zip(*wait_for(lambda: pixels(page, "map", "text")), strict=True)]


def joints_of(status, angles_deg):
    return {name: getattr(status.joints, name) for name in status.joints.__struct_fields__} | {
        "angles_deg": angles_deg
    }


def test_a_rolled_body_is_drawn_as_it_lies_and_a_faulted_one_keeps_its_direction(service, visit):
    page = visit()
    joints = joints_of(service.status(), [0] * 6 + [80] + [0] * 9)  # the tail lies to the head's left
    for attitude, colour, side in (((1, 0, 0, 0), "quiet", 1), ((0, 1, 0, 0), "belly", -1)):
        amend_statuses(page, joints=joints, attitude=attitude, lying="belly" if side > 0 else "back")
        wait_for(lambda: count_pixels(page, "map", colour) and side * head_px(page)[0] > 10, colour)  # noqa: B023
    expect(page.locator("#lying")).to_have_text("On its back")

    facing_left = (math.sqrt(0.5), 0, 0, math.sqrt(0.5))
    amend_statuses(page, joints=joints | {"angles_deg": [0] * 16}, attitude=facing_left)
    wait_for(lambda: head_px(page)[0] < -50, "the head to point left")
    amend_statuses(page, joints=joints | {"angles_deg": [None] * 16}, attitude=None, heading_deg=None)
    wait_for(lambda: count_pixels(page, "map", "bad"), "the silent joints")
    assert head_px(page)[0] < -50


def test_on_its_back_it_says_so_levels_the_picture_and_offers_to_right_it(service, mock, visit):
    page = visit(detach=True)
    wait_for(lambda: count_pixels(page, "body", "good"), "its back to be drawn")
    assert count_pixels(page, "body", "belly") == 0
    start(service, page)
    mock.handle(requests.HoldHead((180, 0, 0)))
    expect(page.locator("#tipped")).to_contain_text("The robot lies on its back.")
    expect(page.locator("#roll")).to_have_text(re.compile(r"1[5-8]\d°"))
    expect(page.locator("#level-note")).to_contain_text(re.compile(r"Turned 1[78]\d°"))
    wait_for(lambda: count_pixels(page, "body", "belly"), "its belly to be drawn")
    assert service.status().state == "fault"
    assert start(service, page, "#right-it").gait == "upright"


def test_straightening_on_its_back_leaves_the_position_unknown(service, mock, visit):
    page = visit(detach=True)
    start_afresh(service, page)
    mock.handle(requests.HoldHead((180, 0, 0)))
    expect(page.locator("#lying")).to_have_text("On its back")
    insist(page, lambda: page.click("#straighten"), lambda: service.status().no_position)
    expect(page.locator("#map-note")).to_contain_text("Position unknown: it has moved while on its side")


def test_after_sidewinding_the_map_places_the_robot_nowhere(service, visit):
    page = visit(detach=True)
    start_afresh(service, page)
    start(service, page)
    wait_for(lambda: count_pixels(page, "map", "track") and count_pixels(page, "map", "line"), "a track")
    page.select_option("#gait", "sidewinding")
    start(service, page)
    service.wait_for_status(lambda status: status.no_position, "it to move off")
    page.click("#stop")
    expect(page.locator("#state")).to_have_text("holding")
    expect(page.locator("#map-note")).to_contain_text("Position unknown: the gait sidewinding")
    assert count_pixels(page, "map", "track") == count_pixels(page, "map", "line") == 0


def test_a_silent_servo_offers_the_way_back_and_says_when_it_answers_again(service, mock, visit):
    with service.connect() as connection:
        connection.ask(Zero())
    page = visit(detach=True)
    page.fill("#pace", "0.15")
    start(service, page)
    service.wait_for_status(lambda status: status.way_m > 0.2, "a way to retrace")
    mock.inject("mute:servo=7")
    expect(page.locator("#faults")).to_contain_text("no answer")
    assert not re.search("`|snakebot|_|will now work", page.inner_text("#faults"))
    drive = start(service, page, "#limp-back")
    assert drive.without == [7] and drive.retrace_m
    expect(page.locator("#doing")).to_contain_text("to retrace")
    page.click("#stop")
    mock.inject("clear")
    expect(page.locator("#faults li")).to_have_text(
        ["Servo 7 fell silent, and answers again.", "Reset will now work."]
    )
    insist(page, lambda: page.click("#reset"), lambda: service.status().state == "idle")
    assert start(service, page, "#retrace").retrace_m


def test_cosserat_offers_a_target_that_works_and_keeps_its_result(service, visit):
    page = visit(detach=True)
    page.select_option("#gait", "cosserat")
    expect(page.locator("#frame-note")).to_contain_text("from the middle of link 5: x towards the head")
    wait_for(lambda: count_pixels(page, "map", "aim") and count_pixels(page, "body", "aim"), "the target")
    start(service, page)
    expect(page.locator("#result")).to_contain_text("Reached")
    expect(page.locator("#toast")).to_be_hidden()
    expect(page.locator("#result")).to_be_in_viewport()

    page.locator("#target input").first.fill("1e9")
    page.click("#go")
    expect(page.locator("#events li[data-kind=refused]").first).to_contain_text("numbers of metres")


def test_a_tap_on_the_picture_starts_nothing_and_the_head_then_looks_there(service, visit):
    with Robot(socket=service.paths.socket) as robot:
        robot.pose([0] * 16)
    page = visit(detach=True)
    expect(page.locator("#camera")).to_be_visible()
    view, field_deg = page.locator("#view").bounding_box(), service.status().parts["camera"]["field_deg"]
    assert field_deg == pytest.approx(52, abs=0.5) and view["height"] > 400
    half_px = min(view["width"], view["height"] * 4 / 3) / 2
    left_px = half_px * math.tan(math.radians(20)) / math.tan(math.radians(field_deg / 2))
    tap = {"x": view["width"] / 2 - left_px, "y": view["height"] / 2}
    before_deg = service.status().head_yaw_deg
    page.click("#view", position=tap)
    expect(page.locator("#mark")).to_be_visible()
    assert sent(page, "drive") == []

    start(service, page, "#look")
    assert math.remainder(stopped(service).head_yaw_deg - before_deg, 360) == pytest.approx(20, abs=5)
    holder = start(service, page).holder
    expect(page.locator("#go")).to_have_text("Under way")
    page.click("#view", position=tap)
    drive = driven(service, lambda drive: drive.look_m)
    assert drive.holder == holder

    near = page.locator("#target input")
    near.nth(1).fill("0")
    near.nth(0).fill("0.1")
    near.nth(0).blur()
    expect(page.locator("#events li[data-kind=refused]").first).to_contain_text("too near")
    expect(near.nth(0)).to_have_value(f"{drive.look_m[0]:g}")


def test_it_says_plainly_when_the_robot_is_stuck(visit):
    page = visit()
    amend_statuses(page, progress="stuck")
    expect(page.locator("#stuck")).to_contain_text("The robot is stuck")
    expect(page.locator("#stuck")).to_be_in_viewport()
    amend_statuses(page, progress="moving")
    expect(page.locator("#progress")).to_have_text("moving")
    expect(page.locator("#stuck")).to_be_hidden()
