"""Working the cockpit in headless Chromium. tests/robot/web/conftest.py opens it."""

import shutil
from pathlib import Path

import pytest

from tests.support.service import wait_for

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
NEEDS_CHROMIUM = pytest.mark.skipif(
    not CHROMIUM, reason="no chromium on PATH; `apt install chromium` adds it"
)
BROWSER_TEST = [pytest.mark.slow, NEEDS_CHROMIUM]
SCRIPT = Path(__file__).with_suffix(".js")
PATIENCE_MS = 60_000
STILL, STOP, LAMP, GAIT, HOLD, ESTOP = 0, 1, 2, 3, 5, 8  # a standard gamepad's buttons

_PIXELS = """([id, name]) => {
  const canvas = document.getElementById(id), { width, height } = canvas;
  const colour = getComputedStyle(document.body).getPropertyValue(`--${name}`);
  const wanted = colour.match(/\\w\\w/g).map((hex) => parseInt(hex, 16));
  const data = canvas.getContext("2d").getImageData(0, 0, width, height).data, found = [];
  for (let at = 0; at < data.length; at += 4) {
    if (wanted.every((level, part) => data[at + part] === level)) {
      found.push([(at / 4) % width - width / 2, height / 2 - Math.floor(at / 4 / width)]);
    }
  }
  return found;
}"""
_REFUSALS = "#events li[data-kind=refused]"


def phone(width, height):
    return {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}


LAPTOP, PHONE = {"viewport": {"width": 1366, "height": 700}}, phone(375, 667)


def pixels(page, canvas, colour):
    """Where a colour of look.css is drawn: to the right of the canvas's middle, and above it."""
    return page.evaluate(_PIXELS, [canvas, colour])


def count_pixels(page, canvas, colour):
    return len(pixels(page, canvas, colour))


def sent(page, kind):
    return [command for command in page.evaluate("rig.sent") if command["type"] == kind]


def amend_statuses(page, **fields):
    """Until the next call, every status reaches the page with these fields."""
    page.evaluate(
        "fields => { rig.amend = (notice) => notice.type === 'status' ? { ...notice, ...fields } : notice }",
        fields,
    )


def insist(page, act, done):
    """Do `act` once, and again only if the page says that it came too late, as it may on a busy machine."""
    late = page.locator(_REFUSALS, has_text="Press again")
    refusals = late.count()
    act()

    def finished():
        nonlocal refusals
        if late.count() > refusals:
            refusals = late.count()
            act()
        return done()

    return wait_for(finished, "what the page was asked for")


def start(service, page, button="#go", act=None):
    """Press it, and give the drive that it starts."""
    before = service.status().drive

    def begun():
        drive = service.status().drive
        return drive and drive.stage == "moving" and (not before or drive.holder != before.holder) and drive

    return insist(page, act or (lambda: page.click(button)), begun)


def driven(service, condition):
    return service.wait_for_status(lambda status: status.drive and condition(status.drive), "the drive").drive


def stopped(service):
    return service.wait_for_status(lambda status: not status.drive, "the robot to stop")


def hold(page, button, pressed=True):
    page.evaluate("([button, pressed]) => rig.set(button, pressed)", [button, pressed])


def push(page, button):
    hold(page, button)
    hold(page, button, False)


def hold_anew(page):
    hold(page, HOLD, False)
    hold(page, HOLD)


def tilt(page, forwards=0.0, left=0.0):
    page.evaluate("axes => { rig.pad.axes = axes }", [0, -forwards, -left, 0])
