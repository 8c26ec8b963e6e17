"""What the page shows as the goals is what the robot does: with two tabs, on a path, and by gamepad."""

import math
import re

import pytest
from playwright.sync_api import expect

from robot.link.messages import Zero
from tests.support import browser as pad
from tests.support.browser import (
    BROWSER_TEST,
    PHONE,
    count_pixels,
    driven,
    hold,
    hold_anew,
    insist,
    push,
    sent,
    start,
    stopped,
    tilt,
)
from tests.support.service import wait_for
from tests.support.web import shared_service

pytestmark = BROWSER_TEST


@pytest.fixture(scope="module")
def running():
    with shared_service(light=True) as service:
        yield service


def tap_waypoints(page, *points_px):
    """Each is ahead of the robot, and to its left."""
    if page.get_attribute("#plan", "aria-pressed") == "false":
        page.click("#plan")
    box = page.locator("#map").bounding_box()
    for up, left in points_px:
        page.click("#map", position={"x": box["width"] / 2 - left, "y": box["height"] / 2 - up})


def last_waypoint_m(service):
    status = service.status()
    return [here + ahead for here, ahead in zip(status.position_m, status.drive.path_m[-1], strict=True)]


def test_two_tabs_say_who_drives_and_a_takeover_keeps_the_real_goals(service, visit):
    first, second = visit(detach=True), visit(detach=True)
    start(service, first)
    first.fill("#pace", "0.08")
    first.click("#left")
    goal_deg = driven(
        service, lambda drive: drive.speed_m_s == 0.08 and round(drive.heading_deg, 6) % 5 == 0
    ).heading_deg
    expect(first.locator("#driver")).to_have_text("This page drives")
    expect(second.locator("#driver")).to_have_text("Another page drives")
    expect(second.locator("#pace-value")).to_have_text("0.080 m/s")
    expect(second.locator("#go")).to_have_text("Take over")
    assert start(service, second).heading_deg == pytest.approx(goal_deg)

    second.fill("#pace", "0.03")
    dial = second.locator("#dial").bounding_box()
    second.click("#dial", position={"x": 0.92 * dial["width"], "y": dial["height"] / 2})
    expect(first.locator("#result")).to_have_text("Another page drives: serpentine, heading −90°, 0.030 m/s.")
    expect(first.locator("#dial-value")).to_have_text("−90°")
    drive = start(service, first)
    assert (drive.heading_deg, drive.speed_m_s) == (pytest.approx(-90), 0.03)
    expect(second.locator("#driver")).to_have_text("Another page drives")


def test_a_path_goes_on_from_where_it_stopped_and_follows_every_edit(service, visit):
    with service.connect() as connection:
        connection.ask(Zero())
    page = visit(detach=True)
    expect(page.locator("#first #map")).to_be_visible()  # it has no camera
    page.fill("#pace", "0.15")
    tap_waypoints(page, (14, 0), (30, 0), (170, 30))
    assert len(start(service, page).path_m) == 3
    end_m = last_waypoint_m(service)
    driven(service, lambda drive: len(drive.path_m) == 1)
    page.click("#stop")
    expect(page.locator("#go")).to_have_text("Follow 1 point")
    page.fill("#pace", "0.02")
    holder = start(service, page).holder
    assert len(service.status().drive.path_m) == 1
    assert math.dist(last_waypoint_m(service), end_m) < 0.15

    tap_waypoints(page, (100, 120))
    assert driven(service, lambda drive: len(drive.path_m) == 2).holder == holder
    page.click("#undo")
    driven(service, lambda drive: len(drive.path_m) == 1)
    assert count_pixels(page, "map", "goal")
    page.click("#clear")
    stopped(service)
    wait_for(lambda: not count_pixels(page, "map", "goal"), "the waypoints to go")


def test_the_down_key_slows_from_the_speed_in_force(service, visit):
    page = visit(detach=True)
    page.fill("#pace", "0.105")
    for gait in ("open-loop", "serpentine"):
        page.select_option("#gait", gait)
    expect(page.locator("#pace-value")).to_have_text("0.050 m/s")
    start(service, page)
    page.keyboard.press("ArrowDown")
    assert driven(service, lambda drive: drive.speed_m_s).speed_m_s == 0.045


