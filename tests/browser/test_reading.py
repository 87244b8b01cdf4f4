"""Reading what agents write, and getting about by keyboard or by thumb."""

import pytest
from playwright.sync_api import expect

from tests.browser.support import confirm, press, send
from tests.dashboard.support import run_session

PHONE = pytest.mark.parametrize("size", ["phone"], indirect=True)


@PHONE
def test_markdown_wraps_to_the_column_and_keeps_each_lines_direction(ledger, page):
    words = "It could be this | or that | or neither, " * 3
    text = f"1. **First**\n\n    {words}\n\nשלום `go(x);` עולם!\n\n```\n{'x' * 200}\n```\n"
    text += "![chart](https://a.invalid/c.png) [run](javascript:f())\n" + "More.\n" * 9 + "End?"
    send(ledger, "pi", "human", text, "question")
    expect(page.locator("#needs .quote strong")).to_have_text("First")
    press(page, "Read on…")
    body = page.locator("#thread .body")
    expect(body).to_contain_text("End?")
    expect(body.locator("li p").last).to_have_text(words)
    expect(body.locator("pre")).to_have_text(["x" * 200])
    assert body.evaluate("n => n.scrollWidth <= n.clientWidth")
    expect(body.locator("img")).to_have_count(0)
    expect(body.locator("a")).to_have_text(["chart"])
    lefts = """n => [...n.childNodes].flatMap((part) => [0, 4].map((at) => {
        const range = new Range();
        range.setStart(part.firstChild ?? part, at);
        range.setEnd(part.firstChild ?? part, at + 1);
        return range.getBoundingClientRect().left;
    }))"""
    first, _, code_start, code_end, last, _ = body.locator("p", has_text="שלום").evaluate(lefts)
    assert last < code_start < code_end < first
    assert first > page.viewport_size["width"] * 0.8


def test_the_focus_is_never_dropped_or_left_off_screen(ledger, page):
    for number in range(18):
        ledger.done(send(ledger, "codex", "pi", f"Part {number}"), agent="pi", failed=True)
    expect(page).to_have_title("(18) project · ensemble")
    focused = page.locator("#needs :focus")
    page.locator("#needs .more").press("Enter")
    expect(focused).to_contain_text("Part 12")
    expect(focused).to_be_in_viewport()
    focused.get_by_role("button", name="Dismiss").press("Enter")
    expect(focused).to_contain_text("Part 11")
    focused.get_by_role("button", name="Cancel…").press("Enter")
    page.keyboard.press("Control+Enter")
    expect(focused).to_contain_text("Part 10")
    page.locator("#needs .more").press("Enter")
    expect(focused).to_have_text("Show 11 more")
    expect(focused).to_be_in_viewport()


@PHONE
def test_back_closes_one_dialog_at_a_time_and_then_leaves(ledger, site, page):
    send(ledger, "pi", "codex", "Tidy up")
    dialogs = page.locator("dialog[open]")
    page.locator("#open-search").click()
    page.keyboard.insert_text("Tidy")
    page.locator("#search .opens").click()
    press(page.locator("#thread"), "Cancel…")
    for count in (3, 2, 1):
        expect(dialogs).to_have_count(count)
        page.go_back()
    expect(dialogs).to_have_count(0)

    page.locator("#handoffs .opens").click()
    press(page.locator("#thread"), "Cancel…")
    confirm(page, "Cancel it")
    page.go_back()
    expect(dialogs).to_have_count(0)
    press(page, "New handoff")
    press(page.locator(".asks"), "Close")
    expect(page).to_have_url(site.url)
    page.go_back()
    expect(page).to_have_url("about:blank")


@PHONE
def test_every_control_is_big_enough_to_tap_and_colours_last(project, ledger, page):
    ledger.claim("src/a.py", agent="pi")
    send(ledger, "pi", "human", "Long\n" * 20, "question", refs=["https://a.invalid/x"])
    names = page.locator("#agents .name")
    hues = "all => all.map((n) => n.className)"
    with run_session(project, "zed"):
        expect(names).to_have_count(2)
        with run_session(project, "abe"):
            expect(names).to_have_count(3)
            before = names.evaluate_all(hues)
            page.reload()
            expect(names).to_have_count(3)
            assert names.evaluate_all(hues) == before
    press(page, "Read on…")
    expect(page.locator("#thread a")).to_be_visible()
    small = """all => all.filter((n) => n.checkVisibility())
        .filter((n) => Math.min(n.offsetWidth, n.offsetHeight) < 44)
        .map((n) => n.outerHTML)"""
    controls = "button, select, textarea, summary, a, .toggle, input:not([type=checkbox])"
    assert page.locator(controls).evaluate_all(small) == []
