"""The page in headless Chromium, against a running mock robot: its controls, and every way to stop."""

import re
import time

import pytest
from playwright.sync_api import expect

from robot.link.messages import LEASE_S, Report
from tests.support.browser import BROWSER_TEST, PHONE, count_pixels
from tests.support.service import wait_for
from tests.support.web import shared_service
from tools.client import Robot
from tools.sim.remote import RemoteRobot

pytestmark = BROWSER_TEST


@pytest.fixture(scope="module")
def running():
    with shared_service(camera=True, light=True) as service:
        yield service


def drive_until(service, go, condition=lambda drive: drive.stage == "moving"):
    """On a busy machine the browser may miss a renewal, and the robot rightly stops. Then go again."""

    def reached():
        drive = service.status().drive
        if not drive:
            go()
            time.sleep(0.2)
        return drive and condition(drive) and drive

    return wait_for(reached, "the drive")


def repeat_until(service, act, condition):
    """The page sends nothing but stops while its data is stale, as it may be on a busy machine."""

    def reached():
        act()
        return condition(service.status())

    wait_for(reached, "the page's command")


def assert_stops_for_good(service, page, recover):
    service.wait_for_status(lambda status: status.state == "holding", "the robot to stop")
    recover()
    expect(page.locator("#link")).to_have_text("live")
    expect(page.locator("#go")).to_be_enabled()
    time.sleep(LEASE_S)
    assert service.status().state == "holding"


def test_on_a_laptop_it_draws_steers_by_keys_and_stops(service, visit):
    page = visit()
    expect(page.locator("#joints tr")).to_have_count(9)
    expect(page.locator("#joints tr").first).to_have_text(re.compile(r"1 yaw.*\d°.*\d %.*\d °C", re.DOTALL))
    expect(page.locator("#battery")).to_have_text(re.compile(r"1\d\.\d"))
    expect(page.locator("#timing")).to_contain_text("50 Hz")
    wait_for(lambda: page.locator("#camera").evaluate("image => image.naturalWidth") == 640, "a picture")
    assert count_pixels(page, "map", "good") == 0  # a limp body is grey

    def go():
        page.keyboard.press("g")

    drive_until(service, go)
    page.keyboard.press("ArrowUp")
    drive_until(service, go, lambda drive: drive.speed_m_s == 0.055)
    before = drive_until(service, go).heading_deg
    for _ in range(6):
        page.keyboard.press("ArrowLeft")
    drive_until(service, go, lambda drive: abs((drive.heading_deg or 0) - before - 30) < 5)
    wait_for(lambda: count_pixels(page, "map", "good") > 400, "the body on the map")

    page.locator("#go").focus()
    page.keyboard.press("Space")
    assert_stops_for_good(service, page, lambda: None)
    page.keyboard.press("Escape")
    assert not service.wait_for_status(lambda status: status.state == "estop").torque
    expect(page.locator("#go")).to_be_disabled()
    expect(page.locator("#reset")).to_be_visible()
    repeat_until(
        service, lambda: page.dispatch_event("#reset", "click"), lambda status: status.state == "idle"
    )
    expect(page.locator("#state")).to_have_text("idle")
    repeat_until(
        service, lambda: page.fill("#lamp", "0.5"), lambda status: status.parts["lamp"]["level"] == 0.5
    )