def test_renewals_wait_for_neither_a_timer_nor_an_answer_but_do_not_pile_up(service, visit):
    """On a busy computer each of those can take half the lease."""
    page = visit(detach=True, **PHONE)
    page.evaluate("""() => {
      for (let timer = setTimeout(() => {}); timer; timer--) clearInterval(timer);
      rig.statuses = 0;
      rig.amend = (notice) => {
        rig.statuses += notice.type === "status";
        return rig.sent.some(({ type, id }) => type === "steer" && id === notice.id) ? null : notice;
      };
    }""")
    start(service, page)
    page.wait_for_function("() => rig.sent.filter(({ type }) => type === 'steer').length >= 3")
    page.wait_for_function("count => rig.statuses > count + 15", arg=page.evaluate("rig.statuses"))
    assert len(sent(page, "steer")) == 3


def test_a_drive_that_a_slow_link_ends_or_never_starts_says_why_for_good(service, wifi, visit):
    page = visit(**PHONE)
    start(service, page)
    wifi.stall("uplink")
    expect(page.locator("#result")).to_contain_text(re.compile("too busy|link to the robot was lost"))
    before = page.locator("#events li", has_text="Press again").count()
    page.tap("#go")
    time_s = service.status().time_s
    service.wait_for_status(lambda status: status.time_s > time_s + 1, "the command to grow old")
    wifi.clear()
    wait_for(lambda: page.locator("#events li", has_text="Press again").count() > before, "the refusal")
    assert not re.search("`|issued|holder", page.inner_text("#events"))
    assert not service.status().drive


def test_a_gamepad_drives_only_while_its_button_is_held(service, visit):
    page = visit(detach=True)
    page.evaluate("() => { rig.plug(); rig.pad.buttons[5].pressed = true }")
    tilt(page, forwards=1, left=1)
    expect(page.locator("#gamepad")).to_contain_text("hold the right shoulder button")
    assert sent(page, "drive") == []  # it was found held

    def drive():
        return start(service, page, act=lambda: hold_anew(page))

    first = drive()
    assert (first.speed_m_s, first.turn_deg_s) == (0.05, 30)
    driven(service, lambda now: (now.heading_deg - first.heading_deg) % 360 > 10)
    tilt(page, forwards=-0.575, left=0.1)
    driven(service, lambda now: (now.speed_m_s, now.turn_deg_s) == (-0.025, 0))
    hold(page, pad.HOLD, False)
    stopped(service)

    drive()
    push(page, pad.STOP)
    stopped(service)
    drive()
    page.evaluate("dispatchEvent(new Event('blur'))")
    expect(page.locator("#result")).to_contain_text("lost the focus")
    drives = len(sent(page, "drive"))
    hold(page, pad.HOLD)
    assert len(sent(page, "drive")) == drives and not service.status().drive
    drive()
    page.evaluate("rig.pad = null")
    expect(page.locator("#result")).to_contain_text("unplugged")
    assert not service.status().drive


def test_a_gamepad_has_buttons_for_the_gait_the_lamp_a_still_and_the_emergency_stop(service, visit):
    page = visit()
    page.evaluate("rig.plug('')")
    expect(page.locator("#gamepad")).to_contain_text("does not know")
    page.evaluate("rig.plug()")
    hold(page, pad.GAIT, False)
    push(page, pad.GAIT)
    expect(page.locator("#gait")).not_to_have_value("serpentine")
    insist(page, lambda: push(page, pad.LAMP), lambda: service.status().parts["lamp"]["level"] == 1)
    refusal = page.locator("#events li[data-kind=refused]", has_text="camera is switched off")
    insist(page, lambda: push(page, pad.STILL), refusal.count)
    push(page, pad.ESTOP)
    service.wait_for_status(lambda status: status.state == "estop")
    assert sent(page, "drive") == []
