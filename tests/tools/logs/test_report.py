"""The report, in headless Chromium."""

import sys

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from robot.core.records import Snapshot
from tests.support.browser import CHROMIUM, FLAGS, NEEDS_CHROMIUM
from tests.support.logs import ODD_LABEL, eventful, log_command, write_log
from tools.logs.charts import Curve, Envelope, chart
from tools.logs.report import page

BLUE, RED, DARK_MODE_BLUE = [0x1F, 0x6F, 0xD0], [0xCF, 0x22, 0x2E], [0x62, 0xA4, 0xF5]
PICKED = [0x8A, 0x2B, 0xE2]
# Words, and numbers with their units, that lie on two lines. A path or a hyphen may break.
FIND_SPLIT_WORDS = r"""() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), split = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, range = new Range();
    for (const word of node.data.matchAll(/\d[\d.]*\s(?:m\/s|ms|[smJ%])(?!\w)|[\w.°]+/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) split.push(word[0]);
    }
  }
  return split;
}"""
MARKUP = '"></div></script><script>document.body.remove()</script><!--'
FIND_PIXELS = """(canvas, colour) => {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const found = [];
  for (let at = 0; at < data.length / 4; at++)
    if (data[4 * at + 3] > 60 && colour.every((part, index) => Math.abs(data[4 * at + index] - part) < 8))
      found.push(at % width, Math.floor(at / width));
  return found.join(" ");
}"""

pytestmark = NEEDS_CHROMIUM


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file. It may leave no error, and load nothing else."""
    tab, noted, file = browser.new_page(offline=True), [], tmp_path / "shown.html"
    tab.set_default_timeout(60_000)
    tab.on("pageerror", lambda error: noted.append(error.stack))
    tab.on("console", lambda line: line.type == "error" and noted.append(line.text))
    tab.on("request", lambda request: noted.append(request.url))

    def show(text):
        file.write_text(text, encoding="utf-8")
        tab.goto(file.as_uri())
        return tab

    yield show
    tab.context.close()
    assert noted == [file.as_uri()]


def pixels(place, colour):
    """The columns and rows that have this colour, in the last chart there."""
    return np.array(place.locator("canvas").last.evaluate(FIND_PIXELS, colour).split(), int).reshape(-1, 2).T


def test_the_report_is_one_page_with_every_chart_that_fits_a_phone(show, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    log_command("report", write_log(tmp_path / "run.mcap", eventful()))
    text = (tmp_path / "run.html").read_text(encoding="utf-8")
    assert "Permission is hereby granted" in text
    tab = show(text)
    assert all(said in tab.inner_text("body") for said in ("servo 3", ODD_LABEL))
    for title in ("Path", "Heading", "Speed", "Head yaw", "Power", "Loop timing"):
        assert pixels(tab.locator("figure", has_text=title).first, BLUE).size > 400, title
    assert pixels(tab.locator("figure", has_text="Load"), PICKED).size > 200
    expect(tab.locator("figure", has_text="Load").locator(".u-series:visible")).to_have_text(
        ["joint 3", "fault"]
    )
    tab.get_by_role("button", name="3, faulty", pressed=True).click()
    assert pixels(tab.locator("figure", has_text="Load"), PICKED).size == 0
    for title in ("Joint tracking", "Load", "Voltage"):
        assert pixels(tab.locator("figure", has_text=title).first, [195, 102, 34]).size > 200, (
            title
        )  # the tail's
    assert pixels(tab.locator("figure", has_text="Load"), RED).size > 100
    tab.set_viewport_size({"width": 360, "height": 640})
    tab.wait_for_function("() => document.documentElement.scrollWidth <= 360")
    tab.get_by_text("Settings at start-up").click()
    assert tab.evaluate(FIND_SPLIT_WORDS) == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_the_report_opens_with_what_happened_counted_from_the_logs_start(show, tmp_path):
    run = eventful()
    late = next(at for at, one in enumerate(run.records) if isinstance(one, Snapshot) and one.time_s > 2.9)
    log_command("report", write_log(tmp_path / "run.mcap", run, run.records[late:]))
    tab = show((tmp_path / "run.html").read_text(encoding="utf-8"))
    expect(tab.locator("h2").first).to_have_text("What happened")
    began = tab.locator(".timeline li", has_text="Began").first.locator("time").inner_text()
    assert float(began.split()[0]) == pytest.approx(5 - run.records[late].time_s, abs=0.1)
    tab.get_by_role("button", name="7", exact=True).click()
    tab.locator(".timeline").get_by_role("button", name="Joint 3", pressed=False).first.click()
    expect(tab.locator(".joints [aria-pressed=true]")).to_have_text("3, faulty")
    expect(tab.locator(".charts").first).to_be_in_viewport()


def test_ten_hours_keep_a_peak_of_one_tick_and_show_a_gap_and_a_fault(show):
    envelope = Envelope()
    for hour in (0, 1, 2, 3, 7, 8, 9):
        values = np.zeros(360_000)
        values[123_456] = 5.0 if hour == 2 else 0.0
        envelope.add(hour * 3600 + np.arange(360_000) / 100, values)
    figure = chart("Load", "s", [Curve("load", *envelope.traces()[0], "--estimated")], alarms=[8.5 * 3600])
    assert len(figure) < 30_000
    tab = show(page("", [figure]))
    columns, rows = pixels(tab, BLUE)

    def hours(found):
        return 10 * (found - columns.min()) / np.ptp(columns)

    assert np.ptp(rows) > 170
    assert hours(columns[rows.argmin()]) == pytest.approx(2 + 1234.56 / 3600, abs=0.05)
    drawn = hours(np.unique(columns))
    (gap,) = np.flatnonzero(np.diff(drawn) > 0.1)
    assert drawn[gap : gap + 2] == pytest.approx([4, 7], abs=0.05)
    assert hours(pixels(tab, RED)[0]).mean() == pytest.approx(8.5, abs=0.05)


@pytest.mark.parametrize("width", [360, 1280])
def test_a_circular_path_is_drawn_round_in_either_mode(show, width):
    turn = np.linspace(0, 2 * np.pi, 1600)
    tab = show(
        page("", [chart("", "", [Curve("", np.cos(turn), np.sin(turn), "--estimated")], to_scale=True)])
    )
    tab.set_viewport_size({"width": width, "height": 640})
    light = tab.query_selector("canvas")
    tab.emulate_media(color_scheme="dark")
    light.wait_for_element_state("hidden")
    found = pixels(tab, DARK_MODE_BLUE).T
    assert np.hypot(*(found - found.mean(axis=0)).T) == pytest.approx(91, abs=3)


def test_markup_stays_text_and_no_other_script_may_run(show, browser):
    text = page(
        MARKUP, [chart(MARKUP, MARKUP, [Curve(MARKUP, np.arange(2.0), np.arange(2.0), "--estimated")])]
    )
    tab = show(text)
    assert tab.title() == MARKUP
    expect(tab.locator("figcaption, .u-label")).to_have_text([MARKUP, MARKUP])
    with browser.new_page(offline=True) as altered:
        altered.set_content(text.replace("<body>", "<body><script>document.title = 'ran'</script>"))
        assert altered.title() == MARKUP
