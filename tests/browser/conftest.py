import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.support import serve

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "Chromium is not on the PATH. Install it with tests/browser/setup.sh"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def site(project):
    with serve(project) as site:
        yield site


@pytest.fixture
def page(browser, site):
    """The live page. A script error or a breach of the security policy fails the test."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(site.url)
        expect(page.locator("#link")).to_have_text("Live")
        yield page
    assert faults == []
