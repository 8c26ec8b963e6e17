"""The page on small screens and under a finger, and its words."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import BROWSER_TEST, PHONE, amend_statuses, driven, insist, phone, sent, start
from tests.support.web import shared_service

pytestmark = BROWSER_TEST

# Each figure that leaves its box or the screen, or touches another.
CROWDED = """() => {
  const figures = "#readouts :is(dt, dd), #joints :is(th, td), .facts dd, #goals label > *";
  const cells = [...document.querySelectorAll(figures)];
  const inked = cells.filter((cell) => cell.textContent && cell.checkVisibility()).map((cell) => {
    const range = new Range();
    range.selectNodeContents(cell);
    return { cell, box: range.getBoundingClientRect() };
  });
  const touch = (a, b) => a.left < b.right + 2 && b.left < a.right + 2 && a.top < b.bottom - 4 && b.top < a.bottom - 4;
  const crowded = inked.filter(({ cell, box }) => {
    const card = cell.closest(".card").getBoundingClientRect();
    const out = box.left < card.left || box.right > Math.min(card.right, innerWidth) || box.bottom > card.bottom;
    const spills = cell.clientWidth && cell.scrollWidth > cell.clientWidth + 1;
    return out || spills || inked.some((other) => other.cell !== cell && touch(box, other.box));
  });
  const wide = document.documentElement.scrollWidth > innerWidth ? ["the page"] : [];
  return [...wide, ...crowded.map(({ cell }) => cell.textContent)];
}"""


@pytest.fixture(scope="module")
def running():
    with shared_service(light=True) as service:
        yield service


def swipe(page, selector, right_px, up_px, share_across):
    """With a finger, from a point beside the control's middle. Returns how far the page scrolled."""
    page.locator(selector).evaluate("node => node.scrollIntoView({ block: 'center' })")
    box, before = page.locator(selector).bounding_box(), page.evaluate("scrollY")
    x, y = box["x"] + share_across * box["width"], box["y"] + box["height"] / 2
    touches = page.context.new_cdp_session(page)
    for step in range(9):
        point = {"x": x + right_px * step / 8, "y": y - up_px * step / 8}
        kind = "touchMove" if step else "touchStart"
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")
    return page.evaluate("scrollY") - before


def test_a_swipe_scrolls_from_the_map_the_dial_and_the_slider(service, visit):
    page = visit(detach=True, **PHONE)
    start(service, page)
    page.tap("#plan")
    for control in ("#map", "#dial", "#pace"):
        assert swipe(page, control, -10, 90, 0.75) > 20, control
    assert {key for steer in sent(page, "steer") for key in steer} <= {"type", "id", "holder"}
    assert page.is_hidden("#centre") and page.is_hidden("#undo")
    swipe(page, "#pace", 60, 0, 0.7)
    driven(service, lambda drive: (drive.speed_m_s or 0) > 0.1)
    page.tap("#pace")
    driven(service, lambda drive: drive.speed_m_s == 0)
    swipe(page, "#map", -90, 0, 0.6)
    expect(page.locator("#centre")).to_be_visible()


@pytest.mark.parametrize("directions", [(), ("uplink",)])
def test_an_unconfirmed_emergency_stop_is_in_view_on_a_phone_on_its_side(service, wifi, visit, directions):
    page = visit(**phone(568, 320))
    page.locator("#go").evaluate("go => go.scrollIntoView()")
    assert page.evaluate("scrollY") > 100
    wifi.stall(*directions)
    page.tap("#estop")
    expect(page.locator("#offline")).to_contain_text("emergency stop has NOT been confirmed")
    expect(page.locator("#offline")).to_be_in_viewport(ratio=1)
    wifi.clear()
    expect(page.locator("#offline")).to_be_hidden()
    assert service.status().state == "estop"


def test_the_longest_figures_fit_every_screen_and_a_laptop_shows_every_joint(visit):
    page, count = visit(), 24
    joints = {"ids": list(range(230, 230 + count)), "axes": ["pitch"] * count, "goals_deg": None}
    joints |= {"angles_deg": [-118] * count, "loads": [1] * count, "temperatures_c": [100] * count}
    figures = {
        "heading_deg": -178.8,
        "speed_m_s": -0.188,
        "battery_v": 12.6,
        "roll_deg": -178,
        "way_m": 188.8,
    }
    ground = {"speed_source": "calibrated", "speed_uncertainty": 0.38}
    amend_statuses(page, joints=joints, link_lengths_m=[0.07] * (count + 1), **figures, **ground)
    expect(page.locator("#joints tr")).to_have_count(count)
    for width, height in ((320, 568), (375, 667), (568, 320), (768, 1024), (1100, 640), (1366, 700)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(CROWDED) == [], width
    for row in page.locator("#joints tr").all():
        expect(row).to_be_in_viewport(ratio=1)
    assert page.locator("[title]").count() == 0


def test_a_refusal_stays_under_events_in_the_pages_words(service, visit):
    page = visit()
    refusal = page.locator("#events li[data-kind=refused]", has_text="no way to retrace")
    insist(page, lambda: page.click("#zero"), lambda: service.status().zeroed_s)
    insist(page, lambda: page.click("#retrace"), refusal.count)
    expect(refusal).to_contain_text("since start-up, Start afresh or Zero.")

    said = [
        "not a command: Expected `float` <= 100000.0 - at `$.reach_m[0]`",
        "The emergency stop is latched. Run `snakebot reset` first.",
        "servo_silent: servo 3: no answer. Check its lead; `snakebot servo scan` finds its id. "
        "`snakebot drive --retrace --without 3` goes on without it.",
        "loop_late: loop: missed 9% of its ticks. Lower `loop.rate_hz`, or stop what else is running.",
        "Not reached: it is beyond what the front 4 links can do (gaits.cosserat.links)",
        "It is lost. `snakebot drive --gait compliant --speed -0.1` backs out by feel.",
    ]
    told = page.evaluate("async said => said.map((await import('./words.js')).plain)", said)
    assert not re.search(r"`|snakebot|--|_|\$|[a-z]\.[a-z]", " ".join(told)), told
    assert told[1] == "The emergency stop is latched. Press Reset first."
    assert told[2].startswith("Servo 3: no answer.") and "“Retrace without servo 3” goes on" in told[2]
