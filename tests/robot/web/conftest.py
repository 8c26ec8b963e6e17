"""A running robot, and its page in a browser. Each module gives its own `running` service."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import CHROMIUM, FLAGS, LAPTOP, PATIENCE_MS, SCRIPT
from tests.support.web import WiFi, link_of, made_idle


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def service(running):
    return made_idle(running)


@pytest.fixture
def link(service):
    return link_of(service)


@pytest.fixture
def wifi(link):
    with WiFi(link) as wifi:
        yield wifi


@pytest.fixture
def visit(browser, wifi):
    """Opens the page. No test may leave a script error, or load anything from elsewhere.

    With `detach`, its drives need no renewing, so a busy machine cannot end one: only the page's own stop does.
    """
    pages, errors, hosts = [], [], set()

    def visit(detach=False, **device):
        page = browser.new_page(**(device or LAPTOP))
        pages.append(page)
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(path=SCRIPT)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
        page.on("request", lambda request: hosts.add(urlsplit(request.url.removeprefix("blob:")).netloc))
        page.goto(wifi.link, wait_until="domcontentloaded")
        page.evaluate("detach => (rig.detach = detach)", detach)
        expect(page.locator("#go")).to_be_enabled()
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert errors == []
    assert hosts == {urlsplit(wifi.link).netloc}
