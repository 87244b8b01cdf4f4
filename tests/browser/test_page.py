from playwright.sync_api import expect

from tests.browser.relay import relay_to
from tests.browser.support import confirm, press
from tests.dashboard.support import run_session, serve

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b>'


def ask(project, text):
    return project.send("pi", "human", text, "--type", "question")


def test_an_empty_ledger_shows_how_to_begin_then_updates_live(project, page):
    expect(page.locator("#begin")).to_be_visible()
    expect(page).to_have_title("project · ensemble")
    ask(project, "Which port?")
    expect(page.locator("#needs")).to_contain_text("Which port?")
    expect(page).to_have_title("(1) project · ensemble")
    expect(page.locator("#begin")).to_be_hidden()


def test_an_answer_survives_updates_and_reaches_the_agent(project, ledger, page):
    question = ask(project, "Which port?")
    page.get_by_label("Answer pi").click()
    page.keyboard.type("Use ")
    newer = [ledger.send("human", "And?", agent="codex", type="question") for _ in range(9)]
    expect(page).to_have_title("(10) project · ensemble")
    page.keyboard.type("8080")
    page.keyboard.press("Control+Enter")
    expect(page).to_have_title(f"({len(newer)}) project · ensemble")
    [reply] = ledger.wait(question, agent="pi", timeout_seconds=0)["mail"]
    assert (reply["from"], reply["body"]) == ("human", "Use 8080")


def test_a_hostile_body_stays_text_everywhere(ledger, page):
    refs = ["javascript:document.title=1", "data:text/html,x", "file:///x", "https://a.invalid/x"]
    ledger.send("human", MARKUP + " \u202eevil", agent="pi", refs=refs)
    ledger.claim("<b>path", agent="pi", reason=MARKUP)
    for panel in ("#needs", "#handoffs", "#claims", "#feed", "#timeline"):
        expect(page.locator(panel)).to_contain_text(MARKUP)
    page.locator("#needs .opens").click()
    expect(page.locator("#thread .body")).to_have_text(MARKUP + r" \u202eevil")
    assert [link.get_attribute("href") for link in page.locator("a").all()] == refs[-1:]
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    page.keyboard.insert_text("<img")
    expect(page.locator("#search li")).to_contain_text(MARKUP)
    expect(page.locator("body :is(script, b, img[src=x])")).to_have_count(0)
    expect(page).to_have_title("(1) project · ensemble")


def test_without_the_token_there_is_no_page(project, site, page):
    ask(project, "Which port?")
    assert page.goto(site.origin).status == 403
    expect(page.locator("body")).to_contain_text("token is missing")
    assert "Which port?" not in page.content()


def test_it_catches_up_after_a_lost_connection(project, site, page):
    with relay_to(site.port) as relay:
        page.goto(f"http://127.0.0.1:{relay.server_address[1]}{site.prefix}")
        expect(page.locator("#link")).to_have_text("Live")
        relay.is_cut = True
        expect(page.locator("#link")).to_have_text("Reconnecting")
        ask(project, "Sent meanwhile")
        expect(page.locator("#needs")).not_to_contain_text("Sent meanwhile")
        relay.is_cut = False
        expect(page.locator("#needs")).to_contain_text("Sent meanwhile")
        expect(page.locator("#problem")).to_be_hidden()


def test_after_a_restart_it_says_that_its_address_is_old(project, site, page):
    site.process.terminate()
    site.process.wait()
    with serve(project, "--port", site.port):
        expect(page.locator("#problem")).to_contain_text("This address has expired")


