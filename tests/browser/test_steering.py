"""Putting things right, and telling the truth about what was done."""

import pytest
from playwright.sync_api import expect

from ensemble.core.mail.messages import should_wake
from tests.browser.support import confirm, press, send
from tests.dashboard.support import overwrite, run_session

BOTH_SIZES = pytest.mark.parametrize("size", ["desktop", "phone"], indirect=True)


def read(ledger, message_id):
    return ledger.show(message_id)["message"]


def reply(within, kind, text):
    within.get_by_label("Kind of reply").select_option(kind)
    within.locator("textarea").fill(text)
    press(within, "Send")


@BOTH_SIZES
def test_a_misaddressed_handoff_is_moved_whole_and_its_agent_removed(project, ledger, page):
    project.write("docs/plan.md")
    ledger.inbox(agent="codex")
    backup = send(ledger, "pi", "codx", "Back up", new=True, give=["db"], refs=["docs/plan.md"])
    drop = send(ledger, "pi", "codex", "Drop the old tables", after=[backup])
    page.locator("#needs .opens").click()
    expect(page.locator("#thread .actions button")).to_have_text(["Reassign…", "Cancel…"])
    press(page.locator("#thread"), "Reassign…")
    expect(page.locator(".asks")).to_contain_text("pi’s handoff to codx: Back up")
    page.get_by_label("New worker").fill("everyone")
    press(page, "Reassign")
    expect(page.locator(".asks .remedy")).to_contain_text("the idle agents, name “anyone”")
    page.get_by_label("New worker").fill("codex")
    confirm(page, "Reassign")
    expect(page.locator("#thread #toast")).to_have_text("Reassigned to codex.")
    expect(page.locator("#toast")).to_be_in_viewport(ratio=1)
    expect(page.locator("#thread .notice").first).to_contain_text("Notice to")
    expect(page.locator("#thread .posts > li").first.locator(".body")).to_have_text("Back up")
    moved = read(ledger, backup)
    assert (moved["from"], moved["to"], moved["refs"]) == ("pi", "codex", ["docs/plan.md"])
    assert [claim["agent"] for claim in ledger.claims().values()] == ["codex"]
    assert read(ledger, drop)["status"] == "held"

    press(page, "Close")
    press(page, "Remove codx")
    confirm(page, "Remove")
    expect(page.locator("#agents")).not_to_contain_text("codx")


def test_a_stalled_handoff_is_cancelled_and_what_waits_for_it_stays_held(project, ledger, page):
    ledger.inbox(agent="codex")
    with run_session(project, "lead"):
        first = send(ledger, "pi", "lead", "Port it")
        held = send(ledger, "pi", "codex", "Ship it", after=[first])
        ledger.inbox(agent="lead")
    expect(page.locator("#needs")).to_contain_text("lead is gone")
    expect(page.locator("#needs .actions button")).to_have_text(["Reassign…", "Cancel…"])
    press(page, "Cancel…")
    page.get_by_label("Why").fill("Wrong branch")
    confirm(page, "Cancel it")
    expect(page.locator("#needs")).to_contain_text("the one before it was cancelled")
    assert read(ledger, held)["status"] == "held"
    press(page, "Open that one")
    expect(page.locator("#thread .steps").first).to_contain_text("you cancelled it: Wrong branch")


def test_each_handoff_to_a_mistyped_agent_is_a_need_even_once_it_is_removed(ledger, page):
    for body, kind in (("First", "handoff"), ("Second", "handoff"), ("By the way", "note")):
        send(ledger, "pi", "codx", body, kind)
    expect(page.locator("#needs")).to_contain_text("never showed up for 3 messages")
    expect(page.locator("#needs .quote")).to_have_text(["Second"])
    press(page, "Remove codx…")
    confirm(page, "Remove")
    expect(page.locator("#needs .quote")).to_have_text(["Second", "First"])
    expect(page.locator("#needs")).to_contain_text("codx was retired and left a handoff from pi")
    expect(page.locator("#needs .actions button")).to_have_text(["Reassign…", "Cancel…"] * 2)


def test_a_worker_that_an_error_stopped_is_woken_or_relieved(project, ledger, page):
    with run_session(project, "lead", state="failed"):
        handoff = send(ledger, "pi", "lead", "Port it")
        row = page.locator("#needs [data-kind=error]")
        expect(row.locator(".actions button")).to_have_text(["Reassign…", "Cancel…"])
        reply(row, "Write to lead", "Go on")
        expect(page.locator("#toast")).to_have_text("Sent to lead.")
    assert should_wake(ledger.messages()[-1])
    assert read(ledger, handoff)["status"] == "open"


def test_a_failure_is_dismissed_or_tried_again(ledger, page):
    for button in ("Dismiss", "Reassign…"):
        handoff = send(ledger, "codex", "pi", "Deploy")
        ledger.done(handoff, "No access", agent="pi", failed=True)
        expect(page).to_have_title("(1) project · ensemble")
        press(page, button)
        if button != "Dismiss":
            page.get_by_label("New worker").fill("pi")
            confirm(page, "Reassign")
        expect(page).to_have_title("project · ensemble")
    assert [one["messageId"] for one in ledger.messages(open=True)] == [handoff]
    expect(page.locator("#finished .ending")).to_have_count(1)


