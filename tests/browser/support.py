"""Driving the page in Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

SIZES = {"desktop": {"width": 1280, "height": 720}, "phone": {"width": 375, "height": 667}}
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def launch_chromium():
    chromium = shutil.which("chromium")
    assert chromium, "Chromium is not on the PATH. Install it with tests/browser/setup.sh"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@contextmanager
def open_page(browser, url, size="desktop"):
    """Give the live page. A script error or a breach of the security policy fails the test."""
    faults = []
    with browser.new_context(viewport=SIZES[size], has_touch=size == "phone") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        expect(page.locator("#link")).to_have_text("Live")
        yield page
    assert faults == []


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    """Confirm the open dialog, and wait until that has worked."""
    press(page.locator(".asks"), name)
    expect(page.locator(".asks")).to_have_count(0)


def send(ledger, sender, to, body, kind="handoff", **options):
    return ledger.send(to, body, agent=sender, type=kind, **options)["messageId"]


def list_sent(ledger):
    mine = (one for one in ledger.messages() if one["from"] == "human" and not one.get("notice"))
    return [(one["to"], one["type"], one["body"]) for one in mine]
