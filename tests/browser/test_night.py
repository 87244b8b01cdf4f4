"""Coming back to a night's work: a few thousand events, at desktop and at phone width."""

import pytest
from playwright.sync_api import expect

from tests.browser.support import confirm, press
from tests.web.night import FINISHED, play_night

pytestmark = pytest.mark.parametrize("size", ["desktop", "phone"], indirect=True)


@pytest.fixture
def project(project):
    play_night(project)
    return project


def test_all_finished_work_is_there_and_what_is_new_is_marked(ledger, site, page):
    rows = page.locator("#finished .ending")
    expect(rows.first).to_contain_text(f"Part {FINISHED - 1} is ported")
    expect(rows.first.locator(".pointer")).to_have_text([f"docs/part-{FINISHED - 1}.md"])
    expect(page.locator("#finished [data-state=new]")).to_have_count(0)

    page.goto("about:blank")
    for number in range(25):
        handoff = ledger.send("codex", f"Late task {number}", agent="pi")["messageId"]
        ledger.done(handoff, f"Late outcome {number}", agent="codex", failed=number == 24)
    page.goto(site.url)
    expect(page.locator("#finished .count")).to_have_text("25 new")
    expect(rows.first.locator(".pill")).to_have_text(["failed", "new"])
    for count in (20, 40, 60, 80, FINISHED + 25):
        page.locator("#finished .more").click()
        expect(rows).to_have_count(count)
    expect(page.locator("#finished .more")).to_be_hidden()
    expect(page.locator("#finished [data-state=new]")).to_have_count(25)
    expect(page.locator("#feed [data-new]").first).to_be_visible()
    press(page.locator("#finished"), "Show fewer")
    expect(rows).to_have_count(4)
    expect(page.locator("#finished .more")).to_be_in_viewport()
    page.reload()
    expect(page.locator("#finished .count")).to_have_text("25 new")
    press(page, "Mark all seen")
    expect(page.locator("[data-state=new], [data-new]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_feed_and_the_search_are_paged_and_filtered(ledger, page, size):
    feed, rows = page.locator("#feed"), page.locator("#feed .entry")
    ledger.claim(*(f"gen/file-{number}.py" for number in range(70)), agent="codex")
    expect(rows.first).to_contain_text("codex claimed gen/file-0.py and 69 more")
    expect(rows.nth(1)).not_to_contain_text("gen/")
    if size == "phone":
        press(feed, "Show older")
        expect(rows.nth(59)).to_be_attached()
    shown = rows.count()
    feed.get_by_role("button", name="Show older").click()
    expect(rows).to_have_count(shown + 60)

    reading = rows.nth(100).element_handle()
    reading.scroll_into_view_if_needed()
    place = reading.bounding_box()["y"]
    for number in range(70):
        ledger.note(f"Meanwhile {number}", agent="pi")
    expect(rows).to_have_count(shown + 60 + 70)
    assert reading.bounding_box()["y"] == pytest.approx(place, abs=2)

    feed.get_by_label("Type").select_option("Notes")
    feed.get_by_label("Agent").select_option("gemini")
    expect(rows).to_have_count(1)
    rows.locator(".opens").click()
    expect(page.locator("#thread .body")).to_contain_text("The last line of the design.")
    expect(page.locator("#thread .pointer")).to_have_text(["docs/design.md"])
    page.go_back()
    feed.get_by_label("Time").select_option("Last hour")
    expect(feed).to_contain_text("No event matches.", use_inner_text=True)

    search, hits = page.locator("#search"), page.locator("#search .entry")
    page.locator("#open-search").click()
    page.keyboard.insert_text("ported")
    expect(hits).to_have_count(50)
    search.get_by_role("button", name="Show more").click()
    expect(hits).to_have_count(FINISHED)
    assert len(set(hits.all_inner_texts())) == FINISHED
    search.get_by_label("Agent").select_option("codex")
    expect(hits).to_have_count(FINISHED // 2 + 1)


def test_who_holds_a_path_is_answered_and_the_holders_are_readable(ledger, page):
    reason = "rotating the session keys for the new login flow"
    long = "services/billing/internal/reconciliation/a_very_long_module_name_for_ledgers.py"
    ledger.claim("src/**/*.py", agent="codex", reason="typing")
    for agent in ("claude-lead", "gemini"):
        ledger.claim(long, agent=agent, reason=reason, shared=True)
    ledger.claim(*(f"gen/file-{number}.py" for number in range(210)), agent="pi")
    expect(page.locator("#claims .more")).to_contain_text("Showing 200 of 213")
    box, answer = page.get_by_label("Filter claims"), page.locator("#claims .answer")
    box.fill("src/auth.py")
    expect(answer).to_contain_text("src/auth.py is held by codex, through src/**/*.py")
    box.fill("src/auth.js")
    expect(answer).to_contain_text("Nobody holds src/auth.js")
    box.fill("ROTATING")
    terms = page.locator("#claims .terms")
    expect(terms).to_have_text([f"claude-lead shared, {reason}", f"gemini shared, {reason}"])
    assert terms.first.evaluate("n => n.clientWidth > 150 && n.scrollWidth <= n.clientWidth")
    upper, lower = (one.bounding_box() for one in page.locator("#claims .plus").all())
    assert upper["y"] + upper["height"] <= lower["y"]


def test_a_claim_of_many_paths_is_one_row_and_is_released_at_once(ledger, page):
    ledger.claim(*(f"gen/file-{number}.py" for number in range(70)), agent="pi")
    ledger.claim("gen/other.py", agent="pi")
    ledger.claim("src/auth.py", agent="codex")
    names = ["gen/", "file-0.py and 69 more", "other.py", "src/auth.py"]
    expect(page.locator("#claims .branch > code")).to_have_text(names)
    press(page, "Release pi’s claim on gen/file-0.py and 69 more")
    expect(page.locator(".asks .paths li")).to_have_count(70)
    confirm(page, "Release")
    assert len(ledger.claims()) == 2


def test_the_timeline_opens_at_its_newest_events_and_follows_them(ledger, page):
    is_at_end = "n => n.scrollLeft > 0 && n.scrollWidth - n.scrollLeft - n.clientWidth < 2"
    scroller = page.locator(".lane-scroll")
    expect(scroller.locator(".step").first).to_be_attached()
    assert scroller.evaluate(is_at_end)
    kinds = ("handoff", "question", "blocker", "result", "note")
    for kind in kinds:
        ledger.send("pi", f"Last {kind}", agent="an-agent-with-a-long-name", type=kind)
    expect(scroller).to_contain_text("Last note")
    assert scroller.evaluate(is_at_end)
    signs = [scroller.locator(f"[data-kind={kind}] .sign").last for kind in kinds]
    assert len({sign.get_attribute("d") for sign in signs}) == len(kinds)
