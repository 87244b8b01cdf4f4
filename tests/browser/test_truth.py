"""The page sends what the person meant, and says only what is so."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.support import confirm, list_sent, press, send
from tests.dashboard.support import run_session

SECRET = "ghp_" + "a1B2" * 9


@contextmanager
def hold_response(page, action):
    """Let a request reach the server, and keep its response from the page until the end."""
    held = []
    page.route(f"**/api/{action}", lambda route: held.append((route, route.fetch())), times=1)
    yield
    route, response = held.pop()
    route.fulfill(response=response)


def compose(page, to, text):
    press(page, "New handoff")
    page.get_by_label("To", exact=True).fill(to)
    page.get_by_label("What should it do?").fill(text)


@pytest.mark.parametrize("size", ["desktop", "phone"], indirect=True)
def test_the_second_half_of_a_double_click_presses_nothing(ledger, page, size):
    for asker in ("codex", "pi"):
        send(ledger, asker, "human", "May I?", "question")
    page.get_by_label("Answer codex").fill("Half a thou")
    page.get_by_label("Answer pi").fill("Yes")
    box = page.locator("#needs [type=submit]").first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    cdp, start = page.context.new_cdp_session(page), page.evaluate("Date.now() / 1000")

    def click(count):
        if size == "desktop":
            page.mouse.move(x, y)
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            return
        # The taps carry their own times, so that a slow machine cannot part them.
        for kind, points in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
            touch = {"type": kind, "touchPoints": points, "timestamp": start + count * 0.45}
            cdp.send("Input.dispatchTouchEvent", touch)

    click(1)
    expect(page.locator("#needs .need")).to_have_count(1)
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).type", [x, y]) == "submit"
    click(2)
    page.get_by_label("Answer codex").fill("Half a thought, finished")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#needs .need")).to_have_count(0)
    assert [body for _, _, body in list_sent(ledger)] == ["Yes", "Half a thought, finished"]


def test_a_dialog_asks_again_when_its_handoff_has_moved(ledger, page):
    handoff = send(ledger, "pi", "codex", "Tidy up")
    press(page, "Cancel…")
    ledger.reassign(handoff, "gemini", agent="pi")
    press(page, "Cancel it")
    expect(page.locator(".asks .error")).to_contain_text("this handoff has gone to gemini")
    expect(page.locator(".asks .subject")).to_have_text("pi’s handoff to gemini: Tidy up")
    assert ledger.show(handoff)["message"]["status"] == "open"
    ledger.ack(handoff, agent="gemini")
    confirm(page, "Cancel it")
    assert ledger.show(handoff)["message"]["cancelled"]

    press(page, "Remove codex")
    ledger.note("Here after all", agent="codex")
    press(page, "Remove")
    expect(page.locator(".asks .error")).to_contain_text("codex has shown up meanwhile")


def test_the_same_words_arrive_once_after_a_lost_response_and_anew_after_that(ledger, page):
    page.route("**/api/send", lambda route: (route.fetch(), route.abort()), times=1)
    compose(page, "pi", "Deploy")
    press(page, "Send")
    expect(page.locator(".asks .error")).to_contain_text("does not answer")
    page.get_by_label("What should it do?").fill("")
    page.keyboard.type("Deploy!")
    page.keyboard.press("Backspace")
    confirm(page, "Send")
    assert len(list_sent(ledger)) == 1
    compose(page, "pi", "Deploy")
    confirm(page, "Send")
    assert len(list_sent(ledger)) == 2


def test_an_answered_row_goes_when_the_update_beats_the_response(ledger, page):
    send(ledger, "pi", "human", "Which port?", "question")
    page.get_by_label("Answer pi").fill("8080")
    with hold_response(page, "send"):
        press(page, "Send")
        expect(page).to_have_title("project · ensemble")
        expect(page.locator("#needs [type=submit]")).to_have_text("Sending…")
        expect(page.locator("#needs .over")).to_have_count(0)
    expect(page.locator("#needs .need")).to_have_count(0)
    expect(page.locator("#needs")).to_be_focused()


def test_a_row_that_is_over_says_what_became_of_its_request(ledger, page):
    handoff = send(ledger, "pi", "human", "Rotate the keys")
    page.get_by_label("Answer pi").fill("Rotated")
    ledger.reassign(handoff, "codex", agent="pi")
    expect(page.locator("#needs .effect")).to_contain_text("it has gone to codex")
    ledger.cancel(handoff, agent="pi")
    expect(page.locator("#needs .effect")).to_contain_text("it is cancelled")


def test_the_ledgers_remarks_are_shown_and_a_secret_is_removed_everywhere(project, ledger, page):
    compose(page, "codex", f"Deploy with {SECRET}")
    confirm(page, "Send")
    remarks = page.locator("#remarks")
    for words in ("has never shown up", "seems to hold a secret", "To start codex, run codex"):
        expect(remarks).to_contain_text(words)
    expect(remarks).not_to_contain_text("ensemble redact")
    page.locator("#open-search").click()
    page.keyboard.insert_text("Deploy")
    expect(page.locator("#search li")).to_contain_text(SECRET)
    page.keyboard.press("Escape")
    for number in range(70):
        ledger.note(f"Later {number}", agent="pi")
    expect(page.locator("#feed")).to_contain_text("Later 69")
    expect(page.locator("#feed")).to_contain_text(SECRET)

    press(remarks, "Remove the secret")
    expect(remarks).to_be_empty()
    assert SECRET not in project.journal.read_text()
    page.locator("#open-search").click()
    expect(page.locator("#search li")).to_contain_text("Deploy with")
    expect(page.locator("body")).not_to_contain_text(SECRET)
    expect(page.locator("#feed")).to_contain_text("Deploy with")


def test_a_reassigned_handoff_leaves_the_older_pages_of_finished_work(ledger, page):
    handoffs = [send(ledger, "pi", "codex", f"Part {number}") for number in range(25)]
    for handoff in handoffs:
        ledger.done(handoff, agent="codex", failed=handoff == handoffs[0])
    page.reload()
    for count in (20, 25):
        page.locator("#finished .more").click()
        expect(page.locator("#finished .ending")).to_have_count(count)
    ledger.reassign(handoffs[0], "codex", agent="pi")
    expect(page.locator("#finished .ending")).to_have_count(24)
    expect(page.locator("#finished [data-state=failed]")).to_have_count(0)


def test_the_person_has_one_lane_and_is_not_told_as_an_agent(project, ledger, page):
    project.run("retire", "pi", "--agent", "human")
    project.run("init")
    compose(page, "everyone", "Lunch")
    press(page, "Send")
    expect(page.locator(".asks .error")).to_contain_text("No other agent is live")
    ledger.note("Under the login")
    ledger.note("From the page", agent="human")
    ledger.claim("src/api/users.py", agent="codex")
    expect(page.locator(".lane-names .name")).to_have_text(["you", "codex", "pi"])
    page.keyboard.press("Escape")
    page.get_by_label("Filter claims").fill("users.py")
    expect(page.locator("#claims .answer")).to_have_text("1 claim mentions users.py.")


def test_remarks_on_an_ended_recipient_give_the_pages_way(project, ledger, page):
    with run_session(project, "lead"):
        handoff = send(ledger, "pi", "codex", "Port it")
        ledger.ack(handoff, agent="codex")
    page.locator("#handoffs .opens", has_text="Port it").click()
    press(page.locator("#thread"), "Reassign…")
    page.get_by_label("New worker").fill("lead")
    confirm(page, "Reassign")
    remarks = page.locator("#thread #remarks")
    expect(remarks).to_contain_text("so this waits in its inbox")
    expect(remarks).to_contain_text("You can reassign it in its thread.")
    expect(remarks).not_to_contain_text("ensemble")
    press(page.locator("#thread"), "Close")
    press(page.locator("#remarks"), "Got it")
    expect(page.locator("#remarks")).to_be_empty()