def test_the_person_asks_back_and_then_declines(ledger, page):
    handoff, row = send(ledger, "pi", "human", "Rotate the keys"), page.locator("#needs")
    expect(row).to_contain_text("Ends this handoff as a success.")
    reply(row, "Ask pi back", "Which ones?")
    expect(page.locator("#toast")).to_have_text("Sent to pi.")
    assert [one["type"] for one in ledger.messages(open=True)] == ["handoff", "question"]
    reply(row, "Decline", "Not mine")
    expect(page).to_have_title("project · ensemble")
    assert read(ledger, handoff)["failed"]
    assert "failed: declined: Not mine" in ledger.inbox(agent="pi")["content"]


def test_mail_goes_to_anyone_to_everyone_and_to_you(ledger, page):
    ledger.inbox(agent="codex")
    for to in ("anyone", "everyone", "You"):
        press(page, "New handoff")
        page.get_by_label("To", exact=True).fill(to)
        page.get_by_label("What should it do?").fill(f"For {to}")
        confirm(page, "Send")
    sent = [(one["to"], one["type"]) for one in ledger.messages() if not one.get("notice")]
    assert sent == [("anyone", "handoff"), ("codex", "note"), ("pi", "note"), ("human", "handoff")]
    expect(page.locator("#feed .entry", has_text="you told everyone")).to_have_count(1)


def test_a_nudge_leaves_a_question_open_and_an_answer_ends_it(ledger, site, page):
    question, footer = send(ledger, "pi", "codex", "Which?", "question"), page.locator(".respond")
    page.goto(f"{site.url}#thread={question}")
    expect(footer).to_contain_text("The question stays open.")
    reply(footer, "Write to codex", "Please answer pi")
    expect(page.locator("#thread .post")).to_have_count(2)
    assert read(ledger, question)["status"] == "open"
    assert "Please answer pi" in ledger.inbox(agent="codex")["content"]
    reply(footer, "Answer pi", "That one")
    expect(page.locator("#thread .pill").first).to_have_text("done")


@BOTH_SIZES
def test_an_answer_typed_under_a_blocker_ends_the_blocker_alone(ledger, page):
    handoff = send(ledger, "pi", "codex", "Deploy")
    blocker = send(ledger, "codex", "pi", "No token", "blocker", reply_to=handoff)
    page.locator("#handoffs .opens").click()
    expect(page.get_by_label("Reply to")).to_have_value(blocker)
    page.get_by_label("Answer codex").fill(" ")
    press(page, "Send")
    expect(page.locator(".respond .remedy")).to_be_in_viewport(ratio=1)
    page.get_by_label("Answer codex").fill("It is in the vault")
    press(page, "Send")
    expect(page.locator("#toast")).to_have_text("Sent to codex.")
    assert [read(ledger, one)["status"] for one in (handoff, blocker)] == ["open", "done"]
    page.get_by_label("Reply to").select_option(handoff)
    expect(page.locator(".effect option")).to_have_text(["Write to codex", "Write to pi"])


def test_each_ending_keeps_its_own_outcome(ledger, page):
    handoff = send(ledger, "pi", "codex", "Test it")
    ledger.done(handoff, "all green", agent="codex")
    ledger.done(handoff, "two are red", agent="pi", failed=True)
    page.locator("#finished .opens").click()
    steps = ["codex marked it done: all green", "pi marked it failed: two are red"]
    expect(page.locator("#thread .steps li")).to_contain_text(steps)


@pytest.mark.parametrize(
    ("way", "text"), [("Undo…", "base\nprecious\n"), ("Dismiss", "generated\n")]
)
def test_overwritten_work_is_shown_and_brought_back_or_dismissed(project, page, way, text):
    overwrite(project)
    press(page, "Diff")
    expect(page.locator("#thread .removed")).to_contain_text(["-precious"])
    page.go_back()
    press(page.locator("#needs"), way)
    if way != "Dismiss":
        confirm(page, "Undo")
    expect(page.locator("#needs [data-kind=overwritten]")).to_have_count(0)
    assert (project.root / "a.py").read_text() == text


def test_a_refused_undo_says_where_the_work_is_kept_until_the_next_click(project, page):
    overwrite(project)
    project.write("a.py", "by hand\n")
    press(page.locator("#needs"), "Undo…")
    page.locator("#toast .remedy").click()
    expect(page.locator("#toast.stays")).to_contain_text("is kept in")
    page.locator("h1").click()
    expect(page.locator("#toast")).to_be_empty()
    assert (project.root / "a.py").read_text() == "by hand\n"


def test_a_new_need_is_notified_once_while_the_person_is_away(ledger, page):
    send(ledger, "pi", "human", "Old", "question")
    expect(page).to_have_title("(1) project · ensemble")
    page.context.grant_permissions(["notifications"])
    page.get_by_label("Notify me").check()
    expect(page.locator("#toast")).to_contain_text("You will be notified")
    # A headless browser always has the focus, and no desktop to look at.
    page.evaluate("""() => {
        document.hasFocus = () => false;
        window.shown = [];
        const construct = (type, [title, options]) => {
            shown.push(`${title}: ${options.body}`);
            return new type(title, options);
        };
        window.Notification = new Proxy(Notification, { construct });
    }""")
    for count, body in enumerate(("First", "Second"), 2):
        send(ledger, "codex", "human", body, "question")
        expect(page).to_have_title(f"({count}) project · ensemble")
    assert page.evaluate("shown") == ["project: codex asks: First", "project: codex asks: Second"]