def test_on_a_phone_it_steers_by_touch_and_the_emergency_stop_is_always_in_reach(service, visit):
    page = visit(**PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

    def go():
        page.locator("#go").dispatch_event("click")

    drive_until(service, go)
    dial = page.locator("#dial").bounding_box()
    page.tap("#dial", position={"x": 0.92 * dial["width"], "y": dial["height"] / 2})
    drive_until(service, go, lambda drive: drive.heading_deg == pytest.approx(-90))
    page.tap("#left")
    drive_until(service, go, lambda drive: drive.heading_deg == pytest.approx(-75))
    page.select_option("#gait", "cosserat")
    expect(page.locator("#target")).to_be_in_viewport()
    page.select_option("#gait", "open-loop")
    expect(page.locator("#left")).to_be_disabled()
    page.tap("#go")
    drive_until(service, go, lambda drive: drive.gait == "open-loop")

    page.locator("#events").scroll_into_view_if_needed()
    button = page.locator("#estop").bounding_box()
    assert button["width"] > 200 and button["y"] + button["height"] <= PHONE["viewport"]["height"]
    page.touchscreen.tap(button["x"] + 20, button["y"] + 20)
    service.wait_for_status(lambda status: status.state == "estop")


def test_waypoints_tapped_on_the_map_are_followed(service, visit):
    page = visit()
    page.click("#plan")
    expect(page.locator("#map-note")).to_contain_text("Tap to add")
    box = page.locator("#map").bounding_box()
    for left, up in ((45, 45), (45, 70), (0, -45)):
        page.click("#map", position={"x": box["width"] / 2 - left, "y": box["height"] / 2 - up})
    page.click("#undo")
    expect(page.locator("#go")).to_have_text("Follow 2 points")
    drive = drive_until(service, lambda: page.keyboard.press("g"))
    assert drive.heading_deg == pytest.approx(
        55, abs=3
    )  # 45° from here, but it aims from where it will soon be


@pytest.mark.parametrize("direction", ["uplink", "downlink"])
def test_wifi_that_stalls_either_way_stops_the_robot(service, wifi, visit, direction):
    page = visit()
    drive_until(service, lambda: page.keyboard.press("g"))
    wifi.stall(direction)
    if direction == "downlink":
        expect(page.locator("#offline")).to_contain_text("s old")
    assert_stops_for_good(service, page, wifi.clear)


def test_an_emergency_stop_lost_with_the_link_is_sent_again_on_reconnecting(service, wifi, visit):
    page = visit()
    wifi.stall()
    page.click("#estop")
    expect(page.locator("#offline")).to_contain_text("NOT been confirmed")
    wifi.cut()
    wifi.clear()
    expect(page.locator("#state")).to_have_text("emergency stop")
    expect(page.locator("#offline")).to_be_hidden()


def test_a_page_that_is_hidden_frozen_or_closed_stops_the_robot(service, visit):
    page = visit()

    def go():
        page.keyboard.press("g")

    def set_hidden(hidden):  # a headless tab is never really hidden
        page.evaluate(
            """value => {
              Object.defineProperty(document, "hidden", { value, configurable: true });
              document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )

    drive_until(service, go)
    set_hidden(True)
    assert_stops_for_good(service, page, lambda: set_hidden(False))

    drive_until(service, go)
    debugger = page.context.new_cdp_session(page)
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")
    assert_stops_for_good(service, page, lambda: debugger.send("Debugger.disable"))

    drive_until(service, go)
    page.close()
    service.wait_for_status(lambda status: status.state == "holding")


def test_text_stays_text(service, visit):
    page = visit()
    markup = "<img src=x id=planted>"
    with Robot(socket=service.paths.socket) as robot, service.connect() as part:
        robot.drive("open-loop", label=markup, detach=True)
        part.request(Report(part="recorder", warning=markup))
        for place in ("#doing", "#events", "#warnings"):
            expect(page.locator(place)).to_contain_text(markup)
    assert page.locator("#planted").count() == 0


def test_a_failed_servo_gets_a_button_that_drives_on_without_it(service, visit):
    page = visit(**PHONE)
    expect(page.locator("#limp")).to_be_hidden()
    with RemoteRobot(service.paths) as robot:
        robot.plug([1, 2, 3, 4, 5, 6, 8, 9])
        try:
            expect(page.locator("#limp")).to_have_text("Go without servo 7")
            expect(page.locator("#go")).to_be_disabled()
            assert drive_until(service, lambda: page.locator("#limp").tap()).without == [7]
            page.locator("#stop").tap()
            service.wait_for_status(lambda status: status.state == "fault", "the stop")
        finally:
            robot.plug(None)
    service.wait_for_status(
        lambda status: not any(each.present for each in status.troubles if each.servos), "it"
    )
