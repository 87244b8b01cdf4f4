"""Nothing typed is lost or swapped."""

import signal

import pytest
from playwright.sync_api import expect

from tests.browser.support import confirm, list_sent, press
from tests.dashboard.support import serve


def send(ledger, sender, to, body, kind="question", **options):
    return ledger.send(to, body, agent=sender, type=kind, **options)["messageId"]


def test_a_row_and_its_thread_share_one_draft(ledger, page):
    send(ledger, "pi", "human", "Drop the table?")
    row, thread = page.locator("#needs"), page.locator("#thread")
    row.get_by_label("Answer pi").fill("Yes, drop it")
    row.locator(".opens").click()
    expect(thread.get_by_label("Answer pi")).to_have_value("Yes, drop it")
    thread.get_by_label("Answer pi").fill("NO")
    page.keyboard.press("Escape")
    press(row, "Send")
    expect(page).to_have_title("project · ensemble")
    assert list_sent(ledger) == [("pi", "result", "NO")]


def test_drafts_survive_another_dialog_a_reload_and_a_restart(project, ledger, site, page):
    send(ledger, "pi", "human", "Which port?")
    page.get_by_label("Answer pi").fill("8080")
    press(page, "New handoff")
    page.get_by_label("To", exact=True).fill("codex")
    page.get_by_label("What should it do?").fill("For codex")
    page.keyboard.press("Escape")
    press(page, "Hand off to pi")
    expect(page.get_by_label("What should it do?")).to_have_value("")
    page.reload()
    expect(page.get_by_label("Answer pi")).to_have_value("8080")

    site.process.terminate()
    site.process.wait()
    page.get_by_label("Answer pi").fill("8080, typed while it was down")
    with serve(project) as again:
        page.goto(again.url)
        expect(page.get_by_label("Answer pi")).to_have_value("8080, typed while it was down")
        page.locator("#unsent .opens").click()
        confirm(page, "Send")
        expect(page.locator("#unsent")).to_be_hidden()
    assert list_sent(ledger) == [("codex", "handoff", "For codex")]


def test_a_suspended_server_shows_as_silence_and_a_slow_send_loses_nothing(ledger, site, page):
    ledger.inbox(agent="codex")
    handoff = send(ledger, "pi", "codex", "Tidy up", "handoff")
    page.locator("#handoffs .opens").click()
    box = page.get_by_label("Write to codex")
    box.fill("First.")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    site.process.send_signal(signal.SIGSTOP)
    try:
        for _ in range(2):
            box.press("Control+Enter")
        page.keyboard.type(" Second.")
        expect(page.locator("#thread [type=submit]")).to_have_text("Sending…")
        expect(page.locator("#link")).to_have_text("No answer")
        expect(page.locator("#thread .problem")).to_contain_text("stopped answering")
        expect(page.get_by_text("Nothing needs you")).to_be_hidden()
    finally:
        site.process.send_signal(signal.SIGCONT)
    expect(page.locator("#link")).to_have_text("Live")
    expect(box).to_have_value("Second.")
    assert list_sent(ledger) == [("codex", "note", "First.")]

    ledger.ack(handoff, agent="codex")
    press(page, "Mark done…")
    confirm(page, "Mark done")
    expect(page.locator("#thread .pill").first).to_have_text("done")
    expect(box).to_have_value("Second.")


@pytest.mark.parametrize("size", ["desktop", "phone"], indirect=True)
def test_typing_goes_on_in_place_while_the_row_changes_and_vanishes(ledger, page):
    for number in range(12):
        ledger.note(f"Enough to scroll {number}", agent="pi")
    ledger.claim(*"abcdefghij", agent="pi")
    question = send(ledger, "pi", "human", "Which port?")
    box = page.get_by_label("Answer pi")
    box.click()
    page.keyboard.type("Use ")
    place = box.bounding_box()["y"]
    for _ in range(3):
        send(ledger, "codex", "human", "Stuck", "blocker")
    send(ledger, "pi", "human", "I meant the admin port", "note", reply_to=question)
    expect(page.locator("#needs")).to_contain_text("I meant the admin port")
    assert box.bounding_box()["y"] == pytest.approx(place, abs=2)

    ledger.cancel(question, agent="pi")
    expect(page.locator("#needs")).to_contain_text("no longer needs you")
    page.keyboard.type("an open/free one")
    expect(box).to_have_value("Use an open/free one")
    expect(page.locator("dialog[open]")).to_have_count(0)
    page.locator("h1").click()
    expect(page.locator("#unsent")).to_contain_text("Use an open/free one")
    page.locator("#unsent .opens").click()
    expect(page.locator("#thread textarea")).to_have_value("Use an open/free one")
    expect(page.locator("#thread .effect")).to_contain_text("it is cancelled")


def test_a_half_typed_note_keeps_its_recipient_when_the_result_arrives(ledger, page):
    handoff = send(ledger, "pi", "codex", "Tidy up", "handoff")
    page.locator("#handoffs .opens").click()
    page.get_by_label("Write to codex").click()
    page.keyboard.type("Keep the ")
    send(ledger, "codex", "human", "May I?", reply_to=handoff)
    send(ledger, "codex", "pi", "Tidied", "result", reply_to=handoff)
    expect(page.locator("#thread .pill").first).to_have_text("done")
    page.keyboard.type("old names")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#toast")).to_have_text("Sent to codex.")
    assert list_sent(ledger) == [("codex", "note", "Keep the old names")]


def test_a_reply_chosen_during_a_slow_send_stays_chosen(ledger, site, page):
    send(ledger, "pi", "human", "Rotate the keys", "handoff")
    row = page.locator("#needs")
    row.get_by_label("Kind of reply").select_option("Ask pi back")
    row.locator("textarea").fill("Which ones?")
    site.process.send_signal(signal.SIGSTOP)
    try:
        press(row, "Send")
        row.get_by_label("Kind of reply").select_option("Decline")
    finally:
        site.process.send_signal(signal.SIGCONT)
    expect(page.locator("#toast")).to_have_text("Sent to pi.")
    expect(row.get_by_label("Kind of reply")).to_have_value("Decline")


def test_words_for_a_refused_action_stay_readable(ledger, page):
    handoff = send(ledger, "pi", "codex", "Tidy up", "handoff")
    press(page, "Cancel…")
    page.get_by_label("Why").fill("First reason\nSecond reason")
    ledger.done(handoff, agent="codex")
    press(page, "Cancel it")
    expect(page.locator(".asks .error")).to_contain_text("already done")
    page.keyboard.press("Escape")
    assert page.locator("#unsent .words").inner_text() == "First reason\nSecond reason"


def test_a_thread_has_an_address_and_back_closes_it(ledger, site, page):
    handoff = send(ledger, "pi", "codex", "Tidy up", "handoff")
    page.locator("#handoffs .opens").click()
    expect(page).to_have_url(f"{site.url}#thread={handoff}")
    page.go_back()
    expect(page.locator("#thread")).to_be_hidden()
    page.goto("about:blank")
    page.goto(f"{site.url}#thread={handoff}")
    expect(page.locator("#thread .body")).to_have_text("Tidy up")
    page.reload()
    expect(page.locator("#thread .body")).to_have_text("Tidy up")
    page.keyboard.press("Escape")
    expect(page).to_have_url(site.url)
    page.goto(f"{site.url}#thread=msg_nothing")
    expect(page.locator("#thread .remedy")).to_have_text("Search for its words instead.")