def test_a_handoff_is_sent_read_and_cancelled_by_keyboard_alone(project, page):
    page.keyboard.press("n")
    page.keyboard.type("pi")
    page.keyboard.press("Tab")
    page.keyboard.type("Tidy the parser")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#handoffs")).to_contain_text("Tidy the parser")
    expect(page.locator(".asks")).to_be_hidden()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("#thread .body")).to_have_text("Tidy the parser")
    for key in ("Tab", "Tab", "Enter", "Control+Enter"):
        page.keyboard.press(key)
    expect(page.locator("#thread .pill").first).to_have_text("cancelled")
    made = [(event["action"], event["from"]) for event in project.events()[1:]]
    assert made[:2] == [("send", "human"), ("done", "human")]


def test_a_likely_typo_keeps_the_text_and_can_be_overruled(ledger, page):
    ledger.inbox(agent="codex")
    press(page, "New handoff")
    page.get_by_label("To", exact=True).fill("codx")
    page.get_by_label("What should it do?").fill("Review it")
    press(page, "Send")
    expect(page.locator(".asks .error")).to_contain_text("Did you mean codex?")
    page.get_by_label("This really is a new agent").check()
    confirm(page, "Send")
    expect(page.locator("#needs")).to_contain_text("codx never showed up")


def test_a_remark_on_a_handoff_leaves_it_open(project, ledger, page):
    handoff = project.send("codex", "pi", "Tidy the parser")
    page.locator(".lane-scroll [data-kind=handoff]").click()
    page.get_by_label("Write to pi").fill("Keep the old names")
    press(page, "Send")
    expect(page.locator("#thread .body")).to_have_text(["Tidy the parser", "Keep the old names"])
    assert ledger.show(handoff)["message"]["status"] == "open"


def test_a_stuck_claim_is_released_only_after_confirming(project, ledger, page):
    with run_session(project, "lead"):
        ledger.claim("src/a.py", agent="lead")
        expect(page.locator("#timeline .bar")).to_have_count(1)
    press(page, "Release…")
    expect(page.locator(".asks")).to_contain_text("src/a.py")
    page.keyboard.press("Enter")
    expect(page.locator(".asks")).to_be_hidden()
    assert len(ledger.claims()) == 1
    press(page, "Release…")
    press(page, "Release")
    expect(page.locator("#feed")).to_contain_text("you released lead's claim on src/a.py")
    assert ledger.claims() == {}


def test_search_leads_to_the_thread_and_receipts_show_on_request(project, ledger, page):
    project.send("codex", "pi", "filler " * 200 + "the needle")
    ledger.inbox(agent="pi")
    expect(page.locator("#handoffs .pill")).to_have_text("read")
    expect(page.locator("#feed")).not_to_contain_text("read its mail")
    page.keyboard.press("a")
    expect(page.locator("#feed")).to_contain_text("pi read its mail")
    page.keyboard.press("/")
    page.keyboard.insert_text("NEEDLE")
    expect(page.locator("#search li")).to_contain_text("the needle")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#thread .body")).to_contain_text("the needle")


def test_it_fits_a_phone_in_light_and_dark(ledger, page):
    name = "agent-" + "x" * 58
    ledger.claim("src/" + "long" * 60, agent=name, reason="y" * 500)
    ledger.send(name, "z" * 5000, agent="pi")
    ledger.send("human", "w" * 5000, agent=name, type="blocker")
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page).to_have_title("(1) project · ensemble")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 246, 244)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 18, 22)")


def test_the_result_of_your_own_handoff_shows_until_it_is_marked_seen(project, ledger, page):
    handoff = ledger.send("pi", "Tidy the parser")["messageId"]
    ledger.send("dev", "Tidied", agent="pi", type="result", reply_to=handoff)
    expect(page.locator("#needs")).to_contain_text("pi reports to you")
    expect(page.locator("#feed")).to_contain_text("you handed off to pi")
    press(page, "Mark seen")
    expect(page).to_have_title("project · ensemble")


def test_a_failed_session_is_shown_with_its_remedy(project, page):
    with run_session(project, "lead", state="failed"):
        expect(page.locator("#agents")).to_contain_text("failed")
        expect(page.locator("#needs")).to_contain_text("prompt it again.")
